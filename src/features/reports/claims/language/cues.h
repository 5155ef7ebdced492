#pragma once

#include <cstdint>

#include "features/reports/claims/language/token.h"

namespace assay::reports::claims {

// The part that an English word or phrase plays in a claim.
enum class Cue : std::uint8_t {
  kNone,     // A word that is not known here. It may name a column.
  kFiller,   // It bears on no claim.
  kForeign,  // A common word of another language.
  // Relations. The sign is 1 for up, more or highest, -1 for the opposite, and 0 for either.
  kMove,
  kCompare,
  kEqual,
  kGap,
  kExtreme,
  kSign,
  kRank,
  kFollowedBy,
  kBeyond,  // It makes a claim that is not worked out here, as "annualised" does.
  // How rows are brought together.
  kTotal,
  kMean,
  kMedian,
  kShare,
  kPer,
  kRange,
  // Before a figure. A sign says on which side of it the value lies.
  kAbout,
  kBound,
  kWithin,
  // Which rows.
  kEvery,
  kAlways,
  kNo,
  kNever,
  kNot,
  kOnly,
  kExcept,
  kRest,
  kThese,
  kStreak,
  kOneOf,
  // Periods that depend on the data or on another period.
  kFirst,
  kLatest,
  kPrevious,
  kNext,
  kYearAgo,
  kStart,
  kEnd,
  kThroughout,
  kToDate,
  // Grammar.
  kArticle,
  kPronoun,
  kVerb,
  kReach,
  kPreposition,
  kOf,
  kBy,
  kFrom,
  kTo,
  kBetween,
  kSince,
  kUntil,
  kThan,
  kAs,
  kAnd,
  kWith,
  kWhich,
  kBreak,
  kRespectively,
  kModal,
};

struct Sense {
  enum Trait : std::uint16_t {
    kJudges = 1U << 0U,       // It says better or worse, which for a cost is lower or higher.
    kTakesObject = 1U << 1U,  // What follows is the other side, without "than".
    kInclusive = 1U << 2U,    // Equal values meet it.
    kLoose = 1U << 3U,        // It has other meanings too, as "added" and "over" have.
    kOfTime = 1U << 4U,       // It is about periods, as "peaked" is.
    kOfPlan = 1U << 5U,       // It is about a budget or target that it need not name.
    kOfLevel = 1U << 6U,      // After a move, its figure is where the value went: "fell below 3%".
    kOfSpeed = 1U << 7U,      // More of a move, but less of a duration.
    kOfSize = 1U << 8U,       // It tells a size, and so no direction: "the steepest fall".
    kOfRace = 1U << 9U,       // Ahead is more of an amount, but better for a rate.
    kOfStart = 1U << 10U,     // It says that the same was not so before, as "overtook" does.
  };

  bool has(Trait trait) const { return (traits & trait) != 0; }

  Cue cue = Cue::kNone;
  int sign = 0;
  unsigned traits = 0;
  double times = 0;  // 2 for "doubled".
};

// The sense of the longest known phrase at the start of `tokens`, which then lose it. An unknown
// word is taken alone.
Sense take_sense(Tokens& tokens);

}  // namespace assay::reports::claims
