#include "query/files/values/column_type.h"

#include "base/text.h"

namespace assay::files {
namespace {

// Takes a whole "name(...)" off `text`, and leaves what stood in the brackets.
bool unwrap(std::string_view& text, std::string_view opening) {
  if (!text.ends_with(')') || !consume(text, opening)) return false;
  text.remove_suffix(1);
  return true;
}

std::optional<ColumnPlan> sized_integer(std::string_view name) {
  const bool is_unsigned = consume(name, "u");
  if (!consume(name, "int") || !is_one_of(name, {"8", "16", "32", "64", "128", "256"}))
    return std::nullopt;
  return ColumnPlan{.kind = ColumnPlan::Kind::kInteger,
                    .width = parse_number<std::size_t>(name).value_or(0) / 8,
                    .is_unsigned = is_unsigned};
}

// `arguments` is such as "18,2".
std::optional<ColumnPlan> sized_decimal(std::string_view arguments) {
  const auto precision = parse_number<int>(consume_digits(arguments));
  const auto scale = consume(arguments, ",") ? parse_number<int>(arguments) : std::nullopt;
  if (!precision || !scale || *precision < 1 || *precision > kMostDecimalDigits || *scale < 0 ||
      *scale > *precision)
    return std::nullopt;
  return ColumnPlan::decimal(*precision, *scale);
}

std::optional<ColumnPlan> plan_of_lower_name(std::string_view name) {
  using enum ColumnPlan::Kind;
  if (unwrap(name, "nullable(") || unwrap(name, "lowcardinality(")) return plan_of_lower_name(name);
  if (is_one_of(name, {"text", "string", "varchar"})) return ColumnPlan{};
  if (is_one_of(name, {"boolean", "bool"})) return ColumnPlan{.kind = kBool, .width = 1};
  if (is_one_of(name, {"integer", "int", "bigint"})) return ColumnPlan{.kind = kInteger};
  if (is_one_of(name, {"number", "float", "double", "float32", "float64"}))
    return ColumnPlan{.kind = kFloat};
  if (is_one_of(name, {"decimal", "numeric"})) return ColumnPlan{.kind = kDecimal};
  if (is_one_of(name, {"date", "date32"})) return ColumnPlan{.kind = kDate, .width = 4};
  if (is_one_of(name, {"timestamp", "datetime", "datetime64"}))
    return ColumnPlan{.kind = kTimestamp, .width = 8};
  if (unwrap(name, "decimal(") || unwrap(name, "numeric(")) return sized_decimal(name);
  if (!unwrap(name, "datetime64(")) return sized_integer(name);
  if (name.size() != 1 || !is_digit(name.front())) return std::nullopt;
  return ColumnPlan{.kind = kTimestamp, .width = 8, .scale = name.front() - '0'};
}

}  // namespace

std::optional<ColumnPlan> plan_of_type(std::string_view name) {
  constexpr std::size_t kLongestName = 60;
  if (name.size() > kLongestName) return std::nullopt;
  std::optional<ColumnPlan> plan = plan_of_lower_name(replace_all(to_lower(name), " ", ""));
  if (plan) plan->is_declared = true;
  return plan;
}

}  // namespace assay::files
