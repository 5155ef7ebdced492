// An amount such as 0.10 is kept as the nearest float, so that every function takes it. Arithmetic
// leaves it a little off its last digit, and rounding to that digit gives the true result.
#include <fmt/core.h>

#include "base/decimal.h"
#include "query/engine/exact/rules.h"
#include "query/engine/exact/syntax_search.h"

namespace assay::engine::exact {
namespace {

// Numbers with more digits after the point are measurements, whose sum may be the nearest float.
constexpr int kMostMoneyScale = 4;

bool may_become_decimal(const Amount& amount) {
  return amount.scale <= kMostMoneyScale && !amount.stays_float;
}

bool is_amount_arithmetic(const Site& site) {
  return site.signature.amount && site.node.operands().size() == 2 &&
         (site.operation == Operation::kAddition || site.operation == Operation::kProduct);
}

// The operands that are arithmetic on amounts themselves, which one rounding at the end serves.
std::map<std::size_t, std::string> unrounded_operands(const Site& site, std::size_t count) {
  std::map<std::size_t, std::string> operands;
  for (std::size_t at = 0; at < count; ++at) {
    const auto inner = site.rewriter.lone_site(site.node.children[at].unbracketed());
    if (inner && is_amount_arithmetic(*inner))
      operands[at] = inner->bare_with(unrounded_operands(*inner, 2));
  }
  return operands;
}

// Adding zero turns -0, which a tiny negative error is rounded to, into 0.
std::string rounded_to(std::string_view value, int scale) {
  return fmt::format("(round({}, {}) + 0)", value, scale);
}

// The sum with Kahan's compensation, whose error does not grow with the number of rows.
std::string compensated_sum(const Site& site) {
  std::string call = site.bare_with(unrounded_operands(site, 1));
  return call.replace(call.find_first_of("sS"), std::string_view("sum").size(), "sumKahan");
}

// The summed operand as a whole number of its last digit, such as cents.
std::string in_units(const Site& site, int scale) {
  return fmt::format("round({} * 1e{})", site.operand(0), scale);
}

std::string sum_of_units(const Site& site, int scale) {
  return "toFloat64" + site.with({{0, fmt::format("toInt128({})", in_units(site, scale))}});
}

std::string checked_sum_of_units(const Site& site, int scale, std::string_view alarm) {
  return site.checked(
      fmt::format("({} / 1e{})", sum_of_units(site, scale), scale),
      fmt::format("abs({}) >= 1e{}", sum_of_units(site.plain(), scale), kFloatDigits), alarm);
}

// Over a window, sumKahan takes one row's NULL or condition for another's.
Rewritten window_sum(const Site& site, const std::optional<Amount>& amount) {
  if (!amount) return std::nullopt;
  if (amount->scale > kMostMoneyScale) return rounded_to(site.whole(), amount->scale);
  if (amount->stays_float)
    return fmt::format("({} / 1e{})", sum_of_units(site, amount->scale), amount->scale);
  return checked_sum_of_units(site, amount->scale, kAmountAlarm);
}

// A product, a join or a union can make a sum longer than that of any column.
std::string checked_sum(const Site& site, const Amount& amount) {
  std::string sum = rounded_to(compensated_sum(site), amount.scale);
  if (!may_become_decimal(amount)) return sum;
  return site.checked(
      sum,
      fmt::format("abs({}) >= 1e{}", compensated_sum(site.plain()), kFloatDigits - amount.scale),
      kAmountAlarm);
}

// A half goes away from zero, as a decimal's does. A quarter of the last digit tips it over, and is
// rounded off again if the call keeps more digits.
std::string commercially_rounded(const Site& site, int scale) {
  const std::string tipped = fmt::format("{0} + sign({0}) * 25e-{1}", site.operand(0), scale + 2);
  return rounded_to(site.with({{0, tipped}}), scale);
}

}  // namespace

Rewritten keep_amount_exact(const Site& site) {
  const std::optional<Amount>& amount = site.signature.amount;
  if (amount && amount->scale > 0 && is_amount_arithmetic(site))
    return rounded_to(site.bare_with(unrounded_operands(site, 2)), amount->scale);
  if (amount && amount->scale > 0 && !amount->stays_float &&
      site.node.is(Syntax::Kind::kCall, "round"))
    return commercially_rounded(site, amount->scale);
  if (site.operation != Operation::kSum || !site.signature.may_hold_amounts) return std::nullopt;
  if (amount && amount->has_long_sum)
    return checked_sum_of_units(site, amount->scale, kNumberAlarm);
  if (window_of(site.node) != nullptr) return window_sum(site, amount);
  if (amount) return checked_sum(site, *amount);
  // Compensation turns an infinite sum into NaN.
  return fmt::format("ifNotFinite({}, {})", compensated_sum(site),
                     site.with({{0, kept_whole(site.operand(0))}}));
}

Rewritten widen_amount(const Site& site) {
  const std::optional<Amount>& amount = site.signature.amount;
  if (site.operation != Operation::kSum || !amount || !may_become_decimal(*amount))
    return std::nullopt;
  const Decimal unit{.digits = "1", .exponent = -amount->scale};
  return site.with({{0, fmt::format("toInt128({}) * toDecimal128('{}', {})",
                                    in_units(site, amount->scale), unit.text(), amount->scale)}});
}

}  // namespace assay::engine::exact
