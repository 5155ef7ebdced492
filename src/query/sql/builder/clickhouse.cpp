#include <fmt/core.h>

#include <map>

#include "base/text.h"
#include "query/sql/builder/renderer.h"
#include "query/sql/clickhouse_quoting.h"
#include "query/sql/names.h"

namespace assay::sql::builder {
namespace {

using Kind = Expr::Kind;
using clickhouse::quote_string;

// ClickHouse has no time without a zone. This one is always at UTC, and assay shows it as none.
constexpr std::string_view kWallClock = "'Factory'";

// The last whole year of a DateTime.
constexpr std::int64_t kLastShortYear = 2105;

// Whether `value` is known to have a type whose name starts with `start`, Nullable or not.
bool is_typed(const Expr& value, std::string_view start) {
  std::string_view type = value.text;
  consume(type, "Nullable(");
  return value.kind == Kind::kTyped && type.starts_with(start);
}

// Each column of `table` that is read, and whether its type can surely be Nullable: one that only
// an author's functions are given may be an array.
using Uses = std::map<std::string, bool>;

void find_uses(const Expr& expr, const std::string& table, bool may_be_array, Uses& uses) {
  if ((expr.kind == Kind::kColumn || expr.kind == Kind::kOwnColumn) && expr.table == table)
    uses[std::string(unquoted(expr.text))] |= expr.kind == Kind::kColumn || !may_be_array;
  const bool takes_arrays =
      expr.kind == Kind::kSequence && std::ranges::any_of(expr.parts, [](const Expr& part) {
        return part.kind == Kind::kVerbatim && part.text.find_first_of("([.") != std::string::npos;
      });
  for (const Expr& part : expr.parts) find_uses(part, table, takes_arrays, uses);
}

class ClickHouseRenderer final : public Renderer {
  std::string quote_name(const std::string& name) const override {
    return clickhouse::quote_name(name);
  }

  // Over no rows, the plain forms give 0 or NaN.
  std::string aggregated(const Expr& expr) const {
    const std::string value = write(expr.parts[0]);
    switch (expr.aggregation) {
      case Aggregation::kAverage: return "avgOrNull(" + value + ")";
      case Aggregation::kCount: return "count(" + value + ")";
      case Aggregation::kCountDistinct: return "uniqExact(" + value + ")";
      case Aggregation::kPercentile:
        return fmt::format("quantileExactInclusiveOrNull({})(toFloat64({}))", expr.text, value);
      case Aggregation::kDiscretePercentile:
        return fmt::format(
            "if(count({0}) = 0, NULL, arraySort(groupArray({0}))[greatest(toInt64(ceil({1} * "
            "count({0}))), 1)])",
            value, expr.text);
      default: return fmt::format("{}OrNull({})", name_of(expr.aggregation), value);
    }
  }

  // A fraction or a long integer would be read as a float, which a Decimal is not always equal to.
  static std::string exact_number(const std::string& digits) {
    constexpr std::size_t kSurelyFits = 18;
    const bool is_short = digits.size() <= kSurelyFits;
    if (const std::size_t point = digits.find('.'); point != std::string::npos)
      return fmt::format("toDecimal{}('{}', {})", is_short ? 128 : 256, digits,
                         digits.size() - point - 1);
    if (is_short) return digits;
    return fmt::format("{}('{}')", digits.starts_with('-') ? "toInt256" : "toUInt256", digits);
  }

  bool gains_from_types() const override { return true; }

  // A constant that depends on the type of `time`, which only the server is sure of.
  std::string if_date(const Expr& time, std::string_view text, std::string_view otherwise) const {
    return fmt::format("if(match(toTypeName({}), 'Date(32)?[)]*$'), {}, {})", write(time),
                       quote_string(text), quote_string(otherwise));
  }

  // The arguments of a function that reads a kInZone's time on its clock.
  std::string with_zone(const Expr& expr) const {
    return fmt::format("toDateTime64({}, 6, 'UTC'), {}", write(expr.parts[0]),
                       if_date(expr.parts[0], "UTC", expr.text));
  }

  std::string in_zone(const Expr& expr) const {
    return fmt::format(
        "toDateTime64({}, 6, {})",
        expr.text == "UTC" ? write(expr.parts[0]) : "toString(" + with_zone(expr) + ")",
        kWallClock);
  }

  // Only text needs toDateTime64(), which takes longer than all else in a plain aggregate.
  std::string day_of(const Expr& time) const {
    if (time.kind == Kind::kInZone && is_typed(time.parts[0], "Date"))
      return fmt::format("toDate32({}, {})", write(time.parts[0]), quote_string(time.text));
    return "toDate32(" +
           (time.kind == Kind::kInZone && time.text != "UTC" ? with_zone(time) : write(time)) + ")";
  }

  // A string is read in the zone of the time that it is compared with. If a column's type has
  // changed since it was looked up, the short forms fail or are still right.
  std::string bound(const Expr& expr) const {
    const Expr& time = expr.parts.at(0);
    const Moment moment = expr.moment;
    const std::string text = quote_string(moment.text());
    if (expr.kind == Kind::kClockBound)
      return fmt::format("toDateTime64({}, 6) {} {}", write(time), expr.text, text);
    const bool is_utc = expr.parts.size() == 1;
    const bool is_usual = moment.microseconds > 0 && moment.months() < kLastShortYear * 12;
    if (is_usual && is_typed(time, "DateTime") && moment == moment.start_of(Grain::kSecond))
      return fmt::format("toTimeZone({}, 'UTC') {} {}", write(time), expr.text, text);
    if (is_usual && is_typed(time, "Date") && is_utc && moment == moment.start_of(Grain::kDay))
      return fmt::format("toDate32({}, 'UTC') {} '{}'", write(time), expr.text,
                         moment.text().substr(0, 10));
    return fmt::format("toDateTime64({}, 6, 'UTC') {} {}", write(time), expr.text,
                       is_utc ? text : if_date(time, expr.parts[1].moment.text(), moment.text()));
  }

  std::string truncate(const Expr& expr) const {
    const Expr& time = expr.parts[0];
    if (expr.grain < Grain::kDay) {
      std::string wall =
          time.kind == Kind::kInZone
              ? write(time)
              : fmt::format("toDateTime64(toString({}), 6, {})", write(time), kWallClock);
      if (expr.grain <= Grain::kMicrosecond) return wall;
      return fmt::format("toDateTime64(date_trunc('{}', {}), 6, {})", name_of(expr.grain), wall,
                         kWallClock);
    }
    return fmt::format("toDateTime64({}, 6, {})", period_start(expr), kWallClock);
  }

  // The Date32 on which a day or a longer period starts. ClickHouse's own truncations clamp a date
  // before 1970, and date_trunc takes no Date32 in version 24.8.
  std::string period_start(const Expr& cut) const {
    std::string day = day_of(cut.parts[0]);
    if (cut.grain == Grain::kDay) return day;
    if (cut.grain == Grain::kWeek)
      return fmt::format("subtractDays({0}, toDayOfWeek({0}) - 1)", day);
    const std::string month = cut.grain == Grain::kYear ? "1"
                              : cut.grain == Grain::kQuarter
                                  ? fmt::format("toQuarter({}) * 3 - 2", day)
                                  : fmt::format("toMonth({})", day);
    return fmt::format("makeDate32(toYear({}), {}, 1)", day, month);
  }

  std::string apply(std::string_view function, const Expr& expr) const {
    return fmt::format("{}({})", function, write(expr.parts[0]));
  }

  static std::string_view extractor(std::string_view part) {
    if (part == "year") return "toYear";
    if (part == "quarter") return "toQuarter";
    if (part == "month") return "toMonth";
    if (part == "dow") return "toDayOfWeek";
    return part == "doy" ? "toDayOfYear" : "toDayOfMonth";
  }

  // Every day of a wall clock is as long, and seconds are added without a calendar.
  std::string add(const Expr& expr) const {
    if (expr.grain == Grain::kDay || expr.grain == Grain::kWeek) {
      const std::int64_t seconds = Interval::of(expr.grain).microseconds / 1'000'000;
      return add(moved(expr.parts[0], infix(expr.parts[1], "*", number(seconds)), Grain::kSecond));
    }
    const std::string_view unit = name_of(expr.grain);
    return fmt::format("({} + toInterval{}{}({}))", operand(expr.parts[0]),
                       to_upper(unit.substr(0, 1)), unit.substr(1), write(expr.parts[1]));
  }

  std::string spell(const Expr& expr) const override {
    switch (expr.kind) {
      case Kind::kText: return quote_string(expr.text);
      case Kind::kNumber: return exact_number(expr.text);
      case Kind::kType: return "Nullable(" + expr.text + ")";
      case Kind::kAbsent: return "NULL";
      case Kind::kAggregate: return aggregated(expr);
      case Kind::kAnyTrue: return apply("maxOrNull", expr);
      case Kind::kLike:
        return fmt::format("{} {} {}", apply("toString", expr), expr.text, write(expr.parts[1]));
      case Kind::kCountUp: return "toInt64(arrayJoin(" + apply("range", expr) + "))";
      case Kind::kAsFloat: return apply("toFloat64", expr);
      case Kind::kAsInteger: return apply("toInt64", expr);
      case Kind::kAsBoolean: return apply("toBool", expr);
      case Kind::kAsText: return apply("toString", expr);
      case Kind::kAsDate:
        return expr.parts[0].kind == Kind::kTruncate && expr.parts[0].grain >= Grain::kDay
                   ? "toDate32(" + period_start(expr.parts[0]) + ")"
                   : apply("toDate32", expr);
      case Kind::kMoment:
        return fmt::format("toDateTime64('{}', 6, {})", expr.moment.text(), kWallClock);
      case Kind::kInZone: return in_zone(expr);
      case Kind::kFromZone:
        return fmt::format("toDateTime64({}, 6, {})", apply("toString", expr),
                           quote_string(expr.text));
      case Kind::kTruncate: return truncate(expr);
      case Kind::kAsSession:
        return fmt::format("toDateTime64({}, 6)",
                           apply(expr.grain < Grain::kDay ? "toString" : "toDate32", expr));
      case Kind::kAdd: return add(expr);
      case Kind::kExtract: return apply(extractor(expr.text), expr);
      case Kind::kEpoch: return "floor(" + apply("toUnixTimestamp64Micro", expr) + " / 1000000)";
      default: return bound(expr);
    }
  }

  std::string group_key(const Select& select, std::size_t position) const override {
    return name(select.outputs[position].name);
  }

  // A column that cannot be NULL would be filled with 0 or '', unless join_use_nulls is set, which
  // a read-only account may not do.
  std::string optional_source(const From& from, const Select& select) const override {
    Uses uses;
    for (const Output& output : select.outputs) find_uses(output.value, from.alias, false, uses);
    for (const JoinClause& each : select.joins) find_uses(each.condition, from.alias, false, uses);
    for (const Expr& condition : select.conditions) find_uses(condition, from.alias, false, uses);
    if (uses.empty()) return source(from);
    std::vector<std::string> names;
    std::vector<std::string> items;
    for (const auto& [used, is_scalar] : uses) {
      const std::string& quoted = names.emplace_back(name(used));
      // An aggregate with a Nullable argument is Nullable only if its type can be.
      items.push_back(
          is_scalar ? fmt::format("toNullable({0}) AS {0}", quoted)
                    : fmt::format("arrayReduce('argMin', [{0}], [toNullable(1)]) AS {0}", quoted));
    }
    const std::string others =
        from.kind == From::Kind::kStep ? "" : "* EXCEPT (" + join(names, ", ") + "), ";
    // It would read every row even for a join that can match none.
    const bool is_unmatched = std::ranges::any_of(select.joins, [&](const JoinClause& each) {
      return each.from.alias == from.alias && each.condition == verbatim("false");
    });
    return fmt::format("(SELECT {}{} FROM {}{})", others, join(items, ", "), source(from),
                       is_unmatched ? " LIMIT 0" : "");
  }

  // Otherwise each shard of a Distributed table would join only its own part of the other side.
  std::string join_prefix(const Select& select) const override {
    return select.from.kind == From::Kind::kTable ? "GLOBAL " : "";
  }

  bool gains_from_partial_totals() const override { return true; }

  // A set of keys for each group takes a third of the time of DISTINCT. The set leaves NULL out.
  Select distinct_keys(Select select) const override {
    Expr& key = select.outputs.back().value;
    Expr null = call("if", {infix(call("count", {}), ">", call("count", {key})), verbatim("[NULL]"),
                            verbatim("[]")});
    key =
        call("arrayJoin", {call("arrayConcat", {call("groupUniqArray", {key}), std::move(null)})});
    select.is_distinct = false;
    select.grouped_outputs = select.outputs.size() - 1;
    select.order.clear();
    return select;
  }
};

}  // namespace

const Renderer& clickhouse_renderer() {
  static const ClickHouseRenderer instance;
  return instance;
}

}  // namespace assay::sql::builder
