#include "compat/cerebro/module.h"

#include "base/program.h"
#include "base/text.h"
#include "compat/cerebro/metrics.h"
#include "compat/cerebro/tools.h"

namespace assay::compat::cerebro {
namespace {

// Cerebro's variables and callers mean this chain when they name none.
constexpr const char* kChain = "gnosis";

}  // namespace

config::Settings Profile::settings() {
  config::Settings settings = evm_.chain_settings(kChain);
  settings[0].aliases.emplace_back("GNOSIS_RPC_URL");
  settings[1].aliases.emplace_back("GNOSIS_ARCHIVE_RPC_URL");
  settings[3].aliases.emplace_back("BLOCKSCOUT_API_BASE_URL");
  settings[0].help +=
      " For another chain, put its key in place of `GNOSIS` in this and the next three. Of several "
      "chains, `gnosis` is the default.";
  config::append(
      settings,
      {
          {.name = "lean_core",
           .aliases = {"LEAN_CORE_ENABLED"},
           .type = config::truth(lists_lean_core_),
           .fallback = "false",
           .help = "Profile `cerebro`: lists Cerebro's lean core, and not all the tools."},
          {.name = "tool_result_max_rows",
           .aliases = {"TOOL_RESULT_MAX_ROWS"},
           .type = config::whole_number(shown_rows_, 1, 10'000'000),
           .fallback = "200",
           .help = "Profile `cerebro`: the most rows that a query's reply shows."},
      });
  return settings;
}

std::vector<config::Layer> Profile::defaults(const config::Resolution& resolution) {
  const bool has_models =
      !resolution.value_of("models").empty() || !resolution.value_of("semantic_registry").empty();
  return layer_of({{"gates", "block"},
                   {"host", "0.0.0.0"},
                   {"packs", "gnosis"},
                   {"toolsets", lists_lean_core_ ? "core" : "all"},
                   {"semantic_enabled", has_models ? "true" : "false"}});
}

void Profile::check_settings(const toolkit::Resolved& resolved) {
  evm_.prefer_chain(kChain);
  if (!is_one_of(variable_in(resolved.layers, "MCP_SURFACE_PROFILE"), {"", "internal_full"}))
    throw Error(ErrorCode::kInvalidArgument,
                "MCP_SURFACE_PROFILE is set, and assay has no such profiles.",
                "Unset it. ASSAY_DATABASES limits what is read, and roles what may be called.");
}

void Profile::adjust(const toolkit::Resolved& resolved) {
  resolved.settings.sources.reads_final = false;
  resolved.settings.refuses_large_results = false;
  grafana_.add_tag("cerebro-mcp");
}

void Profile::add_tools(mcp::Registry& registry) {
  reports_.context().rules.notes_method = true;
  adapt_tools(registry, reports_.context(), static_cast<std::size_t>(shown_rows_));
}

mcp::Identity Profile::identity(mcp::Identity own) const {
  own.name = "cerebro-mcp";
  return own;
}

http::Reply Profile::health(int status, const std::string& cause) const {
  json::Object body = health_fields(cause);
  body.insert({{"clickhouse_connected", cause.empty()}, {"ssl_trust_injected", false}});
  // The field is kept for those who read it, but a stranger learns no version.
  if (cause.empty()) body["clickhouse_version"] = "withheld";
  return http::Reply::json(status, body);
}

std::unique_ptr<telemetry::Metrics> Profile::make_metrics(
    std::span<const std::string> /*sources*/) const {
  return std::make_unique<Metrics>(program_version());
}

void Profile::add_routes(const toolkit::Routes& routes) {
  dynamic_cast<Metrics&>(routes.metrics).show_names_to_admins(routes.list, routes.gate);
}

}  // namespace assay::compat::cerebro
