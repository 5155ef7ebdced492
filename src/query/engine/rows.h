#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "base/error.h"
#include "base/json.h"
#include "query/sql/names.h"

namespace assay::engine {

// What a column's JSON stands for, on any engine.
enum class Shape : std::uint8_t {
  kText,
  kBool,
  kInteger,
  kFloat,
  kDecimal,
  kDate,
  kInstant,
  kLocalTime,
  kUuid,
  kBytes,
  kNested,  // Any JSON.
};

// What a model or a file says of a column. Each field may be empty.
struct Meaning {
  std::string title;
  std::vector<std::string> synonyms;
  // A currency such as "EUR" or "$"; "%" when 12.5 is 12.5%; or "fraction" when 0.125 is.
  std::string unit;
};

struct Column {
  std::string name;
  std::string type;
  Shape shape = Shape::kText;
  bool has_clickhouse_type = false;
  std::optional<int> scale;   // Of a decimal whose type's name does not tell it.
  std::string zone;           // In which the source cuts an instant into days, unless that is UTC.
  std::string postgres_type;  // As any server would take it, when the cells hold PostgreSQL's text.
  Meaning meaning;
  json::Array pitfalls;  // Of its file's table, that a copy of the column must keep.
};

// The columns' names, with _2, _3, ... after those that repeat.
std::vector<std::string> distinct_names(std::span<const Column> columns);

struct Cell {
  std::string json;  // As values.h encodes it.
  bool is_cut = false;

  bool is_null() const { return json == "null"; }
  // A string without its quotes and escapes; any other value as JSON.
  std::string text() const;
};

class RowSink {
 public:
  virtual ~RowSink() = default;

  // Once, before any row.
  virtual void begin(std::vector<Column> columns) = 0;
  // Returns whether more rows are wanted. The sink may change the cells, but not keep them.
  virtual bool row(std::span<Cell> cells) = 0;
  virtual void warn(std::string warning) = 0;
  // Tells of a file's table that is read with options. It may be called again for the same table.
  virtual void note_options(const sql::TableName& /*table*/, const json::Object& /*options*/) {}

  // A sink that copies a table loses nothing by taking ClickHouse's own RowBinary. ClickHouse then
  // calls row_binary() with pieces of any size, in place of row().
  virtual bool prefers_row_binary() const { return false; }
  virtual void row_binary(std::string_view /*bytes*/) {}
  // Whether the cells should hold PostgreSQL's own text, for its built-in types.
  virtual bool prefers_postgres_text() const { return false; }
};

// Passes a result on, for a sink that looks at part of it.
class ForwardingSink : public RowSink {
 public:
  explicit ForwardingSink(RowSink& next) : next_(next) {}

  void begin(std::vector<Column> columns) override { next_.begin(std::move(columns)); }
  bool row(std::span<Cell> cells) override { return next_.row(cells); }
  void warn(std::string warning) override { next_.warn(std::move(warning)); }
  void note_options(const sql::TableName& table, const json::Object& options) override {
    next_.note_options(table, options);
  }
  bool prefers_row_binary() const override { return next_.prefers_row_binary(); }
  void row_binary(std::string_view bytes) override { next_.row_binary(bytes); }
  bool prefers_postgres_text() const override { return next_.prefers_postgres_text(); }

 private:
  RowSink& next_;
};

// Keeps a whole result of assay's own, with each string unquoted and any other value as JSON.
class TextRows final : public RowSink {
 public:
  void begin(std::vector<Column> /*columns*/) override {}
  // Throws TOO_LARGE for a cut cell, and beyond 256 MiB.
  bool row(std::span<Cell> cells) override;
  void warn(std::string /*warning*/) override {}

  const std::vector<std::vector<std::string>>& rows() const { return rows_; }

 private:
  std::vector<std::vector<std::string>> rows_;
  std::size_t bytes_ = 0;
};

// NOT_FOUND for a table, naming the nearest of those `known`.
Error missing_table(const sql::TableName& wanted, std::span<const sql::TableName> known);
Error missing_database(std::string_view wanted, std::span<const std::string> known);

// NOT_FOUND for a column, so that whoever knows the query's tables can name the nearest ones.
class UnknownColumn : public Error {
 public:
  explicit UnknownColumn(const std::string& column)
      : Error(ErrorCode::kNotFound, "There is no column " + column + "."), column_(column) {}

  const std::string& column() const { return column_; }

 private:
  std::string column_;
};

}  // namespace assay::engine
