#pragma once

#include <functional>
#include <string>
#include <vector>

#include "base/file.h"
#include "query/engine/rows.h"

namespace assay::engine::embedded {

// Parquet files of one schema, in a folder that the engine may read and assay may write to.
struct ParquetInput {
  struct File {
    fs::path path;            // Its name differs from each other file's.
    std::string engine_path;  // As the engine process is told it.
  };

  std::string pattern;  // All of `files`, as the engine's file() takes them.
  std::vector<File> files;
};

// A list, a map or a struct whose NULLs are read as empty values.
struct HiddenNulls {
  std::string name;      // Of the column, or of the field inside one.
  bool is_item = false;  // They are items of that, and not its own values.
  std::string cause;     // Sentences.

  bool operator==(const HiddenNulls&) const = default;
};

// How such files are shown to the engine as a table, and what its readers should know.
struct ParquetPlan {
  struct Column {
    std::string name;
    std::string type;  // As the files are read.
    std::string explanation;
  };

  std::vector<Column> columns;
  // "<expression> AS <column>", when a view must mend any. Each must stand in a SELECT straight
  // from the File table, since it may use that table's virtual columns _path and _row_number.
  std::vector<std::string> replacements;
  std::vector<std::string> helper_tables;  // Quoted. Drop them when the view goes.
  std::vector<std::string> warnings;
  std::vector<std::string> notes;
  std::vector<HiddenNulls> hidden_nulls;
};

// Runs assay's own SQL in the engine.
using Ask = std::function<TextRows(const std::string&)>;

// Reads the footers, and of a list, a map or a struct that may be NULL, which rows are.
ParquetPlan plan_parquet(const ParquetInput& input, const Ask& ask);

}  // namespace assay::engine::embedded
