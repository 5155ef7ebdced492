#pragma once

#include "features/reports/claims/binding/names.h"
#include "features/reports/claims/data/quantity.h"

namespace assay::reports::claims {

// The metrics that a phrase may speak of, the likeliest first.
struct Naming {
  std::vector<Metric> named;
  std::vector<Metric> guessed;  // No word of the sentence points at these.
  bool is_own = false;          // The phrase's own clause names them.
  bool is_absent = false;       // It names something, such as churn, that the dataset lacks.
  bool is_of_money = false;     // That is an amount, which a column may hold under another name.
};

// Finds which metrics of one dataset the parts of a sentence speak of.
class MetricFinder {
 public:
  MetricFinder(const Sentence& sentence, const Evaluator& evaluator)
      : sentence_(sentence),
        evaluator_(evaluator),
        dataset_(evaluator.dataset()),
        names_(sentence, dataset_) {}

  const NameMatcher& names() const { return names_; }
  // What the terms themselves name: measures, and such as "cost per order" and "margin".
  std::vector<Metric> named(Range range, const MeasureFilter& allows) const;
  // What a phrase speaks of, given the rest of the sentence.
  Naming of(const Phrase& phrase, const MeasureFilter& allows) const;

  // The measure that the result is chiefly about.
  std::optional<std::size_t> chief() const;
  // The budget or the earlier value that belongs to a measure. For one of those, the measure.
  std::optional<std::size_t> counterpart(std::size_t measure, unsigned baseline_traits) const;

 private:
  std::optional<std::size_t> of_topic(std::string_view stem, std::string_view kind) const;
  std::vector<Metric> per(Range range) const;
  std::vector<Metric> rates(Range range) const;
  std::vector<Metric> shares(Range range) const;
  std::vector<Metric> by_formula(Range range) const;
  std::vector<Metric> cited_in(Range range, const MeasureFilter& allows) const;
  // The traits of a word for a measure that the dataset lacks. 0 if there is none.
  unsigned absent_in(Range range) const;
  void add_inherited(const Phrase& phrase, const MeasureFilter& allows, Naming& naming) const;
  void add_guesses(const Phrase& phrase, const MeasureFilter& allows, Naming& naming) const;

  const Sentence& sentence_;
  const Evaluator& evaluator_;
  const Dataset& dataset_;
  NameMatcher names_;
};

}  // namespace assay::reports::claims
