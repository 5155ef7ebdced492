#include "features/reports/claims/figure_reader.h"

#include "base/text.h"
#include "features/reports/claims/binding/contests.h"

namespace assay::reports::claims {

using enum Cue;

MeasureFilter FigureReader::suited() const {
  return [this](const Measure& measure) { return suits(sentence_, *phrase_.figure, measure); };
}

const Phrase* FigureReader::whole() const {
  const Phrase* next = &phrase_ + 1;
  return next != sentence_.phrases.data() + sentence_.phrases.size() &&
                 next->role == Phrase::Role::kWhole
             ? next
             : nullptr;
}

const Phrase& FigureReader::subject() const {
  if (phrase_.role == Phrase::Role::kSubject) return phrase_;
  const auto own = sentence_.phrases_of(phrase_.clause);
  const Phrase* after = &phrase_ + 1;
  const bool goes_to = after != own.data() + own.size() && sentence_[after->first].is(kTo);
  return goes_to ? *after : own.front();
}

std::vector<Rows> FigureReader::rows_of(const Phrase& phrase) const {
  std::vector<Rows> all = is_for_each_ ? binding_.rows.of(phrase) : rows_meant(binding_, phrase);
  if (is_for_each_ && all.size() > 1) all = {binding_.rows.of_clause(phrase).back()};
  return all;
}

std::vector<Metric> FigureReader::metrics_of(const Naming& naming, bool is_derived) {
  readings_.names_absent = readings_.names_absent || naming.is_absent;
  std::vector<Metric> all = naming.named;
  const bool is_telling =
      stated_.figure.digits.size() >= (is_derived ? 3U : 1U) && stated_.bound == 0;
  for (const Metric& metric : naming.guessed) {
    if (is_telling || all.empty() || metric.measure == binding_.metrics.chief())
      all.push_back(metric);
  }
  return all;
}

void FigureReader::add(const Quantity& quantity, int direction, const Naming& naming) {
  const Metric& metric = quantity.subject.metric;
  const bool names_metric =
      contains(naming.named, metric) ||
      (quantity.form != Quantity::Form::kValue && quantity.base.metric != metric) ||
      (quantity.form == Quantity::Form::kValue &&
       binding_.measure(metric).has(Vocabulary::kChange) && !naming.named.empty());
  if (!is_for_each_ && !evaluator_.value(quantity)) return;
  const bool is_first = std::ranges::none_of(readings_.all, [&](const Reading& other) {
    return other.binding == &binding_ && other.quantity.subject.metric == metric;
  });
  for (const double factor : factors_for(binding_, quantity, *phrase_.figure))
    readings_.all.push_back({&binding_, quantity, factor, direction, names_metric, is_first});
}

}  // namespace assay::reports::claims
