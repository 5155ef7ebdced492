#include <fmt/core.h>

#include "base/hash.h"
#include "base/text.h"
#include "query/sql/builder/renderer.h"
#include "query/sql/postgres/quoting.h"
#include "query/sql/utc_mark.h"

namespace assay::sql::builder {
namespace {

using Kind = Expr::Kind;

// Read alike whatever standard_conforming_strings is.
std::string quote_text(std::string_view text) {
  postgres::refuse_nul(text);
  return (contains(text, '\\') ? "E'" : "'") +
         replace_all(replace_all(text, "\\", "\\\\"), "'", "''") + "'";
}

bool is_day(const Expr& time) {
  return time.kind == Kind::kTruncate && time.grain == Grain::kDay &&
         time.parts[0].kind == Kind::kInZone;
}

class PostgresRenderer final : public Renderer {
  // There, date_trunc('month', a_date) and a cast to date both depend on it.
  std::string in_utc(std::string statement) const override {
    return fmt::format("{} {}", kUtcMark, statement);
  }

  // The server would cut a longer name, and two could become one.
  std::string quote_name(const std::string& name) const override {
    constexpr std::size_t kLongest = 63;
    if (name.size() <= kLongest) return postgres::quote_name(name);
    return postgres::quote_name(
        fmt::format("{}_{}", utf8_prefix(name, kLongest - 9), sha256(name).substr(0, 8)));
  }

  std::string aggregated(const Expr& expr) const {
    const std::string value = write(expr.parts[0]);
    switch (expr.aggregation) {
      case Aggregation::kAverage: return "avg(" + value + ")";
      case Aggregation::kCountDistinct: return "count(DISTINCT " + value + ")";
      case Aggregation::kPercentile:
        return fmt::format("percentile_cont({}) WITHIN GROUP (ORDER BY {})", expr.text, value);
      case Aggregation::kDiscretePercentile:
        return fmt::format("percentile_disc({}) WITHIN GROUP (ORDER BY {})", expr.text, value);
      default: return fmt::format("{}({})", name_of(expr.aggregation), value);
    }
  }

  bool gains_from_types() const override { return true; }

  // Only the server knows the type of `time`. COALESCE looks through a domain.
  std::string if_type(const Expr& time, std::string_view type, std::string_view sql,
                      std::string_view otherwise) const {
    return fmt::format(
        "CASE WHEN pg_typeof(COALESCE({}, NULL)) = pg_typeof({} '2000-01-01') THEN {} ELSE {} END",
        write(time), type, sql, otherwise);
  }

  // The epoch of a date or a timestamp is counted as in UTC, so the session's zone plays no part.
  // In UTC only an instant needs that, which is slow.
  std::string in_zone(const Expr& time, std::string_view zone) const {
    const std::string local = fmt::format("timezone({}, to_timestamp(date_part('epoch', {})))",
                                          quote_text(zone), write(time));
    std::string same = "CAST(" + write(time) + " AS timestamp)";
    // Should its type have changed since it was looked up, in_utc() keeps this right.
    if (zone == "UTC" && time.kind == Kind::kTyped &&
        is_one_of(time.text, {"date", "timestamp without time zone"}))
      return same;
    return zone == "UTC" ? if_type(time, "TIMESTAMPTZ", local, same)
                         : if_type(time, "DATE", same, local);
  }

  // An untyped literal takes the column's type, so an index serves. A date would drop the time, so
  // that test is of whole days, and a second one is exact.
  std::string instant_bound(const Expr& expr) const {
    const Expr& time = expr.parts[0];
    const Moment of_date = expr.parts.size() == 1 ? expr.moment : expr.parts[1].moment;
    const auto [earlier, later] = std::minmax(expr.moment, of_date);
    const Moment outer = expr.text == "<" ? (later + Interval{0, -1}).start_of_next(Grain::kDay)
                                          : earlier.start_of(Grain::kDay);
    std::string sql = fmt::format("{} {} '{}+00'", operand(time), expr.text, outer.text());
    if (outer == earlier && outer == later) return sql;
    const std::string instant = write(moment_value(expr.moment));
    return fmt::format(
        "{} AND {} {} {}", sql, in_zone(time, "UTC"), expr.text,
        earlier == later ? instant : if_type(time, "DATE", write(expr.parts[1]), instant));
  }

  std::string truncate(const Expr& expr) const {
    const Expr& time = expr.parts[0];
    const bool is_timestamp = contains(std::array{Kind::kInZone, Kind::kTruncate}, time.kind);
    return fmt::format("date_trunc('{}', {})", name_of(std::max(expr.grain, Grain::kMicrosecond)),
                       is_timestamp ? write(time) : cast(expr, "timestamp"));
  }

  std::string add(const Expr& expr) const {
    const Expr& count = expr.parts[1];
    const std::string time = operand(expr.parts[0]);
    if (count.kind == Kind::kNumber)
      return fmt::format("({} + INTERVAL '{} {}')", time, count.text, name_of(expr.grain));
    return fmt::format("({} + {} * INTERVAL '1 {}')", time, operand(count), name_of(expr.grain));
  }

  std::string cast(const Expr& expr, std::string_view type) const {
    return fmt::format("CAST({} AS {})", write(expr.parts[0]), type);
  }

  std::string spell(const Expr& expr) const override {
    switch (expr.kind) {
      case Kind::kText: return quote_text(expr.text);
      case Kind::kType:
      case Kind::kNumber: return expr.text;
      // A bare NULL in the first two parts of a union would be taken for text.
      case Kind::kAbsent:
        return fmt::format("(SELECT {} FROM {} WHERE false)", name(expr.text), name(expr.table));
      case Kind::kAggregate: return aggregated(expr);
      case Kind::kAnyTrue: return "bool_or(" + write(expr.parts[0]) + ")";
      case Kind::kLike:
        return fmt::format("{} {} {}", cast(expr, "text"), expr.text, write(expr.parts[1]));
      case Kind::kCountUp: return "generate_series(0, " + operand(expr.parts[0]) + " - 1)";
      case Kind::kAsFloat: return cast(expr, "double precision");
      case Kind::kAsInteger: return cast(expr, "bigint");
      case Kind::kAsText: return cast(expr, "text");
      case Kind::kAsDate: return cast(is_day(expr.parts[0]) ? expr.parts[0] : expr, "date");
      case Kind::kAsBoolean: return cast(expr, "boolean");
      case Kind::kMoment: return "TIMESTAMP '" + expr.moment.text() + "'";
      case Kind::kInZone: return in_zone(expr.parts[0], expr.text);
      case Kind::kFromZone:
        return fmt::format("timezone({}, {})", quote_text(expr.text), write(expr.parts[0]));
      case Kind::kTruncate: return truncate(expr);
      case Kind::kAdd: return add(expr);
      case Kind::kExtract:
        return fmt::format("CAST(date_part('{}', {}) AS integer)",
                           expr.text == "dow" ? "isodow" : expr.text, write(expr.parts[0]));
      case Kind::kEpoch: return fmt::format("floor(date_part('epoch', {}))", write(expr.parts[0]));
      case Kind::kClockBound:
        return fmt::format("{} {} TIMESTAMP '{}'", operand(expr.parts[0]), expr.text,
                           expr.moment.text());
      case Kind::kInstantBound: return instant_bound(expr);
      default: return operand(expr.parts.at(0));
    }
  }

  std::string group_key(const Select& /*select*/, std::size_t position) const override {
    return std::to_string(position + 1);
  }

  std::string optional_source(const From& from, const Select& /*select*/) const override {
    return source(from);
  }

  std::string join_prefix(const Select& /*select*/) const override { return ""; }

  // Without a limit, each parallel worker of the join would make the whole list for itself.
  Select distinct_keys(Select select) const override {
    select.limit = INT64_MAX;
    // A parallel DISTINCT that is hashed twice, and spills to disk, can take minutes for a second.
    if (select.order.empty()) {
      select.is_distinct = false;
      select.grouped_outputs = select.outputs.size();
    }
    return select;
  }
};

}  // namespace

const Renderer& postgres_renderer() {
  static const PostgresRenderer instance;
  return instance;
}

}  // namespace assay::sql::builder
