#include "server/auth/accounts.h"

#include <fmt/core.h>

#include "base/caller_id.h"
#include "base/hash.h"
#include "base/json.h"
#include "base/nearest.h"
#include "base/routing.h"
#include "base/text.h"
#include "base/time.h"
#include "server/auth/link_epochs.h"
#include "server/auth/password.h"

namespace assay::auth {
namespace {

using Kind = Account::Kind;

constexpr std::size_t kMaxNameBytes = 255;
constexpr std::size_t kMinPasswordBytes = 8;
constexpr std::size_t kMaxPasswordBytes = 1024;
constexpr std::string_view kSelect =
    "SELECT name, role, database_role, created_at, expires_at, secret_hash, generation "
    "FROM accounts WHERE ";

std::string_view name_of(Kind kind) {
  return kind == Kind::kToken ? "token" : "user";
}

Account account_of(Kind kind, const store::Record& record) {
  return {kind,           record.text(0),    role_named(record.text(1)).value_or(Role::kViewer),
          record.text(2), record.integer(3), record.integer(4),
          record.text(5), record.integer(6)};
}

bool has_expired(const Account& account) {
  return account.expires_at != 0 && account.expires_at <= unix_milliseconds();
}

// Nothing for a caller that is no account, such as "jwt:u-17".
std::optional<std::pair<Kind, std::string>> kind_and_name(std::string_view id) {
  const std::string whole = caller_name(id);
  for (const Kind kind : {Kind::kToken, Kind::kUser}) {
    if (std::string_view name = whole; consume(name, name_of(kind)) && consume(name, ":"))
      return std::pair(kind, plain_name(name));
  }
  return std::nullopt;
}

// A store of format 6 kept no record of the accounts that it removed, only their work.
bool owns_work(store::Store& store, const std::string& id) {
  std::vector<std::string> searches = {
      "SELECT 1 FROM proposals WHERE proposer = $1",
      "SELECT 1 FROM dashboards WHERE replace(facts, $2, '') <> facts",
      "SELECT 1 FROM documents WHERE replace(facts, $2, '') <> facts"};
  for (const char* table : {"results", "jobs", "saved_queries", "exports", "scratch_tables",
                            "sandboxes", "charts", "reports", "dossiers", "uploads", "scans"})
    searches.push_back(fmt::format("SELECT 1 FROM {} WHERE owner = $1", table));
  // A step's owner may end in a label.
  searches.emplace_back(
      "SELECT 1 FROM steps WHERE owner = $1 OR substr(owner, 1, length($3)) = $3");
  return !store
              .run(join(searches, " UNION ALL ") + " LIMIT 1",
                   {id, json::write(json::Value(id)), id + '\n'})
              .empty();
}

// Documents' roles are granted to a name, with or without its kind. An account of the other kind
// keeps what it held under the bare name.
void withdraw_document_roles(store::Store& store, const Account& account) {
  const std::string bare = is_whole_id(account.name) ? "" : account.name;
  store.run(
      "INSERT INTO document_grants (principal, role) SELECT kind || ':' || name, "
      "document_grants.role FROM accounts, document_grants WHERE name = $1 AND principal = $1 "
      "ON CONFLICT DO NOTHING",
      {bare});
  store.run("DELETE FROM document_grants WHERE principal IN ($1, $2)",
            {bare, caller_name(account.caller().id)});
}

std::string checked_hash(std::string_view password) {
  if (password.size() < kMinPasswordBytes || password.size() > kMaxPasswordBytes ||
      !is_utf8(password)) {
    throw Error(ErrorCode::kInvalidArgument,
                fmt::format("A password must be text of {} to {} bytes.", kMinPasswordBytes,
                            kMaxPasswordBytes));
  }
  return hash_password(password);
}

}  // namespace

Error unchosen_database_role(std::string hint) {
  return {ErrorCode::kInvalidArgument,
          "Other callers have a database role. Without one, this caller would have all the rights "
          "of the source's account.",
          std::move(hint)};
}

std::string plain_name(std::string_view typed) {
  return to_lower(compose_accents(trim(typed)));
}

bool is_fit_name(std::string_view name) {
  return !name.empty() && name.size() <= kMaxNameBytes && is_utf8(name) &&
         std::ranges::none_of(name, [](char c) { return is_ascii(c) && (c < ' ' || c == 0x7F); });
}

Caller Account::caller() const {
  return {.id = account_id(name_of(kind), name, generation),
          .role = role,
          .authenticated = true,
          .database_role = database_role,
          // So a policy reads a user's address as it does one from an identity provider.
          .claims = kind == Kind::kUser
                        ? std::make_shared<const json::Object>(json::Object{{"email", name}})
                        : nullptr};
}

std::int64_t Accounts::next_generation(Kind kind, const std::string& name) {
  const auto known = store_.run(
      "SELECT generation FROM account_names WHERE kind = $1 AND name = $2", {name_of(kind), name});
  if (!known.empty()) return known.front().integer(0);
  const std::int64_t generation = owns_work(store_, account_id(name_of(kind), name, 1)) ? 2 : 1;
  store_.run(
      "INSERT INTO account_names (kind, name, generation) VALUES ($1, $2, $3) ON CONFLICT DO "
      "NOTHING",
      {name_of(kind), name, generation});
  return generation;
}

void Accounts::add(const Account& account) {
  const std::string name = plain_name(account.name);
  if (!is_fit_name(name) ||
      !(account.database_role.empty() || is_fit_name(account.database_role))) {
    throw Error(ErrorCode::kInvalidArgument,
                fmt::format("A name must be text of 1 to {} bytes, on one line.", kMaxNameBytes));
  }
  if (is_routing_key(account.database_role)) {
    throw Error(ErrorCode::kNotAllowed, "No account can have a routing of the hook as its role.",
                "Ask an admin whom the hook does not route.");
  }
  const auto added = store_.run_durably(
      "INSERT INTO accounts (kind, name, secret_hash, role, database_role, created_at, expires_at, "
      "generation) VALUES ($1, $2, $3, $4, $5, $6, $7, $8) ON CONFLICT DO NOTHING RETURNING name",
      {name_of(account.kind), name, account.secret_hash, role_name(account.role),
       account.database_role, unix_milliseconds(), account.expires_at,
       next_generation(account.kind, name)});
  if (!added.empty()) return;
  throw Error(ErrorCode::kInvalidArgument,
              fmt::format("A {} named {} exists already.", name_of(account.kind), name),
              account.kind == Kind::kToken
                  ? "`assay token rotate` gives it a new secret, and it keeps its work."
                  : "`assay user password` gives them a new password, and they keep their work.");
}

std::string Accounts::add_token(Account account) {
  std::string token = new_secret(kTokenPrefix);
  account.kind = Kind::kToken;
  account.secret_hash = sha256(token);
  add(account);
  return token;
}

void Accounts::add_user(Account account, std::string_view password) {
  account.kind = Kind::kUser;
  account.secret_hash = checked_hash(password);
  add(account);
}

void Accounts::replace_secret(const Account& account) {
  store_.run_durably(
      "UPDATE accounts SET secret_hash = $4, expires_at = $5 WHERE kind = $1 AND name = $2 AND "
      "generation = $3",
      {name_of(account.kind), account.name, account.generation, account.secret_hash,
       account.expires_at});
  // Whoever had the old secret may have made links.
  end_links(store_, account.caller().id);
}

std::string Accounts::rotate_token(const std::string& name, std::int64_t expires_at) {
  Account account = get(Kind::kToken, name);
  if (expires_at != 0) account.expires_at = expires_at;
  if (has_expired(account))
    throw Error(ErrorCode::kInvalidArgument, "That token has expired.", "--days renews it.");
  std::string token = new_secret(kTokenPrefix);
  account.secret_hash = sha256(token);
  replace_secret(account);
  return token;
}

void Accounts::set_password(const std::string& name, std::string_view password) {
  Account account = get(Kind::kUser, name);
  account.secret_hash = checked_hash(password);
  replace_secret(account);
}

void Accounts::set_role(const std::string& user, Role role) {
  const Account account = get(Kind::kUser, user);
  store_.run_durably(
      "UPDATE accounts SET role = $4 WHERE kind = $1 AND name = $2 AND generation = $3",
      {name_of(account.kind), account.name, account.generation, role_name(role)});
}

// The account goes last, so after a crash midway it can be removed again.
void Accounts::remove(Kind kind, const std::string& name) {
  const Account account = get(kind, name);
  store_.run(
      "INSERT INTO account_names (kind, name, generation) VALUES ($1, $2, $3) ON CONFLICT (kind, "
      "name) DO UPDATE SET generation = $3",
      {name_of(kind), account.name, account.generation + 1});
  withdraw_document_roles(store_, account);
  store_.run_durably("DELETE FROM accounts WHERE kind = $1 AND name = $2 AND generation = $3",
                     {name_of(kind), account.name, account.generation});
}

Account Accounts::get(Kind kind, const std::string& name) {
  if (auto account = find(kind, name)) return std::move(*account);
  std::vector<std::string> names;
  for (Account& account : list(kind)) names.push_back(std::move(account.name));
  // The message does not repeat `name`, which may be a token that was typed in its place.
  throw Error(ErrorCode::kNotFound, fmt::format("There is no {} of that name.", name_of(kind)),
              names.empty() ? "None has been added." : nearest_hint(name, names));
}

std::vector<Account> Accounts::list(Kind kind) {
  std::vector<Account> accounts;
  for (const store::Record& record :
       store_.run(fmt::format("{}{}", kSelect, "kind = $1 ORDER BY name"), {name_of(kind)}))
    accounts.push_back(account_of(kind, record));
  return accounts;
}

bool Accounts::has_any(Kind kind) {
  return !store_.run("SELECT 1 FROM accounts WHERE kind = $1 LIMIT 1", {name_of(kind)}).empty();
}

bool Accounts::has_database_roles() {
  return !store_.run("SELECT 1 FROM accounts WHERE database_role <> '' LIMIT 1", {}).empty();
}

bool Accounts::is_active(std::string_view id) {
  const auto named = kind_and_name(id);
  const auto account = named ? find(named->first, named->second) : std::nullopt;
  return account && account->caller().id == id && !has_expired(*account);
}

std::string Accounts::id_of(std::string_view caller) {
  const auto named = kind_and_name(caller);
  if (!named) return std::string(caller);
  const auto& [kind, name] = *named;
  const auto account = find(kind, name);
  return account_id(name_of(kind), name,
                    account ? account->generation : next_generation(kind, name));
}

std::optional<Account> Accounts::find_token(std::string_view token) {
  return find_token_by_hash(sha256(token));
}

std::optional<Account> Accounts::find_token_by_hash(const std::string& hash) {
  const auto found = store_.run(
      fmt::format("{}{}", kSelect,
                  "secret_hash = $1 AND kind <> 'user' AND (expires_at = 0 OR expires_at > $2)"),
      {hash, unix_milliseconds()});
  if (found.empty()) return std::nullopt;
  return account_of(Kind::kToken, found.front());
}

std::optional<Account> Accounts::find(Kind kind, std::string_view name) {
  const auto found = store_.run(fmt::format("{}{}", kSelect, "kind = $1 AND name = $2"),
                                {name_of(kind), plain_name(name)});
  if (found.empty()) return std::nullopt;
  return account_of(kind, found.front());
}

}  // namespace assay::auth
