#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/file.h"

namespace assay::files {

// Throws unreadable() unless the file starts and ends as Parquet does.
void check_parquet_ends(const fs::path& path);

// What a Parquet file's footer says of its layout, which the engine does not tell. Its functions
// throw unreadable(). The numbers of fields and codes are those of Apache's parquet.thrift.
class ParquetFile {
 public:
  // A column at the top of the schema, and the first of the leaves that hold its values.
  struct Column {
    std::string name;
    bool is_optional = false;
    std::size_t leaf = 0;
    unsigned most_definition = 0;  // The leaf's greatest levels.
    unsigned most_repetition = 0;
    std::optional<std::int64_t> field_id;
    bool has_no_type = false;  // Every value is NULL.
  };

  // A list, a map or a struct inside a column, which may be NULL.
  struct Inner {
    std::string column;
    std::string field;     // Its name in its struct or, for an item, that of its list or map.
    bool is_item = false;  // Of a list or a map.
    unsigned null_level = 0;
    Column first_leaf;
  };

  // A leaf's pages in one row group.
  struct Chunk {
    std::int64_t codec = 0;
    std::int64_t start = 0;
    std::int64_t rows = 0;
    bool may_have_nulls = true;
  };

  struct Sizes {
    double rows = 0;
    std::vector<double> bytes;  // Of each of columns(), as they are stored.
  };

  explicit ParquetFile(const fs::path& path);

  const std::vector<Column>& columns() const { return columns_; }
  std::vector<Inner> inner_groups() const;
  // Equal for two files only if their schemas are.
  std::string_view schema_bytes() const { return schema_; }
  std::vector<Chunk> chunks(const Column& column) const;
  Sizes sizes() const;
  // Fewer bytes at the end of the file.
  std::string read(std::int64_t start, std::int64_t bytes) const;

 private:
  Descriptor file_;
  std::int64_t size_ = 0;
  std::string footer_;
  std::string schema_;
  std::vector<Column> columns_;
};

}  // namespace assay::files
