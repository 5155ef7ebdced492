#pragma once

#include <map>
#include <set>
#include <span>
#include <string>
#include <vector>

#include "base/caller.h"
#include "store/store.h"

namespace assay::documents {

// Who may see a document: a holder of one of its roles who is not excluded.
struct Audience {
  // Equal for two that admit the same callers.
  std::string key() const;

  std::set<std::string> roles;
  std::map<std::string, std::string> exclusions;  // The reason, by principal.
};

// A caller, as documents see them.
class Reader {
 public:
  // With the roles that they hold now.
  Reader(store::Store& store, const Caller& caller);

  bool holds(const std::string& role) const { return roles_.contains(role); }
  bool may_see(const Audience& audience) const;

 private:
  std::string id_;
  std::string name_;  // Without the kind of their sign-in.
  std::set<std::string> roles_;
};

// These give a name in lower case, and throw INVALID_ARGUMENT for one that is empty or too long.
std::string checked_principal(std::string_view principal);
std::string checked_role(std::string_view role);
std::set<std::string> checked_roles(std::span<const std::string> roles);

void set_grant(store::Store& store, const std::string& role, const std::string& principal,
               bool is_on);

}  // namespace assay::documents
