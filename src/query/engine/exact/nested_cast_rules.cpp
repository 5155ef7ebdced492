#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "base/text.h"
#include "query/engine/exact/rules.h"
#include "query/sql/clickhouse_lexer.h"
#include "query/sql/clickhouse_quoting.h"

namespace assay::engine::exact {
namespace {

using clickhouse::Type;
using ValueKind = Value::Kind;

// A value before or after a conversion. Its SQL is in brackets.
struct Typed {
  Typed(std::string text, const Type& given)
      : sql(std::move(text)),
        type(given.kind == ValueKind::kNullable ? given.items.at(0) : given) {}

  bool is(ValueKind kind) const { return type.kind == kind; }
  bool is_temporal() const { return is(ValueKind::kDate) || is(ValueKind::kDateTime); }
  bool is_number() const {
    return is(ValueKind::kInteger) || is(ValueKind::kFloat) || is(ValueKind::kDecimal);
  }
  Typed item(std::size_t at) const {
    return {fmt::format("(tupleElement({}, {}))", sql, at + 1), type.items.at(at)};
  }

  std::string sql;
  Type type;
};

Typed zipped(const std::string& arrays, const Type& key, const Type& value) {
  const Type pair{.kind = ValueKind::kTuple, .items = {key, value}};
  return {"(arrayZip(" + arrays + "))", {.kind = ValueKind::kArray, .items = {pair}}};
}

// A map as an array of pairs. A tuple of two arrays is converted to a map as its keys and values.
Typed as_pairs(const Typed& value) {
  const std::vector<Type>& items = value.type.items;
  if (value.is(ValueKind::kMap))
    return zipped(fmt::format("mapKeys{0}, mapValues{0}", value.sql), items.at(0), items.at(1));
  const auto is_array = [](const Type& item) { return item.kind == ValueKind::kArray; };
  if (!value.is(ValueKind::kTuple) || items.size() != 2 || !std::ranges::all_of(items, is_array))
    return value;
  return zipped(value.item(0).sql + ", " + value.item(1).sql, items[0].items.at(0),
                items[1].items.at(0));
}

std::string date_misfit(const Typed& from, const Typed& to) {
  if (from.is(ValueKind::kString)) return misreads(from.sql, to.sql);
  if (to.type.is_signed) return {};
  if (from.is_number()) return fmt::format("{} NOT BETWEEN 0 AND {}", from.sql, UINT32_MAX);
  if (!from.is_temporal() ||
      (!from.type.is_signed && (from.is(ValueKind::kDateTime) || to.is(ValueKind::kDate))))
    return {};
  return fmt::format("toYear{} NOT BETWEEN 1970 AND {}", from.sql,
                     to.is(ValueKind::kDate) ? 2148 : 2105);
}

std::string integer_misfit(const Typed& from, const Typed& to) {
  if (from.is(ValueKind::kString))
    return fmt::format("toString{1} != {0} AND toInt256OrNull{0} != {1}", from.sql, to.sql);
  if (from.is(ValueKind::kFloat)) return fmt::format("trunc{} != {}", from.sql, to.sql);
  const bool is_same_sign = from.type.is_signed == to.type.is_signed;
  const bool fits = is_same_sign ? from.type.width <= to.type.width
                                 : to.type.is_signed && from.type.width < to.type.width;
  return from.is(ValueKind::kInteger) && !fits ? fmt::format("{} != {}", from.sql, to.sql) : "";
}

// ClickHouse cuts digits off where CAST rounds, so the float 0.29 becomes 0.28.
std::string decimal_misfit(const Typed& from, const Typed& to) {
  const bool loses_places = from.is(ValueKind::kDecimal) && from.type.scale > to.type.scale;
  if (!from.is(ValueKind::kFloat) && !loses_places) return {};
  return fmt::format("abs(toFloat64{0} - toFloat64{1}) > {2:.17e} + abs(toFloat64{0}) * 1e-15",
                     from.sql, to.sql, 0.5 / std::pow(10, to.type.scale));
}

std::string misfit(const Typed& from, const Typed& to, int depth);

// Named tuples are converted by name, if they have a name in common.
std::string tuple_misfit(const Typed& from, const Typed& to, int depth) {
  const std::vector<std::string>& names = from.type.names;
  const bool is_by_name = std::ranges::find_first_of(names, to.type.names) != names.end();
  std::vector<std::string> conditions;
  for (std::size_t at = 0; at < to.type.items.size(); ++at) {
    const std::size_t source =
        is_by_name ? std::ranges::find(names, to.type.names.at(at)) - names.begin() : at;
    if (source >= from.type.items.size()) continue;
    std::string condition = misfit(from.item(source), to.item(at), depth);
    if (!condition.empty()) conditions.push_back(std::move(condition));
  }
  return join(conditions, " OR ");
}

// A condition that holds where `from` was converted to `to` wrongly. Empty if it never is.
std::string misfit(const Typed& from, const Typed& to, int depth) {
  if (to.is(ValueKind::kMap) || (from.is(ValueKind::kMap) && to.is(ValueKind::kArray)))
    return misfit(as_pairs(from), as_pairs(to), depth);
  if (from.is(ValueKind::kTuple) && to.is(ValueKind::kTuple)) return tuple_misfit(from, to, depth);
  if (from.is(ValueKind::kArray) && to.is(ValueKind::kArray)) {
    const std::string inner =
        misfit({fmt::format("(assay__from{})", depth), from.type.items.at(0)},
               {fmt::format("(assay__to{})", depth), to.type.items.at(0)}, depth + 1);
    if (inner.empty()) return {};
    return fmt::format("arrayExists((assay__from{0}, assay__to{0}) -> {1}, {2}, {3})", depth, inner,
                       from.sql, to.sql);
  }
  std::string condition;
  if (to.is_temporal()) condition = date_misfit(from, to);
  if (to.is(ValueKind::kInteger)) condition = integer_misfit(from, to);
  if (to.is(ValueKind::kDecimal)) condition = decimal_misfit(from, to);
  return condition.empty() ? "" : "ifNull(" + condition + ", 0)";
}

// A type of the same nesting, in which text can be read without any loss.
std::string lossless_type(std::string_view type) {
  const auto tokens = sql::clickhouse::tokenize(type);
  std::string written;
  for (sql::clickhouse::Cursor cursor(tokens); !cursor.at_end(); written += ' ') {
    const std::string_view word = cursor.take().text;
    const bool is_type = !cursor.peek().is_name();
    if (is_type && word.starts_with("Date")) {
      if (cursor.peek().is("(")) cursor.skip_brackets();
      written += "String";
    } else {
      const bool is_integer = is_type && (word.starts_with("Int") || word.starts_with("UInt"));
      written += is_integer && !word.ends_with("256") ? "Int256" : word;
    }
  }
  return written;
}

}  // namespace

Rewritten check_nested_cast(const Site& site) {
  if (site.operation != Operation::kConversion ||
      !contains(std::array{ValueKind::kArray, ValueKind::kTuple, ValueKind::kMap},
                site.result().type.kind))
    return std::nullopt;
  const Site plain = site.plain();
  Typed from(plain.operand(0), site.argument(0).type);
  if (from.is(ValueKind::kString)) {
    const std::string type = lossless_type(site.result().type_name);
    from = {fmt::format("(CAST({}, {}))", from.sql, sql::clickhouse::quote_string(type)),
            clickhouse::parse_type(type)};
  }
  const std::string condition = misfit(from, {plain.whole(), site.result().type}, 0);
  if (condition.empty()) return std::nullopt;
  return site.checked(site.whole(), condition, kNestedAlarm);
}

}  // namespace assay::engine::exact
