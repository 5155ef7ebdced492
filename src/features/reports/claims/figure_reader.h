#pragma once

#include "features/reports/claims/figure_readings.h"

namespace assay::reports::claims {

// What the readers of levels and of changes share. Each adds what one figure may say of one
// dataset.
class FigureReader {
 public:
  FigureReader(const Binding& binding, const Phrase& phrase, bool is_for_each, bool is_stepwise,
               Readings& readings)
      : binding_(binding),
        sentence_(binding.sentence),
        evaluator_(binding.evaluator),
        phrase_(phrase),
        clause_(sentence_.clauses[phrase.clause]),
        stated_(sentence_[*phrase.figure].stated),
        relation_(sentence_[stated_.relation.value_or(SIZE_MAX)]),
        is_for_each_(is_for_each),
        is_stepwise_(is_stepwise),
        readings_(readings) {}

  MeasureFilter suited() const;
  const Phrase* whole() const;
  // The subject that a base or a change is about.
  const Phrase& subject() const;
  std::vector<Rows> rows_of(const Phrase& phrase) const;
  // A rough figure would meet some column that the sentence does not name.
  std::vector<Metric> metrics_of(const Naming& naming, bool is_derived);
  void add(const Quantity& quantity, int direction, const Naming& naming);

 protected:
  const Binding& binding_;
  const Sentence& sentence_;
  const Evaluator& evaluator_;
  const Phrase& phrase_;
  const Clause& clause_;
  const Stated& stated_;
  const Term& relation_;
  bool is_for_each_;
  bool is_stepwise_;
  Readings& readings_;
};

inline bool is_level_measure(const Measure& measure) {
  return !measure.has(Vocabulary::kChange);
}

// The figure as a cell, a total or a mean.
void add_levels(const FigureReader& reader);
// Whether the figure's own clause names a column of its unit.
bool names_level(const FigureReader& reader);
// The figure as what two columns of one row give together.
void add_combinations(const FigureReader& reader);
// The figure as a difference or a growth, as a multiple, and as a share.
void add_changes(const FigureReader& reader);
void add_ratios(const FigureReader& reader);
void add_shares(const FigureReader& reader);

}  // namespace assay::reports::claims
