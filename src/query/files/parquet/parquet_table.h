#pragma once

#include <optional>
#include <string>
#include <vector>

#include "query/files/parquet/table_log.h"
#include "query/files/table_copy.h"

namespace assay::files {

// Where each column of a table of several Parquet files comes from.
struct ParquetTable {
  struct Column {
    std::string name;
    std::string type;  // Of a partition's column, or for when no file tells. Without Nullable.
    std::optional<std::size_t> partition;  // Its place among the members' partition values.
  };

  // The members of one schema.
  struct Group {
    std::vector<DataFile> members;
    // For each of the table's columns, its name in these files. Empty when they hold no values.
    std::vector<std::string> stored_names;
  };

  std::vector<Column> columns;
  std::vector<Group> groups;
  // Members of a partitioned table that cannot be read, which fail only the queries that need them.
  std::vector<DataFile> damaged;
  bool has_file_column = false;
  std::vector<std::string> notes;
  std::vector<std::string> warnings;
  std::vector<LostColumn> lost_columns;
};

// Reads the members' footers, and the log of a Delta or Iceberg table. Throws unreadable().
ParquetTable lay_out_parquet_table(const DataFile& table, const RecordReader& read,
                                   const CallContext& context);

}  // namespace assay::files
