#pragma once

#include <span>
#include <string>
#include <vector>

#include "base/error.h"

namespace assay::engine {

struct Column {
  std::string name;
  std::string type;
};

struct Cell {
  std::string json;  // As values.h encodes it.
  bool is_cut = false;
};

class RowSink {
 public:
  virtual ~RowSink() = default;

  // Once, before any row.
  virtual void begin(std::vector<Column> columns) = 0;
  // Returns whether more rows are wanted. The sink may change the cells, but not keep them.
  virtual bool row(std::span<Cell> cells) = 0;
  virtual void warn(std::string warning) = 0;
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
