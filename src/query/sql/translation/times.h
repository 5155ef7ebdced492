#pragma once

#include "query/sql/translation/value.h"

// All calendar work is done on timestamps without a zone, where every day has 24 hours.
namespace assay::sql::translation {

// The zone by which ClickHouse's columns are known to have none.
inline constexpr std::string_view kNoZone = "Factory";

// Reads ISO 8601.
Value time_constant(std::string_view text, Kind kind, const Locale& locale);
Value now(const Locale& locale);
// Converts another time, or a text, to a time of that kind.
Value to_time(const Value& value, Kind kind, const Locale& locale);
std::string time_text(const Value& time, const Locale& locale);

// + and - where a time or an interval takes part, and * and / of an interval. Nothing for other
// operands.
std::optional<Value> time_arithmetic(Value left, std::string_view sign, Value right,
                                     const Locale& locale);

// date_trunc, extract and their like. Nothing for another function.
std::optional<Value> time_function(std::string_view name, std::span<const Value> arguments,
                                   const Locale& locale);

}  // namespace assay::sql::translation
