#include "app/health.h"

#include "base/log.h"

namespace assay::app {
namespace {

std::string cause_of(const std::string& down) {
  return down == "backend"  ? "No backend is enabled."
         : down == "engine" ? "chDB cannot start."
                            : "The " + down + " cannot be reached.";
}

// Another source being down is no reason to take every replica out of service.
std::string probe(const toolkit::Profile& profile, const toolkit::Services& services,
                  const CallContext& context) {
  const std::optional<std::string> name = profile.probed_source();
  if (!name) return "backend";
  const warehouse::Source& source = services.warehouse.source(*name);
  // First, since the embedded engine needs it too.
  std::string part = "store";
  try {
    services.store.version();
    part = name->empty() ? "database" : "engine";
    source.engine->fetch({.sql = "SELECT 1", .is_urgent = true}, context);
    return {};
  } catch (const std::exception& exception) {
    const Error error = as_error(exception);
    // The embedded engine has no connection to spare, and one that hangs is replaced.
    if (error.code() == ErrorCode::kTimeout && part != "store" && source.name == "local") return {};
    log::warn(std::string("The health probe failed. ") + error.what());
    return part;
  }
}

}  // namespace

http::Health health_of(const toolkit::Profile& profile, const toolkit::Services& services) {
  return {[&](const CallContext& context) { return probe(profile, services, context); },
          [&](const std::string& down) {
            if (down.empty()) return profile.health(200, "");
            return profile.health(503, cause_of(down)).with("Retry-After", "1");
          }};
}

}  // namespace assay::app
