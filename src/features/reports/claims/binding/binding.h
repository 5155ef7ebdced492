#pragma once

#include "features/reports/claims/binding/metrics.h"
#include "features/reports/claims/binding/rows.h"

namespace assay::reports::claims {

// One sentence, read against one dataset.
struct Binding {
  Binding(const Sentence& own_sentence, const Evaluator& own_evaluator, bool takes_earlier_year)
      : sentence(own_sentence),
        evaluator(own_evaluator),
        dataset(own_evaluator.dataset()),
        rows(own_sentence, own_evaluator, takes_earlier_year),
        metrics(own_sentence, own_evaluator) {}

  const Measure& measure(const Metric& metric) const { return dataset.measures[metric.measure]; }
  // 1 if more of the metric is better, and else -1.
  int polarity(const Metric& metric) const {
    return metric.form <= Metric::Form::kRatio && measure(metric).has(Vocabulary::kBad) ? -1 : 1;
  }
  // Whether a LIMIT may have left out rows that the sentence speaks of. "These" are only those
  // shown.
  bool lacks_rows() const {
    return dataset.is_limited && !sentence.find_if({0, sentence.topic.first}, [](const Term& term) {
      return term.is(Cue::kThese) || term.count > 1 ||
             (term.is_figure() && term.stated.role == Stated::Role::kSize);
    });
  }
  // Whether nothing tells if more of the metric is better.
  bool is_neutral(const Metric& metric) const {
    return std::ranges::all_of(measure(metric).names.front(),
                               [](const NameWord& word) {
                                 return word.is_vague || word.vocabulary->is_of.none();
                               }) &&
           !measure(metric).is_additive();
  }
  // 1 if the word, said of the metric, means more of it, and -1 if less.
  int direction(const Sense& sense, const Metric& metric) const {
    if (sense.has(Sense::kJudges) || (sense.has(Sense::kOfRace) && !measure(metric).is_additive()))
      return sense.sign * polarity(metric);
    return sense.has(Sense::kOfSpeed) && measure(metric).has(Vocabulary::kDuration) ? -sense.sign
                                                                                    : sense.sign;
  }

  const Sentence& sentence;
  const Evaluator& evaluator;
  const Dataset& dataset;
  RowFinder rows;
  MetricFinder metrics;
};

// The bindings whose datasets have all the labels and periods that the terms name. A figure about
// North in March is neither North's for the whole year nor everyone's for March.
std::vector<const Binding*> covering(std::span<const Binding> bindings, Range range);

// The same, less those with no column that the terms name as fully as another's.
std::vector<const Binding*> best_covering(std::span<const Binding> bindings, Range range);

}  // namespace assay::reports::claims
