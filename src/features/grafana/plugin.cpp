#include "features/grafana/plugin.h"

#include <fmt/core.h>

#include "base/error.h"

namespace assay::grafana {
namespace {

Plugin clickhouse(const Options& options) {
  return {.type = options.clickhouse_type,
          .uid = options.clickhouse_uid,
          .uid_setting = "GRAFANA_CLICKHOUSE_DATASOURCE_UID",
          .target_fields = {{"format", 1}, {"queryType", "table"}, {"editorType", "sql"}},
          .macros = {{"timeFilter", "% >= toDateTime(0) AND % <= toDateTime(1)"},
                     {"dateFilter", "% >= toDate('2000-01-01') AND % <= toDate('2000-01-02')"},
                     {"timeInterval", "toStartOfInterval(toDateTime(%), INTERVAL 60 second)"},
                     {"fromTime", "toDateTime(0)"},
                     {"toTime", "toDateTime(1)"},
                     {"interval", "1m"},
                     {"interval_ms", "60000"},
                     {"interval_s", "60"}},
          .macro_hint =
              "Use $__timeFilter, $__dateFilter, $__timeInterval, $__fromTime, $__toTime or "
              "$__interval_s."};
}

Plugin postgres(const Options& options) {
  return {.type = "grafana-postgresql-datasource",
          .uid = options.postgres_uid,
          .uid_setting = "GRAFANA_POSTGRES_DATASOURCE_UID",
          .target_fields = {{"format", "table"}, {"rawQuery", true}, {"editorMode", "code"}},
          .macros = {{"timeFilter", "% BETWEEN '2000-01-01T00:00:00Z' AND '2000-01-02T00:00:00Z'"},
                     {"timeFrom", "'2000-01-01T00:00:00Z'"},
                     {"timeTo", "'2000-01-02T00:00:00Z'"},
                     {"timeGroup", "floor(extract(epoch from %)/60)*60"},
                     {"timeGroupAlias", "floor(extract(epoch from %)/60)*60 AS \"time\""},
                     {"interval", "1m"},
                     {"interval_ms", "60000"}},
          .macro_hint = "Use $__timeFilter, $__timeFrom, $__timeTo, $__timeGroup or $__interval."};
}

}  // namespace

Plugin Plugin::for_dialect(std::string_view dialect, const Options& options) {
  if (dialect == "ClickHouse") return clickhouse(options);
  if (dialect == "PostgreSQL") return postgres(options);
  throw Error(ErrorCode::kInvalidArgument,
              fmt::format("assay knows no Grafana plugin for {}.", dialect));
}

json::Object Plugin::target(const std::string& sql) const {
  json::Object query = {
      {"refId", "A"}, {"datasource", json::Object{{"type", type}, {"uid", uid}}}, {"rawSql", sql}};
  query.insert(target_fields.begin(), target_fields.end());
  return query;
}

}  // namespace assay::grafana
