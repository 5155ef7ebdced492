#pragma once

#include <map>

#include "base/error.h"
#include "base/file.h"
#include "base/ttl_cache.h"
#include "server/auth/public_key.h"

namespace assay::auth {

inline constexpr std::string_view kProviderPrefix = "jwt:";

// A credential that proves nothing. The message never quotes it.
class BadCredential : public Error {
 public:
  explicit BadCredential(const std::string& message) : Error(ErrorCode::kNotAllowed, message) {}
};

// The company's identity provider, whose JWTs are checked against its published keys. Thread-safe.
class Provider {
 public:
  struct Options {
    std::string jwks_url;
    std::string issuer;
    std::vector<std::string> audiences;
    std::vector<std::string> scopes;  // Clients ask for these, and a token must have them all.
    fs::path authority;
    // A claim is named as it is, or by a path with dots.
    std::string name_claim;
    std::string role_claim;
    std::string database_role_claim;    // Where set, a token without it is refused.
    std::string default_database_role;  // Used when there is no such claim to read.
    // By a value of the role claim. When it is empty, the roles' own names count.
    std::map<std::string, Role, std::less<>> roles;
    std::optional<Role> default_role;
    std::optional<Role> unmatched_role;
  };

  explicit Provider(Options options);

  const std::string& issuer() const { return options_.issuer; }
  const std::vector<std::string>& scopes() const { return options_.scopes; }

  // Throws BadCredential; NOT_ALLOWED for a good token that gives no access; or UNAVAILABLE.
  Caller identify(std::string_view token);
  // The time until a token that identify() has accepted expires. Negative once it has.
  static double seconds_left(std::string_view token);
  // How many keys the provider publishes. Throws UNAVAILABLE.
  std::size_t count_keys() { return keys(Wish::kAny)->size(); }

 private:
  using Keys = std::vector<PublicKey>;
  enum class Wish : std::uint8_t { kAny, kNewer };

  json::Value verified_claims(std::string_view token);
  void check_claims(const json::Value& claims) const;
  Role role_in(const json::Value& claims) const;
  std::shared_ptr<const Keys> keys(Wish wish);
  void load_keys();

  Options options_;
  // Checking a signature costs more than a quick query does.
  TtlCache<std::shared_ptr<const json::Value>> verified_{30};
  std::mutex loading_;
  std::mutex mutex_;
  std::shared_ptr<const Keys> keys_;
  Stopwatch age_;
  std::optional<Stopwatch> pause_;  // Since a loading that failed, or that a token asked for.
};

}  // namespace assay::auth
