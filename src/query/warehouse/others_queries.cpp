#include "query/warehouse/others_queries.h"

#include "query/sql/scope.h"

namespace assay::warehouse {
namespace {

bool mentions_any(std::string_view name, std::initializer_list<std::string_view> parts) {
  return std::ranges::any_of(
      parts, [&](std::string_view part) { return name.find(part) != std::string_view::npos; });
}

// Extensions put theirs in any schema.
bool is_postgres_activity(std::string_view name) {
  return name.starts_with("pg_") &&
         mentions_any(name, {"activity", "stat_statements", "stat_monitor", "qualstats"});
}

bool is_clickhouse_activity(const sql::TableName& table) {
  return table.database == "system" &&
         mentions_any(table.table, {"_log", "process", "query_", "errors", "stack_trace",
                                    "mutations", "asynchronous_inserts"});
}

Error refusal(const std::string& name) {
  return {ErrorCode::kNotAllowed,
          name + " shows other callers' queries, so it needs the admin role.",
          "get_performance_stats tells of your own calls."};
}

}  // namespace

void keep_from_others_queries(const guard::Admission& admission, const CallContext& context) {
  if (context.caller() == nullptr || context.caller()->role == Role::kAdmin) return;
  for (const sql::TableName& table : admission.tables) {
    if (is_postgres_activity(table.table) || is_clickhouse_activity(table))
      throw refusal(table.text());
  }
  for (const std::string& function : admission.functions) {
    if (is_postgres_activity(function)) throw refusal(function);
  }
}

}  // namespace assay::warehouse
