#include "auth/accounts.h"

#include <fmt/core.h>

#include "auth/password.h"
#include "base/hash.h"
#include "base/nearest.h"
#include "base/text.h"
#include "base/time.h"

namespace assay::auth {
namespace {

using Kind = Account::Kind;

constexpr std::size_t kMaxNameBytes = 255;
constexpr std::size_t kMinPasswordBytes = 8;
constexpr std::size_t kMaxPasswordBytes = 1024;
constexpr std::string_view kSelect =
    "SELECT name, role, database_role, created_at, expires_at, secret_hash FROM accounts WHERE ";

std::string_view name_of(Kind kind) {
  return kind == Kind::kToken ? "token" : "user";
}

Account account_of(Kind kind, const store::Record& record) {
  return {kind,           record.text(0),    role_named(record.text(1)).value_or(Role::kViewer),
          record.text(2), record.integer(3), record.integer(4),
          record.text(5)};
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

std::string plain_name(std::string_view typed) {
  return to_lower(compose_accents(trim(typed)));
}

bool is_fit_name(std::string_view name) {
  return !name.empty() && name.size() <= kMaxNameBytes && is_utf8(name) &&
         std::ranges::none_of(name, [](char c) { return is_ascii(c) && (c < ' ' || c == 0x7F); });
}

Caller Account::caller() const {
  return {.id = fmt::format("{}:{}", name_of(kind), name),
          .role = role,
          .authenticated = true,
          .database_role = database_role};
}

void Accounts::add(const Account& account) {
  const std::string name = plain_name(account.name);
  if (!is_fit_name(name) ||
      !(account.database_role.empty() || is_fit_name(account.database_role))) {
    throw Error(ErrorCode::kInvalidArgument,
                fmt::format("A name must be text of 1 to {} bytes, on one line.", kMaxNameBytes));
  }
  const auto added = store_.run_durably(
      "INSERT INTO accounts (kind, name, secret_hash, role, database_role, created_at, expires_at) "
      "VALUES ($1, $2, $3, $4, $5, $6, $7) ON CONFLICT DO NOTHING RETURNING name",
      {name_of(account.kind), name, account.secret_hash, role_name(account.role),
       account.database_role, unix_milliseconds(), account.expires_at});
  if (!added.empty()) return;
  throw Error(ErrorCode::kInvalidArgument,
              fmt::format("A {} named {} exists already.", name_of(account.kind), name),
              fmt::format("{} it first. What it made stays with the name.",
                          account.kind == Kind::kToken ? "Revoke" : "Remove"));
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

void Accounts::set_password(const std::string& name, std::string_view password) {
  const auto changed = store_.run_durably(
      "UPDATE accounts SET secret_hash = $2 WHERE kind = 'user' AND name = $1 RETURNING name",
      {plain_name(name), checked_hash(password)});
  if (changed.empty()) throw missing(Kind::kUser, name);
}

void Accounts::remove(Kind kind, const std::string& name) {
  const auto removed =
      store_.run_durably("DELETE FROM accounts WHERE kind = $1 AND name = $2 RETURNING name",
                         {name_of(kind), plain_name(name)});
  if (removed.empty()) throw missing(kind, name);
}

// It does not repeat `name`, which may be a token that was typed in its place.
Error Accounts::missing(Kind kind, const std::string& name) {
  std::vector<std::string> names;
  for (Account& account : list(kind)) names.push_back(std::move(account.name));
  return {ErrorCode::kNotFound, fmt::format("There is no {} of that name.", name_of(kind)),
          names.empty() ? "None has been added." : nearest_hint(name, names)};
}

std::vector<Account> Accounts::list(Kind kind) {
  std::vector<Account> accounts;
  for (const store::Record& record :
       store_.run(std::string(kSelect) + "kind = $1 ORDER BY name", {name_of(kind)}))
    accounts.push_back(account_of(kind, record));
  return accounts;
}

bool Accounts::has_any(Kind kind) {
  return !store_.run("SELECT 1 FROM accounts WHERE kind = $1 LIMIT 1", {name_of(kind)}).empty();
}

std::optional<Account> Accounts::find_token(std::string_view token) {
  return find_token_by_hash(sha256(token));
}

std::optional<Account> Accounts::find_token_by_hash(const std::string& hash) {
  const auto found =
      store_.run(std::string(kSelect) +
                     "secret_hash = $1 AND kind <> 'user' AND (expires_at = 0 OR expires_at > $2)",
                 {hash, unix_milliseconds()});
  if (found.empty()) return std::nullopt;
  return account_of(Kind::kToken, found.front());
}

std::optional<Account> Accounts::find_user(std::string_view name) {
  const auto found =
      store_.run(std::string(kSelect) + "kind = 'user' AND name = $1", {plain_name(name)});
  if (found.empty()) return std::nullopt;
  return account_of(Kind::kUser, found.front());
}

}  // namespace assay::auth
