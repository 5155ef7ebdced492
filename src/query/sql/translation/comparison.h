#pragma once

#include "query/sql/translation/value.h"

namespace assay::sql::translation {

bool is_comparison(std::string_view sign);
// Converts both sides to the type in which PostgreSQL compares them.
void unify_operands(std::array<Value, 2>& sides, std::string_view construct, const Locale& locale);
Value compare(const Value& left, std::string_view sign, const Value& right, const Locale& locale);
// IS NOT DISTINCT FROM.
Value is_same(const Value& left, const Value& right, const Locale& locale);
Value null_if(const Value& left, const Value& right, const Locale& locale);
// Whether `value` equals one of `items`: NULL when it does not and one is NULL.
Value is_among(const Value& value, std::span<const Value> items, const Locale& locale);

// A value's key for GROUP BY, DISTINCT and their like. Refuses `construct` where equal values may
// differ here.
std::string equality_key(const Value& value, std::string_view construct);
// An expression whose plain order is the value's, but for a float's NaN.
std::string ordering_key(const Value& value, std::string_view construct, const Locale& locale);

struct Ordering {
  Value value;
  bool is_descending = false;
  bool puts_nulls_first = false;
};

// The list after ORDER BY.
std::string order_by(std::span<const Ordering> orderings, const Locale& locale);

}  // namespace assay::sql::translation
