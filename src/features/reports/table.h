#pragma once

#include <map>
#include <optional>

#include "base/decimal.h"
#include "query/warehouse/warehouse.h"

namespace assay::reports {

// A stored result with its cells at hand.
class Table {
 public:
  enum class Kind : std::uint8_t { kLabel, kNumber, kTime };

  explicit Table(warehouse::Result result);

  const warehouse::Receipt& receipt() const { return receipt_; }
  const json::Array& rows() const { return rows_; }
  std::size_t size() const { return rows_.size(); }
  std::size_t width() const { return kinds_.size(); }
  const std::string& name(std::size_t column) const { return receipt_.columns[column].name; }
  Kind kind(std::size_t column) const { return kinds_[column]; }
  const json::Value& cell(std::size_t row, std::size_t column) const {
    return rows_[row].get_array()[column];
  }

  // Nothing for NULL, NaN, or a column of another kind.
  std::optional<Decimal> number(std::size_t row, std::size_t column) const;
  // By its exact name, else in any letter case. Throws NOT_FOUND with the choices.
  std::size_t column(std::string_view wanted) const;

 private:
  warehouse::Receipt receipt_;
  std::vector<Kind> kinds_;
  json::Array rows_;
};

// A cell as people read it: a string without its quotes, and a midnight as its date.
std::string text_of_cell(const json::Value& cell);

// The results that one call uses, each loaded once.
class Tables {
 public:
  Tables(const warehouse::Warehouse& warehouse, Caller caller, CallContext context)
      : warehouse_(warehouse), caller_(std::move(caller)), context_(std::move(context)) {}

  // It stays valid. Throws NOT_FOUND with the caller's latest ids, NOT_ALLOWED or TOO_LARGE.
  const Table& get(const std::string& result_id);
  const std::map<std::string, Table>& all() const { return tables_; }
  // Keeps them all for ever.
  void cite() const;

 private:
  const warehouse::Warehouse& warehouse_;
  Caller caller_;
  CallContext context_;
  std::map<std::string, Table> tables_;
  std::size_t bytes_ = 0;
};

}  // namespace assay::reports
