#include "compat/clickhouse/module.h"

#include "base/content/text_folder.h"
#include "base/text.h"
#include "base/url.h"
#include "compat/clickhouse/tools.h"
#include "query/sources/sources.h"

namespace assay::compat::clickhouse {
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

config::Settings Profile::settings() {
  return config::as_advanced({
      {.name = "clickhouse_enabled",
       .aliases = {"CLICKHOUSE_ENABLED"},
       .type = config::truth(has_server_),
       .fallback = "true",
       .help = "Profile `clickhouse`: whether it offers the server's three tools."},
      {.name = "clickhouse_allow_write_access",
       .aliases = {"CLICKHOUSE_ALLOW_WRITE_ACCESS"},
       .type = config::opt_in(allows_writes_),
       .fallback = "false",
       .help = "Profile `clickhouse`: lets `run_query` write."},
      {.name = "clickhouse_allow_drop",
       .aliases = {"CLICKHOUSE_ALLOW_DROP"},
       .type = config::opt_in(allows_drops_),
       .fallback = "false",
       .help = "Profile `clickhouse`: where `run_query` may write, lets it also remove and "
               "overwrite data."},
      {.name = "chdb_enabled",
       .aliases = {"CHDB_ENABLED"},
       .type = config::opt_in(has_chdb_),
       .fallback = "false",
       .help = "Profile `clickhouse`: offers `run_chdb_select_query`."},
      {.name = "chdb_data_path",
       .aliases = {"CHDB_DATA_PATH"},
       .type = config::text(chdb_data_path_),
       .fallback = ":memory:",
       .help = "A chDB folder whose tables that tool reads."},
      {.name = "chdb_hosts",
       .type = config::names(chdb_hosts_),
       .help = "The only hosts that its `url()` and `s3()` may read, as `host` or `host:port`."},
  });
}

std::vector<config::Layer> Profile::defaults(const config::Resolution& /*resolution*/) {
  return layer_of({{"max_rows", "10000000"},
                   {"max_response_bytes", "8388608"},
                   {"clickhouse_connect_timeout", "30"}});
}

void Profile::check_settings(const toolkit::Resolved& resolved) {
  if (allows_writes_ && resolved.settings.profile != name())
    resolved.warnings.emplace_back(
        "CLICKHOUSE_ALLOW_WRITE_ACCESS is ignored: only the profile clickhouse can write.");
}

void Profile::adjust(const toolkit::Resolved& resolved) {
  toolkit::Settings& settings = resolved.settings;
  if (!variable_in(resolved.layers, "MCP_MIDDLEWARE_MODULE").empty())
    throw Error(ErrorCode::kInvalidArgument,
                "MCP_MIDDLEWARE_MODULE is set, and assay runs no Python middleware.",
                "Move its decisions to a hook, set ASSAY_HOOK_URL, and unset it.");
  if (settings.serves_http() && !variable_in(resolved.layers, "FASTMCP_SERVER_AUTH").empty() &&
      settings.serving.sign_in.jwks_url.empty())
    throw Error(
        ErrorCode::kInvalidArgument,
        "FASTMCP_SERVER_AUTH is set, and of its providers assay has only the JWT verifier.",
        "Set ASSAY_JWT_JWKS_URL, ASSAY_JWT_ISSUER and ASSAY_JWT_AUDIENCE for your provider.");
  using guard::clickhouse::Writes;
  if (allows_writes_) settings.sources.writes = allows_drops_ ? Writes::kAny : Writes::kAdding;
  settings.sources.keeps_server_answers = true;
  settings.toolsets = {"core"};
  settings.lists_cubes = false;
  settings.refuses_large_results = false;
  settings.serving.lists_own_origin = false;
  settings.serving.reads_query_token = false;
  settings.serving.unlisted_hosts_error =
      "On all addresses, the profile clickhouse needs CLICKHOUSE_MCP_ALLOWED_HOSTS.";
}

void Profile::add_tools(mcp::Registry& registry) {
  const warehouse::Warehouse& warehouse = services().warehouse;
  if (has_server_) {
    if (warehouse.source({}).engine->name() != "ClickHouse") {
      throw Error(ErrorCode::kInvalidArgument,
                  "The profile clickhouse needs CLICKHOUSE_HOST, or a ClickHouse ASSAY_URL.",
                  "For chDB alone, set CLICKHOUSE_ENABLED=false and CHDB_ENABLED=true.");
    }
    add_server_tools(registry, warehouse, allows_writes_);
  }
  if (has_chdb_) add_chdb(registry);
}

void Profile::add_chdb(mcp::Registry& registry) const {
  const warehouse::Warehouse& warehouse = services().warehouse;
  const sources::Settings& settings = services().settings.sources;
  const fs::path kept = chdb_data_path_ == ":memory:" ? fs::path() : fs::absolute(chdb_data_path_);
  if (!kept.empty()) make_private_folder(kept);
  add_chdb_tool(registry, warehouse,
                {.launch = engine_launch(settings),
                 .reads = {settings.data, settings.hidden_folders, checked_hosts(chdb_hosts_)},
                 .kept_folder = kept,
                 .scope = {warehouse.source("local").scope.databases}});
  registry.add(
      mcp::Prompt{.name = "chdb_initial_prompt",
                  .title = "Query files in place",
                  .description = "How to answer questions about files with run_chdb_select_query.",
                  .text = [] { return std::string(content("clickhouse/chdb_prompt.md")); }});
}

mcp::Identity Profile::identity(mcp::Identity own) const {
  return {"mcp-clickhouse", own.version, std::string(content("clickhouse/instructions.md"))};
}

std::optional<std::string> Profile::probed_source() const {
  if (has_server_) return "";
  return has_chdb_ ? std::optional<std::string>("local") : std::nullopt;
}

http::Reply Profile::health(int status, const std::string& cause) const {
  return http::Reply::text(status, cause.empty() ? "OK" : "ERROR. " + cause);
}

}  // namespace assay::compat::clickhouse
