#include "query/warehouse/policy_warnings.h"

#include <fmt/core.h>

#include "query/policy/kept_views.h"
#include "query/sql/text/column_use.h"

namespace assay::warehouse {
namespace {

void add_column_warnings(const Origin& origin, const sql::TableName& table,
                         const std::map<std::string, policy::Treatment>& columns,
                         const sql::Dialect& dialect, std::vector<std::string>& warnings) {
  const sql::SqlText text(origin.sql, dialect);
  const bool reads_all = sql::may_read_unnamed_columns(text, table.table, {});
  for (const auto& [column, treatment] : columns) {
    if (!reads_all && !sql::names_column(text, column)) continue;
    const std::string name = table.text() + "." + column;
    if (treatment == policy::Treatment::kMask)
      warnings.push_back("The policy masks " + name + ": each value reads ***.");
    if (treatment == policy::Treatment::kHash) {
      warnings.push_back("The policy hashes " + name +
                         ": you can count it, and join it to another hashed column. It equals no "
                         "value that you write, and none in a column that is not hashed.");
    }
  }
}

}  // namespace

std::vector<std::string> policy_warnings(const Warehouse& warehouse,
                                         std::span<const Origin> origins) {
  std::vector<std::string> warnings;
  for (const Origin& origin : origins) {
    if (origin.policy.empty()) continue;
    const policy::KeptViews views(origin.policy);
    const Source* source = warehouse.find_source(origin.source);
    for (const sql::TableName& table : origin.tables) {
      if (views.hid_rows_of(table)) {
        warnings.push_back(fmt::format(
            "The policy shows you only some rows of {}, so counts and totals cover only those.",
            table.text()));
      }
      if (const auto columns = views.columns(table); !columns.empty() && source != nullptr)
        add_column_warnings(origin, table, columns, source->engine->dialect(), warnings);
    }
  }
  return warnings;
}

}  // namespace assay::warehouse
