#include "app/settings.h"

#include <unistd.h>

#include <cstdlib>

#include "app/foreign_settings.h"
#include "base/error.h"
#include "base/http/address.h"
#include "base/text.h"
#include "query/sql/names.h"

namespace assay::app {
namespace {

fs::path default_home() {
  const char* data = secure_getenv("XDG_DATA_HOME");
  if (data != nullptr && fs::path(data).is_absolute()) return fs::path(data) / "assay";
  const char* home = secure_getenv("HOME");
  if (home != nullptr && fs::path(home).is_absolute()) return fs::path(home) / ".local/share/assay";
  throw Error(ErrorCode::kInvalidArgument, "ASSAY_HOME must be set, since HOME is not.");
}

constexpr std::string_view kProfileOrigin = "profile";
constexpr std::string_view kPackOrigin = "pack";

std::string source_name(const std::string& suffix) {
  if (!sql::is_plain_name(suffix) || (suffix != to_upper(suffix) && suffix != to_lower(suffix))) {
    throw Error(
        ErrorCode::kInvalidArgument,
        "The source name " + abbreviate(suffix) +
            " must be letters, digits and _: capitals in a variable, and lower case in YAML.");
  }
  return to_lower(suffix);
}

Configuration resolve_all(std::span<const config::Layer> layers) {
  Configuration configuration;
  Settings& settings = configuration.settings;
  std::vector<config::Setting> declared = declare_settings(settings);
  for (const std::string& suffix : config::suffixes_of("url", layers)) {
    if (!settings.named_urls.contains(source_name(suffix)))
      declared.push_back(declare_named_url(settings, source_name(suffix)));
  }
  for (const std::string& suffix : config::suffixes_of("databases", layers)) {
    if (!settings.named_databases.contains(source_name(suffix)))
      declared.push_back(declare_named_databases(settings, source_name(suffix)));
  }
  for (const std::string& key : further_chains(layers))
    std::ranges::move(declare_chain(settings.chains, key), std::back_inserter(declared));
  configuration.resolution = config::resolve(declared, layers);
  return configuration;
}

// `condition` is a setting's name, or "name=item".
bool holds(const std::string& condition, const config::Resolution& resolution) {
  const std::size_t sign = condition.find('=');
  const std::string variable = config::Setting{.name = condition.substr(0, sign)}.variable();
  const auto found =
      std::ranges::find(resolution.settings, variable, &config::ResolvedSetting::variable);
  if (found == resolution.settings.end() || found->value.empty()) return false;
  return sign == std::string::npos ||
         contains(split(to_lower(found->value), ','), condition.substr(sign + 1));
}

void add_packs(Configuration& configuration, std::vector<config::Layer>& layers) {
  std::vector<personas::Pack> packs;
  for (const std::string& name : configuration.settings.pack_names) {
    if (!equals_ignoring_case(name, "none")) packs.push_back(personas::Pack::open(name));
  }
  if (packs.empty()) return;
  const auto is_met = [&](const std::string& condition) {
    return holds(condition, configuration.resolution);
  };
  for (const personas::Pack& pack : packs) {
    config::Layer layer{.origin = std::string(kPackOrigin), .keys = config::Layer::Keys::kNames};
    for (const personas::Pack::Defaults& each : pack.defaults) {
      if (std::ranges::all_of(each.with, is_met) && std::ranges::none_of(each.without, is_met))
        layer.values.insert(each.values.begin(), each.values.end());
    }
    layers.push_back(std::move(layer));
  }
  configuration = resolve_all(layers);
  configuration.settings.packs = std::move(packs);
}

void leave_out_disabled(Settings& settings) {
  if (!settings.custom_tools_enabled) settings.custom_tools.clear();
  if (settings.semantic_enabled) return;
  settings.models.clear();
  settings.catalog.semantic_registry.clear();
}

}  // namespace

std::vector<config::Setting> declare_settings(Settings& target) {
  std::vector<config::Setting> settings = {
      {.name = "data",
       .type = config::existing_paths(target.data),
       .help = "Files or folders to serve as the source `local`. A file is a table; a subfolder is "
               "a database."},
      {.name = "databases",
       .aliases = {"ALLOWED_DATABASES", "WAREHOUSE_SCHEMAS"},
       .type = config::names(target.databases),
       .help = "The only databases (PostgreSQL: schemas) that may be read. Unset, all may, and the "
               "system ones stay out "
               "of discovery."},
      {.name = "home",
       .type = config::path(target.home),
       .help = "The folder for assay's own state. Unset, it is `assay` in the XDG data folder."},
      {.name = "models",
       .type = config::existing_paths(target.models),
       .help = "Folders of Cube YAML, and `semantic_manifest.json` or `semantic_registry.json` "
               "files. They enable the metric tools."},
      {.name = "models_source",
       .type = config::text(target.models_source),
       .help =
           "The source that those models' tables are in. Unset, dbt's, or else the default one."},
      {.name = "profile",
       .type =
           config::choice(target.profile, {"assay", "clickhouse", "praxis", "cerebro", "rvbbit"}),
       .fallback = "assay",
       .help = "Whose tool names and result shapes to offer. `clickhouse` is mcp-clickhouse's, "
               "`praxis` Praxis' and `rvbbit` RVBBIT's. `cerebro` is assay's own, with Cerebro's "
               "fields and gates that "
               "block."},
      {.name = "transport",
       .aliases = {"CLICKHOUSE_MCP_SERVER_TRANSPORT"},
       .type = config::choice(target.transport, {"stdio", "http", "sse"}),
       .fallback = "stdio",
       .help = "How MCP is served. `--http` and `--sse` set it, and each serves both."},
      {.name = "custom_tools",
       .aliases = {"CUSTOM_TOOLS_PATH"},
       .type = config::existing_paths(target.custom_tools),
       .help = "YAML files of queries to offer as tools."},
      {.name = "custom_tools_enabled",
       .aliases = {"CUSTOM_TOOLS_ENABLED"},
       .type = config::truth(target.custom_tools_enabled),
       .fallback = "true",
       .help = "False leaves those out, and the packs' too."},
      {.name = "semantic_enabled",
       .aliases = {"SEMANTIC_ENABLED"},
       .type = config::truth(target.semantic_enabled),
       .fallback = "true",
       .help = "False leaves out the models and the registry. Under the profile `cerebro` that is "
               "the default, unless you name some."},
      {.name = "personas",
       .type = config::existing_paths(target.personas),
       .help = "Folders of your own personas, a Markdown file each."},
      {.name = "packs",
       .type = config::names(target.pack_names),
       .fallback = "none",
       .help = "Domain packs: `gnosis`, a pack's folder, or `none`. Under the profile `cerebro` "
               "the default is `gnosis`."},
      {.name = "lean_core",
       .aliases = {"LEAN_CORE_ENABLED"},
       .type = config::truth(target.lean_core),
       .fallback = "false",
       .help = "Profile `cerebro`: lists Cerebro's lean core, and not all the tools."},
      {.name = "tool_result_max_rows",
       .aliases = {"TOOL_RESULT_MAX_ROWS"},
       .type = config::whole_number(target.tool_result_max_rows, 1, 10'000'000),
       .fallback = "200",
       .help = "Profile `cerebro`: the most rows that a query's reply shows."},
      {.name = "toolsets",
       .type = config::names(target.toolsets),
       .fallback = "core",
       .help =
           "The toolsets that `tools/list` shows, or `all`. The other tools can still be called."},
      {.name = "query_timeout",
       .aliases = {"QUERY_TIMEOUT_SECONDS", "CLICKHOUSE_QUERY_TIMEOUT_SECONDS",
                   "CLICKHOUSE_MCP_QUERY_TIMEOUT"},
       .type = config::number(target.query_timeout, 0.01, 86400),
       .fallback = "30",
       .help = "Seconds after which a query is stopped. `WAREHOUSE_STMT_TIMEOUT_MS` gives it in "
               "milliseconds."},
      {.name = "background_timeout",
       .type = config::number(target.background_timeout, 0.01, 604'800),
       .fallback = "3600",
       .help = "The same for a background query, an export, and a copy to scratch or a sandbox."},
      {.name = "background_queries",
       .type = config::whole_number(target.background_queries, 1, 64),
       .fallback = "3",
       .help = "Background queries that run at once. Others wait their turn."},
      {.name = "max_rows",
       .aliases = {"MAX_ROWS", "WAREHOUSE_ROW_CAP"},
       .type = config::whole_number(target.max_rows, 1, 10'000'000),
       .fallback = "10000",
       .help = "The ceiling of a call's `max_rows`."},
      {.name = "max_response_bytes",
       .aliases = {"TOOL_RESULT_MAX_CHARS", "TOOL_RESPONSE_MAX_CHARS",
                   "CLICKHOUSE_MCP_MAX_RESULT_BYTES"},
       .type = config::whole_number(target.max_response_bytes, 1000, 256 << 20),
       .fallback = "40000",
       .help = "The size of one result's JSON. What does not fit goes on further pages."},
      {.name = "max_query_memory_gb",
       .aliases = {"CLICKHOUSE_MAX_QUERY_MEMORY_GB"},
       .type = config::number(target.max_query_memory_gb, 0.05, 4096),
       .fallback = "4",
       .help = "GiB of memory for one query. Sorting and grouping spill to disk from half of it."},
      {.name = "max_export_gb",
       .type = config::number(target.max_export_gb, 0.0001, 100'000),
       .fallback = "20",
       .help = "GiB of uncompressed rows in one export or scratch table."},
      {.name = "max_sandbox_gb",
       .type = config::number(target.max_sandbox_gb, 0.0001, 100'000),
       .fallback = "2",
       .help = "GiB in one sandbox."},
      {.name = "result_days",
       .type = config::number(target.result_days, 0.00001, 36500),
       .fallback = "30",
       .help = "Days for which an export, or a result that nothing cites, is kept."},
      {.name = "result_megabytes",
       .type = config::number(target.result_megabytes, 0.01, 10'000'000),
       .fallback = "1024",
       .help = "MiB that such results may take together. The oldest go first."},
      {.name = "audit_dir",
       .aliases = {"MCP_SECURITY_LOG_DIR"},
       .type = config::path(target.audit_dir),
       .help = "The folder of the audit log. Unset, it is `security_audit` in the state folder."},
      {.name = "log_level",
       .type = config::choice(target.log_level, {"debug", "info", "warn", "error", "off"}),
       .fallback = "info",
       .help = "How much goes to standard error."},
      {.name = "log_format",
       .type = config::choice(target.log_format, {"text", "json"}),
       .help = "Unset, the log is JSON when HTTP is served, and otherwise text."},
      {.name = "config",
       .type = config::path(target.config),
       .help = "A YAML file of settings. Unset, it is `assay.yaml` in the working folder, if there "
               "is one."},
  };
  std::ranges::move(declare_source_settings(target), std::back_inserter(settings));
  std::ranges::move(declare_serving_settings(target.serving), std::back_inserter(settings));
  std::ranges::move(declare_catalog_settings(target.catalog), std::back_inserter(settings));
  std::ranges::move(declare_report_settings(target.reports), std::back_inserter(settings));
  std::ranges::move(declare_monitor_settings(target.monitor), std::back_inserter(settings));
  std::ranges::move(declare_page_settings(target.pages), std::back_inserter(settings));
  std::ranges::move(declare_chain_settings(target.chains), std::back_inserter(settings));
  return settings;
}

Configuration load_configuration(const config::Layer& flags) {
  std::vector<config::Layer> layers = {flags, config::environment_layer(environ)};
  std::error_code ignored;
  if (fs::is_regular_file(".env", ignored))
    layers.push_back(config::dotenv_layer(fs::absolute(".env")));
  std::ranges::for_each(layers, convert_foreign_units);

  // The layers so far say which YAML file is the next, and those say which profile is the last.
  const fs::path file = resolve_all(layers).settings.config;
  if (!file.empty() && !fs::is_regular_file(file, ignored))
    throw Error(ErrorCode::kInvalidArgument,
                "ASSAY_CONFIG must be a file that exists, not " + file.string() + ".");
  if (!file.empty() || fs::is_regular_file("assay.yaml", ignored))
    layers.push_back(config::yaml_layer(file.empty() ? fs::absolute("assay.yaml") : file));
  Configuration configuration = resolve_all(layers);
  if (const Settings& given = configuration.settings; given.profile == "cerebro") {
    const bool has_models = !given.models.empty() || !given.catalog.semantic_registry.empty();
    layers.push_back({.origin = std::string(kProfileOrigin),
                      .keys = config::Layer::Keys::kNames,
                      .values = {{"gates", "block"},
                                 {"host", "0.0.0.0"},
                                 {"packs", "gnosis"},
                                 {"toolsets", given.lean_core ? "core" : "all"},
                                 {"semantic_enabled", has_models ? "true" : "false"}}});
    configuration = resolve_all(layers);
  }
  if (configuration.settings.profile == "rvbbit") {
    layers.push_back({.origin = std::string(kProfileOrigin),
                      .keys = config::Layer::Keys::kNames,
                      .values = {{"max_rows", "1000"},
                                 {"max_response_bytes", "8388608"},
                                 {"host", "0.0.0.0"},
                                 {"port", "8765"}}});
    configuration = resolve_all(layers);
  }
  if (configuration.settings.profile == "clickhouse") {
    layers.push_back({.origin = std::string(kProfileOrigin),
                      .keys = config::Layer::Keys::kNames,
                      .values = {{"max_rows", "10000000"},
                                 {"max_response_bytes", "8388608"},
                                 {"clickhouse_connect_timeout", "30"}}});
    configuration = resolve_all(layers);
  } else if (configuration.settings.clickhouse.allow_write_access) {
    configuration.resolution.warnings.emplace_back(
        "CLICKHOUSE_ALLOW_WRITE_ACCESS is ignored: only the profile clickhouse can write.");
  }

  add_packs(configuration, layers);
  Settings& settings = configuration.settings;
  leave_out_disabled(settings);
  check_foreign_limits(settings, layers);
  if (settings.profile == "praxis" && settings.models.empty() &&
      settings.catalog.semantic_registry.empty())
    throw Error(ErrorCode::kInvalidArgument, "The profile praxis needs ASSAY_MODELS.",
                "Set it to the folder of the Cube YAML files.");
  if (settings.home.empty()) settings.home = default_home();
  if (settings.audit_dir.empty()) settings.audit_dir = settings.home / "security_audit";
  return configuration;
}

Invocation invocation_for(const Configuration& configuration) {
  Settings unused;
  const std::vector<config::Setting> declared = declare_settings(unused);
  Invocation invocation;
  for (std::size_t index = 0; index < configuration.resolution.settings.size(); ++index) {
    const config::ResolvedSetting& resolved = configuration.resolution.settings[index];
    if (is_one_of(resolved.origin, {"default", kProfileOrigin, kPackOrigin}) ||
        is_one_of(resolved.variable, {"ASSAY_CONFIG", "ASSAY_TRANSPORT"}))
      continue;
    const bool is_plain_path = index < declared.size() && declared[index].type.is_path &&
                               !http::Address::is_one(resolved.value);
    if (index >= declared.size() || (declared[index].type.show && !is_plain_path)) {
      invocation.variables[resolved.variable] = resolved.value;
      invocation.lacks_secrets =
          invocation.lacks_secrets || !(resolved.variable.starts_with("ASSAY_DATABASES_") ||
                                        resolved.variable.starts_with("ASSAY_ABI_TABLE_"));
    } else if (declared[index].name == "data") {
      // As arguments, paths may hold colons.
      invocation.flags.insert(invocation.flags.end(), configuration.settings.data.begin(),
                              configuration.settings.data.end());
    } else {
      invocation.flags.push_back(declared[index].flag() + "=" + resolved.value);
    }
  }
  return invocation;
}

fs::path program_path() {
  return fs::read_symlink("/proc/self/exe");
}

}  // namespace assay::app
