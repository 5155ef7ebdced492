#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "query/sql/clickhouse_syntax.h"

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
  kOtherSum,  // It adds up inside a value that cannot be checked, such as a state or a map.
  kRounding,  // To tens, hundreds and so on.
  kAverage,
  kSelection,  // An aggregate with no value for no rows, such as min.
  kNeighbour,  // Such as lag.
  kConversion,
  kDateShift,
  kComparison,  // With a fraction, a number beyond 64 bits, or a date that is far or not real.
};

Operation operation_of(const Syntax& node);

// False for an operation whose only fault is to give 0 where there is no value.
bool computes_value(Operation operation);

// Whether standard SQL gives NULL for the operation when it has no rows.
bool is_missing_without_rows(Operation operation);

// Whether `node` is a call of arrayJoin().
bool multiplies_rows(const Syntax& node);

// The digits of 19.99 or '19.99'. Empty for anything else.
std::string_view fraction_of(const Syntax& node);
// Whether `node` is a whole number beyond 64 bits, which ClickHouse reads as a float.
bool is_long_integer(const Syntax& node);
// SQL for the exact value of such a number, if 256 bits hold it.
std::optional<std::string> long_integer(const Syntax& node);
// The year of a string that starts as 2024-01-31 does.
std::optional<int> year_of(const Syntax& node);
// Whether `node` is a string such as '2024-02-30'.
bool is_unreal_date(const Syntax& node);
// Whether `node` is a string with a real date that every type of date holds.
bool is_ordinary_date(const Syntax& node);

// Whether `node` calls min, max, minIf or maxIf.
bool is_min_or_max(const Syntax& node);

}  // namespace assay::engine::exact
