#pragma once

#include "features/reports/claims/binding/contests.h"
#include "features/reports/claims/figure_check.h"

namespace assay::reports::claims {

// What has been found in a sentence so far.
struct SentenceCheck {
  const Sentence& sentence;
  std::span<const Binding> bindings;
  std::vector<Finding> findings;
  std::map<std::size_t, Reading> supported;  // By the term of the figure.
};

// What the results say to one reading of a claim.
struct Outcome {
  const Binding* binding = nullptr;
  Metric metric;
  Finding finding;
  const Contest* contest = nullptr;
};

// The outcome that settles a claim: the first that supports it, or else the first. With
// `is_of_each`, as in "revenue and orders rose", each metric needs support.
Outcome& decide(std::span<Outcome> outcomes, bool is_of_each);
// Whether the terms have "and" between two measures.
bool lists_measures(const Sentence& sentence, Range range);

// Checks a clause that says something of every row, of none or of so many. Returns false, having
// done nothing, if it is no such clause.
bool check_quantified(SentenceCheck& check, std::size_t clause);
// Checks a direction or a comparison that no figure of the clause measures.
void check_relation(SentenceCheck& check, std::size_t clause);
// Checks each "highest" and "lowest" of a clause.
void check_extremes(SentenceCheck& check, std::size_t clause);
// Checks a figure that only says how many rows there are.
void check_row_count(SentenceCheck& check, std::size_t term);

// Adds an unverified finding if the clause speaks of a measure and of rows, and so is a claim about
// the data, although no result can settle it.
void leave_unverified(SentenceCheck& check, std::size_t clause, std::size_t term);

}  // namespace assay::reports::claims
