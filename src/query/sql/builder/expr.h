#pragma once

#include <string>
#include <vector>

#include "features/semantic/model.h"

namespace assay::semantic {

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
    kDivide,      // The sign, between metrics in an author's formula.
    kTrueDivide,  // The same, where it is never to drop a remainder.
    kType,        // `text`, as the target of an author's cast, which must let NULL through.
    kAsFloat,
    kAsInteger,
    kAsBoolean,
    kAsText,
    kAsDate,
    kMoment,      // `moment`.
    kInZone,      // An instant on the clocks of the zone `text`. A value without a zone is in UTC.
    kFromZone,    // The instant at which those clocks show a time.
    kTruncate,    // Any date or time, cut to `grain` on its own clock.
    kAsSession,   // A time at `grain`, made comparable with the times that a caller writes.
    kAdd,         // `parts[1]` times `grain`, added to `parts[0]`.
    kExtract,     // The part `text`: year, quarter, month, day, dow (Monday is 1) or doy.
    kEpoch,       // Whole seconds since 1970.
    kClockBound,  // Any date or time, on its own clock, `text` (">=" or "<") `moment`.
    kInstantBound,  // The same, where `moment` is in UTC.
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
// Of a kind that takes one part.
Expr wrap(Expr::Kind kind, Expr part, std::string text = {});
// In brackets, unless it binds tighter than any operator.
Expr enclosed(Expr part);
Expr call(std::string function, std::vector<Expr> arguments);
Expr infix(Expr left, std::string sign, Expr right);
// Those that are empty are left out, and none give an empty one.
Expr all_of(std::vector<Expr> conditions);
Expr any_of(std::vector<Expr> conditions);
Expr negation(Expr condition);
Expr is_null(Expr value);
Expr is_not_null(Expr value);
// NULL unless `condition` holds. An empty one always does.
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

Expr truncated(Expr time, Grain grain);
Expr moved(Expr time, Interval interval);
Expr moved(Expr time, Expr count, Grain grain);
// `kind` is one of the two bounds. Empty for an open span.
Expr within(const Expr& time, const Span& span, Expr::Kind kind = Expr::Kind::kClockBound);

// A piece that refers to nothing.
Expr as_written(const Piece& piece);
// An author's SQL that refers to nothing. A lone name is a column of `table`, even a keyword such
// as "user".
Expr written(const Fragment& fragment, const std::string& table, bool quotes_name);

}  // namespace assay::semantic
