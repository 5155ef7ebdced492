#pragma once

#include "query/files/conversion/schema_planner.h"
#include "query/files/conversion/table_input.h"

namespace assay::files {

// The Parquet file that gets each block as it is made, under the schema that the values so far call
// for. It is the table's copy unless a later value changes that schema.
struct Draft {
  fs::path path;
  std::size_t part = 0;  // As its pieces name it.
  ParquetWriter writer{path};
  std::shared_ptr<const Schema> schema = std::make_shared<const Schema>();  // The latest.
};

// Reads what is unread of the opened files, on all cores, and returns the profile of the whole
// table. That holds only if no file was refuted. Throws unreadable().
FieldProfile read_opened_files(TableInput& input, const SchemaPlanner& planner, Draft& draft);

}  // namespace assay::files
