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

  std::string in_zone(const Expr& expr) const {
    const std::string time = write(expr.parts[0]);
    if (expr.text == "UTC") return fmt::format("toDateTime64({}, 6, {})", time, kWallClock);
    return fmt::format("toDateTime64(toString(toDateTime64({}, 6, 'UTC'), {}), 6, {})", time,
                       quote_string(expr.text), kWallClock);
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
    std::string day = apply("toDate32", cut);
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

  std::string add(const Expr& expr) const {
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
      // A Decimal that is divided keeps its scale: 1.00 / 3 is 0.33.
      case Kind::kDivide: return write({Kind::kTrueDivide});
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
      // A string is read in the zone of the time that it is compared with.
      default:
        return fmt::format("toDateTime64({}, 6{}) {} '{}'", write(expr.parts.at(0)),
                           expr.kind == Kind::kInstantBound ? ", 'UTC'" : "", expr.text,
                           expr.moment.text());
    }
  }

  std::string count_up_to(const std::string& count) const override {
    return fmt::format("(SELECT toInt64(arrayJoin(range({}))) AS number)", count);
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
    return fmt::format("(SELECT {}{} FROM {})", others, join(items, ", "), source(from));
  }

  // Otherwise each shard of a Distributed table would join only its own part of the other side.
  std::string join_prefix(const Select& select) const override {
    return select.from.kind == From::Kind::kTable ? "GLOBAL " : "";
  }
};

}  // namespace

const Renderer& clickhouse_renderer() {
  static const ClickHouseRenderer instance;
  return instance;
}

}  // namespace assay::sql::builder
