#include "query/sql/builder/expr.h"

#include <array>
#include <utility>

#include "query/sql/names.h"

namespace assay::sql::builder {
namespace {

using Kind = Expr::Kind;

Expr joined(std::vector<Expr> conditions, const char* word) {
  std::erase_if(conditions, [](const Expr& condition) { return condition.empty(); });
  if (conditions.size() < 2) return conditions.empty() ? Expr() : std::move(conditions.front());
  for (Expr& condition : conditions) condition = enclosed(std::move(condition));
  return {Kind::kInfix, word, std::move(conditions)};
}

std::vector<Expr> bounds_of(const Expr& time, const Span& span, Kind kind) {
  std::vector<Expr> bounds;
  for (const auto& [moment, sign] : {std::pair(span.start, ">="), std::pair(span.end, "<")}) {
    if (moment) bounds.emplace_back(wrap(kind, time, sign)).moment = *moment;
  }
  return bounds;
}

}  // namespace

std::string_view name_of(Aggregation aggregation) {
  return std::array{"sum",        "min",       "max", "average", "count", "count_distinct",
                    "percentile", "percentile"}
      .at(static_cast<std::size_t>(aggregation));
}

Expr verbatim(std::string text) {
  return {Kind::kVerbatim, std::move(text)};
}

Expr number(std::int64_t value) {
  return {Kind::kNumber, std::to_string(value)};
}

Expr text_value(std::string text) {
  return {Kind::kText, std::move(text)};
}

Expr moment_value(Moment moment) {
  return {.kind = Kind::kMoment, .moment = moment};
}

Expr column(std::string table, std::string name) {
  return {Kind::kColumn, std::move(name), {}, std::move(table)};
}

Expr sequence(std::vector<Expr> parts) {
  if (parts.size() == 1) return std::move(parts.front());
  return {Kind::kSequence, {}, std::move(parts)};
}

Expr wrap(Kind kind, Expr part, std::string text) {
  Expr wrapped{kind, std::move(text)};
  wrapped.parts.push_back(std::move(part));
  return wrapped;
}

Expr enclosed(Expr part) {
  switch (part.kind) {
    case Kind::kVerbatim:
      if (is_plain_name(part.text)) return part;
      break;
    case Kind::kSequence:
    case Kind::kInfix:
    case Kind::kLike:
    case Kind::kClockBound:
    case Kind::kInstantBound: break;
    default: return part;
  }
  return wrap(Kind::kCall, std::move(part));
}

Expr call(std::string function, std::vector<Expr> arguments) {
  return {Kind::kCall, std::move(function), std::move(arguments)};
}

Expr infix(Expr left, std::string sign, Expr right) {
  Expr both = wrap(Kind::kInfix, enclosed(std::move(left)), std::move(sign));
  both.parts.push_back(enclosed(std::move(right)));
  return both;
}

Expr all_of(std::vector<Expr> conditions) {
  return joined(std::move(conditions), "AND");
}

Expr any_of(std::vector<Expr> conditions) {
  return joined(std::move(conditions), "OR");
}

Expr negation(Expr condition) {
  return sequence({verbatim("NOT "), enclosed(std::move(condition))});
}

Expr is_null(Expr value) {
  return infix(std::move(value), "IS", verbatim("NULL"));
}

Expr is_not_null(Expr value) {
  return infix(std::move(value), "IS NOT", verbatim("NULL"));
}

Expr only_if(Expr condition, Expr value) {
  if (condition.empty()) return value;
  return sequence({verbatim("CASE WHEN "), std::move(condition), verbatim(" THEN "),
                   std::move(value), verbatim(" END")});
}

Expr aggregate(Aggregation aggregation, Expr value, std::string fraction) {
  Expr total = wrap(Kind::kAggregate, std::move(value), std::move(fraction));
  total.aggregation = aggregation;
  return total;
}

Expr ratio(Expr numerator, Expr denominator) {
  return infix(wrap(Kind::kAsFloat, std::move(numerator)), "/",
               call("NULLIF", {wrap(Kind::kAsFloat, std::move(denominator)), number(0)}));
}

Expr over(Expr function, std::vector<Expr> partition, const std::vector<SortKey>& order,
          const std::string& frame) {
  std::vector<Expr> parts = {std::move(function), verbatim(" OVER (")};
  for (Expr& key : partition) {
    parts.push_back(verbatim(&key == partition.data() ? "PARTITION BY " : ", "));
    parts.push_back(std::move(key));
  }
  for (const SortKey& key : order) {
    parts.push_back(verbatim(&key != order.data() ? ", "
                             : partition.empty()  ? "ORDER BY "
                                                  : " ORDER BY "));
    parts.push_back(key.value);
    if (key.descends) parts.push_back(verbatim(" DESC NULLS LAST"));
  }
  parts.push_back(verbatim((frame.empty() ? "" : " " + frame) + ")"));
  return sequence(std::move(parts));
}

Expr truncated(Expr time, Grain grain) {
  if (time.kind == Kind::kTruncate && time.grain == grain) return time;
  Expr cut = wrap(Kind::kTruncate, std::move(time));
  cut.grain = grain;
  return cut;
}

Expr first_day(Expr time, Grain grain) {
  return wrap(Kind::kAsDate, truncated(std::move(time), grain));
}

Expr moved(Expr time, Expr count, Grain grain) {
  Expr sum = wrap(Kind::kAdd, std::move(time));
  sum.parts.push_back(std::move(count));
  sum.grain = grain;
  return sum;
}

Expr moved(Expr time, Interval interval) {
  if (time.kind == Kind::kMoment) return moment_value(time.moment + interval);
  if (interval.months != 0) time = moved(std::move(time), number(interval.months), Grain::kMonth);
  for (const Grain grain : {Grain::kDay, Grain::kHour, Grain::kSecond, Grain::kMicrosecond}) {
    const std::int64_t unit = Interval::of(grain).microseconds;
    if (interval.microseconds != 0 && interval.microseconds % unit == 0)
      return moved(std::move(time), number(interval.microseconds / unit), grain);
  }
  return time;
}

Expr within(const Expr& time, const Span& span) {
  return all_of(bounds_of(time, span, Kind::kClockBound));
}

Expr within(const Expr& time, const Span& span, const Zone& zone) {
  std::vector<Expr> bounds = bounds_of(time, span, Kind::kInstantBound);
  for (Expr& bound : bounds) {
    const Moment local = std::exchange(bound.moment, zone.to_utc(bound.moment));
    if (local != bound.moment) bound.parts.push_back(moment_value(local));
  }
  return all_of(std::move(bounds));
}

}  // namespace assay::sql::builder
