#pragma once

#include "features/reports/claims/binding/binding.h"

namespace assay::reports::claims {

// The ranking that a word such as "highest" speaks of.
struct Contest {
  Quantity quantity;  // Its rows on the axis are all those that compete.
  Axis axis;
  int sign = 1;           // 1 if the highest value comes first.
  std::size_t rank = 1;   // Of the first place that is meant.
  std::size_t count = 1;  // Of the places that are meant.
  MemberIds subject;      // The members that are said to hold those places. Empty if it names none.
  bool is_of_all_time = false;  // Its subject is set against every label in every period.
  bool is_named = false;        // Whether the sentence names what is ranked.
};

// The rankings that the term may speak of, the likeliest first.
std::vector<Contest> contests_of(const Binding& binding, std::size_t extreme);

// The places that the contest means, with their values, in order of rank. Empty if it has too few.
std::vector<Point> winners(const Evaluator& evaluator, const Contest& contest);

// The rows of a phrase. Where it says "the best month" and names none, they are that month's.
std::vector<Rows> rows_meant(const Binding& binding, const Phrase& phrase);

}  // namespace assay::reports::claims
