#pragma once

#include <optional>

#include "query/warehouse/copies/file_sink.h"

namespace assay::warehouse {

// How the caveat on a column that has lost its time zone starts.
std::string zone_caveat_start(const engine::Column& column);
// ClickHouse's name for a column's zone. Nothing if the column has none, or ClickHouse lacks it.
std::optional<std::string> clickhouse_zone_of(const engine::Column& column);
// Throws for a column of instants in a zone that ClickHouse lacks.
void check_zone(const engine::Column& column);
// Whether Parquet holds a column as text from which a cast to its own type gives the same values.
bool is_restorable(const engine::Column& column);

// A result as a RowBinary file, with the SQL by which any ClickHouse reads it back exactly.
// Another engine's values are kept as text, and typed by what was seen of them.
class Spool : public FileSink {
 public:
  using FileSink::FileSink;

  void begin(std::vector<engine::Column> columns) override;
  bool prefers_row_binary() const override { return true; }
  void row_binary(std::string_view bytes) override { write(bytes); }

  // Lets Target::kInput give PostgreSQL's arrays as arrays. Call it before the rows come.
  void look_into_arrays() { looks_into_arrays_ = true; }

  // The rest is for after finish().

  // The file's columns, as an SQL string for file() or input().
  std::string quoted_structure() const;
  // The file's columns, as a table of the engine File declares them.
  std::string column_definitions() const;

  // kInput is a subquery in the embedded engine.
  enum class Target : std::uint8_t { kTable, kParquet, kInput };
  // Gives the result's own columns from the file's.
  // With `makes_floats`, each decimal whose values a float holds exactly becomes one.
  std::string select_list(Target target, bool makes_floats = false) const;
  // As engine::amount_scales(), for the file's columns.
  json::Object amount_scales() const;
  // Also gives the shape of text to a column with values, such as infinity, of no ClickHouse type.
  void add_caveats(Target target, Copied& copied) const;

 private:
  // The room that a column of another engine's values needs.
  struct Extent {
    bool fits = true;
    bool is_far = false;  // Whether a value has a year outside 1900 to 2299.
    int whole_digits = 1;
    int scale = 0;
    // Of an array that has had one dimension so far. The fields above then describe its items.
    std::optional<engine::Shape> item_shape;
    bool has_null = false;

    void add(engine::Shape shape, const std::string& text);
    void add_items(const std::string& array);
  };

  void encode(std::span<const engine::Cell> cells, std::string& out) override;
  bool fits(std::size_t index, Target target) const;
  int scale_of(std::size_t index) const;
  std::optional<int> scale_as_float(std::size_t index) const;
  std::string converted(const std::string& field, engine::Shape shape, std::size_t index) const;
  std::string typed_array(std::size_t index) const;
  std::string typed(std::size_t index, Target target) const;
  std::string structure(bool is_for_table) const;

  std::vector<Extent> extents_;  // Empty for ClickHouse's own rows.
  bool looks_into_arrays_ = false;
};

}  // namespace assay::warehouse
