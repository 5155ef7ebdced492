#include "features/report_sharing/schedules/owners.h"

#include "base/caller_id.h"
#include "base/text.h"
#include "server/auth/accounts.h"

namespace assay::report_sharing {
namespace {

// These callers' rights come from a server's settings.
bool is_configured(const std::string& id) {
  return is_one_of(id, {"static-key", "anonymous"});
}

}  // namespace

bool Owners::is_lasting(const std::string& id) {
  const std::string name = caller_name(id);
  return name == Caller::local().id || is_configured(name) || name.starts_with("token:") ||
         name.starts_with("user:");
}

void Owners::check_lasting(const Caller& caller) {
  if (is_lasting(caller.id)) return;
  throw Error(ErrorCode::kNotAllowed,
              "A schedule runs with its owner's rights, and with this way of signing in assay is "
              "not told when they end.",
              "Sign in with a named token, or as a user with a password of your own.");
}

bool Owners::knows(const std::string& id) const {
  return !is_configured(id) || authenticator_ != nullptr;
}

std::optional<Caller> Owners::find(const std::string& id) const {
  if (id == Caller::local().id) return Caller::local();
  if (is_configured(id)) {
    try {
      Caller caller =
          authenticator_->identify_static(trim(services_.settings.serving.sign_in.token));
      return caller.id == id ? std::optional(std::move(caller)) : std::nullopt;
    } catch (const auth::BadCredential&) {
      return std::nullopt;
    }
  }
  auth::Accounts accounts(services_.store);
  if (!accounts.is_active(id)) return std::nullopt;
  const std::string name = caller_name(id);
  using enum auth::Account::Kind;
  const auto account =
      accounts.find(name.starts_with("token:") ? kToken : kUser, name.substr(name.find(':') + 1));
  return account ? std::optional(account->caller()) : std::nullopt;
}

mcp::Linker Owners::linker(const std::string& id, const std::string& base_url) const {
  const serving::Settings& serving = services_.settings.serving;
  std::string base = serving.public_url.empty() ? base_url : serving.public_url;
  if (base.ends_with('/')) base.pop_back();
  if (authenticator_ == nullptr || base.empty()) return {};
  return [this, id, base, seconds = serving.link_hours * 3600](std::string_view path) {
    return base + std::string(path) + "?token=" + authenticator_->sign_link(path, id, seconds);
  };
}

}  // namespace assay::report_sharing
