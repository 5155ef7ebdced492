#include <fmt/core.h>

#include "base/text.h"
#include "query/engine/exact/rules.h"

namespace assay::engine::exact {
namespace {

using Kind = Value::Kind;

// Stands for "no end". A type that cannot hold it has stored its own last value in its place.
constexpr int kOpenEnd = 9999;

struct Range {
  int first_year = 0;
  int last_year = 0;
  std::string_view last_value;
};

Range range_of(const Value& date) {
  if (date.is(Kind::kDateTime)) return {1970, 2105, "toDateTime(4294967295)"};
  return date.type.is_signed ? Range{1900, 2299, "toDate32('2299-12-31')"}
                             : Range{1970, 2148, "toDate(65535)"};
}

// The whole comparison, with each literal that `write` has a form for replaced.
std::string with_literals(const Site& site, const std::function<Rewritten(const Syntax&)>& write) {
  const std::function<std::string(const Syntax&)> replace = [&](const Syntax& node) {
    if (const Rewritten made = write(node)) return " " + *made + " ";
    const bool is_list = !node.is_subquery() && (node.kind == Syntax::Kind::kBrackets ||
                                                 node.is(Syntax::Kind::kOther, "array"));
    return is_list ? node.spliced(replace) : site.rewriter.text(node);
  };
  return "(" + site.node.spliced(replace) + ")";
}

// ClickHouse cuts a literal to the decimal's scale, and as a float 19.99 is a little less.
std::string compare_decimal(const Site& site) {
  if (site.node.name == "in" && site.node.children[1].is(Syntax::Kind::kOther, "parameter"))
    return site.with({{0, "toFloat64" + site.operand(0)}});
  return with_literals(site, [](const Syntax& node) -> Rewritten {
    if (fraction_of(node).empty()) return long_integer(node);
    return decimal_literal(fraction_of(node), 128);
  });
}

// ClickHouse moves a literal to the nearest value of the date's type.
std::string compare_date(const Site& site, const Value& date) {
  const Range range = range_of(date);
  const bool has_open_end = std::ranges::any_of(
      site.node.children, [](const Syntax& operand) { return year_of(operand) == kOpenEnd; });
  return with_literals(site, [&](const Syntax& node) -> Rewritten {
    if (is_unreal_date(node)) {
      throw Error(ErrorCode::kQueryFailed,
                  fmt::format("{} is not a real date.", node.name.substr(0, 10)),
                  "For all of a month, write >= its first day AND < the next month's.");
    }
    if (date.type.width == 8) return std::nullopt;
    const std::optional<int> year = year_of(node);
    if (year == kOpenEnd) return std::string(range.last_value);
    // A newer Date32 can hold the open end itself.
    if (has_open_end && date.type.is_signed && &node == site.node.children.data())
      return fmt::format("if({0} > {1}, {1}, {0})", site.operand(0), range.last_value);
    if (year.value_or(0) == 0 || (year >= range.first_year && year <= range.last_year))
      return std::nullopt;
    if (site.node.name != "in") return fmt::format("toDateTime64({}, 0)", node.text);
    return year == range.last_year + 1 ? std::nullopt : Rewritten("NULL");
  });
}

}  // namespace

std::string decimal_literal(std::string_view fraction, int least_bits) {
  const int bits = fraction.size() < 18 ? 64 : fraction.size() < 38 ? 128 : 256;
  return fmt::format("toDecimal{}('{}', {})", std::max(bits, least_bits), fraction,
                     fraction.size() - fraction.find('.') - 1);
}

Rewritten compare_exactly(const Site& site) {
  if (site.operation != Operation::kComparison) return std::nullopt;
  for (const Value& each : site.signature.arguments) {
    if (each.is(Kind::kDecimal)) return compare_decimal(site);
    if (each.is_temporal()) return compare_date(site, each);
  }
  if (std::ranges::any_of(site.signature.arguments, &Value::is_exact_number))
    return with_literals(site, long_integer);
  return std::nullopt;
}

}  // namespace assay::engine::exact
