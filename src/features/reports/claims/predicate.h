#pragma once

#include "features/reports/claims/reading.h"

namespace assay::reports::claims {

// What a clause says of each row that it is about.
struct Predicate {
  bool holds(double value) const;
  // The same as a condition on a formula, such as "> 0".
  std::string condition() const;

  enum class Test : std::uint8_t { kSign, kSignOrZero, kNearZero, kFigures };

  Reading reading;
  Test test = Test::kSign;
  std::vector<Stated> figures;  // All of which the value must agree with.
  bool is_denied = false;
  bool is_guess = false;  // The sentence measures something by a word that no column has.
};

// The word of a clause that states a direction, a comparison or a sign.
std::optional<std::size_t> relation_of(const Sentence& sentence, std::size_t clause);

// What that word may be saying, the likeliest first. See Sides for `is_stepwise`.
std::vector<Predicate> predicates_of(std::span<const Binding> bindings, std::size_t relation,
                                     bool is_for_each, bool is_stepwise);

}  // namespace assay::reports::claims
