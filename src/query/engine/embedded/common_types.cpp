#include "query/engine/embedded/common_types.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/text.h"
#include "query/sql/clickhouse_quoting.h"

namespace assay::engine::embedded {
namespace {

std::string_view without_null(std::string_view type) {
  if (consume(type, "Nullable(") || consume(type, "Variant(")) type.remove_suffix(1);
  return type;
}

// The bits of a signed integer that holds every value of `type`. 0 when that is no integer.
int signed_bits(std::string_view type) {
  const int factor = consume(type, "U") ? 2 : 1;
  return consume(type, "Int") ? factor * parse_number<int>(type).value_or(0) : 0;
}

// The digits before and after the point of a decimal or an integer.
std::optional<std::pair<int, int>> digits_of(std::string_view type) {
  if (const int bits = signed_bits(type); bits > 0) return std::pair((bits * 3 / 10) + 1, 0);
  if (!consume(type, "Decimal(")) return std::nullopt;
  const int precision = parse_number<int>(consume_digits(type)).value_or(0);
  consume(type, ", ");
  const int scale = parse_number<int>(consume_digits(type)).value_or(0);
  return std::pair(precision - scale, scale);
}

std::optional<std::string> common_plain_type(std::string_view one, std::string_view other) {
  constexpr int kMostBits = 256;
  constexpr int kMostDigits = 76;
  if (one == other) return std::string(one);
  if (signed_bits(one) > 0 && signed_bits(other) > 0)
    return fmt::format("Int{}",
                       std::min(kMostBits, std::max(signed_bits(one), signed_bits(other))));
  const auto fits_float = [](std::string_view type) {
    return type.starts_with("Float") || signed_bits(type) > 0;
  };
  if (fits_float(one) && fits_float(other)) return "Float64";
  if (const auto first = digits_of(one), second = digits_of(other); first && second) {
    const int scale = std::max(first->second, second->second);
    return fmt::format("Decimal({}, {})",
                       std::min(kMostDigits, std::max(first->first, second->first) + scale), scale);
  }
  // Times of one zone, of which one has more digits.
  constexpr std::string_view kTime = "DateTime64(";
  if (one.starts_with(kTime) && other.starts_with(kTime) &&
      one.substr(kTime.size() + 1) == other.substr(kTime.size() + 1))
    return std::string(std::max(one, other));
  return std::nullopt;
}

}  // namespace

std::string with_null(std::string_view type) {
  if (without_null(type) != type) return std::string(type);
  const bool is_list = type.starts_with("Array(") || type.starts_with("Map(");
  return fmt::format("{}({})", is_list ? "Variant" : "Nullable", type);
}

std::optional<std::string> common_type(std::string_view one, std::string_view other) {
  const auto plain = common_plain_type(without_null(one), without_null(other));
  const bool has_null = without_null(one) != one || without_null(other) != other;
  return plain && has_null ? with_null(*plain) : plain;
}

std::string converted(const std::string& value, std::string_view from, std::string_view to) {
  if (from == to) return value;
  const std::string type = sql::clickhouse::quote_string(to);
  if (signed_bits(without_null(from)) == 0 || without_null(to) != "Float64")
    return fmt::format("CAST({}, {})", value, type);
  // A cast straight to a nullable type would make NULL of an integer that no float holds.
  return fmt::format("CAST(if(isNull({0}), NULL, accurateCast(ifNull({0}, 0), 'Float64')), {1})",
                     value, type);
}

}  // namespace assay::engine::embedded
