#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "base/decimal.h"
#include "base/json.h"
#include "query/warehouse/result.h"

namespace assay::warehouse {

// A whole result, parsed so that any cell can be read. It never changes.
class ResultTable {
 public:
  // What a column's type is good for.
  enum class Kind : std::uint8_t { kLabel, kNumber, kTime };

  ResultTable() = default;
  explicit ResultTable(Result result);

  const Result& result() const { return result_; }
  const Receipt& receipt() const { return result_.receipt; }
  std::size_t size() const { return rows_.size(); }
  std::size_t width() const { return kinds_.size(); }

  // A column's name as the engine gave it. Two columns may have the same.
  const std::string& name(std::size_t column) const { return receipt().columns[column].name; }
  // The columns' names, with a number added to each repeat.
  const std::vector<std::string>& names() const { return names_; }
  Kind kind(std::size_t column) const { return kinds_[column]; }
  // The position of the column with that exact name, else with it in any letter case. Throws
  // NOT_FOUND with the choices, and INVALID_ARGUMENT when several columns have the name.
  std::size_t column(std::string_view wanted) const;
  // The position of `wanted` among names(), as position_of() finds it.
  std::optional<std::size_t> find_column(std::string_view wanted) const;

  // Each row as an array.
  const json::Array& rows() const { return rows_; }
  // A cell. It is null beyond the last row.
  const json::Value& cell(std::size_t row, std::size_t column) const;
  // A cell as a number. Nothing for NULL, NaN, or a column of another kind.
  std::optional<Decimal> number(std::size_t row, std::size_t column) const;
  // A row, or each row, as an object whose keys are names().
  json::Object named(std::size_t row) const;
  json::Array named_rows() const;
  // `count` cells of a row from the column `first` on, as a text that tells them from any others.
  std::string key(std::size_t row, std::size_t first, std::size_t count) const;

 private:
  Result result_;
  std::vector<std::string> names_;
  std::vector<Kind> kinds_;
  json::Array rows_;
};

// The number in a cell. Nothing for a value that is no number, and for NaN.
std::optional<Decimal> number_in(const json::Value& cell);
// The truth of a cell: true or false, or 1 or 0 as ClickHouse gives a comparison. Else nothing.
std::optional<bool> truth_in(const json::Value& cell);
// A string without its quotes, and any other value as JSON.
std::string label_of(const json::Value& cell);
// The position of `wanted`, by its exact name, else in any letter case.
std::optional<std::size_t> position_of(std::span<const std::string> names, std::string_view wanted);

}  // namespace assay::warehouse
