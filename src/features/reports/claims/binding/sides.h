#pragma once

#include "features/reports/claims/binding/binding.h"

namespace assay::reports::claims {

// Finds what a clause sets its subject against.
class Sides {
 public:
  // With `is_stepwise`, a change is from each period to the next, and is left open for
  // Evaluator::at(). `relation` is the word that tells of the change, if there is one.
  Sides(const Binding& binding, std::size_t clause, const Term& relation, bool is_stepwise = false)
      : binding_(binding),
        sentence_(binding.sentence),
        clause_(clause),
        relation_(relation),
        is_stepwise_(is_stepwise),
        bases_(binding.sentence.bases_of(clause)) {}

  // Takes `whole` for the other side, as "of its budget" is.
  Sides& against(const Phrase& whole) {
    bases_ = {&whole};
    return *this;
  }
  // Leaves out what the clause names as the other side.
  void against_nothing() { bases_.clear(); }

  // The differences that may be meant, the likeliest first. Each may have filled in what `subject`
  // left open.
  std::vector<Quantity> of(const Slice& subject) const;
  // The same, but only if the clause names the other side.
  std::vector<Quantity> stated(const Slice& subject) const;
  // The columns that hold the subject's change already worked out.
  std::vector<Metric> change_columns(const Naming& naming) const;

 private:
  std::optional<std::size_t> find_in_bases(std::initializer_list<Cue> cues) const;
  std::optional<Rows> base_rows() const;
  std::optional<Metric> base_metric(const Metric& own) const;
  void set_rows(const Rows& named, Quantity& pair) const;
  std::vector<Quantity> against_others(const Quantity& pair) const;
  std::vector<Quantity> within_subject(const Slice& subject) const;
  std::vector<Quantity> against_counterpart(const Slice& subject, unsigned baseline_traits) const;
  std::vector<Quantity> against_earlier_clause(const Slice& subject) const;
  std::vector<Quantity> steps_between(const Slice& subject) const;
  void add_from_earlier_clause(const Slice& subject, std::vector<Quantity>& all) const;
  std::vector<Quantity> over_time(const Slice& subject) const;
  std::vector<Quantity> over_span(const Slice& subject, const Term& span) const;

  const Binding& binding_;
  const Sentence& sentence_;
  std::size_t clause_;
  const Term& relation_;
  bool is_stepwise_;
  std::vector<const Phrase*> bases_;
};

}  // namespace assay::reports::claims
