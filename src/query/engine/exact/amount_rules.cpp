// An amount such as 0.10 is kept as the nearest float, so that every function takes it. Arithmetic
// leaves it a little off its last digit, and rounding to that digit gives the true result.
#include <fmt/core.h>

#include "base/decimal.h"
#include "query/engine/exact/rules.h"

namespace assay::engine::exact {
namespace {

// A float keeps every decimal of up to 15 digits.
constexpr std::string_view kFloatUnitsLimit = "1e15";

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

std::string checked_long_sum(const Site& site, int scale) {
  const auto units = [&](const Site& each) {
    return "toFloat64" + each.with({{0, fmt::format("toInt128({})", in_units(each, scale))}});
  };
  return site.checked(fmt::format("({} / 1e{})", units(site), scale),
                      fmt::format("abs({}) >= {}", units(site.plain()), kFloatUnitsLimit),
                      kNumberAlarm);
}

}  // namespace

Rewritten keep_amount_exact(const Site& site) {
  const std::optional<Amount>& amount = site.signature.amount;
  if (amount && amount->scale > 0 && is_amount_arithmetic(site))
    return rounded_to(site.bare_with(unrounded_operands(site, 2)), amount->scale);
  if (site.operation != Operation::kSum || !site.signature.may_hold_amounts) return std::nullopt;
  if (amount) {
    return amount->has_long_sum ? checked_long_sum(site, amount->scale)
                                : rounded_to(compensated_sum(site), amount->scale);
  }
  // Compensation turns an infinite sum into NaN.
  return fmt::format("ifNotFinite({}, {})", compensated_sum(site),
                     site.with({{0, kept_whole(site.operand(0))}}));
}

Rewritten widen_amount(const Site& site) {
  const std::optional<Amount>& amount = site.signature.amount;
  if (site.operation != Operation::kSum || !amount || !amount->has_long_sum) return std::nullopt;
  const Decimal unit{.digits = "1", .exponent = -amount->scale};
  return site.with({{0, fmt::format("toInt64({}) * toDecimal128('{}', {})",
                                    in_units(site, amount->scale), unit.text(), amount->scale)}});
}

}  // namespace assay::engine::exact
