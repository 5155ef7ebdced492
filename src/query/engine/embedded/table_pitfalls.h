#pragma once

#include <functional>
#include <optional>

#include "query/engine/embedded/loaded_table.h"
#include "query/engine/embedded/parquet_plan.h"
#include "query/engine/pitfalls.h"

namespace assay::engine::embedded {

// A table whose sums may go wrong, and the means to look at its rows.
struct TableUnderStudy {
  const files::DataFile& source;
  std::vector<files::TableCopy::Column> columns;
  std::vector<files::LostColumn> lost_columns;
  std::vector<HiddenNulls> hidden_nulls;
  bool is_parquet = false;
  // The numbers in the one row of "SELECT <items> FROM <the table> WHERE <condition>". None when
  // that cannot be read, which the caller's own statement reports if it needs those values.
  std::function<std::vector<double>(const std::string& items, const std::string& condition)>
      measure;
  // The rows of "SELECT <items> FROM <the table> <rest>", or none as for `measure`.
  std::function<std::vector<std::vector<std::string>>(const std::string& items,
                                                      const std::string& rest)>
      select;
};

// Those that reading a text file or a sheet has shown.
std::vector<Pitfall> pitfalls_of_values(const LoadedTable& table);

std::vector<HiddenNulls> hidden_nulls_of(const files::TableCopy& copy);

// Those that keep rows from being added up, or NULLs from being found.
std::vector<Pitfall> pitfalls_of_rows(const TableUnderStudy& table);

// Each is a part of pitfalls_of_rows(). The remedies lack their last sentence.
std::vector<Pitfall> find_mixed_currencies(const TableUnderStudy& table);
std::optional<Pitfall> find_files_that_do_not_add_up(const TableUnderStudy& table);

// Without Nullable() and LowCardinality().
std::string_view plain_type(const files::TableCopy::Column& column);
bool is_numeric(const files::TableCopy::Column& column);

}  // namespace assay::engine::embedded
