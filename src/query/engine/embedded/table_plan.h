#pragma once

#include <functional>
#include <string>
#include <vector>

#include "query/engine/embedded/table_file.h"
#include "query/engine/rows.h"

namespace assay::engine::embedded {

// How a file is shown to the engine as a table, and what its readers should know.
struct TablePlan {
  std::vector<std::string> columns;       // Definitions, as the file is read.
  std::vector<std::string> replacements;  // "<expression> AS <column>", when a view must mend any.
  std::vector<std::string> warnings;
  std::vector<std::string> notes;
};

// `ask` runs assay's own SQL in the engine. Of a Parquet file, only the footer is read.
TablePlan plan_table(const TableFile& file, const std::function<TextRows(const std::string&)>& ask);

}  // namespace assay::engine::embedded
