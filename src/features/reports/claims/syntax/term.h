#pragma once

#include <set>

#include "features/reports/claims/data/labels.h"
#include "features/reports/claims/language/cues.h"
#include "features/reports/claims/language/figure.h"
#include "features/reports/figures/citation.h"

namespace assay::reports::claims {

// A figure, and how its sentence uses it.
struct Stated {
  enum class Role : std::uint8_t {
    kValue,
    kCount,  // Of rows, as in "three regions grew".
    kSize,   // Of all the rows, as in "the five regions".
  };

  Figure figure;
  std::optional<CellPlace> cited;
  std::string_view operands;  // Of a cited figure that assay worked out.
  bool is_cell = false;       // It is all of a table's cell.
  Role role = Role::kValue;
  bool is_hedged = false;
  int side = 0;   // Of a hedged figure, where the value lies: -1 for "nearly".
  int bound = 0;  // 1 for "more than", and -1 for "less than".
  bool is_inclusive = false;
  bool may_be_level = true;
  bool may_be_change = false;
  std::optional<std::size_t> relation;  // The term that gives a change its direction.
  // In "North and South made 5 and 7", 7 has the place 1 in a list of 2.
  std::size_t place = 0;
  std::size_t list_size = 0;
  std::size_t last_in_list = 0;  // The term of the last value of that list.
};

// A word or phrase of a sentence, as far as it is understood without the others.
struct Term {
  enum class Kind : std::uint8_t { kWord, kMark, kFigure, kLabel, kPeriod };

  bool is(Cue cue) const { return sense.cue == cue; }
  bool is_any(std::initializer_list<Cue> cues) const {
    return std::ranges::find(cues, sense.cue) != cues.end();
  }
  bool is_figure() const { return kind == Kind::kFigure; }
  bool is_value() const { return is_figure() && stated.role == Stated::Role::kValue; }
  bool is_mention() const { return kind == Kind::kLabel || kind == Kind::kPeriod; }
  bool is_relation() const { return sense.cue >= Cue::kMove && sense.cue <= Cue::kBeyond; }
  // Whether it is a word that neither English grammar nor the results account for.
  bool is_unknown() const {
    return kind == Kind::kWord && is(Cue::kNone) && !is_column_word && !is_row_noun && count == 0;
  }

  Kind kind = Kind::kWord;
  std::size_t start = 0;  // In the text. A term that is only implied has no length.
  std::size_t end = 0;
  std::string word;  // The first, for a phrase.
  std::string stem;
  Sense sense;
  const Vocabulary* vocabulary = &vocabulary_of({});
  bool is_capital = false;
  bool is_upper = false;
  bool is_setting = false;  // An earlier part of the text has said that what follows is about it.
  bool is_column_word = false;
  bool is_row_noun = false;  // It says what rows are, as "regions" and "months" do.
  int count = 0;             // Of a number that is no figure: "top 3". Of an extreme, its rank.
  std::span<const MemberRef> members;
  Period period;
  std::optional<Period> until;  // The end of a span that starts with `period`.
  Stated stated;
};

// The term at `at`, or beyond either end, an empty mark.
const Term& term_at(std::span<const Term> terms, std::size_t at);

// A cell that assay has written into the text.
struct Citation {
  std::size_t start = 0;
  std::size_t end = 0;
  CellPlace cell;
  std::string_view operands;
};

// Reads tokens into terms, knowing the words of the results.
class TermReader {
 public:
  // `dataset` must outlive the reader.
  void add(const Dataset& dataset);

  // `figures` are those among the tokens, and `citations` all of the text's, each in order.
  std::vector<Term> read(Tokens tokens, std::span<const Figure> figures,
                         std::span<const Citation> citations, PeriodSpelling spelling) const;

 private:
  // Whether the number at the start of `rest` is part of a column's name, as in "over 90 days".
  bool names_column(std::span<const Term> before, Tokens rest) const;
  Term take_word(Tokens& rest) const;

  LabelIndex labels_;
  std::set<std::string, std::less<>> column_words_;  // In the singular.
  std::set<std::string, std::less<>> column_stems_;
  std::set<std::string, std::less<>> row_nouns_;
  std::optional<Period::Length> finest_grain_;
  bool has_labels_ = false;
};

// Whether the word, in the singular, can stand for the rows of nearly any result.
bool is_general_noun(std::string_view word);

}  // namespace assay::reports::claims
