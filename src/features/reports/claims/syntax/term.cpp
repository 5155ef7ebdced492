#include "features/reports/claims/syntax/term.h"

#include "base/text.h"
#include "features/reports/claims/language/number_words.h"
#include "platform/search/terms.h"

namespace assay::reports::claims {
namespace {

// Takes the tokens that end by `end`.
void skip_to(std::size_t end, Tokens& rest) {
  do {
    rest = rest.subspan(1);
  } while (!rest.empty() && rest.front().start < end);
}

Term figure_term(Figure figure, Tokens& rest, std::span<const Citation> citations) {
  skip_to(figure.end, rest);
  rest = rest.subspan(take_unit(rest, figure));
  Term term{.kind = Term::Kind::kFigure, .start = figure.start, .end = figure.end};
  const auto cited = std::ranges::upper_bound(citations, figure.start, {}, &Citation::end);
  if (cited != citations.end() && cited->start < figure.end) {
    term.stated.cited = cited->cell;
    term.stated.operands = cited->operands;
  }
  term.stated.figure = std::move(figure);
  return term;
}

// The period that a lone number stands for after another, as 7 does in "6 and 7 May" or "May 6 and
// 7".
std::optional<Period> goes_on_from(std::span<const Term> terms, Tokens rest) {
  const Term& link = term_at(terms, terms.size() - 1);
  const Term& before = term_at(terms, terms.size() - 2);
  const int number =
      is_digit(rest.front().word.front())
          ? cardinal(rest.front().word).value_or(ordinal(rest.front().word).value_or(0))
          : 0;
  const bool ends =
      rest.size() == 1 || rest[1].is_mark || !rest.front().is_figure || before.word == "weeks";
  if (before.kind != Term::Kind::kPeriod || !ends ||
      !is_one_of(link.word, {"and", "to", "through", "-"}))
    return std::nullopt;
  if (before.period.week != 0 && number > before.period.week && number <= 53)
    return Period{.length = Period::Length::kWeek, .year = before.period.year, .week = number};
  const bool is_day = before.period.length == Period::Length::kDay && before.period.first != 0 &&
                      number > before.period.day() && number <= 31;
  return is_day ? std::optional(Period::of_day(before.period.year, before.period.month(), number))
                : std::nullopt;
}

// Makes "first" a period in "the first and second quarters", and 6 in "6 and 7 May".
void complete_earlier(std::vector<Term>& terms) {
  const std::size_t gap = term_at(terms, terms.size() - 2).is(Cue::kArticle) ? 4 : 3;
  if (terms.size() < gap || !terms[terms.size() - gap + 1].is_any({Cue::kAnd, Cue::kTo})) return;
  const Period& last = terms.back().period;
  Term& first = terms[terms.size() - gap];
  const int number =
      first.kind != Term::Kind::kWord ? 0 : ordinal(first.word).value_or(first.count);
  const bool is_quarter = last.length == Period::Length::kQuarter && number <= 4;
  const bool is_day = last.length == Period::Length::kDay && number < last.day();
  if (number == 0 || (!is_quarter && !is_day)) return;
  first = {.kind = Term::Kind::kPeriod,
           .start = first.start,
           .end = first.end,
           .word = first.word,
           .period = is_quarter ? Period::around(last.year, number * 3, last.length)
                                : Period::of_day(last.year, last.month(), number)};
}

// A figure in words, but not that of "$5 a quarter", "one of the best" or "for the half".
std::optional<Figure> spelled_after(std::span<const Term> terms, Tokens rest) {
  const Term& before = term_at(terms, terms.size() - 1);
  const bool is_rate = rest.front().word == "a" && word_at(rest, 1) == "quarter" &&
                       (before.is_figure() || before.is_column_word || before.word == "in");
  const bool is_one_of_some = rest.front().word == "one" && word_at(rest, 1) == "of" &&
                              !cardinal(word_at(rest, 2)) && !cardinal(word_at(rest, 3));
  const bool is_period =
      rest.front().word == "half" && is_one_of(before.word, {"the", "this", "last"});
  return rest.front().is_mark || is_rate || is_one_of_some || is_period ? std::nullopt
                                                                        : read_spelled(rest);
}

// A word that a column has for its name means that column, and not what it otherwise would.
bool yields_to_column(const Term& term) {
  if (term.is_any({Cue::kMove, Cue::kGap})) return !term.vocabulary->has(Vocabulary::kChange);
  return term.is_any({Cue::kExtreme, Cue::kCompare, Cue::kSign, Cue::kAlways, Cue::kStart,
                      Cue::kEnd, Cue::kRank, Cue::kReach, Cue::kForeign, Cue::kWithin, Cue::kRest,
                      Cue::kModal, Cue::kBeyond, Cue::kToDate});
}

}  // namespace

const Term& term_at(std::span<const Term> terms, std::size_t at) {
  static const Term nothing{.kind = Term::Kind::kMark};
  return at < terms.size() ? terms[at] : nothing;
}

bool is_general_noun(std::string_view word) {
  return is_one_of(
      word, {"row",        "record",   "region",   "area",      "territory",  "market",  "team",
             "department", "division", "function", "category",  "segment",    "channel", "source",
             "type",       "tier",     "site",     "location",  "facility",   "mode",    "bucket",
             "line",       "product",  "entry",    "performer", "contributor"});
}

void TermReader::add(const Dataset& dataset) {
  labels_.add(dataset);
  for (const Measure& measure : dataset.measures) {
    for (const Name& name : measure.names) {
      for (const NameWord& word : name) {
        if (word.is_vague && &name != &measure.names.front()) continue;
        column_words_.insert(singular(word.text));
        column_stems_.insert(word.stem);
      }
    }
  }
  for (const Dimension& dimension : dataset.dimensions) {
    row_nouns_.insert(dimension.nouns.begin(), dimension.nouns.end());
    has_labels_ = has_labels_ || !dimension.is_time();
    if (dimension.is_time())
      finest_grain_ =
          std::min(finest_grain_.value_or(Period::Length::kYear), dimension.periods.front().length);
  }
}

bool TermReader::names_column(std::span<const Term> before, Tokens rest) const {
  const auto is_word_of_column = [&](std::string_view word) {
    return column_words_.contains(singular(std::string(word)));
  };
  const Term& last = term_at(before, before.size() - 1);
  return is_word_of_column(rest.front().word) &&
         rest.front().end == rest.front().start + rest.front().word.size() &&
         (is_word_of_column(word_at(rest, word_at(rest, 1) == "-" ? 2 : 1)) ||
          (last.word == "-" && term_at(before, before.size() - 2).is_column_word));
}

Term TermReader::take_word(Tokens& rest) const {
  const Token& token = rest.front();
  const Tokens before = rest;
  Term term{.kind = token.is_mark ? Term::Kind::kMark : Term::Kind::kWord,
            .start = token.start,
            .word = token.word,
            .is_capital = token.is_capital,
            .is_upper = token.is_upper};
  if (token.is_mark) {
    rest = rest.subspan(1);
    term.end = token.end;
    return term;
  }
  term.sense = take_sense(rest);
  const std::size_t length = before.size() - rest.size();
  term.end = before[length - 1].end;
  term.stem = term.is(Cue::kYearAgo) ? "prior" : search::stem(token.word);
  term.vocabulary = &vocabulary_of(term.stem);
  // "Outspent" hints at what "spent" does.
  if (term.is(Cue::kCompare) && term.word.starts_with("out")) {
    term.vocabulary =
        &vocabulary_of(search::stem(length > 1 ? before[length - 1].word : term.word.substr(3)));
    return term;
  }
  if (length > 1) {
    // The "account" of "account for" names no column.
    if (!term.is_any({Cue::kYearAgo, Cue::kSign}))
      std::tie(term.stem, term.vocabulary) = std::pair("", &vocabulary_of({}));
    return term;
  }
  const std::string noun = singular(token.word);
  term.is_column_word = column_stems_.contains(term.stem);
  if (column_words_.contains(noun) && yields_to_column(term)) term.sense = {};
  term.is_row_noun = row_nouns_.contains(noun) ||
                     (finest_grain_ && length_named(token.word) >= finest_grain_) ||
                     (has_labels_ && is_general_noun(noun) && !term.is_column_word);
  if (is_digit(token.word.front())) term.count = cardinal(token.word).value_or(0);
  if (term.sense.times != 0) {
    term.kind = Term::Kind::kFigure;
    term.stated.figure = {.start = term.start,
                          .end = term.end,
                          .value = term.sense.times,
                          .unit = Figure::Unit::kMultiple,
                          .is_spelled = true};
  }
  return term;
}

std::vector<Term> TermReader::read(Tokens tokens, std::span<const Figure> figures,
                                   std::span<const Citation> citations,
                                   PeriodSpelling spelling) const {
  std::vector<Term> terms;
  terms.reserve(tokens.size());
  for (Tokens rest = tokens; !rest.empty();) {
    const Token& token = rest.front();
    const std::size_t at = tokens.size() - rest.size();
    while (!figures.empty() && figures.front().end <= token.start) figures = figures.subspan(1);
    const auto [members, length] = labels_.find(tokens, at);
    Tokens after_period = rest;
    auto period = token.is_mark ? std::nullopt : take_period(after_period, spelling);
    if (!period) {
      period = goes_on_from(terms, rest);
      after_period = rest.subspan(period ? 1 : 0);
    }
    // In "storm damage", the second word is not short for another label.
    const bool is_tail = length == 1 && !token.is_capital &&
                         term_at(terms, terms.size() - 1).kind == Term::Kind::kLabel &&
                         terms.back().members.front().dimension == members.front().dimension;
    if (length > 0 && !is_tail && length >= rest.size() - after_period.size()) {
      terms.push_back({.kind = Term::Kind::kLabel,
                       .start = token.start,
                       .end = rest[length - 1].end,
                       .word = token.word,
                       .stem = search::stem(token.word),
                       .is_capital = token.is_capital,
                       .members = members});
      rest = rest.subspan(length);
    } else if (period) {
      terms.push_back({.kind = Term::Kind::kPeriod,
                       .start = token.start,
                       .end = rest[rest.size() - after_period.size() - 1].end,
                       .word = token.word,
                       .period = *period});
      rest = after_period;
      complete_earlier(terms);
    } else if (const auto spelled = spelled_after(terms, rest)) {
      terms.push_back(figure_term(*spelled, rest, citations));
    } else if (token.is_figure && !(figures.front().is_bare && names_column(terms, rest)) &&
               (!figures.front().follows_name || term_at(terms, terms.size() - 1).is_mention() ||
                term_at(terms, terms.size() - 1).is_column_word)) {
      terms.push_back(figure_term(figures.front(), rest, citations));
    } else {
      terms.push_back(take_word(rest));
    }
  }
  return terms;
}

}  // namespace assay::reports::claims
