#include "query/warehouse/sandbox/difference.h"

#include <fmt/core.h>

#include "base/text.h"

namespace assay::warehouse {
namespace {

using engine::clickhouse::Type;
using Kind = Type::Kind;

bool is_time(const Type& type) {
  return type.kind == Kind::kDate || type.kind == Kind::kDateTime;
}

bool is_number(const Type& type) {
  return contains(std::array{Kind::kBool, Kind::kInteger, Kind::kFloat, Kind::kDecimal}, type.kind);
}

std::string number_text(const Typed& value) {
  if (value.type.kind == Kind::kBool || value.type.kind == Kind::kEnum)
    return fmt::format("toString(toInt16({}))", value.sql);
  if (is_time(value.type)) return fmt::format("toString(toFloat64({}))", value.sql);
  return fmt::format("trim(toString({}))", value.sql);
}

// A float stands for its shortest text, as 19.99 does. Doubles tell the magnitudes apart, and
// decimals the last digits.
std::string is_same_number(const Typed& before, const Typed& after, Tolerance tolerance) {
  const std::string old_text = number_text(before);
  const std::string new_text = number_text(after);
  if (after.type.kind == Kind::kFloat && tolerance == Tolerance::kAssignment)
    return fmt::format("isFinite({}) = isFinite(toFloat64OrNull({}))", after.sql, old_text);
  return fmt::format(
      "{0} = {1} OR toString({2}) = toString({3}) OR (toFloat64OrNull({0}) = toFloat64OrNull({1}) "
      "AND "
      "toDecimal256OrNull({0}, 38) = toDecimal256OrNull({1}, 38))",
      old_text, new_text, before.sql, after.sql);
}

// Without the zeros at its end, so that a day equals its midnight.
std::string clock_text(const std::string& time) {
  return fmt::format(R"(replaceRegexpOne(replaceRegexpOne(replaceOne(toString({}), 'T', ' '), )"
                     R"('(\\.[0-9]*[1-9])0*Z?$|\\.0*Z?$|Z$', '\\1'), '( 00)?(:00)*$', ''))",
                     time);
}

std::string is_same_time(const Typed& before, const Typed& after, Tolerance tolerance) {
  const bool is_strict = tolerance == Tolerance::kNone;
  const auto is_same_instant = [&](const std::string& instant) {
    return is_strict ? fmt::format("{} = {}", instant, after.sql)
                     : fmt::format("abs(toFloat64({}) - toFloat64({})) < 1", instant, after.sql);
  };
  if (before.type.kind == Kind::kDateTime && after.type.kind == Kind::kDateTime)
    return is_same_instant(before.sql);
  std::string same = fmt::format("{}({}, {})", is_strict ? "equals" : "startsWith",
                                 clock_text(before.sql), clock_text(after.sql));
  if (is_time(before.type)) return same;
  same += " OR " + is_same_number(before, after, Tolerance::kNone);
  if (after.type.kind == Kind::kDate) return same;
  // A text with an offset shows another clock than its column.
  return fmt::format(
      R"({} OR (match(toString({}), ':[0-9.]+ ?(Z|[-+][0-9:]+)$') AND {}))", same, before.sql,
      is_same_instant(fmt::format("parseDateTime64BestEffortOrNull(toString({}), 6)", before.sql)));
}

std::string is_same_scalar(const Typed& before, const Typed& after, Tolerance tolerance) {
  if (is_time(after.type)) return is_same_time(before, after, tolerance);
  if (is_number(after.type) || after.type.kind == Kind::kEnum)
    return is_same_number(before, after, tolerance);
  // These take any value whole, or refuse it.
  if (contains(std::array{Kind::kString, Kind::kFixedString, Kind::kUuid, Kind::kIpv4, Kind::kIpv6,
                          Kind::kVariant, Kind::kDynamic, Kind::kJson, Kind::kOpaque},
               after.type.kind))
    return "1";
  return fmt::format("replaceAll(toString({}), ' ', '') = replaceAll(toString({}), ' ', '')",
                     before.sql, after.sql);
}

class Comparison {
 public:
  explicit Comparison(Tolerance tolerance) : tolerance_(tolerance) {}

  std::string differs(const Typed& before, const Typed& after) {
    if (before.type.kind == Kind::kNothing) return "0";
    if (before.type.kind == Kind::kNullable || after.type.kind == Kind::kNullable) {
      return fmt::format("(isNull({0}) != isNull({1}) OR (isNotNull({0}) AND {2}))", before.sql,
                         after.sql, differs(present(before), present(after)));
    }
    if (before.type.kind != after.type.kind || before.type.items.empty() ||
        !contains(std::array{Kind::kArray, Kind::kMap, Kind::kTuple}, after.type.kind))
      return fmt::format("NOT ifNull({}, 0)", is_same_scalar(before, after, tolerance_));
    std::vector<std::string> parts;
    for (std::size_t at = 0; at < std::min(before.type.items.size(), after.type.items.size()); ++at)
      parts.push_back(item_differs(before, after, at));
    return "(" + join(parts, " OR ") + ")";
  }

 private:
  static Typed present(const Typed& value) {
    if (value.type.kind != Kind::kNullable) return value;
    return {fmt::format("assumeNotNull({})", value.sql), value.type.items.front()};
  }

  std::string item_differs(const Typed& before, const Typed& after, std::size_t at) {
    const Type& old_type = before.type.items[at];
    const Type& new_type = after.type.items[at];
    if (after.type.kind == Kind::kTuple) {
      return differs({fmt::format("tupleElement({}, {})", before.sql, at + 1), old_type},
                     {fmt::format("tupleElement({}, {})", after.sql, at + 1), new_type});
    }
    const char* items = after.type.kind == Kind::kArray ? "" : at == 0 ? "mapKeys" : "mapValues";
    const std::string old_item = fmt::format("_assay_old_{}", ++lambdas_);
    const std::string new_item = fmt::format("_assay_new_{}", lambdas_);
    return fmt::format("arrayExists(({0}, {1}) -> {2}, {3}({4}), {3}({5}))", old_item, new_item,
                       differs({old_item, old_type}, {new_item, new_type}), items, before.sql,
                       after.sql);
  }

  Tolerance tolerance_;
  int lambdas_ = 0;
};

}  // namespace

std::string difference(const Typed& before, const Typed& after, Tolerance tolerance) {
  return Comparison(tolerance).differs(before, after);
}

}  // namespace assay::warehouse
