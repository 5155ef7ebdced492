#pragma once

#include "features/reports/claims/binding/binding.h"

namespace assay::reports::claims {

// Of how many rows a clause says its relation holds.
struct Quantifier {
  enum class Kind : std::uint8_t {
    kEvery,
    kNone,
    kOnly,    // Those that it names, and no others.
    kCount,   // As many as its figure says.
    kStreak,  // So many periods running.
  };

  Kind kind = Kind::kEvery;
  std::size_t term = 0;  // The word or figure that says so.
  std::size_t noun = 0;  // The word for the rows. It is `term` when there is none, as with "never".
};

// The clause's quantifiers, with one that counts first.
std::vector<Quantifier> quantifiers_of(const Sentence& sentence, std::size_t clause);

// Whether the term is denied of each row. The "not" of "not every" and of "not in any" is the
// quantifier's own.
bool is_each_denied(const Sentence& sentence, std::size_t term);

// Whether a quantifier with this for its noun ranges over periods.
bool is_about_time(const Term& noun);

// What the quantifier ranges over.
std::optional<Axis> axis_of(const Binding& binding, const Quantifier& quantifier, const Rows& rows);

// The figure that gives the number of all the rows, as 12 does in "nine of the 12 months".
std::optional<std::size_t> size_after(const Sentence& sentence, const Quantifier& quantifier);

}  // namespace assay::reports::claims
