#include "app/health.h"

#include "base/log.h"

namespace assay::app {
namespace {

using http::Reply;

// Another source being down is no reason to take every replica out of service.
std::string probe(const Settings& settings, const Assembly& assembly, const CallContext& context) {
  const bool has_server = settings.profile != "clickhouse" || settings.clickhouse.enabled;
  if (!has_server && !settings.chdb_enabled) return "backend";
  // First, since the embedded engine needs it too.
  std::string part = "store";
  try {
    assembly.store->version();
    part = has_server ? "database" : "engine";

    assembly.warehouse.source(has_server ? "" : "local")
        .engine->fetch({.sql = "SELECT 1", .is_urgent = true}, context);
    return {};
  } catch (const std::exception& exception) {
    const Error error = as_error(exception);
    // The embedded engine has no connection to spare, and one that hangs is replaced.
    if (error.code() == ErrorCode::kTimeout && part != "store" &&
        (!has_server || assembly.warehouse.source({}).name == "local"))
      return {};
    log::warn(std::string("The health probe failed. ") + error.what());
    return part;
  }
}

Reply describe(const std::string& profile, const std::string& down) {
  const int status = down.empty() ? 200 : 503;
  const std::string cause = down == "backend"  ? "No backend is enabled."
                            : down == "engine" ? "chDB cannot start."
                                               : "The " + down + " cannot be reached.";
  if (profile == "clickhouse") return Reply::text(status, down.empty() ? "OK" : "ERROR. " + cause);
  if (profile == "rvbbit") return Reply::text(status, down.empty() ? "ok" : cause);
  json::Object body = {{"status", down.empty() ? "ok" : "error"}};
  if (!down.empty()) body["error"] = cause;
  if (profile == "cerebro") {
    body.insert({{"clickhouse_connected", down.empty()}, {"ssl_trust_injected", false}});
    // The field is kept for those who read it, but a stranger learns no version.
    if (down.empty()) body["clickhouse_version"] = "withheld";
  }
  return Reply::json(status, body);
}

}  // namespace

http::Health health_of(const Settings& settings, const Assembly& assembly) {
  return {[&](const CallContext& context) { return probe(settings, assembly, context); },
          [&](const std::string& down) {
            Reply reply = describe(settings.profile, down);
            return down.empty() ? reply : std::move(reply).with("Retry-After", "1");
          }};
}

}  // namespace assay::app
