#include "features/dashboards/authors.h"

#include "base/caller_id.h"
#include "base/json_record.h"
#include "base/text.h"
#include "server/auth/accounts.h"

namespace assay::dashboards {
namespace {

using AccountKind = auth::Account::Kind;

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
void Authors::note(const Caller& caller) {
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

std::optional<Caller> Authors::now(Caller earlier) const {
  if (const auto named = account_named(earlier.id)) {
    auth::Accounts accounts(store_);
    const std::optional<auth::Account> account = accounts.find(named->first, named->second);
    if (!account || !accounts.is_active(earlier.id)) return std::nullopt;
    return account->caller();
  }
  if (earlier.id == Caller::local().id) return Caller::local();
  for (const store::Record& row :
       store_.run("SELECT body FROM dashboard_notes WHERE slug = '' AND version = 0 AND kind = $1",
                  {earlier.id})) {
    const auto rights = json::Record::parse(row.text(0));
    earlier.role = role_named(rights.text("role")).value_or(Role::kViewer);
    earlier.database_role = rights.text("database_role");
  }
  return earlier;
}

}  // namespace assay::dashboards
