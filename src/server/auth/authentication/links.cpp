#include <fmt/core.h>

#include "base/crypto.h"
#include "server/auth/authentication/authenticator.h"
#include "server/auth/link_epochs.h"

// A link's token is a signature of its path and expiry, and then a seal, which binds it to what can
// end it early.
namespace assay::auth {
namespace {

constexpr char kSealMark = '-';

std::string subject_of(std::string_view path) {
  return fmt::format("link {}", path);
}

}  // namespace

// What that caller signs in with, where a change of it would leave no trace in the store. Nothing
// once they cannot sign in.
std::optional<std::string> Authenticator::credential_of(const std::string& id) {
  for (const ConfiguredToken& token : options_.tokens) {
    if (token.holder.id == id) return stamp_of(token);
  }
  if (id.starts_with(oauth::kGuestPrefix))
    return options_.may_use_passwords ? logins_.guests_stamp() : std::nullopt;
  const bool has_access = (options_.everyone && options_.everyone->id == id) ||
                          (provider_ && id.starts_with(kProviderPrefix)) || accounts_.is_active(id);
  return has_access ? std::optional<std::string>("") : std::nullopt;
}

// Empty while nothing has been ended, which keeps the link short.
std::optional<std::string> Authenticator::seal_link(std::string_view path,
                                                    std::string_view signature,
                                                    const std::string& maker) {
  const std::optional<std::string> credential = credential_of(maker);
  if (!credential) return std::nullopt;
  const std::int64_t epoch = link_epoch(store_, maker) + link_epoch(store_, path);
  if (epoch == 0 && credential->empty()) return "";
  return kSealMark + signer_.digest(fmt::format("seal {} {} {}", signature, epoch, *credential));
}

std::string Authenticator::sign_link(std::string_view path, const std::string& maker,
                                     double seconds) {
  const std::string signature = signer_.sign(subject_of(path), seconds);
  return signature + seal_link(path, signature, maker).value_or("");
}

Authenticator::Link Authenticator::check_link(std::string_view path, std::string_view token,
                                              const std::function<std::string()>& maker) {
  const std::string_view signature = token.substr(0, token.find(kSealMark));
  const Signer::Verdict verdict = signer_.check(subject_of(path), signature);
  if (verdict == Signer::Verdict::kForged) return Link::kForged;
  if (verdict == Signer::Verdict::kExpired) return Link::kExpired;
  const std::optional<std::string> seal = seal_link(path, signature, maker());
  return seal && is_same_secret(*seal, token.substr(signature.size())) ? Link::kValid
                                                                       : Link::kEnded;
}

}  // namespace assay::auth
