#pragma once

#include <cstdint>

#include "sql/clickhouse_syntax.h"

namespace assay::engine::exact {

using sql::clickhouse::Syntax;

// The kinds of call for which ClickHouse can give a wrong value. Whether one does depends on types.
enum class Operation : std::uint8_t {
  kNone,
  kAddition,  // +, - and a sign, of numbers or of dates.
  kProduct,
  kQuotient,
  kIntegerDivision,  // intDiv and %.
  kSum,
  kArraySum,
  kAverage,
  kSelection,  // An aggregate with no value for no rows, such as min.
  kNeighbour,  // Such as lag.
  kConversion,
  kDateShift,
  kComparison,  // With a fraction or a far date.
};

Operation operation_of(const Syntax& node);

// Such as 19.99.
bool is_fraction(const Syntax& node);
// A string that starts with a date which one of ClickHouse's types cannot hold.
bool is_far_date(const Syntax& node);

}  // namespace assay::engine::exact
