#include "compat/rvbbit/module.h"

#include <fmt/core.h>

#include "base/content/text_folder.h"
#include "base/text.h"
#include "compat/rvbbit/process_tools.h"
#include "compat/rvbbit/tools.h"
#include "features/alerts/module.h"
#include "features/apps/module.h"
#include "features/catalog/module.h"
#include "features/dashboards/module.h"
#include "features/documents/module.h"
#include "features/snapshots/module.h"
#include "features/sql_metrics/module.h"
#include "features/sql_tools/tools.h"

namespace assay::compat::rvbbit {

void Profile::translate(config::Layer& layer) const {
  const auto found = layer.values.find("WAREHOUSE_STMT_TIMEOUT_MS");
  if (found == layer.values.end() || trim(std::get<std::string>(found->second)).empty()) return;
  const auto milliseconds = parse_number<std::uint32_t>(trim(std::get<std::string>(found->second)));
  if (milliseconds.value_or(0) == 0)
    throw Error(ErrorCode::kInvalidArgument,
                "WAREHOUSE_STMT_TIMEOUT_MS must be a whole number of milliseconds, above 0.");
  layer.values.try_emplace("ASSAY_QUERY_TIMEOUT",
                           fmt::format("{}", milliseconds.value_or(0) / 1000.0));
}

std::vector<config::Layer> Profile::defaults(const config::Resolution& /*resolution*/) {
  return layer_of({{"max_rows", "1000"},
                   {"max_response_bytes", "8388608"},
                   {"host", "0.0.0.0"},
                   {"port", "8765"}});
}

// A limit that assay does not have must not be dropped silently, under any profile.
void Profile::check_settings(const toolkit::Resolved& resolved) {
  const auto value_of = std::bind_front(config::variable_in, resolved.layers);
  const auto refuse_if = [](bool holds, const char* message, const char* hint) {
    if (holds) throw Error(ErrorCode::kInvalidArgument, message, hint);
  };
  refuse_if(
      value_of("WAREHOUSE_AUTH") == "pg",
      "WAREHOUSE_AUTH is pg, and assay does not sign people in with their database passwords.",
      "Unset it, and give each a database role: `assay user add EMAIL --database-role ROLE`.");
  const char* use_a_provider =
      "Unset it, and sign people in with `assay user add`, or with JWTs from your provider.";
  refuse_if(!is_one_of(value_of("WAREHOUSE_GOOGLE_ONLY"), {"", "0", "false", "no", "off"}),
            "WAREHOUSE_GOOGLE_ONLY is set, and assay has no Google sign-in: the shared password "
            "would work.",
            use_a_provider);
  refuse_if(!value_of("WAREHOUSE_GOOGLE_HD").empty(),
            "WAREHOUSE_GOOGLE_HD is set, and assay has no Google sign-in to keep to that domain.",
            use_a_provider);
}

void Profile::adjust(const toolkit::Resolved& resolved) {
  resolved.settings.sources.reads_final = false;
  resolved.settings.refuses_large_results = false;
  resolved.settings.toolsets = {"all"};
}

bool Profile::offers(const Module& module) const {
  return contains(
      std::array<const Module*, 6>{
          &modules_.get<snapshots::Module>(), &modules_.get<sql_metrics::Module>(),
          &modules_.get<alerts::Module>(), &modules_.get<documents::Module>(),
          &modules_.get<dashboards::Module>(), &modules_.get<apps::Module>()},
      &module);
}

void Profile::add_tools(mcp::Registry& registry) {
  mcp::Registry& own = services().owner.make<mcp::Registry>();
  modules_.get<catalog::Module>().add_tools(own);
  sql_tools::add_query_tools(own, services().warehouse);
  sql_tools::add_batch_tool(own, services().warehouse);
  rvbbit::add_tools(registry, own);
  // RVBBIT always lists this one.
  if (registry.find_tool("brain_crawl_folder") == nullptr)
    add_crawl_tool(registry, modules_.get<documents::Module>().context());
  add_process_tools(registry, modules_.get<dashboards::Module>().context());
  services().dispatcher.name_codes(code_for);
}

mcp::Identity Profile::identity(mcp::Identity own) const {
  return {"rvbbit-warehouse", own.version, std::string(content("rvbbit/instructions.md"))};
}

http::Reply Profile::health(int status, const std::string& cause) const {
  return http::Reply::text(status, cause.empty() ? "ok" : cause);
}

}  // namespace assay::compat::rvbbit
