#include <fmt/core.h>

#include <cmath>

#include "base/text.h"
#include "query/engine/exact/rules.h"
#include "query/sql/clickhouse_quoting.h"

namespace assay::engine::exact {
namespace {

using ValueKind = Value::Kind;

constexpr int kQuotientScale = 18;
// A product or quotient of decimals is widened beforehand if it has fewer digits before the point.
constexpr int kWholeDigits = 15;
constexpr int kDecimal128Digits = 38;

bool is_decimal(const Value& value) {
  return value.is(ValueKind::kDecimal);
}

bool is_arithmetic(const Site& site) {
  return site.result().is_exact_number() &&
         contains(std::array{Operation::kAddition, Operation::kProduct, Operation::kSum},
                  site.operation);
}

// An integer is converted to the decimal's own storage without a check.
bool has_too_wide_integer(const Site& site) {
  const double limit = std::ldexp(1, (8 * static_cast<int>(site.result().type.width)) - 1);
  return std::ranges::any_of(site.signature.arguments, [&](const Value& each) {
    return each.is(ValueKind::kInteger) && each.magnitude > limit;
  });
}

bool can_wrap(const Site& site) {
  if (!is_arithmetic(site)) return false;
  const Value& result = site.result();
  // ClickHouse checks decimals of up to 18 digits itself.
  if (is_decimal(result) && result.type.width <= 8 && !has_too_wide_integer(site)) return false;
  return site.signature.true_magnitude() >= limit_of(result.type);
}

// Adding a zero of a wider type converts a value of any scale, and can lose nothing.
std::string widened(const std::string& value, const clickhouse::Type& type) {
  if (type.kind == ValueKind::kDecimal) return value + " + toDecimal256(0, 0)";
  return value + (type.width < 16 ? " + toInt128(0)" : " + toInt256(0)");
}

// A sum of many floats is off by far less than this margin.
std::string is_beyond(const std::string& estimate, double limit, std::size_t width,
                      bool is_signed = true) {
  return fmt::format("{} >= {:.17e}", (is_signed ? "abs(" : "(") + estimate + ")",
                     width >= 8 ? limit * (1 - 1e-5) : limit);
}

// A value as ClickHouse computes it, and the same in Float64, which cannot wrap.
struct ValueAndEstimate {
  std::string exact;
  std::string estimate;
};

// Arithmetic modulo one power of two is right whenever the true result fits, whatever wrapped on
// the way. So a run of sums, or of products, needs one check. Products inside a sum keep their own,
// since their estimates could cancel.
bool continues(const Site& outer, const Site& inner) {
  return can_wrap(inner) && inner.result().type.kind == outer.result().type.kind &&
         inner.result().type.width == outer.result().type.width &&
         (inner.operation == Operation::kProduct) == (outer.operation == Operation::kProduct);
}

ValueAndEstimate with_estimate(const Site& site) {
  // Distinct integers can be one float.
  const clickhouse::Type& type = site.result().type;
  if (site.signature.function.find("distinct") != std::string::npos && type.width < 32)
    return {site.whole(), "toFloat64" + site.with({{0, widened(site.operand(0), type)}})};
  std::map<std::size_t, std::string> exact;
  std::map<std::size_t, std::string> estimates;
  const std::size_t count = site.operation == Operation::kSum ? 1 : site.node.operands().size();
  for (std::size_t at = 0; at < count; ++at) {
    const auto inner = site.rewriter.lone_site(site.node.children[at].unbracketed());
    if (inner && continues(site, *inner)) {
      ValueAndEstimate link = with_estimate(*inner);
      exact[at] = std::move(link.exact);
      estimates[at] = std::move(link.estimate);
    } else if (at == 0 || site.node.children[at].unbracketed().kind != Syntax::Kind::kNumber) {
      // A literal needs no conversion, since the first operand is a float.
      estimates[at] = "toFloat64" + site.operand(at);
    }
  }
  if (site.operation == Operation::kSum && site.argument(0).is_computed) {
    exact[0] = kept_whole(exact.empty() ? site.operand(0) : exact[0]);
    estimates[0] = kept_whole(estimates[0]);
  }
  // Brackets at each link of a long chain would pass the depth that ClickHouse parses.
  return {site.bare_with(exact), site.bare_with(estimates)};
}

// ClickHouse multiplies the dividend by ten to the divisor's scale first.
Rewritten check_quotient(const Site& site) {
  const clickhouse::Type& type = site.result().type;
  const double limit = limit_of(type) / std::pow(10, site.argument(1).type.scale);
  std::vector<std::string> conditions;
  if (site.argument(0).magnitude >= limit)
    conditions.push_back(is_beyond("toFloat64" + site.plain().operand(0), limit, type.width));
  if (!is_decimal(site.argument(1)) && has_too_wide_integer(site)) {
    conditions.push_back(is_beyond("toFloat64" + site.plain().operand(1),
                                   limit_of(type) * std::pow(10, type.scale), type.width));
  }
  if (conditions.empty()) return std::nullopt;
  return site.checked(site.whole(), join(conditions, " OR "), kNumberAlarm);
}

// As in C, a signed operand is made unsigned to meet an unsigned one, so -7 % 3 can be 0.
Rewritten mend_integer_division(const Site& site) {
  const clickhouse::Type& a = site.argument(0).type;
  const clickhouse::Type& b = site.argument(1).type;
  if (a.kind != ValueKind::kInteger || b.kind != ValueKind::kInteger || a.is_signed == b.is_signed)
    return std::nullopt;
  const std::size_t width = a.is_signed ? b.width : a.width;
  if (width < 4 || width < std::max(a.width, b.width) || width == 32) return std::nullopt;
  const std::string convert = fmt::format("toInt{}", 16 * width);
  const clickhouse::Type& result = site.result().type;
  return fmt::format("to{}Int{}{}", result.is_signed ? "" : "U", 8 * result.width,
                     site.with({{0, convert + site.operand(0)}, {1, convert + site.operand(1)}}));
}

// An integer is rounded in its own type, and can pass the end of it on the way.
Rewritten mend_rounding(const Site& site) {
  if (!site.result().is(ValueKind::kInteger) || site.result().type.width > 8) return std::nullopt;
  return fmt::format("accurateCast({}, {})", site.with({{0, "toInt128" + site.operand(0)}}),
                     sql::clickhouse::quote_string(site.result().type_name));
}

Rewritten check_array_sum(const Site& site) {
  const bool has_keys = site.node.name.starts_with("summap");
  const bool has_lambda = site.node.children[0].is(Syntax::Kind::kCall, "lambda");
  const std::size_t index = has_keys ? 1 : 0;
  if (index >= site.node.operands().size()) return std::nullopt;
  const clickhouse::Type* item = has_lambda ? &site.result().type : &site.argument(index).type;
  while (!item->items.empty()) item = &item->items.back();
  const bool is_exact = item->kind == ValueKind::kInteger || item->kind == ValueKind::kDecimal;
  if (!is_exact || item->width < (item->kind == ValueKind::kDecimal ? 16 : 8)) return std::nullopt;
  if (!has_lambda && !site.argument(index).is(ValueKind::kArray)) return std::nullopt;

  std::string items = site.operand(index);
  if (has_lambda) {
    std::vector<std::string> operands;
    for (const Syntax& each : site.node.operands()) operands.push_back(site.rewriter.text(each));
    items = "arrayMap(" + join(operands, ", ") + ")";
  }
  const std::string floats =
      fmt::format("arrayMap(assay__item -> toFloat64(assay__item), {})", items);
  if (site.node.name == "arrayavg") return site.with({{0, floats}});
  std::string estimate = has_lambda ? "arrayCumSum(" + floats + ")" : site.with({{index, floats}});
  if (has_keys) estimate = "tupleElement(" + estimate + ", 2)";
  if (has_lambda || !site.result().is_exact_number())
    estimate = "arrayMax(assay__item -> abs(assay__item), " + estimate + ")";
  return site.checked(site.whole(), is_beyond(estimate, limit_of(*item), 8), kNumberAlarm);
}

// Whether `node` is a long integer, or a run of sums and products of such. It is a float only so
// far.
bool rests_on_long_integer(const Syntax& node) {
  const Syntax& value = node.unbracketed();
  const Operation operation = operation_of(value);
  if (operation != Operation::kAddition && operation != Operation::kProduct)
    return is_long_integer(value);
  return std::ranges::any_of(value.children, rests_on_long_integer);
}

}  // namespace

bool is_modest_total(const Site& site, const std::function<bool()>& has_few_rows) {
  const bool is_total = site.operation == Operation::kSum ||
                        (site.operation == Operation::kAverage && site.node.operands().size() == 1);
  const auto is_modest = [&](const Value& value) {
    return value.is(ValueKind::kFloat) || value.magnitude <= UINT16_MAX ||
           (value.magnitude <= UINT32_MAX && has_few_rows());
  };
  if (!is_total || is_decimal(site.argument(0)) || !is_modest(site.argument(0))) return false;
  const Syntax& value = site.node.children[0].unbracketed();
  const auto is_number = [](const Syntax& node) { return node.kind == Syntax::Kind::kNumber; };
  if (!site.argument(0).is_computed || std::ranges::none_of(value.children, is_number)) return true;
  // ClickHouse moves the constant out, as kept_whole() tells, and adds up the other operand.
  const auto inner = site.rewriter.lone_site(value);
  return inner && site.node.operands().size() == site.node.children.size() &&
         std::ranges::all_of(inner->signature.arguments, [&](const Value& each) {
           return (is_decimal(each) && each.type.width <= 8) || is_modest(each);
         });
}

Rewritten keep_fraction_exact(const Site& site) {
  const bool is_arithmetic =
      site.operation == Operation::kAddition || site.operation == Operation::kProduct;
  if (!is_arithmetic || !site.result().is(ValueKind::kFloat) ||
      site.signature.arguments.size() != 2)
    return std::nullopt;
  const std::size_t at = is_decimal(site.argument(0)) ? 1 : 0;
  const std::string_view fraction = fraction_of(site.node.children.at(at).unbracketed());
  if (fraction.empty() || !is_decimal(site.argument(1 - at))) return std::nullopt;
  return "toFloat64" + site.with({{at, decimal_literal(fraction, fraction.size() > 6 ? 128 : 64)}});
}

Rewritten keep_long_integer_exact(const Site& site) {
  if (site.operation != Operation::kAddition && site.operation != Operation::kProduct)
    return std::nullopt;
  std::map<std::size_t, std::string> exact;
  for (std::size_t at = 0; at < site.signature.arguments.size(); ++at) {
    const Syntax& operand = site.node.children.at(at);
    if (auto literal = long_integer(operand.unbracketed())) {
      exact[at] = std::move(*literal);
    } else if (site.argument(at).is(ValueKind::kFloat) && !rests_on_long_integer(operand)) {
      return std::nullopt;
    }
  }
  return exact.empty() ? std::nullopt : Rewritten(site.with(exact));
}

Rewritten widen_other_sum(const Site& site) {
  const bool sums_map =
      site.operation == Operation::kArraySum && site.argument(0).is(ValueKind::kMap);
  if (site.operation != Operation::kOtherSum && !sums_map) return std::nullopt;
  const std::size_t at = site.node.name == "arrayreduce" ? 1 : 0;
  if (at >= std::min(site.signature.arguments.size(), site.node.operands().size()))
    return std::nullopt;
  const std::string& type = site.argument(at).type_name;
  std::string wider = replace_all(replace_all(type, "UInt64", "Int128"), "Int64", "Int128");
  wider = replace_all(wider, "Decimal(38,", "Decimal(76,");
  if (wider == type) return std::nullopt;
  return site.with(
      {{at, fmt::format("CAST({}, {})", site.operand(at), sql::clickhouse::quote_string(wider))}});
}

Rewritten make_room_for_decimals(const Site& site, bool is_wide) {
  if (!is_decimal(site.result()) || site.signature.arguments.size() != 2) return std::nullopt;
  const clickhouse::Type& type = site.result().type;
  const bool divides = site.operation == Operation::kQuotient;
  const int divisor_scale = divides ? site.argument(1).type.scale : 0;
  if (divides && type.scale < kQuotientScale) {
    const bool is_short =
        !is_wide && site.argument(0).type.width <= 8 && type.width <= 16 && divisor_scale <= 6;
    return site.with({{0, fmt::format("{} + toDecimal{}(0, {})", site.operand(0),
                                      is_short ? 128 : 256, kQuotientScale)}});
  }
  const bool is_cramped =
      type.width < 32 && kDecimal128Digits - type.scale - divisor_scale < kWholeDigits;
  if (!is_cramped || (!divides && site.operation != Operation::kProduct)) return std::nullopt;
  return site.with({{0, widened(site.operand(0), type)}});
}

Rewritten widen_number(const Site& site) {
  if (const auto& amount = site.signature.amount)
    return amount->has_long_sum ? widen_amount(site) : std::nullopt;
  const Value& result = site.result();
  const bool can_overflow = is_decimal(result)
                                ? is_arithmetic(site) || site.operation == Operation::kQuotient
                                : can_wrap(site);
  if (!can_overflow || result.type.width == 32 || site.argument(0).is_temporal())
    return std::nullopt;
  // The start of a chain widens all of it.
  const auto first = site.rewriter.lone_site(site.node.children[0]);
  if (first && continues(site, *first)) return std::nullopt;
  return site.with({{0, widened(site.operand(0), result.type)}});
}

Rewritten check_number(const Site& site) {
  if (site.operation == Operation::kRounding) return mend_rounding(site);
  if (site.operation == Operation::kArraySum) return check_array_sum(site);
  if (site.operation == Operation::kIntegerDivision) return mend_integer_division(site);
  if (site.operation == Operation::kQuotient && is_decimal(site.result()))
    return check_quotient(site);
  if (!can_wrap(site)) {
    if (site.operation != Operation::kSum || !site.argument(0).is_computed) return std::nullopt;
    return site.with({{0, kept_whole(site.operand(0))}});
  }
  const clickhouse::Type& type = site.result().type;
  return site.checked("(" + with_estimate(site).exact + ")",
                      is_beyond(with_estimate(site.plain()).estimate, limit_of(type), type.width,
                                type.is_signed || type.kind == ValueKind::kDecimal),
                      kNumberAlarm);
}

}  // namespace assay::engine::exact
