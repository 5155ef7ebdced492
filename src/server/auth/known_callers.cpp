#include "server/auth/known_callers.h"

#include "base/caller_id.h"
#include "base/json_record.h"
#include "base/text.h"
#include "server/auth/accounts.h"

namespace assay::auth {
namespace {

using AccountKind = Account::Kind;

// Nothing for a caller who has no stored account.
std::optional<std::pair<AccountKind, std::string>> account_named(const std::string& id) {
  const std::string whole = caller_name(id);
  std::string_view name = whole;
  if (consume(name, "token:")) return std::pair(AccountKind::kToken, std::string(name));
  if (consume(name, "user:")) return std::pair(AccountKind::kUser, std::string(name));
  return std::nullopt;
}

}  // namespace

// The rights are a note of the empty slug, which no dashboard has.
void KnownCallers::note(const Caller& caller) {
  if (account_named(caller.id)) return;
  const std::string rights = json::write(
      json::Object{{"role", role_name(caller.role)}, {"database_role", caller.database_role}});
  if (noted_.find(caller.id) == rights) return;
  store_.run(
      "INSERT INTO dashboard_notes (slug, version, kind, body) VALUES ('', 0, $1, $2) ON CONFLICT "
      "(slug, version, kind) DO UPDATE SET body = $2",
      {caller.id, rights});
  noted_.keep(caller.id, rights);
}

std::optional<Caller> KnownCallers::find(const std::string& id) const {
  if (const auto named = account_named(id)) {
    Accounts accounts(store_);
    const std::optional<Account> account = accounts.find(named->first, named->second);
    if (!account || !accounts.is_active(id)) return std::nullopt;
    return account->caller();
  }
  if (id == Caller::local().id) return Caller::local();
  const auto found = store_.run(
      "SELECT body FROM dashboard_notes WHERE slug = '' AND version = 0 AND kind = $1", {id});
  if (found.empty()) return std::nullopt;
  const auto rights = json::Record::parse(found.front().text(0));
  return Caller{.id = id,
                .role = role_named(rights.text("role")).value_or(Role::kViewer),
                .database_role = rights.text("database_role")};
}

std::optional<Caller> KnownCallers::now(Caller earlier) const {
  std::optional<Caller> found = find(earlier.id);
  if (!found && !account_named(earlier.id)) found = std::move(earlier);
  return found;
}

}  // namespace assay::auth
