#include "server/auth/oauth/grants.h"

#include <fmt/core.h>

#include "base/crypto.h"
#include "base/hash.h"
#include "base/text.h"
#include "base/time.h"
#include "server/auth/password.h"

namespace assay::auth::oauth {
namespace {

constexpr std::int64_t kCodeSeconds = 300;

std::int64_t in_seconds(std::int64_t seconds) {
  return unix_milliseconds() + (seconds * 1000);
}

// RFC 7636, section 4.1.
bool is_verifier(std::string_view text) {
  return text.size() >= 43 && text.size() <= 128;
}

}  // namespace

std::string Grants::issue(std::string_view kind, const std::string& grant, std::int64_t seconds,
                          std::string_view binding) {
  std::string token = new_secret(fmt::format("assay_{}_", kind));
  store_.run_durably(
      "INSERT INTO oauth_tokens (hash, kind, grant_id, expires_at, used, binding) VALUES ($1, $2, "
      "$3, $4, 0, $5)",
      {sha256(token), kind, grant, in_seconds(seconds), binding});
  return token;
}

std::string Grants::start(const Authorization& asked, const Login& login) {
  store_.run("DELETE FROM oauth_grants WHERE expires_at < $1", {unix_milliseconds()});
  const std::string id = random_id("");
  store_.run(
      "INSERT INTO oauth_grants (id, client, name, is_proven, password_stamp, resource, "
      "expires_at) VALUES ($1, $2, $3, $4, $5, $6, $7)",
      {id, asked.client, login.name, std::int64_t{login.is_proven}, login.password_stamp,
       asked.resource, in_seconds(kCodeSeconds)});
  return issue("code", id, kCodeSeconds, asked.challenge + " " + asked.redirect_uri);
}

std::optional<Grants::Grant> Grants::find(std::string_view kind, std::string_view token) {
  const auto found = store_.run(
      "SELECT id, client, resource, name, is_proven, password_stamp, binding FROM oauth_tokens "
      "JOIN oauth_grants ON id = grant_id WHERE hash = $1 AND kind = $2 AND "
      "oauth_tokens.expires_at > $3",
      {sha256(token), kind, unix_milliseconds()});
  if (found.empty()) return std::nullopt;
  const store::Record& record = found.front();
  return Grant{record.text(0),
               record.text(1),
               record.text(2),
               {record.text(3), record.integer(4) != 0, record.text(5)},
               record.text(6)};
}

// The grace ends early once a token that replaced this one has been used in its turn.
bool Grants::is_in_grace(const std::string& hash) {
  return lifetimes_.grace_seconds > 0 &&
         !store_
              .run(
                  "SELECT 1 FROM oauth_tokens WHERE hash = $1 AND kind = 'refresh' AND used "
                  "BETWEEN $2 AND $3 AND NOT EXISTS (SELECT 1 FROM oauth_tokens WHERE binding = $1 "
                  "AND used <> 0)",
                  {hash, in_seconds(-lifetimes_.grace_seconds),
                   in_seconds(lifetimes_.grace_seconds)})
              .empty();
}

Grants::Grant Grants::spend(std::string_view kind, const std::string& client,
                            std::string_view token) {
  std::optional<Grant> grant = find(kind, token);
  if (!grant || grant->client != client || !logins_.caller_of(grant->login, grant->id))
    throw Failure("invalid_grant", "It is unknown, expired or revoked. Sign in again.");
  const std::string hash = sha256(token);
  // `used` is the time of the first use.
  const auto spent =
      store_.run("UPDATE oauth_tokens SET used = $2 WHERE hash = $1 AND used = 0 RETURNING used",
                 {hash, unix_milliseconds()});
  if (!spent.empty() || is_in_grace(hash)) return std::move(*grant);
  // The code or token was used twice, so one user has stolen it, and there is no telling which.
  revoke(client, token);
  throw Failure("invalid_grant", "It was used before, so its sign-in has been ended.");
}

json::Object Grants::issue_pair(const Grant& grant, std::string_view parent) {
  store_.run("DELETE FROM oauth_tokens WHERE expires_at < $1", {unix_milliseconds()});
  store_.run(
      "UPDATE oauth_grants SET expires_at = $2 WHERE id = $1",
      {grant.id, in_seconds(std::max(lifetimes_.access_seconds, lifetimes_.refresh_seconds))});
  return {{"access_token", issue("access", grant.id, lifetimes_.access_seconds)},
          {"token_type", "Bearer"},
          {"expires_in", lifetimes_.access_seconds},
          {"refresh_token", issue("refresh", grant.id, lifetimes_.refresh_seconds, parent)},
          {"scope", "warehouse"}};
}

json::Object Grants::redeem(const std::string& client, std::string_view code,
                            std::string_view verifier, std::string_view redirect_uri) {
  const Grant grant = spend("code", client, code);
  std::string_view bound = grant.binding;
  if (!is_verifier(verifier) || !consume(bound, to_base64url(sha256_digest(verifier)) + " "))
    throw Failure("invalid_grant", "code_verifier does not match the challenge.");
  if (!redirect_uri.empty() && redirect_uri != bound)
    throw Failure("invalid_grant", "redirect_uri is not the one that the code was sent to.");
  return issue_pair(grant);
}

json::Object Grants::refresh(const std::string& client, std::string_view token) {
  return issue_pair(spend("refresh", client, token), sha256(token));
}

void Grants::revoke(const std::string& client, std::string_view token) {
  store_.run_durably(
      "DELETE FROM oauth_grants WHERE client = $1 AND id IN (SELECT grant_id FROM oauth_tokens "
      "WHERE hash = $2)",
      {client, sha256(token)});
}

std::optional<Caller> Grants::identify(std::string_view access_token, std::string_view resource) {
  const std::optional<Grant> grant = find("access", access_token);
  if (!grant || grant->resource != resource) return std::nullopt;
  return logins_.caller_of(grant->login, grant->id);
}

}  // namespace assay::auth::oauth
