#include <fmt/core.h>

#include <cmath>

#include "query/engine/exact/rules.h"
#include "query/sql/clickhouse_quoting.h"

namespace assay::engine::exact {
namespace {

using ValueKind = Value::Kind;

constexpr int kMostDecimalDigits = 76;
// toDecimal64() cuts digits off. What a float has beyond this many more is its own error.
constexpr int kTrustedDigits = 6;

bool is_text(const Value& value) {
  return value.is(ValueKind::kString) || value.is(ValueKind::kFixedString);
}

// In 300::UInt8, the engine takes the number for text.
std::string source_of(const Site& site) {
  const Syntax& source = site.node.children[0];
  return source.kind == Syntax::Kind::kNumber && is_text(site.argument(0))
             ? "(" + sql::clickhouse::quote_string(source.text) + ")"
             : site.operand(0);
}

// For an integer, or a float without a fraction.
std::string is_outside(const std::string& value, const clickhouse::Type& type) {
  const std::size_t bits = (8 * type.width) - (type.is_signed ? 1 : 0);
  if (type.width <= 8) {
    const std::uint64_t most = UINT64_MAX >> (64 - bits);
    return fmt::format("{} NOT BETWEEN {} AND {}", value,
                       type.is_signed ? fmt::format("-{}", most + 1) : "0", most);
  }
  // A literal of more than 64 bits would be read as a float.
  return fmt::format("({0} < {1} OR {0} > bitShiftRight(bitNot(toUInt256(0)), {2}))", value,
                     type.is_signed ? fmt::format("bitShiftLeft(toInt256(-1), {})", bits) : "0",
                     256 - bits);
}

// Text is read in a wider type. Beyond 256 bits only a float is left, which is read only roughly.
std::string is_text_outside(const std::string& text, const clickhouse::Type& type) {
  const double limit = limit_of(type);
  const std::string is_roughly_outside =
      fmt::format("abs(toFloat64OrNull{}) > {:.17e}", text, limit * (1 + 1e-14));
  // Reading the text again is slow, and only a long one can be too large.
  return fmt::format("length{} > {} AND ({} OR {})", text, std::floor(std::log10(limit)),
                     is_roughly_outside,
                     type.width < 32 ? is_outside("toInt256OrNull" + text, type) : "0");
}

bool always_fits(const Value& source, const clickhouse::Type& target) {
  if (source.type.is_signed && !target.is_signed) return false;
  const bool is_no_narrower = source.is(ValueKind::kInteger) && source.type.width <= target.width &&
                              source.type.is_signed == target.is_signed;
  return is_no_narrower || source.magnitude < limit_of(target);
}

Rewritten check_integer(const Site& site) {
  const Value& source = site.argument(0);
  const clickhouse::Type& target = site.result().type;
  const std::string value = source_of(site.plain());
  std::string condition;
  if (is_text(source)) {
    condition = is_text_outside(value, target);
  } else if (source.is(ValueKind::kFloat)) {
    if (target.is_signed && source.magnitude < limit_of(target)) return std::nullopt;
    condition = is_outside("trunc" + value, target);
  } else if (source.is(ValueKind::kInteger) || source.is(ValueKind::kDate) ||
             source.is_narrow_temporal()) {
    if (always_fits(source, target)) return std::nullopt;
    condition = is_outside(source.is_exact_number() ? value : "toInt64" + value, target);
  } else {
    return std::nullopt;
  }
  if (site.node.name.ends_with("ornull"))
    return fmt::format("if({}, NULL, {})", condition, site.whole());
  if (site.node.name.ends_with("orzero"))
    return fmt::format("if({}, 0, {})", condition, site.whole());
  return site.checked(site.whole(), condition, kCastAlarm);
}

// ClickHouse multiplies a float and cuts the product, so 0.29 becomes 0.28. Its shortest text is
// the number that was meant. CAST rounds, as in SQL, and toDecimal64() keeps its own meaning.
Rewritten round_to_decimal(const Site& site) {
  const Value& source = site.argument(0);
  const clickhouse::Type& target = site.result().type;
  const bool rounds = site.node.name == "cast";
  const int places = target.scale + (rounds ? 0 : kTrustedDigits);
  if (source.is(ValueKind::kDecimal)) {
    if (!rounds || source.type.scale <= places) return std::nullopt;
    return site.with({{0, fmt::format("round({}, {})", site.operand(0), places)}});
  }
  if ((!source.is(ValueKind::kFloat) && !(rounds && is_text(source))) ||
      places >= kMostDecimalDigits)
    return std::nullopt;
  const auto rounded = [&](std::string_view text, bool may_fail) {
    return fmt::format("round(toDecimal{}{}({}, {}), {})",
                       target.width <= 8 && places < 19 ? 128 : 256, may_fail ? "OrNull" : "", text,
                       places + 1, places);
  };
  const std::string value = source_of(site);
  if (is_text(source)) return site.with({{0, rounded(value, site.result().is_nullable)}});
  if (!source.is_nullable) return site.with({{0, rounded("toString" + value, false)}});
  // Nullable text that is no decimal, such as 'inf', would become NULL without an error.
  return site.with({{0, fmt::format("if(isNull{}, NULL, {})", value,
                                    rounded("ifNull(toString" + value + ", '0')", false))}});
}

}  // namespace

Rewritten let_cast_pass_null(const Site& site) {
  if (site.node.name != "cast" || site.result().is_nullable || !site.result().can_be_nullable() ||
      site.node.children[0].kind == Syntax::Kind::kNumber ||
      site.node.children[0].kind == Syntax::Kind::kString)
    return std::nullopt;
  return fmt::format("if(isNull{}, NULL, {})", site.operand(0),
                     site.with({{0, "assumeNotNull" + site.operand(0)}}));
}

Rewritten check_cast(const Site& site) {
  if (site.operation != Operation::kConversion) return std::nullopt;
  if (!site.result().is_exact_number() || site.node.name.starts_with("torelative") ||
      site.node.name == "tounixtimestamp")
    return std::nullopt;
  return site.result().is(ValueKind::kDecimal) ? round_to_decimal(site) : check_integer(site);
}

}  // namespace assay::engine::exact
