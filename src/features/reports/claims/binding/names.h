#pragma once

#include <functional>

#include "features/reports/claims/data/dataset.h"
#include "features/reports/claims/syntax/sentence.h"

namespace assay::reports::claims {

using MeasureFilter = std::function<bool(const Measure&)>;

inline bool any_measure(const Measure& /*measure*/) {
  return true;
}

// Finds the measures of one dataset that the words of a sentence name.
class NameMatcher {
 public:
  NameMatcher(const Sentence& sentence, const Dataset& dataset);

  // In the order of their words. Of two that fit alike, the rest of the sentence may choose one.
  std::vector<std::size_t> named(Range range, const MeasureFilter& allows) const;
  // Those that a word only hints at, as "earned" does at revenue.
  std::vector<std::size_t> hinted(Range range, const MeasureFilter& allows) const;
  // How many words of its name the best named measure has among the terms.
  int strength(Range range) const;
  // Whether the term is a word of some measure's name, or a synonym of one.
  bool is_matched(std::size_t term) const { return best_[term] != Fit::kNone; }

 private:
  enum class Fit : std::uint8_t { kNone, kSynonym, kExact };
  // How one name of a measure fits some terms.
  struct Match {
    std::size_t measure = 0;
    std::vector<std::size_t> terms;
    double missing = 0;  // Its words that they lack. A vague word counts for little.
    int telling = 0;     // Its words that they have, and that are not vague.
  };

  std::vector<std::size_t> refine(std::vector<Match> matches, Range range,
                                  const MeasureFilter& allows) const;
  bool is_unit(const Match& own) const;
  Fit fit(std::size_t at, const NameWord& word) const;
  bool abbreviates(std::size_t term, std::string_view initials) const;
  Match match(std::size_t measure, const Name& name, Range range) const;
  Match best_match(std::size_t measure, Range range) const;

  const Sentence& sentence_;
  const Dataset& dataset_;
  std::vector<Fit> best_;  // For each term, among all the measures.
};

}  // namespace assay::reports::claims
