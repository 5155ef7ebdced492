#pragma once

#include "query/sql/translation/value.h"

namespace assay::sql::translation {

// + - * / % and ^. A quotient of integers keeps its fraction, as a double.
Value arithmetic(const Value& left, std::string_view sign, const Value& right,
                 const Locale& locale);
Value negative(const Value& value, const Locale& locale);

// round, log and their like. Nothing for another function, or for other arguments.
std::optional<Value> number_function(std::string_view name, std::span<const Value> arguments,
                                     const Locale& locale);

}  // namespace assay::sql::translation
