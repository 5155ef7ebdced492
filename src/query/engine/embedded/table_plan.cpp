#include "query/engine/embedded/table_plan.h"

#include "query/engine/embedded/parquet_plan.h"
#include "query/sql/clickhouse_quoting.h"

namespace assay::engine::embedded {

TablePlan plan_table(const TableFile& file, const Ask& ask) {
  const auto definitions = [](const auto& columns) {
    std::vector<std::string> each;
    each.reserve(columns.size());
    for (const auto& column : columns)
      each.push_back(sql::clickhouse::quote_name(column.name) + " " + column.type);
    return each;
  };
  if (!file.is_parquet())
    return {definitions(file.copy.columns), {}, file.copy.warnings, file.copy.notes};
  ParquetPlan plan = plan_parquet({file.engine_path(), {{file.path, file.engine_path()}}}, ask);
  return {definitions(plan.columns), std::move(plan.replacements), std::move(plan.warnings),
          std::move(plan.notes)};
}

}  // namespace assay::engine::embedded
