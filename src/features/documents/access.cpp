#include "features/documents/access.h"

#include <fmt/core.h>

#include "base/caller_id.h"
#include "base/error.h"
#include "base/json.h"
#include "base/text.h"

namespace assay::documents {
namespace {

std::string checked(const char* what, std::string_view given) {
  constexpr std::size_t kMaxBytes = 320;
  std::string name = to_lower(trim(given));
  if (!name.empty() && name.size() <= kMaxBytes && !contains(name, '\0')) return name;
  throw Error(ErrorCode::kInvalidArgument,
              fmt::format("A {} must be 1 to {} bytes of text.", what, kMaxBytes));
}

}  // namespace

std::string Audience::key() const {
  json::Array excluded;
  for (const auto& [principal, reason] : exclusions) excluded.emplace_back(principal);
  return json::write(json::strings(std::vector(roles.begin(), roles.end()))) +
         json::write(excluded);
}

Reader::Reader(store::Store& store, const Caller& caller)
    : id_(to_lower(caller_name(caller.id))), name_(id_.substr(id_.find(':') + 1)), roles_{kPublic} {
  for (const store::Record& record :
       store.run("SELECT role FROM document_grants WHERE principal IN ($1, $2)",
                 {id_, is_whole_id(name_) ? id_ : name_}))
    roles_.insert(record.text(0));
}

bool Reader::may_see(const Audience& audience) const {
  return !audience.exclusions.contains(id_) && !audience.exclusions.contains(name_) &&
         std::ranges::any_of(audience.roles, std::bind_front(&Reader::holds, this));
}

std::string checked_principal(std::string_view principal) {
  return checked("principal", replace_all(principal, ": ", ":"));
}

std::string checked_role(std::string_view role) {
  if (contains(role, ','))
    throw Error(ErrorCode::kInvalidArgument, "A role cannot hold a comma.",
                "Give several as a list.");
  return checked("role", role);
}

std::set<std::string> checked_roles(std::span<const std::string> roles) {
  constexpr std::size_t kMost = 100;
  if (roles.size() > kMost)
    throw Error(ErrorCode::kTooLarge, fmt::format("A document may have at most {} roles.", kMost));
  std::set<std::string> names;
  for (const std::string& role : roles) names.insert(checked_role(role));
  return names;
}

bool Grants::set(const std::string& role, const std::string& principal, bool is_on) {
  if (role == kPublic) {
    throw Error(ErrorCode::kInvalidArgument, "Everyone holds the role public.",
                "brain_exclude keeps one person from one document.");
  }
  return !store_
              .run_durably(is_on ? "INSERT INTO document_grants (principal, role) VALUES ($1, $2) "
                                   "ON CONFLICT DO NOTHING RETURNING role"
                                 : "DELETE FROM document_grants WHERE principal = $1 AND role = $2 "
                                   "RETURNING role",
                           {principal, role})
              .empty();
}

std::map<std::string, std::set<std::string>> Grants::all() const {
  std::map<std::string, std::set<std::string>> holders;
  for (const store::Record& record : store_.run("SELECT role, principal FROM document_grants", {}))
    holders[record.text(0)].insert(record.text(1));
  return holders;
}

bool may_be_same(std::string_view a, std::string_view b) {
  return a == b || a.substr(a.find(':') + 1) == b || b.substr(b.find(':') + 1) == a;
}

}  // namespace assay::documents
