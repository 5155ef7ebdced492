#include "toolkit/downloads.h"

#include <fmt/core.h>

#include "base/log.h"
#include "base/routing.h"
#include "query/warehouse/kept_policy.h"
#include "server/auth/known_callers.h"
#include "server/http/routes/routes.h"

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

void check_download(const Services& services, const Caller& caller, const std::string& maker,
                    const std::function<void(const CallContext&)>& check) {
  const auto check_as = [&](const std::optional<Caller>& reader) {
    check(services.warehouse.timed(reader ? CallContext().on_behalf_of(*reader) : CallContext()));
  };
  if (!caller.has_link) {
    check_as(caller);
    return;
  }
  // For a maker who is not known, the database role that read the rows is asked.
  std::optional<Caller> known = auth::KnownCallers(services.store).find(maker);
  const auto routing = std::make_shared<const Routing>(Routing{.is_of_rows = true});
  if (known) known->routing = routing;
  check_as(known);
  Caller reader = caller;
  reader.database_role = known ? known->database_role : "";
  reader.routing = routing;
  if (warehouse::view_key(services.warehouse, CallContext().on_behalf_of(reader)).empty()) return;
  try {
    check_as(reader);
  } catch (const Error& error) {
    if (error.code() != ErrorCode::kNotAllowed) throw;
    throw http::BarredReader(error);
  }
}

}  // namespace assay::toolkit
