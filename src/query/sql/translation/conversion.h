#pragma once

#include "query/sql/translation/tree.h"
#include "query/sql/translation/value.h"

namespace assay::sql::translation {

// The type that PostgreSQL gives to the branches of a CASE, or to both sides of a comparison.
// `construct` is named if there is none.
Type common_type(std::span<const Value> values, std::string_view construct);

// As a cast without a length or a scale converts. A numeric gets at least the scale of `type`.
Value convert(const Value& value, const Type& type, const Locale& locale);
Value convert(const Value& value, Kind kind, const Locale& locale);
// Converts each to their common type.
void unify(std::span<Value> values, std::string_view construct, const Locale& locale);
// Text for a string or NULL whose place gives it no type.
Value resolved(const Value& value);

// `type` is a TypeName's body.
Value cast(const Value& value, Node type, const Locale& locale);
// As cast(), for an item of an array that is cast.
Value cast_item(const Value& value, Node type, const Locale& locale);
// Halves go away from zero. `function` is round or trunc.
Value rounded(const Value& numeric, std::int64_t places, std::string_view function = "round");

// A stored column, in the type that the translation computes with.
Value read_column(std::string sql, const Column& column);
// A column of the result, so that its JSON is what PostgreSQL's would be.
std::string shown(const Value& value);

}  // namespace assay::sql::translation
