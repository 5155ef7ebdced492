#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "base/json.h"
#include "query/engine/rows.h"
#include "query/warehouse/origin.h"

namespace assay::warehouse {

// Where a result came from: all that is needed to run it again, and to tell whether it moved.
struct Receipt {
  std::string id;
  std::int64_t created_at = 0;  // Unix milliseconds.
  std::string sql;
  json::Object params;
  std::string source;
  std::string database;
  std::vector<std::string> tables;

  std::vector<engine::Column> columns;
  std::size_t row_count = 0;
  bool truncated = false;
  std::vector<std::string> warnings;
  double elapsed_seconds = 0;
  std::string sha256;  // Of all the rows, as one compact JSON array.
  Origins origins;
  // The parts of `using` that it read. A stored result has its statement beside its result_id.
  json::Object inputs;
  json::Object table_options;      // Of the files' tables that were read with any, by table.
  bool has_model_names = false;    // Whether a model named its columns, and not its SQL.
  std::vector<std::string> rules;  // The policy's rules that applied, by name.
};

// A receipt's origins. If it was made without any, they are derived from its statement and tables.
Origins origins_of(const Receipt& receipt);

struct Result {
  Receipt receipt;
  std::string rows;  // A JSON array and a line end for each.
};

// Whole lines of Result::rows as one JSON array.
std::string rows_as_array(std::string_view lines);

// One field of each column, such as its name.
json::Array column_fields(std::span<const engine::Column> columns,
                          std::string engine::Column::* field);

}  // namespace assay::warehouse
