#include "auth/door/door.h"

#include "base/crypto.h"
#include "base/hash.h"

namespace assay::auth {
namespace {

BadCredential unknown() {
  return BadCredential("The token is unknown, expired or revoked.");
}

}  // namespace

Door::Door(store::Store& store, Options options)
    : store_(store),
      options_(std::move(options)),
      token_hash_(options_.token.empty() ? "" : sha256(options_.token)),
      accounts_(store),
      signer_(store),
      clients_(store, options_.client_hosts, options_.authority),
      logins_(store, accounts_, signer_, options_.shared),
      grants_(store, logins_, options_.lifetimes) {
  if (options_.provider) provider_.emplace(*options_.provider);
}

// By its hash, so that the time does not tell its length.
bool Door::is_configured_token(std::string_view token) const {
  return is_same_secret(sha256(token), token_hash_);
}

Caller Door::identify_static(std::string_view token) {
  if (options_.everyone) return *options_.everyone;
  if (is_configured_token(token)) return options_.token_holder;
  if (!token.starts_with(kTokenPrefix)) throw unknown();
  if (const auto account = accounts_.find_token(token)) return account->caller();
  throw unknown();
}

Caller Door::identify(std::string_view bearer, std::string_view resource) {
  if (options_.everyone) return *options_.everyone;
  if (is_configured_token(bearer)) return options_.token_holder;
  if (provider_ && std::ranges::count(bearer, '.') == 2) return provider_->identify(bearer);
  if (!options_.may_use_passwords || !bearer.starts_with(oauth::kAccessPrefix))
    return identify_static(bearer);
  if (auto caller = grants_.identify(bearer, resource)) return std::move(*caller);
  throw unknown();
}

}  // namespace assay::auth
