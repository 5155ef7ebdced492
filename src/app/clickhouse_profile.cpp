#include "app/clickhouse_profile.h"

#include "app/sources.h"
#include "base/content/text_folder.h"
#include "base/text.h"
#include "base/url.h"
#include "compat/clickhouse/tools.h"

namespace assay::app {
namespace {

std::vector<std::string> checked_hosts(std::vector<std::string> hosts) {
  for (std::string& host : hosts) {
    host = to_lower(host);
    const bool is_plain = std::ranges::all_of(
        host, [](char c) { return is_word_char(c) || contains(std::string_view(".-:[]"), c); });
    if (!is_plain || !Url::parse("http://" + host))
      throw Error(ErrorCode::kInvalidArgument,
                  "ASSAY_CHDB_HOSTS must be hosts like data.example.com or 10.0.0.5:9000, with no "
                  "scheme, path or wildcard.");
  }
  return hosts;
}

}  // namespace

void offer_clickhouse_profile(const Settings& settings, const warehouse::Warehouse& warehouse,
                              mcp::Registry& registry) {
  if (settings.clickhouse.enabled) {
    if (warehouse.source({}).engine->name() != "ClickHouse") {
      throw Error(ErrorCode::kInvalidArgument,
                  "The profile clickhouse needs CLICKHOUSE_HOST, or a ClickHouse ASSAY_URL.",
                  "For chDB alone, set CLICKHOUSE_ENABLED=false and CHDB_ENABLED=true.");
    }
    compat::clickhouse::add_server_tools(registry, warehouse,
                                         settings.clickhouse.allow_write_access);
  }
  if (!settings.chdb_enabled) return;
  const fs::path kept =
      settings.chdb_data_path == ":memory:" ? fs::path() : fs::absolute(settings.chdb_data_path);
  if (!kept.empty()) make_private_folder(kept);
  compat::clickhouse::add_chdb_tool(registry, warehouse,
                                    {.launch = engine_launch(settings),
                                     .reads = {settings.data,
                                               {settings.home, settings.audit_dir},
                                               checked_hosts(settings.chdb_hosts)},
                                     .kept_folder = kept,
                                     .scope = {warehouse.source("local").scope.databases}});
  registry.add(
      mcp::Prompt{.name = "chdb_initial_prompt",
                  .title = "Query files in place",
                  .description = "How to answer questions about files with run_chdb_select_query.",
                  .text = [] { return std::string(content("clickhouse/chdb_prompt.md")); }});
}

}  // namespace assay::app
