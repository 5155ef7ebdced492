#include "base/crypto.h"
#include "base/hash.h"
#include "base/json_record.h"
#include "base/time.h"
#include "server/auth/authentication/authenticator.h"
#include "server/auth/password.h"

namespace assay::auth {

std::string Authenticator::keep_session(const json::Object& proof) {
  std::string secret = new_secret("");
  store_.run("DELETE FROM browser_sessions WHERE expires_at < $1", {unix_milliseconds()});
  store_.run("INSERT INTO browser_sessions (hash, expires_at, proof) VALUES ($1, $2, $3)",
             {sha256(secret), unix_milliseconds() + (kSessionSeconds * 1000), json::write(proof)});
  return secret;
}

std::string Authenticator::start_session(std::string_view token) {
  identify_static(token);
  const ConfiguredToken* configured = find_configured(token);
  return keep_session(configured != nullptr ? json::Object{{"configured", stamp_of(*configured)}}
                                            : json::Object{{"token", sha256(token)}});
}

std::string Authenticator::start_session(const oauth::Login& login) {
  return keep_session({{"name", login.name},
                       {"is_proven", login.is_proven},
                       {"stamp", login.password_stamp},
                       {"occasion", random_id("")}});
}

std::optional<Caller> Authenticator::identify_session(std::string_view secret) {
  std::optional<Caller> caller = find_session(secret);
  return caller ? std::optional(checked(std::move(*caller))) : std::nullopt;
}

std::optional<Caller> Authenticator::find_session(std::string_view secret) {
  const auto found =
      store_.run("SELECT proof FROM browser_sessions WHERE hash = $1 AND expires_at > $2",
                 {sha256(secret), unix_milliseconds()});
  if (found.empty()) return std::nullopt;
  const auto proof = json::Record::parse(found.front().text(0));
  if (proof["configured"].is_string()) {
    for (const ConfiguredToken& token : options_.tokens) {
      if (proof.text("configured") == stamp_of(token)) return token.holder;
    }
    return std::nullopt;
  }
  if (proof["token"].is_string()) {
    const auto account = accounts_.find_token_by_hash(proof.text("token"));
    return account ? std::optional(account->caller()) : std::nullopt;
  }
  if (!options_.may_use_passwords) return std::nullopt;
  return logins_.caller_of({proof.text("name"), proof.truth("is_proven"), proof.text("stamp")},
                           proof.text("occasion"));
}

void Authenticator::end_session(std::string_view secret) {
  store_.run_durably("DELETE FROM browser_sessions WHERE hash = $1", {sha256(secret)});
}

}  // namespace assay::auth
