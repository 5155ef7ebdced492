#include "server/auth/authentication/authenticator.h"

#include "base/crypto.h"
#include "base/hash.h"

namespace assay::auth {
namespace {

BadCredential unknown() {
  return BadCredential("The token is unknown, expired or revoked.");
}

}  // namespace

Authenticator::Authenticator(store::Store& store, Options options)
    : store_(store),
      options_(std::move(options)),
      accounts_(store),
      signer_(store),
      clients_(store, options_.client_hosts, options_.authority),
      logins_(store, accounts_, signer_, options_.shared),
      grants_(store, logins_, options_.lifetimes) {
  if (options_.provider) provider_.emplace(*options_.provider);
  for (const ConfiguredToken& token : options_.tokens)
    token_hashes_.push_back(sha256(token.secret));
}

// By its hash, so that the time does not tell its length.
const Authenticator::ConfiguredToken* Authenticator::find_configured(std::string_view token) const {
  const std::string hash = sha256(token);
  for (std::size_t at = 0; at < token_hashes_.size(); ++at) {
    if (is_same_secret(hash, token_hashes_[at])) return &options_.tokens[at];
  }
  return nullptr;
}

// A configured token may be short, so the store must not hold a plain hash of it.
std::string Authenticator::stamp_of(const ConfiguredToken& token) {
  return to_base64url(signer_.digest(sha256(token.secret)));
}

// Start-up checks this too, but an account can be added while the server runs.
Caller Authenticator::checked(Caller caller) {
  const bool is_unchosen =
      std::ranges::any_of(options_.without_chosen_role,
                          [&](const std::string& start) { return caller.id.starts_with(start); });
  if (!is_unchosen || !accounts_.has_database_roles()) return caller;
  throw Error(ErrorCode::kNotAllowed,
              "Some callers have a database role, and none has been chosen for this way of signing "
              "in. An admin must set ASSAY_DEFAULT_DATABASE_ROLE, to a role or to none.");
}

Caller Authenticator::identify_static(std::string_view token) {
  if (options_.everyone) return *options_.everyone;
  if (const ConfiguredToken* configured = find_configured(token))
    return checked(configured->holder);
  if (!token.starts_with(kTokenPrefix)) throw unknown();
  if (const auto account = accounts_.find_token(token)) return account->caller();
  throw unknown();
}

Caller Authenticator::identify(std::string_view bearer, std::string_view resource) {
  if (options_.everyone) return *options_.everyone;
  if (const ConfiguredToken* configured = find_configured(bearer))
    return checked(configured->holder);
  if (provider_ && std::ranges::count(bearer, '.') == 2)
    return checked(provider_->identify(bearer));
  if (!options_.may_use_passwords || !bearer.starts_with(oauth::kAccessPrefix))
    return identify_static(bearer);
  if (auto caller = grants_.identify(bearer, resource)) return checked(std::move(*caller));
  throw unknown();
}

}  // namespace assay::auth
