#include "query/engine/exact/signature.h"

#include <cmath>

#include "base/text.h"

namespace assay::engine::exact {

Value Value::of_type(std::string_view name) {
  Value value{.type_name = std::string(name), .type = clickhouse::parse_type(name)};
  if (value.is(Kind::kNullable)) {
    value.is_nullable = true;
    value.type = clickhouse::Type(value.type.items.at(0));
  }
  const bool is_bounded = value.is(Kind::kInteger) || value.is(Kind::kDecimal) ||
                          value.is(Kind::kBool) || value.is_narrow_temporal();
  value.magnitude = is_bounded ? limit_of(value.type) - (value.type.is_signed ? 0 : 1) : HUGE_VAL;
  if (value.is(Kind::kDate) && value.type.is_signed) value.magnitude = 0x1p22;
  return value;
}

bool Value::can_be_nullable() const {
  return !contains(std::array{Kind::kArray, Kind::kTuple, Kind::kMap, Kind::kVariant,
                              Kind::kDynamic, Kind::kJson, Kind::kOpaque},
                   type.kind);
}

double limit_of(const clickhouse::Type& type) {
  const int bits = (8 * static_cast<int>(type.width)) - (type.is_signed ? 1 : 0);
  return std::ldexp(1, bits) / std::pow(10, type.scale);
}

double Signature::true_magnitude() const {
  if (arguments.empty()) return HUGE_VAL;
  const Value& a = arguments.front();
  const Value& b = arguments.back();
  if (function == "negate") return a.magnitude;
  if (function == "multiply") return a.magnitude * b.magnitude;
  if (function == "minus" && !a.type.is_signed && !b.type.is_signed)
    return std::max(a.magnitude, b.magnitude);
  if (function == "plus" || function == "minus") return a.magnitude + b.magnitude;
  const bool is_sum = function.starts_with("sum") && arguments.front().is_exact_number();
  return is_sum ? a.magnitude * kMostRows : HUGE_VAL;
}

}  // namespace assay::engine::exact
