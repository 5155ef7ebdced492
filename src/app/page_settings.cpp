#include "app/settings.h"
#include "base/http/address.h"
#include "base/text.h"

namespace assay::app {

config::Type secret_url(std::string& target) {
  return {
      .description = "URL",
      .assign =
          [&target](const std::vector<std::string>& items) {
            target = trim(items.front());
            http::Address::parse(target);
          },
      .show = [](const std::string& url) { return http::Address::parse(trim(url)).describe(); }};
}

std::vector<config::Setting> declare_page_settings(PageSettings& target) {
  grafana::Options& grafana = target.grafana;
  const auto of_grafana = [](const std::string& name, config::Type type, const char* fallback,
                             const char* help) {
    return config::Setting{
        "grafana_" + name, {"GRAFANA_" + to_upper(name)}, std::move(type), fallback, help};
  };
  return {
      {.name = "chromium",
       .type = config::path(target.chromium),
       .help = "The browser for captures and PDFs. Unset, it is looked for on PATH."},
      of_grafana("tools_enabled", config::truth(grafana.is_enabled), "false",
                 "Offers the Grafana tools. Without a URL they only check a design."),
      of_grafana("url", secret_url(grafana.url), "", "Where Grafana is."),
      of_grafana("api_token", config::secret(grafana.token), "",
                 "A service account's token, with the role Editor."),
      of_grafana("clickhouse_datasource_uid", config::text(grafana.clickhouse_uid), "",
                 "The data source for ClickHouse panels."),
      of_grafana("clickhouse_datasource_type", config::text(grafana.clickhouse_type),
                 "grafana-clickhouse-datasource", "Its plugin."),
      of_grafana("postgres_datasource_uid", config::text(grafana.postgres_uid), "",
                 "The data source for PostgreSQL panels."),
      of_grafana("folder_uid", config::text(grafana.folder_uid), "", "The folder to publish in."),
      of_grafana("request_timeout_seconds", config::number(grafana.timeout_seconds, 0.01, 3600),
                 "20", "For each panel's check, and for saving."),
      of_grafana("schema_version", config::whole_number(grafana.schema_version, 1, 1000), "41",
                 "What the dashboards declare."),
      of_grafana("min_refresh_seconds",
                 config::whole_number(grafana.limits.min_refresh_seconds, 0, 86'400), "60",
                 "The shortest refresh that a dashboard may have."),
      of_grafana("max_panels", config::whole_number(grafana.limits.max_panels, 1, 200), "30",
                 "Most panels in a dashboard."),
      {.name = "metrics_dashboard_path",
       .aliases = {"METRICS_DASHBOARD_PATH"},
       .type = config::path(target.metrics_dashboard),
       .help = "A metrics dashboard's project, which the scaffolder may write in."},
      {.name = "dashboard_builder_enabled",
       .aliases = {"DASHBOARD_BUILDER_ENABLED"},
       .type = config::truth(target.scaffolds),
       .fallback = "false",
       .help = "With that, offers the scaffolder's tools."}};
}

}  // namespace assay::app
