#pragma once

#include "query/sql/translation/value.h"

namespace assay::sql::translation {

// ||, LIKE as ~~, and the matches of regular expressions. Nothing for another operator.
std::optional<Value> text_operator(const Value& left, std::string_view sign, const Value& right,
                                   const Locale& locale);

// length, substring and their like. Nothing for another function, or for other arguments.
std::optional<Value> text_function(std::string_view name, std::span<const Value> arguments,
                                   const Locale& locale);

}  // namespace assay::sql::translation
