#pragma once

#include <optional>
#include <string>
#include <vector>

#include "query/engine/amounts.h"
#include "query/engine/clickhouse/type.h"

namespace assay::engine::exact {

// More rows than any query reads.
inline constexpr double kMostRows = 0x1p44;

// What ClickHouse's analysis tells of one value.
struct Value {
  using Kind = clickhouse::Type::Kind;

  static Value of_type(std::string_view name);

  std::string type_name;
  clickhouse::Type type;  // Without Nullable.
  bool is_nullable = false;
  double magnitude = 0;      // Its absolute value is at most this.
  bool is_computed = false;  // By +, -, * or /.
  std::string column;        // Its name, among a table's columns.

  bool is(Kind kind) const { return type.kind == kind; }
  bool is_interval() const { return type_name.find("Interval") != std::string::npos; }
  bool is_exact_number() const {
    return (is(Kind::kInteger) && !is_interval()) || is(Kind::kDecimal);
  }
  bool is_temporal() const { return is(Kind::kDate) || is(Kind::kDateTime); }
  // Date and DateTime, which start in 1970.
  bool is_narrow_temporal() const { return is_temporal() && !type.is_signed; }
  bool can_be_nullable() const;
};

// The least absolute value that an integer or decimal type cannot hold.
double limit_of(const clickhouse::Type& type);

// A call with its types. For a table, its columns are the arguments.
struct Signature {
  std::string function;  // In lower case.
  Value result;
  std::vector<Value> arguments;
  bool is_constant = false;
  bool is_aggregated = false;     // It stands inside an aggregate of its own SELECT.
  bool may_hold_amounts = false;  // Its result is a float, in a statement that reads text files.
  std::optional<Amount> amount;   // What is known of that float's digits.

  // For a sum, difference or product: at most this in absolute value, if no type limited it.
  // Infinite for other calls.
  double true_magnitude() const;
};

}  // namespace assay::engine::exact
