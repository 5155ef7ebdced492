#include "features/grafana/module.h"

#include "base/text.h"
#include "features/grafana/tools.h"

namespace assay::grafana {
namespace {

config::Setting of_grafana(const std::string& name, config::Type type, const char* fallback,
                           const char* help) {
  return {"grafana_" + name,   {"GRAFANA_" + to_upper(name)}, std::move(type), fallback, help,
          /*is_advanced=*/true};
}

}  // namespace

config::Settings Module::settings() {
  return {
      of_grafana("tools_enabled", config::truth(options_.is_enabled), "false",
                 "Offers the Grafana tools. Without a URL they only check a design."),
      of_grafana("url", config::secret_url(options_.url), "", "Where Grafana is."),
      of_grafana("api_token", config::secret(options_.token), "",
                 "A service account's token, with the role Editor."),
      of_grafana("clickhouse_datasource_uid", config::text(options_.clickhouse_uid), "",
                 "The data source for ClickHouse panels."),
      of_grafana("clickhouse_datasource_type", config::text(options_.clickhouse_type),
                 "grafana-clickhouse-datasource", "Its plugin."),
      of_grafana("postgres_datasource_uid", config::text(options_.postgres_uid), "",
                 "The data source for PostgreSQL panels."),
      of_grafana("folder_uid", config::text(options_.folder_uid), "", "The folder to publish in."),
      of_grafana("request_timeout_seconds", config::number(options_.timeout_seconds, 0.01, 3600),
                 "20", "For each panel's check, and for saving."),
      of_grafana("schema_version", config::whole_number(options_.schema_version, 1, 1000), "41",
                 "What the dashboards declare."),
      of_grafana("min_refresh_seconds",
                 config::whole_number(options_.limits.min_refresh_seconds, 0, 86'400), "60",
                 "The shortest refresh that a dashboard may have."),
      of_grafana("max_panels", config::whole_number(options_.limits.max_panels, 1, 200), "30",
                 "Most panels in a dashboard."),
  };
}

std::string Module::off_reason() const {
  return options_.is_enabled
             ? ""
             : "It is off until the operator sets ASSAY_GRAFANA_TOOLS_ENABLED to true.";
}

void Module::add_tools(mcp::Registry& registry) {
  grafana::add_tools(registry, options_, tags_, services().warehouse, services().store);
}

}  // namespace assay::grafana
