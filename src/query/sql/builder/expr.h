#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "base/calendar/calendar.h"

// SQL as a tree, which select.h writes in any dialect.
namespace assay::sql::builder {

enum class Aggregation : std::uint8_t {
  kSum,
  kMin,
  kMax,
  kAverage,
  kCount,
  kCountDistinct,
  kPercentile,
  kDiscretePercentile,
};
std::string_view name_of(Aggregation aggregation);

// A SQL expression in no dialect. Unless said otherwise, a time in it is a wall-clock time.
struct Expr {
  enum class Kind : std::uint8_t {
    kVerbatim,    // `text`: a keyword, a number, or an author's SQL.
    kSequence,    // `parts`, one after another.
    kColumn,      // `text` of `table`, named by the planner.
    kOwnColumn,   // `text` of `table`, as an author wrote it.
    kName,        // `text`, quoted.
    kText,        // A string.
    kNumber,      // Exactly the digits in `text`.
    kAbsent,      // NULL of the type that the column `text` of the step `table` has.
    kInfix,       // `parts` with `text` between them.
    kCall,        // A function that every dialect has.
    kAggregate,   // `aggregation` of `parts[0]`. `text` is a percentile's fraction.
    kAnyTrue,     // The greatest of some booleans.
    kLike,        // `text` is the operator.
    kCountUp,     // As an output: a row for each number from 0 to below `parts[0]`.
    kTrueDivide,  // A division sign that never drops a remainder.
    kType,        // `text`, as the target of an author's cast, which must let NULL through.
    kTyped,       // `parts[0]`, a column whose type the engine calls `text`. It changes no value.
    kAsFloat,
    kAsInteger,
    kAsBoolean,
    kAsText,
    kAsDate,
    kMoment,        // `moment`.
    kInZone,        // An instant on the clocks of the zone `text`. A time without a zone is in UTC,
                    // and a date stays as it is.
    kFromZone,      // The instant at which the clocks of the zone `text` show a time.
    kTruncate,      // Any date or time, cut to `grain` on its own clock.
    kAsSession,     // A time at `grain`, made comparable with the times that a caller writes.
    kAdd,           // `parts[1]` times `grain`, added to `parts[0]`.
    kExtract,       // The part `text`: year, quarter, month, day, dow (Monday is 1) or doy.
    kEpoch,         // Whole seconds since 1970.
    kClockBound,    // Any date or time, on its own clock, `text` (">=" or "<") `moment`.
    kInstantBound,  // As kClockBound, with `moment` in UTC. A date is compared with the kMoment
                    // `parts[1]` instead, if there is one.
  };

  bool empty() const { return kind == Kind::kVerbatim && text.empty(); }
  bool operator==(const Expr&) const = default;

  Kind kind = Kind::kVerbatim;
  std::string text;
  std::vector<Expr> parts;
  std::string table;
  Grain grain = Grain::kDay;
  Aggregation aggregation = Aggregation::kSum;
  Moment moment;
};

Expr verbatim(std::string text);
Expr number(std::int64_t value);
Expr text_value(std::string text);
Expr moment_value(Moment moment);
Expr column(std::string table, std::string name);
Expr sequence(std::vector<Expr> parts);
// An expression of a kind that takes one part.
Expr wrap(Expr::Kind kind, Expr part, std::string text = {});
// `part` in brackets, unless it binds tighter than any operator.
Expr enclosed(Expr part);
Expr call(std::string function, std::vector<Expr> arguments);
Expr infix(Expr left, std::string sign, Expr right);
// AND and OR. Empty conditions are left out. With none left, the result is empty too.
Expr all_of(std::vector<Expr> conditions);
Expr any_of(std::vector<Expr> conditions);
Expr negation(Expr condition);
Expr is_null(Expr value);
Expr is_not_null(Expr value);
// `value` where `condition` holds, and otherwise NULL. An empty condition always holds.
Expr only_if(Expr condition, Expr value);
Expr aggregate(Aggregation aggregation, Expr value, std::string fraction = {});
// NULL where the denominator is 0.
Expr ratio(Expr numerator, Expr denominator);

struct SortKey {
  Expr value;
  bool descends = false;
};
Expr over(Expr function, std::vector<Expr> partition, const std::vector<SortKey>& order,
          const std::string& frame = {});

// The time at which the period of `time` starts, also before 1970. Weeks start on Monday.
Expr truncated(Expr time, Grain grain);
// The date on which the period of `time` starts. `grain` is a day or longer.
Expr first_day(Expr time, Grain grain);
Expr moved(Expr time, Interval interval);
Expr moved(Expr time, Expr count, Grain grain);
// Tests that `time` is in `span`, on its own clock. Empty for an open span.
Expr within(const Expr& time, const Span& span);
// Tests that an instant is in `span` on the clocks of `zone`, as kInZone reads it.
Expr within(const Expr& time, const Span& span, const Zone& zone);

}  // namespace assay::sql::builder
