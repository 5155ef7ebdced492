#pragma once

#include <optional>
#include <string>

#include "base/decimal.h"
#include "base/json.h"
#include "query/warehouse/result.h"

namespace assay::warehouse {

// A whole result with its cells at hand.
class ResultTable {
 public:
  ResultTable() = default;
  explicit ResultTable(warehouse::Result result);

  const warehouse::Result& result() const { return result_; }
  const warehouse::Receipt& receipt() const { return result_.receipt; }
  const std::vector<std::string>& names() const { return names_; }
  std::size_t size() const { return rows_.size(); }

  // Null outside the rows.
  json::Value cell(std::size_t row, std::size_t column) const;
  json::Object named(std::size_t row) const;
  // `count` cells from `first`, as one text that tells them from any others.
  std::string key(std::size_t row, std::size_t first, std::size_t count) const;
  // By its exact name, else in any letter case.
  std::optional<std::size_t> column(std::string_view name) const;

 private:
  warehouse::Result result_;
  std::vector<std::string> names_;
  json::Array rows_;
};

// Nothing for a value that is no number, and for NaN.
std::optional<Decimal> number_in(const json::Value& cell);
// true or false, or 1 or 0 as ClickHouse gives a comparison. Nothing for any other value.
std::optional<bool> truth_in(const json::Value& cell);
// A string without its quotes, and any other value as JSON.
std::string label_of(const json::Value& cell);
// The position of `wanted`, by its exact name, else in any letter case.
std::optional<std::size_t> position_of(std::span<const std::string> names, std::string_view wanted);

}  // namespace assay::warehouse
