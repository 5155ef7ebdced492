#pragma once

#include <map>
#include <set>
#include <span>
#include <string>
#include <vector>

#include "base/caller.h"
#include "platform/store/store.h"

namespace assay::documents {

// The role that everyone holds.
inline constexpr const char* kPublic = "public";

// Who may see a document: a holder of one of its roles who is not excluded.
struct Audience {
  // A text that is equal for two audiences that admit the same callers.
  std::string key() const;

  std::set<std::string> roles;
  std::map<std::string, std::string> exclusions;  // The reason, by principal.
};

// A caller, as documents see them.
class Reader {
 public:
  // Reads the document roles that `caller` holds now.
  Reader(store::Store& store, const Caller& caller);

  bool holds(const std::string& role) const { return roles_.contains(role); }
  bool may_see(const Audience& audience) const;

 private:
  std::string id_;
  std::string name_;  // The caller's name, without "token:" or the like.
  std::set<std::string> roles_;
};

// The checked_ functions return a name in lower case, and throw INVALID_ARGUMENT for one that is
// empty or too long.
std::string checked_principal(std::string_view principal);
std::string checked_role(std::string_view role);
std::set<std::string> checked_roles(std::span<const std::string> roles);

// Who holds which role.
class Grants {
 public:
  explicit Grants(store::Store& store) : store_(store) {}

  // Grants or revokes a role. Returns whether that changed anything.
  bool set(const std::string& role, const std::string& principal, bool is_on);
  // The principals, by role.
  std::map<std::string, std::set<std::string>> all() const;

 private:
  store::Store& store_;
};

// Whether two principals may stand for one caller, as bob and token:bob do.
bool may_be_same(std::string_view a, std::string_view b);

}  // namespace assay::documents
