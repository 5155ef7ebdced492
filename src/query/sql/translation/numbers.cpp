#include "query/sql/translation/numbers.h"

#include <map>

#include "base/text.h"
#include "query/sql/translation/conversion.h"
#include "query/sql/translation/times.h"

namespace assay::sql::translation {
namespace {

// $2 is never 0 in `quotient`, since ClickHouse also computes the rows that are NULL.
std::string dividing(std::string_view quotient) {
  return failing_if("$2 = 0 AND isNotNull($1)", "division by zero",
                    fmt::format("if(isNull($2), NULL, {})",
                                replace_all(quotient, "$2", "ifNull(nullIf($2, 0), 1)")));
}

std::string wide(const Value& numeric) {
  return fmt::format("toDecimal256({}, {})", numeric.sql, numeric.type.scale);
}

// PostgreSQL gives a quotient at least 16 digits, which it counts in groups of four.
Value numeric_quotient(const Value& left, const Value& right) {
  const auto group = [](std::string_view side) {
    return fmt::format("floor(log10(abs(toFloat64({0})) + ({0} = 0)) / 4 + 1e-13)", side);
  };
  const auto lead = [&](std::string_view side) {
    return fmt::format("floor(abs(toFloat64({})) / pow(10000, {}) + 1e-9)", side, group(side));
  };
  constexpr int kUsualScale = 16;
  const auto places = [&](const Type& type) {
    return type.has_exact_scale ? type.scale : std::min(type.scale, kUsualScale);
  };
  const std::string scale = fmt::format("toInt32(greatest(16 - 4 * ({} - {} - ({} <= {})), {}))",
                                        group("$1"), group("$2"), lead("$1"), lead("$2"),
                                        std::max(places(left.type), places(right.type)));
  return {fill(dividing(fmt::format("round(divideDecimal($1, $2, {}), {})", kMaxScale, scale)),
               {left.sql, right.sql}),
          {Kind::kNumeric, kMaxScale, false}};
}

Value numeric_arithmetic(const Value& left, std::string_view sign, const Value& right,
                         const Locale& locale) {
  if (sign == "/") return numeric_quotient(left, right);
  const bool is_exact = left.type.has_exact_scale && right.type.has_exact_scale;
  if (sign == "*") {
    const int scale = left.type.scale + right.type.scale;
    if (scale <= kMaxScale)
      return {fmt::format("({} * {})", wide(left), right.sql), {Kind::kNumeric, scale, is_exact}};
    return {fmt::format("multiplyDecimal({}, {}, {})", left.sql, right.sql, kMaxScale),
            {Kind::kNumeric, kMaxScale, false}};
  }
  // ClickHouse's remainder is wrong for unequal scales.
  const Type type{Kind::kNumeric, std::max(left.type.scale, right.type.scale), is_exact};
  return {fill(sign == "%" ? dividing("($1 % $2)") : fmt::format("($1 {} $2)", sign),
               {wide(convert(left, type, locale)), convert(right, type, locale).sql}),
          type};
}

// A function that PostgreSQL has for doubles and numerics. It is computed in doubles.
std::optional<Value> transcendental(std::string_view name, std::span<const Value> arguments,
                                    const Locale& locale) {
  const auto logarithm = [](std::string_view of, std::string_view condition = "$1 <= 0") {
    return failing_if(condition, "cannot take logarithm of zero or a negative number", of);
  };
  const std::string power = failing_if(
      "isNaN(pow($1, $2)) > (isNaN($1) OR isNaN($2)) OR "
      "isInfinite(pow($1, $2)) > (isInfinite($1) OR isInfinite($2))",
      "A power is undefined or out of range", "pow($1, $2)");
  const std::map<std::pair<std::string_view, std::size_t>, std::string> patterns = {
      {{"sqrt", 1},
       failing_if("$1 < 0", "cannot take square root of a negative number", "sqrt($1)")},
      {{"exp", 1}, failing_if("$1 > 709.78 AND isFinite($1)", "value out of range", "exp($1)")},
      {{"ln", 1}, logarithm("log($1)")},
      {{"log", 1}, logarithm("log10($1)")},
      {{"log10", 1}, logarithm("log10($1)")},
      {{"log", 2}, logarithm("(log2($2) / log2($1))", "$1 <= 0 OR $2 <= 0 OR $1 = 1")},
      {{"power", 2}, power},
      {{"pow", 2}, power},
      {{"pi", 0}, "pi()"},
      {{"cbrt", 1}, "cbrt($1)"},
      {{"sin", 1}, "sin($1)"},
      {{"cos", 1}, "cos($1)"},
      {{"tan", 1}, "tan($1)"},
      {{"atan", 1}, "atan($1)"},
      {{"atan2", 2}, "atan2($1, $2)"},
      {{"radians", 1}, "radians($1)"},
      {{"degrees", 1}, "degrees($1)"}};
  const auto found = patterns.find({name, arguments.size()});
  if (found == patterns.end()) return std::nullopt;
  std::vector<std::string> doubles;
  Kind widest = name == "log" && arguments.size() == 2 ? Kind::kNumeric : Kind::kInteger;
  for (const Value& argument : arguments) {
    doubles.push_back(convert(argument, Kind::kFloat, locale).sql);
    widest = std::max(widest, argument.kind());
  }
  const Value result{fill(found->second, doubles), {Kind::kFloat}};
  const bool is_numeric = widest == Kind::kNumeric &&
                          is_one_of(name, {"sqrt", "exp", "ln", "log", "log10", "power", "pow"});
  return is_numeric ? convert(result, Kind::kNumeric, locale) : result;
}

std::optional<Value> of_one(std::string_view name, const Value& value) {
  const Kind kind = value.kind();
  if (name == "abs") {
    return Value{fill(is_whole(kind) ? "toInt64(abs($1))" : "abs($1)", {value.sql}), value.type};
  }
  if (name == "sign" && kind == Kind::kNumeric)
    return Value{fill("toDecimal256(sign($1), 0)", {value.sql}), {kind}};
  if (name == "sign")
    return Value{fill("toFloat64(if(isNaN($1), 0, sign($1)))", {value.sql}), {Kind::kFloat}};
  if (!is_one_of(name, {"round", "trunc", "floor", "ceil", "ceiling"})) return std::nullopt;
  if (kind == Kind::kNumeric) return rounded(value, 0, name);
  return Value{fmt::format("{}(toFloat64({}))", name, value.sql), {Kind::kFloat}};
}

}  // namespace

Value arithmetic(const Value& left, std::string_view sign, const Value& right,
                 const Locale& locale) {
  if (auto time = time_arithmetic(left, sign, right, locale)) return *time;
  const std::array sides{left, right};
  const auto may_be_number = [](Kind kind) { return is_number(kind) || kind == Kind::kUnknown; };
  Kind kind = std::max(left.kind(), right.kind());
  if (!is_number(kind) || !std::ranges::all_of(sides, may_be_number, &Value::kind))
    refuse(fmt::format("The operator {} for {}", sign, types_of(sides)));
  if (sign == "^") return transcendental("power", sides, locale).value_or(Value());
  const bool is_mixed =
      left.kind() != right.kind() && is_number(std::min(left.kind(), right.kind()));
  if (is_whole(kind) && sign == "/") {
    const std::vector operands{convert(left, kind, locale).sql, convert(right, kind, locale).sql};
    return {.sql = fill(dividing("($1 / $2)"), operands),
            .type = {Kind::kFloat},
            .whole_quotient = fill(dividing("intDiv($1, $2)"), operands)};
  }
  if (kind == Kind::kReal && is_mixed) kind = Kind::kFloat;
  if (sign == "%") kind = std::min(kind, Kind::kNumeric);
  const Value one = convert(left, kind, locale);
  const Value other = convert(right, kind, locale);
  if (kind == Kind::kNumeric) return numeric_arithmetic(one, sign, other, locale);
  const std::string pattern = fmt::format("($1 {} $2)", sign);
  const std::string sql =
      fill(is_one_of(sign, {"/", "%"}) ? dividing(pattern) : pattern, {one.sql, other.sql});
  return kind == Kind::kReal ? convert({sql, {Kind::kFloat}}, kind, locale) : Value{sql, {kind}};
}

Value negative(const Value& value, const Locale& locale) {
  if (value.kind() == Kind::kInterval) return arithmetic(value, "*", number_constant("-1"), locale);
  return {"negate(" + value.sql + ")", value.type};
}

std::optional<Value> number_function(std::string_view name, std::span<const Value> arguments,
                                     const Locale& locale) {
  if (!std::ranges::all_of(arguments, [](const Value& each) {
        return is_number(each.kind()) || each.kind() == Kind::kUnknown;
      }))
    return std::nullopt;
  if (auto result = transcendental(name, arguments, locale)) return result;
  if (arguments.size() == 1 && is_number(arguments[0].kind())) return of_one(name, arguments[0]);
  if (arguments.size() != 2) return std::nullopt;
  if (name == "mod") return arithmetic(arguments[0], "%", arguments[1], locale);
  if (!is_one_of(name, {"round", "trunc", "div"})) return std::nullopt;
  const Value first = convert(arguments[0], Kind::kNumeric, locale);
  if (name != "div")
    return rounded(first, whole_constant(arguments[1], "A number of places"), name);
  const Value quotient{fill(dividing(fmt::format("divideDecimal($1, $2, {})", kMaxScale)),
                            {first.sql, convert(arguments[1], Kind::kNumeric, locale).sql}),
                       {Kind::kNumeric, kMaxScale}};
  return rounded(quotient, 0, "trunc");
}

}  // namespace assay::sql::translation
