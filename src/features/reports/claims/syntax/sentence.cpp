#include "features/reports/claims/syntax/sentence.h"

#include "base/text.h"
#include "features/reports/claims/syntax/clauses.h"
#include "features/reports/claims/syntax/figure_roles.h"
#include "features/reports/claims/syntax/senses.h"

namespace assay::reports::claims {
namespace {

// Only so many phrases bear on one, which keeps an endless sentence from taking quadratic time.
constexpr std::size_t kReachInPhrases = 16;

bool reads_as_english(std::span<const Term> terms) {
  int english = 0;
  int foreign = 0;
  int strange = 0;
  for (const Term& term : terms) {
    const std::string& word = term.word;
    if (term.kind != Term::Kind::kWord || word.empty() || term.is_column_word ||
        term.start == term.end)
      continue;
    if (term.is(Cue::kForeign) || (term.is_unknown() && !is_ascii(word.front()))) {
      ++foreign;
    } else if (term.is_unknown()) {
      const bool looks_english = term.vocabulary != &vocabulary_of({}) || word.ends_with("ed") ||
                                 word.ends_with("ing") || word.ends_with('s');
      english += word.ends_with("ed") ? 1 : 0;
      strange +=
          !looks_english && !term.is_capital && word.size() > 3 && is_letter(word.front()) ? 1 : 0;
    } else if (!is_one_of(word, {"a", "an", "in", "i", "per", "as", "so", "on", "at", "do", "to",
                                 "is", "was"})) {
      ++english;
    } else {
      strange -= word.size() > 1 && word != "in" ? 1 : 0;
    }
  }
  return foreign > 0 ? english > foreign : english > 0 || strange <= 0;
}

}  // namespace

Sentence::Sentence(std::vector<Term> all_terms, std::span<const Term> topic_terms)
    : terms(std::move(all_terms)) {
  is_english = reads_as_english(terms);
  refers_back =
      term_at(terms, 0).is_any({Cue::kPronoun, Cue::kThese}) || term_at(terms, 0).word == "this";
  settle_senses(terms);
  topic = {terms.size(), terms.size()};
  split_into_clauses(*this);
  settle_figures(*this);
  terms.insert(terms.end(), topic_terms.begin(), topic_terms.end());
  topic.end = terms.size();
  const auto others =
      std::ranges::stable_partition(std::span(terms).subspan(topic.first), &Term::is_setting);
  setting = {topic.first, topic.end - others.size()};
}

std::optional<std::size_t> Sentence::find(Range range, std::initializer_list<Cue> cues) const {
  return find_if(range, [&](const Term& term) { return term.is_any(cues); });
}

bool Sentence::is_denied(std::size_t term) const {
  const Clause& clause = clauses[phrase_at(term).clause];
  const auto word = find({clause.first, term}, {Cue::kNot, Cue::kNever, Cue::kNo});
  // "No-shows" and "No. 2" deny nothing.
  if (!word || ((*this)[*word].word == "no" && !(*this)[*word + 1].is_relation())) return false;
  const Term& before = (*this)[*word - 1];
  const bool is_contrast = *word + 1 == term && (*this)[term].is_figure() &&
                           (before.word == "," || before.is(Cue::kAnd));
  return !is_contrast;
}

const Phrase& Sentence::phrase_at(std::size_t term) const {
  const auto found = std::ranges::upper_bound(phrases, term, {}, &Range::end);
  return found == phrases.end() ? phrases.back() : *found;
}

std::vector<const Phrase*> Sentence::subjects_around(const Phrase& phrase) const {
  const auto own = static_cast<std::size_t>(&phrase - phrases.data());
  const Range all = clauses[phrase.clause].phrases;
  std::vector<const Phrase*> around;
  const auto add = [&](std::size_t at) {
    if (phrases[at].role == Phrase::Role::kSubject) around.push_back(&phrases[at]);
  };
  const std::size_t least = own - std::min(own, kReachInPhrases);
  for (std::size_t at = own; at > std::max(all.first, least); --at) add(at - 1);
  for (std::size_t at = own + 1; at < std::min(all.end, own + kReachInPhrases); ++at) add(at);
  for (std::size_t at = all.first; at > least; --at) add(at - 1);
  // The start of a long list or of a table's row names what all of it is about.
  if (least > 0) add(0);
  return around;
}

std::vector<const Phrase*> Sentence::later_subjects(const Phrase& phrase) const {
  std::vector<const Phrase*> later;
  const std::size_t first = clauses[phrase.clause].phrases.end;
  for (std::size_t at = first; at < std::min(phrases.size(), first + kReachInPhrases); ++at) {
    if (phrases[at].role == Phrase::Role::kSubject) later.push_back(&phrases[at]);
  }
  return later;
}

std::vector<const Phrase*> Sentence::bases_of(std::size_t clause) const {
  std::vector<const Phrase*> bases;
  const auto add = [&](std::size_t of) {
    for (const Phrase& phrase : phrases_of(of)) {
      if (phrase.role == Phrase::Role::kBase) bases.push_back(&phrase);
    }
  };
  add(clause);
  if (bases.empty() && clause + 1 < clauses.size() && phrases_of(clause + 1).size() > 1 &&
      (*this)[phrases_of(clause + 1)[1].first].is(Cue::kFrom) &&
      !has(clauses[clause + 1], {Cue::kMove}))
    add(clause + 1);
  return bases;
}

}  // namespace assay::reports::claims
