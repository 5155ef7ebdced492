#pragma once

#include <cstdint>
#include <functional>

#include "query/files/parquet/parquet_file.h"

// ClickHouse reads a NULL list, map or struct as an empty one. The difference is in the definition
// levels at the start of each page, which are read here.
namespace assay::files {

// Finds such rows in any number of files, within one limit on the work.
class NullRowFinder {
 public:
  // Calls `found` with the number, from 0, of each row in which the optional `column` is NULL.
  // Throws an Error whose message is the cause, as unreadable() does.
  void find(const ParquetFile& file, const ParquetFile::Column& column,
            const std::function<void(std::int64_t row)>& found);
  // Whether `group` is NULL anywhere. Throws as find() does.
  bool has_nulls(const ParquetFile& file, const ParquetFile::Inner& group);

 private:
  // Calls `found` with the row of each value whose definition level is `level`, until that returns
  // false.
  void scan(const ParquetFile& file, const ParquetFile::Column& leaf, unsigned level,
            const std::function<bool(std::int64_t row)>& found);

  std::int64_t bytes_ = 0;
  std::int64_t null_rows_ = 0;
};

}  // namespace assay::files
