#include "features/reports/claims/syntax/figure_roles.h"

#include "base/text.h"

namespace assay::reports::claims {
namespace {

using enum Cue;

bool tells_of_change(const Term& term) {
  return term.is_any({kMove, kCompare, kGap, kWithin});
}

// As in "5% higher", "484 more orders" and "12% revenue growth".
std::optional<std::size_t> relation_after(const Sentence& sentence, const Phrase& phrase) {
  const bool is_relative = sentence[*phrase.figure].stated.figure.unit >= Figure::Unit::kPercent;
  const std::size_t end = sentence.clauses[phrase.clause].end;
  for (std::size_t at = *phrase.figure + 1; at < std::min(end, *phrase.figure + 4); ++at) {
    const Term& term = sentence[at];
    // In "500 orders exceeded the plan" and "5 stores grew", the figure is the verb's subject.
    const bool is_verb = (term.word.ends_with("ed") && !term.is(kGap)) ||
                         is_one_of(term.word, {"rose", "fell", "grew", "beat"});
    if (tells_of_change(term) && !term.is(kWithin))
      return is_verb || (at > *phrase.figure + 1 && !is_relative && term.is(kMove) &&
                         term.word.size() > 4)
                 ? std::nullopt
                 : std::optional(at);
    const bool is_noun = term.is(kNone) && term.kind == Term::Kind::kWord;
    const bool is_rate = (term.word == "a" && length_named(sentence[at + 1].word)) || term.is(kPer);
    if (!is_noun && !is_rate && !term.is_any({kYearAgo, kPrevious}) && term.word != "-" &&
        !(term.is(kOf) && is_relative && sentence[at + 1].is(kMove)))
      break;
  }
  return std::nullopt;
}

// Whether the figure is where a value went, or came from.
bool is_end_point(const Sentence& sentence, const Phrase& phrase) {
  std::size_t at = *phrase.figure - 1;
  while (sentence[at].is(kArticle) ||
         (sentence[at].is(kFiller) && !sentence[at].sense.has(Sense::kOfLevel)))
    --at;
  return phrase.role != Phrase::Role::kSubject || sentence[at].is_any({kTo, kFrom, kReach}) ||
         sentence[at].is(kFiller);
}

void settle_from_before(const Sentence& sentence, const Phrase& phrase, Stated& stated) {
  const Clause& clause = sentence.clauses[phrase.clause];
  std::optional<std::size_t> relation;
  for (std::size_t at = clause.first; at < *phrase.figure; ++at) {
    if (tells_of_change(sentence[at]) && !(relation && sentence[*relation].is(kGap))) relation = at;
  }
  if (relation && sentence[*relation].is(kGap)) {
    stated.relation = relation;
    stated.may_be_change = true;
    stated.may_be_level = sentence[*phrase.figure - 1].word == "(";
    return;
  }
  if (is_end_point(sentence, phrase)) return;
  // As in "the biggest fall came in March, at 14.7%".
  // The same goes for "North added 5, East 7".
  const bool has_own_words = sentence.find_if({clause.first, *phrase.figure}, [](const Term& term) {
    return term.is_any({kVerb, kReach}) || term.is_unknown() || term.is_column_word;
  }) && sentence.find_if({clause.first, *phrase.figure}, std::mem_fn(&Term::is_mention));
  if (!relation && phrase.clause > 0 && !has_own_words)
    relation = sentence.find_if(sentence.clauses[phrase.clause - 1], tells_of_change);
  if (!relation) return;
  stated.relation = relation;
  stated.may_be_change = true;
  std::size_t at = *phrase.figure - 1;
  while (sentence[at].is_any({kFiller, kArticle, kTotal}) || sentence[at].word == "another") --at;
  const Term& word = sentence[*relation];
  const bool is_direct =
      at == *relation ||
      (sentence[at].is(kOf) &&
       (at == *relation + 1 || (at == *relation + 2 && sentence[at - 1].is(kFiller))));
  stated.may_be_level =
      !sentence[at].is(kBy) && (!is_direct || (word.is(kMove) && word.sense.has(Sense::kLoose)));
}

void settle_change(const Sentence& sentence, const Phrase& phrase, Stated& stated) {
  const std::size_t at = *phrase.figure;
  if (const auto relation = sentence[at].is(kMove) ? at : relation_after(sentence, phrase)) {
    stated.relation = relation;
    stated.may_be_change = true;
    stated.may_be_level = sentence[*relation].is(kMove) &&
                          sentence[*relation].sense.has(Sense::kLoose) && *relation != at;
    return;
  }
  settle_from_before(sentence, phrase, stated);
  if (stated.relation && sentence[*stated.relation].is(kWithin))
    std::tie(stated.bound, stated.is_inclusive) = std::pair(-1, true);
  if (stated.bound == 0 && sentence[at - 1].is(kReach) && sentence.is_denied(at))
    std::tie(stated.bound, stated.is_inclusive) = std::pair(1, true);
  // As in "left 5 of its budget unspent".
  const auto later =
      sentence.find_if({at, sentence.clauses[phrase.clause].end},
                       [](const Term& term) { return term.sense.has(Sense::kOfPlan); });
  if (later && !stated.relation)
    std::tie(stated.relation, stated.may_be_change) = std::pair(later, true);
  if (stated.figure.sign != 0 || stated.figure.unit == Figure::Unit::kPoints)
    stated.may_be_change = true;
}

// Whether only a comma, an "and" and a unit stand between the two values.
bool are_listed(const Sentence& sentence, std::size_t first, std::size_t second) {
  bool is_linked = false;
  for (std::size_t at = first + 1; at < second; ++at) {
    const Term& term = sentence[at];
    if (term.word == "," || term.is(kAnd)) {
      is_linked = true;
    } else if (term.is_mention() ||
               !(is_linked ? term.is_any({kFiller, kBy})
                           : term.is(kNone) && term.kind == Term::Kind::kWord)) {
      return false;
    }
  }
  return is_linked && sentence[first].stated.figure.unit == sentence[second].stated.figure.unit;
}

void settle_list(Sentence& sentence, std::span<const std::size_t> list) {
  const Stated first = sentence[list.front()].stated;
  const Stated last = sentence[list.back()].stated;
  const bool is_between = sentence[list.front() - 1].is(kBetween);
  for (std::size_t place = 0; place < list.size() && list.size() > 1; ++place) {
    Stated& stated = sentence.terms[list[place]].stated;
    // They share the verb before the first, or the word after the last.
    const Stated& model = last.relation > list.back() ? last : first;
    stated.relation = model.relation;
    stated.may_be_change = model.may_be_change;
    stated.may_be_level = model.may_be_level;
    stated.place = place;
    stated.last_in_list = list.back();
    stated.list_size = is_between ? 0 : list.size();
    if (!is_between ||
        sentence.has(sentence.clauses[sentence.phrase_at(list.front()).clause], {kRange, kGap}))
      continue;
    stated.bound = place == 0 ? 1 : -1;
    stated.is_inclusive = true;
  }
}

}  // namespace

void settle_figures(Sentence& sentence) {
  std::vector<std::size_t> values;
  for (const Phrase& phrase : sentence.phrases) {
    if (!phrase.figure) continue;
    values.push_back(*phrase.figure);
    settle_change(sentence, phrase, sentence.terms[*phrase.figure].stated);
  }
  std::size_t first = 0;
  for (std::size_t at = 1; at <= values.size(); ++at) {
    if (at < values.size() && are_listed(sentence, values[at - 1], values[at])) continue;
    settle_list(sentence, std::span(values).subspan(first, at - first));
    first = at;
  }
  const bool has_list = std::ranges::any_of(
      values, [&](std::size_t at) { return sentence[at].stated.list_size > 0; });
  for (std::size_t place = 0; !has_list && place < values.size() &&
                              sentence.has({0, sentence.topic.first}, {kRespectively});
       ++place) {
    sentence.terms[values[place]].stated.place = place;
    sentence.terms[values[place]].stated.list_size = values.size();
  }
}

}  // namespace assay::reports::claims
