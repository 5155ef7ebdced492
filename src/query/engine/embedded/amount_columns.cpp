#include "query/engine/embedded/amount_columns.h"

#include <algorithm>

namespace assay::engine::embedded {

AmountColumns amount_columns_of(const LoadedTables& tables) {
  // A scratch table is Parquet, but may be a copy of a text file.
  const bool may_be_text = std::ranges::any_of(tables, [](const auto& each) {
    return !each.second.is_parquet() || each.first.database == files::kScratchDatabase;
  });
  if (!may_be_text) return {};
  return [tables](std::string_view table, std::string_view column) -> std::optional<Amount> {
    const auto is_named = [&](const auto& each) {
      return each.first.database + '.' + each.first.table == table;
    };
    // With points in their names, two tables can be spelled alike.
    if (std::ranges::count_if(tables, is_named) != 1) return std::nullopt;
    const LoadedTable& loaded = std::ranges::find_if(tables, is_named)->second;
    if (loaded.is_parquet()) return std::nullopt;
    const auto& columns = loaded.file->copy.columns;
    const auto found = std::ranges::find(columns, column, &files::TableCopy::Column::name);
    if (found == columns.end() || !found->amount_scale) return std::nullopt;
    return Amount{*found->amount_scale, found->has_long_sum};
  };
}

}  // namespace assay::engine::embedded
