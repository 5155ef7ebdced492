#pragma once

#include "features/reports/claims/data/quantity.h"
#include "features/reports/claims/syntax/sentence.h"

namespace assay::reports::claims {

// Finds which rows of one dataset the parts of a sentence speak of.
class RowFinder {
 public:
  // A month without a year is the latest such month, or with `takes_earlier_year` the one before.
  RowFinder(const Sentence& sentence, const Evaluator& evaluator, bool takes_earlier_year)
      : sentence_(sentence),
        evaluator_(evaluator),
        dataset_(evaluator.dataset()),
        takes_earlier_year_(takes_earlier_year) {}

  // The rows that the terms themselves name. Nothing if they name a period that the result lacks.
  // A value in a list takes only its own place in a list of labels or periods.
  std::optional<Rows> named(Range range, const Stated* listed = nullptr) const;
  // The rows that a phrase may speak of, given the rest of the sentence, the likeliest first.
  std::vector<Rows> of(const Phrase& phrase) const;
  // The same, but with all the labels of the clause, as a statement about them all needs.
  std::vector<Rows> of_clause(const Phrase& phrase) const;

  // The members of one period, in the year that the sentence gives. Empty if the result lacks it.
  MemberIds members_of(const Period& period) const;
  // What a noun such as "regions" or "quarter" stands for.
  std::optional<Axis> axis_named(const Term& term) const;
  // The dimension in which a label or a period names members.
  std::optional<std::size_t> dimension_of(const Term& term) const;

 private:
  bool names_time(const Term& term) const;
  void add_labels(Range range, const Stated* listed, Rows& rows) const;
  std::optional<Members> time_of(std::size_t at) const;
  std::optional<Members> relative_time(Range range) const;
  std::optional<Members> time_in(Range range, const Stated* listed) const;
  std::optional<Rows> cited_in(Range range) const;
  // Gives `rows` what `phrase` says of the dimensions that they leave open. Returns false if it
  // names a period that the result lacks.
  bool inherit(Range range, const Stated* listed, Rows& rows) const;
  void follow_relative_words(const Phrase& phrase, const Rows& own, Rows& rows) const;
  std::vector<Rows> alternatives(const Phrase& phrase, const Rows& own) const;
  void take_place_in_list(const Phrase& phrase, Rows& rows) const;
  void take_time_of_rival(const Phrase& phrase, Rows& rows) const;
  void extend_to_date(const Phrase& phrase, Rows& rows) const;
  void add_ends(const Phrase& phrase, std::vector<Rows>& all) const;

  const Sentence& sentence_;
  const Evaluator& evaluator_;
  const Dataset& dataset_;
  bool takes_earlier_year_;
};

bool names_any(const Rows& rows);

}  // namespace assay::reports::claims
