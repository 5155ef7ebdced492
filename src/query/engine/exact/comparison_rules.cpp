#include <fmt/core.h>

#include "base/text.h"
#include "query/engine/exact/rules.h"

namespace assay::engine::exact {
namespace {

using ValueKind = Value::Kind;

// Stands for "no end". A type that cannot hold it has stored its own last value in its place.
constexpr int kOpenEnd = 9999;

struct Range {
  int first_year = 0;
  int last_year = 0;
  std::string_view last_value;
};

Range range_of(const Value& date) {
  if (date.is(ValueKind::kDateTime)) return {1970, 2105, "toDateTime(4294967295)"};
  return date.type.is_signed ? Range{1900, 2299, "toDate32('2299-12-31')"}
                             : Range{1970, 2148, "toDate(65535)"};
}

// A newer ClickHouse keeps a Date32 of any year. An older one gives the nearest that it holds.
std::string far_date32(std::string_view literal) {
  return fmt::format("toDate32(toDateTime64({}, 0))", literal);
}

bool is_list(const Syntax& node) {
  return !node.is_subquery() &&
         (node.kind == Syntax::Kind::kBrackets || node.is(Syntax::Kind::kOther, "array"));
}

// The whole comparison, with each literal that `write` has a form for replaced.
std::string with_literals(const Site& site, const std::function<Rewritten(const Syntax&)>& write) {
  const std::function<std::string(const Syntax&)> replace = [&](const Syntax& node) {
    if (const Rewritten made = write(node)) return " " + *made + " ";
    return is_list(node) ? node.spliced(replace) : site.rewriter.text(node);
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
  const auto& operands = site.node.children;
  const bool is_date32 = date.is(ValueKind::kDate) && date.type.is_signed;
  const bool has_open_end = std::ranges::any_of(operands, [](const Syntax& operand) {
    const auto is_open_end = [](const Syntax& each) { return year_of(each) == kOpenEnd; };
    return is_open_end(operand) ||
           (is_list(operand) && std::ranges::any_of(operand.children, is_open_end));
  });
  const std::size_t compared = year_of(operands.front()) ? 1 : 0;
  return with_literals(site, [&](const Syntax& node) -> Rewritten {
    if (is_unreal_date(node)) {
      throw Error(ErrorCode::kQueryFailed,
                  fmt::format("{} is not a real date.", node.name.substr(0, 10)),
                  "For all of a month, write >= its first day AND < the next month's.");
    }
    if (date.type.width == 8) return std::nullopt;
    const std::optional<int> year = year_of(node);
    if (year == kOpenEnd) return is_date32 ? far_date32(node.text) : std::string(range.last_value);
    if (has_open_end && is_date32 && &node == &operands[compared]) {
      return fmt::format("if({0} = {1}, {2}, {0})", site.operand(compared), range.last_value,
                         far_date32("'9999-12-31'"));
    }
    if (year.value_or(0) == 0 || (year >= range.first_year && year <= range.last_year))
      return std::nullopt;
    if (site.node.name != "in") return fmt::format("toDateTime64({}, 0)", node.text);
    if (is_date32) {
      return fmt::format("if(toYear({0}) = {1}, {0}, NULL)", far_date32(node.text), *year);
    }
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
    if (each.is(ValueKind::kDecimal)) return compare_decimal(site);
    if (each.is_temporal()) return compare_date(site, each);
  }
  if (std::ranges::any_of(site.signature.arguments, &Value::is_exact_number))
    return with_literals(site, long_integer);
  return std::nullopt;
}

}  // namespace assay::engine::exact
