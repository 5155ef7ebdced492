#pragma once

#include "features/reports/claims/syntax/term.h"

namespace assay::reports::claims {

// Some terms of a sentence, from `first` up to but without `end`.
struct Range {
  bool has(std::size_t at) const { return at >= first && at < end; }

  std::size_t first = 0;
  std::size_t end = 0;
};

// A part of a clause that speaks of one thing, and so has at most one value.
struct Phrase : Range {
  enum class Role : std::uint8_t {
    kSubject,
    kBase,   // What the subject is set against: "than South", "from 5 in March".
    kWhole,  // What it is a part of: "of revenue".
  };

  Role role = Role::kSubject;
  std::size_t clause = 0;
  std::optional<std::size_t> figure;
};

// A part of a sentence that makes one statement. Its first phrase is a subject, perhaps empty.
struct Clause : Range {
  Range phrases;
};

struct Sentence {
  // `topic_terms` are what the text before it spoke of.
  Sentence(std::vector<Term> all_terms, std::span<const Term> topic_terms);

  const Term& operator[](std::size_t at) const {
    return term_at(std::span(terms).first(topic.first), at);
  }
  std::optional<std::size_t> find(Range range, std::initializer_list<Cue> cues) const;
  bool has(Range range, std::initializer_list<Cue> cues) const {
    return find(range, cues).has_value();
  }
  template <class Test>
  std::optional<std::size_t> find_if(Range range, Test test) const {
    for (std::size_t at = range.first; at < std::min(range.end, terms.size()); ++at) {
      if (test(terms[at])) return at;
    }
    return std::nullopt;
  }
  std::span<const Phrase> phrases_of(std::size_t clause) const {
    return std::span(phrases).subspan(clauses[clause].phrases.first,
                                      clauses[clause].phrases.end - clauses[clause].phrases.first);
  }
  const Phrase& phrase_at(std::size_t term) const;
  // The subjects that `phrase` may go on from, nearest first: of its clause, then of earlier ones.
  std::vector<const Phrase*> subjects_around(const Phrase& phrase) const;
  std::vector<const Phrase*> later_subjects(const Phrase& phrase) const;
  // What the clause's subject is set against, which may stand in the next clause.
  std::vector<const Phrase*> bases_of(std::size_t clause) const;

  // Whether a word such as "not" denies what the term says. "5, not 7" denies nothing.
  bool is_denied(std::size_t term) const;
  // Whether the clause is about all rows or periods, whatever the text before it was about.
  bool widens(std::size_t clause) const {
    return has(clauses[clause],
               {Cue::kTotal, Cue::kMean, Cue::kMedian, Cue::kThroughout, Cue::kEvery, Cue::kNo,
                Cue::kRange, Cue::kAlways, Cue::kNever, Cue::kToDate}) ||
           find_if(clauses[clause],
                   [](const Term& term) { return term.is_row_noun && term.word.ends_with('s'); });
  }

  std::vector<Term> terms;
  std::vector<Phrase> phrases;
  std::vector<Clause> clauses;
  Range setting;  // The first of the topic's terms, which bind what the sentence leaves open.
  Range topic;    // The last of the terms.
  bool refers_back = false;  // It starts with a word such as "It".
  bool is_english = true;
};

}  // namespace assay::reports::claims
