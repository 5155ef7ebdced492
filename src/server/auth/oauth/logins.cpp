#include "server/auth/oauth/logins.h"

#include <fmt/core.h>

#include "base/crypto.h"
#include "base/hash.h"
#include "base/text.h"
#include "base/time.h"
#include "server/auth/limiter.h"
#include "server/auth/password.h"

namespace assay::auth::oauth {
namespace {

constexpr std::int64_t kWindowMilliseconds = 300'000;
constexpr std::int64_t kFailuresByAddress = 5;
constexpr std::int64_t kFailuresByName = 20;
constexpr std::string_view kSalt = "shared password";

}  // namespace

bool Logins::are_possible() {
  return !shared_.password.empty() || accounts_.has_any(Account::Kind::kUser);
}

bool Logins::may_use_shared(const std::string& name) const {
  const auto fits = [&](const std::string& listed) {
    return listed.starts_with('@') ? name.ends_with(to_lower(listed)) : name == plain_name(listed);
  };
  return !shared_.password.empty() && shared_.role && is_fit_name(name) &&
         (shared_.emails.empty() || std::ranges::any_of(shared_.emails, fits));
}

std::string Logins::shared_stamp() {
  const std::scoped_lock lock(mutex_);
  if (shared_stamp_.empty()) shared_stamp_ = derive_key(shared_.password, signer_.digest(kSalt));
  return shared_stamp_;
}

std::optional<std::string> Logins::guests_stamp() {
  return shared_.password.empty() ? std::nullopt : std::optional(shared_stamp());
}

// Each way hashes once, so the time does not tell whether the name is a user's.
std::optional<Login> Logins::verify(const std::string& name, std::string_view password) {
  if (const auto user = accounts_.find(Account::Kind::kUser, name)) {
    if (!is_password(password, user->secret_hash)) return std::nullopt;
    return Login{name, true, sha256(user->secret_hash)};
  }
  const std::string stamp = derive_key(password, signer_.digest(kSalt));
  if (!may_use_shared(name) || !is_same_secret(stamp, shared_stamp())) return std::nullopt;
  return Login{name, false, stamp};
}

std::optional<Login> Logins::check(std::string_view typed_name, std::string_view password,
                                   const std::string& address) {
  // One check an address at a time, or right passwords that come at once would count against each
  // other.
  const std::scoped_lock lock(locks_.at(std::hash<std::string>()(address) % locks_.size()));
  const std::string name = plain_name(typed_name);

  // People type their password where the name belongs.
  const std::string hidden_name = signer_.digest("name " + name);
  const std::string id = random_id("");
  const std::int64_t now = unix_milliseconds();
  const auto withdraw = [&] { store_.run("DELETE FROM login_attempts WHERE id = $1", {id}); };
  store_.run("DELETE FROM login_attempts WHERE at <= $1", {now - kWindowMilliseconds});
  // It counts as a failure until it has succeeded, so guesses gain nothing by coming at once.
  store_.run("INSERT INTO login_attempts (id, address, name, at) VALUES ($1, $2, $3, $4)",
             {id, address, hidden_name, now});
  for (const auto& [column, value, limit] : {std::tuple("address", address, kFailuresByAddress),
                                             std::tuple("name", hidden_name, kFailuresByName)}) {
    const auto excess = store_.run(
        fmt::format(
            "SELECT at FROM login_attempts WHERE {} = $1 ORDER BY at DESC LIMIT 1 OFFSET $2",
            column),
        {value, limit});
    if (excess.empty()) continue;
    withdraw();
    throw Throttled("Too many sign-ins have failed.",
                    ((excess.front().integer(0) + kWindowMilliseconds - now) / 1000) + 1);
  }
  std::optional<Login> login = verify(name, password);
  if (login) withdraw();
  return login;
}

std::optional<Caller> Logins::caller_of(const Login& login, const std::string& occasion) {
  if (login.is_proven) {
    const auto user = accounts_.find(Account::Kind::kUser, login.name);
    if (!user || sha256(user->secret_hash) != login.password_stamp) return std::nullopt;
    return user->caller();
  }
  if (!shared_.role || !may_use_shared(login.name) || login.password_stamp != shared_stamp())
    return std::nullopt;
  return Caller{.id = std::string(kGuestPrefix) + occasion,
                .role = *shared_.role,
                .authenticated = true,
                .database_role = shared_.database_role,
                .label = login.name};
}

}  // namespace assay::auth::oauth
