#include "query/engine/embedded/amount_columns.h"

#include <algorithm>

#include "query/files/values/unit_spelling.h"

namespace assay::engine::embedded {
namespace {

// Null unless the table is a text file or a workbook, and has that column.
const files::TableCopy::Column* copied_column(const LoadedTables& tables, std::string_view table,
                                              std::string_view column) {
  const auto is_named = [&](const auto& each) {
    return each.first.database + '.' + each.first.table == table;
  };
  // With points in their names, two tables can be spelled alike.
  if (std::ranges::count_if(tables, is_named) != 1) return nullptr;
  const LoadedTable& loaded = std::ranges::find_if(tables, is_named)->second;
  if (loaded.is_parquet()) return nullptr;
  const auto& columns = loaded.file->copy.columns;
  const auto found = std::ranges::find(columns, column, &files::TableCopy::Column::name);
  return found == columns.end() ? nullptr : &*found;
}

}  // namespace

AmountColumns amount_columns_of(const LoadedTables& tables) {
  // A scratch table is Parquet, but may be a copy of a text file.
  const bool may_be_text = std::ranges::any_of(tables, [](const auto& each) {
    return !each.second.is_parquet() || each.first.database == files::kScratchDatabase;
  });
  if (!may_be_text) return {};
  return [tables](std::string_view table, std::string_view column) -> std::optional<Amount> {
    const files::TableCopy::Column* found = copied_column(tables, table, column);
    if (found == nullptr || !found->amount_scale) return std::nullopt;
    return Amount{*found->amount_scale, found->has_long_sum};
  };
}

UnitColumns unit_columns_of(const LoadedTables& tables) {
  return [tables](std::string_view table, std::string_view column) -> std::string {
    const files::TableCopy::Column* found = copied_column(tables, table, column);
    if (found == nullptr) return {};
    return files::is_percent_sign(found->unit) ? "%" : found->unit;
  };
}

}  // namespace assay::engine::embedded
