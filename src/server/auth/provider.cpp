#include "server/auth/provider.h"

#include "base/crypto.h"
#include "base/hash.h"
#include "base/log.h"
#include "base/text.h"
#include "base/time.h"
#include "base/url.h"
#include "server/auth/accounts.h"
#include "server/auth/claims.h"
#include "server/auth/document.h"

namespace assay::auth {
namespace {

constexpr double kFreshSeconds = 300;
constexpr double kUsableSeconds = 6 * 3600;
constexpr double kPauseSeconds = 2;
// How far the provider's clock may be ahead.
constexpr double kLeewaySeconds = 30;

json::Value read_part(std::string_view part) {
  try {
    json::Value value = json::parse(from_base64url(part).value_or(""));
    if (value.is_object()) return value;
  } catch (const Error&) {
    throw BadCredential("The token is malformed.");
  }
  throw BadCredential("The token is malformed.");
}

std::vector<std::string_view> texts_in(const json::Value& value) {
  if (!value.is_array()) return {json::text_of(value)};
  std::vector<std::string_view> texts;
  for (const json::Value& item : value.get_array()) texts.push_back(json::text_of(item));
  return texts;
}

bool is_openid_scope(std::string_view scope) {
  return is_one_of(scope, {"openid", "profile", "email", "offline_access"});
}

// Such as api://app/read.
bool names_its_api(const std::string& scope) {
  return scope.find("://") != std::string::npos;
}

bool is_entra_id(const std::string& issuer) {
  return is_one_of(Url::parse(issuer).value_or(Url()).host,
                   {"login.microsoftonline.com", "login.microsoftonline.us", "sts.windows.net"});
}

// Entra ID is asked for api://app/read, and writes read. It never writes .default, and need not
// write OpenID Connect's scopes in a token for an API.
void check_scopes(const json::Value& claims, const std::vector<std::string>& required) {
  std::vector<std::string> granted;
  for (const char* name : {"scope", "scp"}) {
    for (const std::string_view text : texts_in(json::member(claims, name)))
      std::ranges::move(split(text, ' '), std::back_inserter(granted));
  }
  const bool is_for_an_api = std::ranges::any_of(required, names_its_api);
  for (const std::string& scope : required) {
    const std::string name = names_its_api(scope) ? scope.substr(scope.rfind('/') + 1) : scope;
    if (is_for_an_api && (name == ".default" || is_openid_scope(scope))) continue;
    if (!contains(granted, scope) && (name.empty() || !contains(granted, name)))
      throw Error(ErrorCode::kNotAllowed, "The token lacks the scope " + scope + ".");
  }
}

std::string name_in(const json::Value& claims, const std::string& path) {
  const std::vector<std::string_view> names = texts_in(find_claim(claims.as_object(), path));
  if (names.size() == 1 && is_fit_name(names.front())) return std::string(names.front());
  throw Error(ErrorCode::kNotAllowed, "The token must have one name in its claim " + path + ".");
}

}  // namespace

Provider::Provider(Options options) : options_(std::move(options)) {
  if (!is_entra_id(options_.issuer)) return;
  // Entra ID takes a bare scope for one of Microsoft Graph's.
  const auto uri = std::ranges::find_if(options_.audiences, names_its_api);
  const std::string api =
      uri == options_.audiences.end() ? "api://" + options_.audiences.at(0) : *uri;
  for (std::string& scope : options_.scopes) {
    if (!names_its_api(scope) && !is_openid_scope(scope)) scope.insert(0, api + "/");
  }
}

void Provider::load_keys() {
  auto loaded = std::make_shared<Keys>();
  try {
    const json::Value set = fetch_document(options_.jwks_url, options_.authority).content;
    if (const json::Array* listed = json::member(set, "keys").if_array()) {
      for (const json::Value& key : *listed) {
        if (auto usable = PublicKey::read(key)) loaded->push_back(std::move(*usable));
      }
    }
    if (loaded->empty())
      throw Error(ErrorCode::kUnavailable, "It has no RSA key of 2048 bits, and no EC key.");
  } catch (const Error& error) {
    log::warn(std::string("ASSAY_JWT_JWKS_URL: ") + error.what());
    const std::scoped_lock lock(mutex_);
    pause_.emplace();
    return;
  }
  const std::scoped_lock lock(mutex_);
  keys_ = std::move(loaded);
  age_ = {};
}

std::shared_ptr<const Provider::Keys> Provider::keys(Wish wish) {
  std::unique_lock lock(mutex_);
  const auto is_usable = [&] { return keys_ && age_.seconds() < kUsableSeconds; };
  const auto is_due = [&] {
    return wish == Wish::kNewer || !keys_ || age_.seconds() > kFreshSeconds;
  };
  if (is_due()) {
    const bool must_wait = wish == Wish::kNewer || !is_usable();
    lock.unlock();
    std::unique_lock loading(loading_, std::try_to_lock);
    if (!loading && must_wait) loading.lock();
    lock.lock();
    if (loading && is_due() && (!pause_ || pause_->seconds() > kPauseSeconds)) {
      lock.unlock();
      load_keys();
      lock.lock();
      if (wish == Wish::kNewer) pause_.emplace();
    }
  }
  if (is_usable()) return keys_;
  throw Error(ErrorCode::kUnavailable, "The identity provider's keys cannot be had.",
              "Check ASSAY_JWT_JWKS_URL.");
}

json::Value Provider::verified_claims(std::string_view token) {
  const std::vector<std::string> parts = split(token, '.');
  if (parts.size() != 3) throw BadCredential("The token is malformed.");
  const json::Value header = read_part(parts[0]);
  const std::string_view algorithm = json::text_of(json::member(header, "alg"));
  if (!PublicKey::knows(algorithm) || !json::member(header, "crit").is_null())
    throw BadCredential(
        "The token must be signed with RS256, RS384, RS512, ES256, ES384 or ES512.");
  const std::string_view id = json::text_of(json::member(header, "kid"));
  auto known = keys(Wish::kAny);
  // The provider may have begun to use a new key.
  if (!id.empty() && std::ranges::count(*known, id, &PublicKey::id) == 0)
    known = keys(Wish::kNewer);
  const bool is_signed = std::ranges::any_of(*known, [&](const PublicKey& key) {
    return (id.empty() || key.id == id) &&
           key.verifies(algorithm, token.substr(0, token.rfind('.')), parts[2]);
  });
  if (!is_signed) throw BadCredential("The token's signature is not the provider's.");
  return read_part(parts[1]);
}

void Provider::check_claims(const json::Value& claims) const {
  if (json::text_of(json::member(claims, "iss")) != options_.issuer)
    throw BadCredential("The token is from another issuer.");
  if (std::ranges::none_of(texts_in(json::member(claims, "aud")), [&](std::string_view audience) {
        return contains(options_.audiences, audience);
      }))
    throw BadCredential("The token is for another audience.");
  const double now = static_cast<double>(unix_milliseconds()) / 1000;
  const json::Value& expiry = json::member(claims, "exp");
  if (!expiry.is_number()) throw BadCredential("The token must say when it expires.");
  if (expiry.to_number<double>() <= now) throw BadCredential("The token has expired.");
  const json::Value& start = json::member(claims, "nbf");
  if (!start.is_null() && (!start.is_number() || start.to_number<double>() > now + kLeewaySeconds))
    throw BadCredential("The token is not valid yet.");
}

Role Provider::role_in(const json::Value& claims) const {
  std::optional<Role> highest;
  for (const std::string_view value :
       texts_in(find_claim(claims.as_object(), options_.role_claim))) {
    if (options_.roles.empty()) highest = std::max(highest, role_named(value));
    if (const auto found = options_.roles.find(value); found != options_.roles.end())
      highest = std::max(highest, std::optional(found->second));
  }
  // One that names only roles that are not known here, perhaps misspelt, gets the least.
  const bool is_silent =
      options_.roles.empty() && find_claim(claims.as_object(), options_.role_claim).is_null();
  if (!highest) highest = is_silent ? options_.default_role : options_.unmatched_role;
  if (highest) return *highest;
  throw Error(ErrorCode::kNotAllowed, "The token gives you no role on this server.");
}

double Provider::seconds_left(std::string_view token) {
  return read_part(split(token, '.').at(1)).at("exp").to_number<double>() -
         (static_cast<double>(unix_milliseconds()) / 1000);
}

Caller Provider::identify(std::string_view token) {
  const auto claims = verified_.get(
      sha256(token), [&] { return std::make_shared<const json::Value>(verified_claims(token)); });
  check_claims(*claims);
  check_scopes(*claims, options_.scopes);

  if (options_.name_claim == "email" && json::member(*claims, "email_verified") == false)
    throw Error(ErrorCode::kNotAllowed, "The provider has not verified that email address.");
  return {.id = std::string(kProviderPrefix) + name_in(*claims, options_.name_claim),
          .role = role_in(*claims),
          .authenticated = true,
          .database_role = options_.database_role_claim.empty()
                               ? options_.default_database_role
                               : name_in(*claims, options_.database_role_claim),
          .claims = std::shared_ptr<const json::Object>(claims, &claims->as_object())};
}

}  // namespace assay::auth
