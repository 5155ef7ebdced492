#include "app/settings.h"

#include <unistd.h>

#include <cstdlib>

#include "base/error.h"

namespace assay::app {
namespace {

fs::path default_home() {
  const char* data = secure_getenv("XDG_DATA_HOME");
  if (data != nullptr && fs::path(data).is_absolute()) return fs::path(data) / "assay";
  const char* home = secure_getenv("HOME");
  if (home != nullptr && fs::path(home).is_absolute()) return fs::path(home) / ".local/share/assay";
  throw Error(ErrorCode::kInvalidArgument, "ASSAY_HOME must be set, since HOME is not.");
}

}  // namespace

std::vector<config::Setting> declare_settings(Settings& target) {
  return {
      {.name = "data",
       .type = config::existing_paths(target.data),
       .help = "Files or folders to serve as the source `local`. A file is a table; a subfolder is "
               "a database."},
      {.name = "databases",
       .aliases = {"ALLOWED_DATABASES", "WAREHOUSE_SCHEMAS"},
       .type = config::names(target.databases),
       .help = "The only databases that may be read. Unset, all may, and the system ones stay out "
               "of discovery."},
      {.name = "home",
       .type = config::path(target.home),
       .help = "The folder for assay's own state. Unset, it is `assay` in the XDG data folder."},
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
       .help = "Seconds after which a query is stopped."},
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
      {.name = "result_days",
       .type = config::number(target.result_days, 0.00001, 36500),
       .fallback = "30",
       .help = "Days for which a result that nothing cites is kept."},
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
      {.name = "config",
       .type = config::path(target.config),
       .help = "A YAML file of settings. Unset, it is `assay.yaml` in the working folder, if there "
               "is one."},
  };
}

Configuration load_configuration(const config::Layer& flags) {
  Configuration configuration;
  Settings& settings = configuration.settings;
  const std::vector<config::Setting> declared = declare_settings(settings);
  std::vector<config::Layer> layers = {flags, config::environment_layer(environ)};
  std::error_code ignored;
  if (fs::is_regular_file(".env", ignored))
    layers.push_back(config::dotenv_layer(fs::absolute(".env")));

  // The layers so far say which YAML file is the last one.
  configuration.resolution = config::resolve(declared, layers);
  if (!settings.config.empty() && !fs::is_regular_file(settings.config, ignored)) {
    throw Error(ErrorCode::kInvalidArgument,
                "ASSAY_CONFIG must be a file that exists, not " + settings.config.string() + ".");
  }
  if (!settings.config.empty() || fs::is_regular_file("assay.yaml", ignored)) {
    layers.push_back(
        config::yaml_layer(settings.config.empty() ? fs::absolute("assay.yaml") : settings.config));
    configuration.resolution = config::resolve(declared, layers);
  }
  if (settings.home.empty()) settings.home = default_home();
  if (settings.audit_dir.empty()) settings.audit_dir = settings.home / "security_audit";
  return configuration;
}

std::vector<std::string> flags_for(const Configuration& configuration) {
  Settings unused;
  const std::vector<config::Setting> declared = declare_settings(unused);
  std::vector<std::string> flags;
  for (std::size_t index = 0; index < declared.size(); ++index) {
    const config::ResolvedSetting& resolved = configuration.resolution.settings.at(index);
    if (resolved.origin == "default" || declared[index].name == "config") continue;
    // As arguments, paths may hold colons.
    if (declared[index].name == "data") {
      flags.insert(flags.end(), configuration.settings.data.begin(),
                   configuration.settings.data.end());
    } else {
      flags.push_back(declared[index].flag() + "=" + resolved.value);
    }
  }
  return flags;
}

fs::path program_path() {
  return fs::read_symlink("/proc/self/exe");
}

}  // namespace assay::app
