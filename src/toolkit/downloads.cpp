#include "toolkit/downloads.h"

#include <fmt/core.h>

#include "base/log.h"
#include "base/routing.h"
#include "server/auth/known_callers.h"

namespace assay::toolkit {

void note_callers(const Services& services) {
  auto& callers = services.owner.make<auth::KnownCallers>(services.store);
  services.dispatcher.watch([&callers](const mcp::CallRecord& call) {
    if (call.peer.address.empty()) return;
    try {
      callers.note(call.peer.caller);
    } catch (const Error& error) {
      // A call that needs no store still answers while the store is down. The next one tries again.
      log::warn(fmt::format("A caller's rights could not be stored. {}", error.what()));
    }
  });
}

CallContext download_context(const Services& services, const Caller* caller,
                             const std::string& maker) {
  if (caller != nullptr) return download_context(services, caller);
  std::optional<Caller> known = auth::KnownCallers(services.store).find(maker);
  if (known) known->routing = std::make_shared<const Routing>(Routing{.is_of_rows = true});
  return download_context(services, known ? &*known : nullptr);
}

}  // namespace assay::toolkit
