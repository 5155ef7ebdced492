#include "features/apps/token_tools.h"

#include "base/caller_id.h"
#include "base/time.h"
#include "base/wording.h"
#include "server/auth/accounts.h"

namespace assay::apps {
namespace {

using auth::Account;

struct TokenArguments {
  std::string name;
  std::string role = "analyst";
  std::string database_role;
  bool needs_no_database_role = false;
  std::int64_t days = 0;
};
using TokenArgument = mcp::Argument<TokenArguments>;

json::Object list(store::Store& store, const TokenArguments& /*given*/, mcp::Call& /*call*/) {
  json::Array tokens;
  for (const Account& each : auth::Accounts(store).list(Account::Kind::kToken))
    tokens.push_back(json::Object{
        {"name", each.name},
        {"role", role_name(each.role)},
        {"database_role", each.database_role},
        {"created_at", format_instant(each.created_at)},
        {"expires_at",
         json::string_or_null(each.expires_at == 0 ? "" : format_instant(each.expires_at))}});
  return {{"tokens", std::move(tokens)}};
}

void note_account(const TokenArguments& given, mcp::Call& call) {
  call.trail["account"] = account_id("token", auth::plain_name(given.name), 1);
}

json::Object create(bool settings_give_database_roles, store::Store& store,
                    const TokenArguments& given, mcp::Call& call) {
  // Otherwise an admin could lift their own limits.
  if (!call.caller.database_role.empty() && given.database_role != call.caller.database_role)
    throw Error(ErrorCode::kNotAllowed, "You can make tokens only for your own database role, " +
                                            call.caller.database_role + ".");
  const auto role = static_cast<Role>(
      wording::choice("role", given.role, std::array{"viewer", "analyst", "admin"}));
  auth::Accounts accounts(store);
  const std::string database_role(trim(given.database_role));
  if (database_role.empty() && !given.needs_no_database_role &&
      (settings_give_database_roles || accounts.has_database_roles()))
    throw auth::unchosen_database_role("Give it a database role, or choose that it has none.");
  const std::string token = accounts.add_token(
      {.name = given.name,
       .role = role,
       .database_role = database_role,
       .expires_at =
           given.days == 0 ? 0 : unix_milliseconds() + (given.days * kSecondsPerDay * 1000)});
  note_account(given, call);
  return {{"token", token}};
}

json::Object revoke(store::Store& store, const TokenArguments& given, mcp::Call& call) {
  auth::Accounts(store).remove(Account::Kind::kToken, given.name);
  note_account(given, call);
  return {{"revoked", true}};
}

}  // namespace

void add_token_tools(mcp::Registry& registry, store::Store& store,
                     bool settings_give_database_roles) {
  const TokenArgument name = TokenArgument("name", &TokenArguments::name, "").required();
  registry.add(mcp::make_tool<TokenArguments>({.name = "list_tokens",
                                               .role = Role::kAdmin,
                                               .risk = mcp::Risk::kAppOnly,
                                               .example = R"({})"},
                                              {}, std::bind_front(list, std::ref(store))));
  registry.add(mcp::make_tool<TokenArguments>(
      {.name = "create_token",
       .role = Role::kAdmin,
       .risk = mcp::Risk::kAppOnly,
       .example = R"({"name": "wallboard", "role": "viewer", "days": 90})"},
      {name, TokenArgument("role", &TokenArguments::role, ""),
       TokenArgument("database_role", &TokenArguments::database_role, ""),
       TokenArgument("no_database_role", &TokenArguments::needs_no_database_role, ""),
       TokenArgument("days", &TokenArguments::days, "").between(0, 36'500)},
      std::bind_front(create, settings_give_database_roles, std::ref(store))));
  registry.add(mcp::make_tool<TokenArguments>({.name = "revoke_token",
                                               .role = Role::kAdmin,
                                               .risk = mcp::Risk::kAppOnly,
                                               .example = R"({"name": "wallboard"})"},
                                              {name}, std::bind_front(revoke, std::ref(store))));
}

}  // namespace assay::apps
