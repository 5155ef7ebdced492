#pragma once

#include <cstdint>
#include <set>
#include <string>
#include <vector>

#include "base/json.h"
#include "query/sql/dialect.h"

namespace assay::warehouse {

// A scratch table that is written part by part, and may be read meanwhile.
struct GrowingTable {
  enum class Type : std::uint8_t {
    kText,
    kCount,
    kFlag,
    kUInt64,
    kInt64,
    kUInt256,
    kInt256,
    kTexts,
    kInstant
  };
  struct Column {
    std::string clickhouse_type() const;
    std::string_view postgres_type() const;

    std::string name;
    Type type = Type::kText;
    bool is_nullable = false;  // kTexts is empty instead.
  };

  std::string name;
  std::vector<Column> columns;   // The last is the instant at which the row was made.
  std::vector<std::string> key;  // No two rows have the same.
};

// Rows that join a table all at once, after its first `first_row`.
struct Part {
  // One frame of `packed`.
  static std::string pack(std::string_view lines);
  std::string lines() const;

  std::int64_t first_row = 0;
  std::int64_t end_row = 0;
  std::string packed;         // Frames of zstd.
  bool may_be_there = false;  // Whether it is being sent again, after a failure.
};

// Writes rows as the tab-separated text that ClickHouse, or PostgreSQL's COPY, reads.
class RowWriter {
 public:
  explicit RowWriter(const sql::Dialect& dialect);

  RowWriter& text(std::string_view text);
  // For text that is known to hold no control character or backslash.
  RowWriter& plain(std::string_view text) {
    lines_.append(text).push_back('\t');
    return *this;
  }
  RowWriter& integer(std::int64_t number);
  RowWriter& flag(bool is_set) { return integer(is_set ? 1 : 0); }
  RowWriter& null();
  // Any JSON, in a column of that type. In kText, what is no string is its JSON.
  RowWriter& value(const json::Value& value, GrowingTable::Type type);
  // Adds the last column, and ends the line.
  void end_row();

  // Something that whoever reads these rows must know.
  void remark(std::string text) { remarks_.insert(std::move(text)); }

  void reserve(std::size_t bytes) { lines_.reserve(bytes); }

  const std::set<std::string>& remarks() const { return remarks_; }
  const std::string& lines() const { return lines_; }
  std::int64_t count() const { return count_; }

 private:
  std::string storable(const json::Value& value) const;

  sql::Dialect::Traits traits_;
  std::string ending_;
  std::string lines_;
  std::int64_t count_ = 0;
  std::set<std::string> remarks_;
};

// Throws INVALID_SQL for a statement that would silently miss such a table's addresses, or misread
// its large numbers.
void check_scan_query(std::string_view sql, const json::Object& params,
                      const sql::Dialect& dialect);

}  // namespace assay::warehouse
