#include "toolkit/settings.h"

#include <cstdlib>

#include "base/error.h"

namespace assay::toolkit {
namespace {

fs::path default_home() {
  const char* data = secure_getenv("XDG_DATA_HOME");
  if (data != nullptr && fs::path(data).is_absolute()) return fs::path(data) / "assay";
  const char* home = secure_getenv("HOME");
  if (home != nullptr && fs::path(home).is_absolute()) return fs::path(home) / ".local/share/assay";
  throw Error(ErrorCode::kInvalidArgument, "ASSAY_HOME must be set, since HOME is not.");
}

}  // namespace

config::Settings declare_settings(Settings& target, std::vector<std::string> profiles) {
  const std::string own_profile = profiles.front();
  config::Settings settings = sources::declare_settings(target.sources);
  config::append(
      settings,
      {
          {.name = "home",
           .type = config::path(target.home),
           .help =
               "The folder for assay's own state. Unset, it is `assay` in the XDG data folder."},
          {.name = "state_url",
           .type = sources::postgres_url(target.state_url),
           .help =
               "A PostgreSQL database for all of assay's own state, so that replicas can share it. "
               "Unset, it is in `ASSAY_HOME`.",
           .is_own_data = true},
          {.name = "profile",
           .type = config::choice(target.profile, std::move(profiles)),
           .fallback = own_profile,
           .help = "Whose tool names and result shapes to offer: assay's own, or those of a server "
                   "that it replaces."},
          {.name = "transport",
           .aliases = {"CLICKHOUSE_MCP_SERVER_TRANSPORT"},
           .type = config::choice(target.transport, {"stdio", "http", "sse"}),
           .fallback = "stdio",
           .help = "How MCP is served. `--http` and `--sse` set it, and each serves both."},
          {.name = "toolsets",
           .type = config::names(target.toolsets),
           .fallback = "core",
           .help = "The toolsets that `tools/list` shows, or `all`. The other tools can still be "
                   "called."},
          {.name = "query_timeout",
           .aliases = {"QUERY_TIMEOUT_SECONDS", "CLICKHOUSE_QUERY_TIMEOUT_SECONDS",
                       "CLICKHOUSE_MCP_QUERY_TIMEOUT"},
           .type = config::number(target.query_timeout, 0.01, 86400),
           .fallback = "30",
           .help =
               "Seconds after which a query is stopped. `WAREHOUSE_STMT_TIMEOUT_MS` gives it in "
               "milliseconds."},
          {.name = "background_timeout",
           .type = config::number(target.background_timeout, 0.01, 604'800),
           .fallback = "3600",
           .help = "Seconds after which a background query, an export, or a copy to scratch or a "
                   "sandbox is stopped."},
          {.name = "background_queries",
           .type = config::whole_number(target.background_queries, 1, 64),
           .fallback = "3",
           .help = "Background queries that run at once. Others wait their turn."},
          {.name = "schedule_seconds",
           .type = config::number(target.schedule_seconds, 0, 3600),
           .fallback = "5",
           .help = "How often a server looks for refreshes, observations, sweeps and deliveries "
                   "that are due. With 0 they run only on demand, and PostgreSQL's grants are "
                   "checked only when stored rows are read."},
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
          {.name = "max_export_gb",
           .type = config::number(target.max_export_gb, 0.0001, 100'000),
           .fallback = "20",
           .help = "GiB of uncompressed rows in one export or scratch table."},
          {.name = "result_days",
           .type = config::number(target.result_days, 0.00001, 36500),
           .fallback = "30",
           .help = "Days for which an export, or a result that nothing cites, is kept."},
          {.name = "result_megabytes",
           .type = config::number(target.result_megabytes, 0.01, 10'000'000),
           .fallback = "1024",
           .help =
               "MiB that the results which nothing cites may take together. The oldest go first."},
          {.name = "audit_dir",
           .aliases = {"MCP_SECURITY_LOG_DIR"},
           .type = config::path(target.audit_dir),
           .help =
               "The folder of the audit log. Unset, it is `security_audit` in the state folder."},
          {.name = "log_level",
           .type = config::choice(target.log_level, {"debug", "info", "warn", "error", "off"}),
           .fallback = "info",
           .help = "How much goes to standard error."},
          {.name = "log_format",
           .type = config::choice(target.log_format, {"text", "json"}),
           .help = "Unset, the log is JSON when HTTP is served, and otherwise text."},
          {.name = "config",
           .type = config::path(target.config),
           .help =
               "A YAML file of settings. Unset, it is `assay.yaml` in the working folder, if there "
               "is one."},
      });
  config::append(settings, serving::declare_settings(target.serving));
  return settings;
}

void complete(Settings& settings) {
  if (settings.home.empty()) settings.home = default_home();
  if (settings.audit_dir.empty()) settings.audit_dir = settings.home / "security_audit";
  settings.sources.work_folder = settings.home / "engine";
  settings.sources.file_cache_folder = settings.home / "file-cache";
  settings.sources.hidden_folders = {settings.home, settings.audit_dir};
}

}  // namespace assay::toolkit
