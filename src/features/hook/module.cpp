#include "features/hook/module.h"

#include "base/http/address.h"
#include "base/text.h"
#include "base/url.h"
#include "features/hook/confinement.h"

namespace assay::hook {

config::Settings Module::settings() {
  return config::as_advanced({
      {.name = "hook_url",
       .type = config::secret_url(options_.url),
       .help = "A service that is asked before each call, and may deny, change or route it. If it "
               "cannot be reached, the call is refused.",
       .is_own_data = true},
      {.name = "hook_token",
       .type = config::secret(options_.token),
       .help = "Sent to the hook as `Authorization: Bearer <token>`.",
       .is_own_data = true},
      {.name = "hook_headers",
       .type = config::names(options_.headers),
       .help = "The headers of a caller's HTTP request that the hook is told of.",
       .is_own_data = true},
      {.name = "hook_timeout",
       .type = config::number(options_.seconds, 0.01, 60),
       .fallback = "5",
       .help = "Seconds that the hook has to answer."},
  });
}

void Module::check_settings(const toolkit::Resolved& /*resolved*/) {
  // A URL that went missing would otherwise leave every call unchecked.
  if (options_.url.empty() && (!options_.token.empty() || !options_.headers.empty())) {
    throw Error(ErrorCode::kInvalidArgument,
                "ASSAY_HOOK_TOKEN and ASSAY_HOOK_HEADERS need ASSAY_HOOK_URL.",
                "Set it, or unset them.");
  }
  options_.token = std::string(trim(options_.token));
  if (!std::ranges::all_of(options_.token, [](char c) { return c > ' ' && c <= '~'; }))
    throw Error(ErrorCode::kInvalidArgument, "ASSAY_HOOK_TOKEN must be ASCII without spaces.");
  for (std::string& header : options_.headers) header = to_lower(header);
}

void Module::wrap_sources(std::vector<warehouse::Source>& sources,
                          const toolkit::Storage& /*storage*/) {
  if (options_.url.empty()) return;
  for (warehouse::Source& source : sources) heed_routing(source);
}

void Module::open() {
  if (options_.url.empty()) return;
  hook_ = &services().owner.make<Hook>(options_, services().warehouse);
  services().dispatcher.intercept_with(*hook_);
}

void Module::add_routes(const toolkit::Routes& routes) {
  if (hook_ != nullptr) routes.gate.intercept_with(*hook_);
}

// The call that asks has just passed the hook, which shows that it answers.
void Module::add_status(toolkit::Status& status, const CallContext& /*context*/) {
  if (hook_ == nullptr) return;
  status.fields["hook"] = json::Object{{"url", hook_->address().describe()},
                                       {"headers", json::strings(options_.headers)},
                                       {"timeout_seconds", options_.seconds}};
}

void Module::diagnose(toolkit::Findings& findings) {
  if (hook_ == nullptr) return;
  findings.section("Hook");
  findings.run([&] {
    hook_->ping();
    return "The hook at " + hook_->address().describe() + " answers.";
  });
  const http::Server& server = hook_->address().server;
  if (!server.is_secure && !is_loopback(server.host))
    findings.warn("Arguments and credentials pass to and from the hook unencrypted. Use https://.");
}

}  // namespace assay::hook
