#include <fmt/core.h>

#include "base/text.h"
#include "engine/exact/rules.h"

namespace assay::engine::exact {
namespace {

using Kind = Value::Kind;

// As a float, 19.99 is a little less, and IN would cut that to 19.98.
std::string as_decimal(const Syntax& fraction) {
  const std::string_view digits = fraction.text;
  return fmt::format(" toDecimal{}('{}', {}) ", digits.size() < 38 ? 128 : 256, digits,
                     digits.size() - digits.find('.') - 1);
}

bool is_list(const Syntax& node) {
  return !node.is_subquery() &&
         (node.kind == Syntax::Kind::kBrackets || node.is(Syntax::Kind::kOther, "array"));
}

}  // namespace

Rewritten compare_exactly(const Site& site) {
  if (site.operation != Operation::kComparison) return std::nullopt;
  const std::vector<Value>& arguments = site.signature.arguments;
  const bool is_membership = site.node.name == "in";
  const bool has_decimal =
      std::ranges::any_of(arguments, [](const Value& each) { return each.is(Kind::kDecimal); });
  // ClickHouse converts text to the type of what it is compared with.
  const bool clamps_text = std::ranges::any_of(
      arguments, [](const Value& each) { return each.is_temporal() && each.type.width < 8; });
  if (!has_decimal && !clamps_text) return std::nullopt;
  if (has_decimal && is_membership && site.node.children[1].is(Syntax::Kind::kOther, "parameter"))
    return site.with({{0, "toFloat64" + site.operand(0)}});

  const std::function<std::string(const Syntax&)> write = [&](const Syntax& node) {
    if (has_decimal && is_fraction(node)) return as_decimal(node);
    if (clamps_text && is_far_date(node) && !is_membership)
      return fmt::format(" toDateTime64({}, 0) ", node.text);
    return is_list(node) ? node.spliced(write) : site.rewriter.text(node);
  };
  return "(" + site.node.spliced(write) + ")";
}

}  // namespace assay::engine::exact
