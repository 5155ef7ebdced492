#include "features/reports/claims/quantifier.h"

#include "base/text.h"

namespace assay::reports::claims {
namespace {

using enum Cue;
using Kind = Quantifier::Kind;

// The noun that the word at `at` counts, as in "every single month" and "none of the five regions".
std::optional<std::size_t> noun_after(const Sentence& sentence, std::size_t at, std::size_t end) {
  for (std::size_t next = at + 1; next < std::min(end, at + 7); ++next) {
    const Term& term = sentence[next];
    if (term.is_row_noun) return next;
    const bool is_between =
        term.is_any({kOf, kArticle, kThese, kStreak, kLatest, kFirst, kRest, kFiller, kPronoun}) ||
        term.count > 0 || term.word == "-" || (term.is_figure() && !term.is_value()) ||
        term.kind == Term::Kind::kLabel || (term.is_unknown() && sentence[next + 1].is_row_noun);
    if (!is_between)
      return term.is_unknown() && sentence[next - 1].kind != Term::Kind::kLabel
                 ? std::optional(next)
                 : std::nullopt;
  }
  return std::nullopt;
}

std::optional<Quantifier> quantifier_at(const Sentence& sentence, const Clause& clause,
                                        std::size_t at) {
  const Term& term = sentence[at];
  const auto noun =
      is_one_of(term.word, {"once", "twice"}) ? std::nullopt : noun_after(sentence, at, clause.end);
  const bool is_subject = sentence.phrase_at(at).role == Phrase::Role::kSubject;
  if (term.is_figure() && term.stated.role == Stated::Role::kCount)
    return Quantifier{sentence.has({at, std::min(clause.end, noun.value_or(at) + 2)}, {kStreak})
                          ? Kind::kStreak
                          : Kind::kCount,
                      at, noun.value_or(at)};
  if (term.count > 1 && sentence[at + 1].is(kStreak) && noun)
    return Quantifier{Kind::kStreak, at, *noun};
  if (term.is(kAlways) && !(term.sense.has(Sense::kLoose) && sentence[at + 1].is(kMove)) &&
      !(term.word == "throughout" && sentence.has(clause, {kTotal})))
    return Quantifier{Kind::kEvery, at, at};
  if (term.is(kNever)) return Quantifier{Kind::kNone, at, at};
  const bool has_rows = noun && (sentence[*noun].is_row_noun || is_subject);
  if (term.is(kNo) && (has_rows || term.word == "none"))
    return Quantifier{Kind::kNone, at, noun.value_or(at)};
  // "Across all regions" is a total.
  if (term.is(kEvery) && has_rows &&
      !(term.word == "all" && sentence[at - 1].is_any({kTotal, kOf})))
    return Quantifier{Kind::kEvery, at, *noun};
  if (term.word == "any" && noun && sentence[*noun].is_row_noun && sentence.has(clause, {kNot}))
    return Quantifier{Kind::kNone, at, *noun};
  if (term.word == "any" && noun && sentence[*noun].is_row_noun &&
      sentence.has(clause, {kNo, kNever}))
    return Quantifier{Kind::kEvery, at, *noun};
  if (!term.is(kOnly)) return std::nullopt;
  const std::size_t next = at + (sentence[at + 1].is_any({kArticle, kPreposition}) ? 2 : 1);
  if (sentence[at - 1].is(kArticle) && !sentence[at + 1].is_figure())
    return Quantifier{Kind::kOnly, at, noun.value_or(at)};
  return sentence[next].is_mention() && term.word == "only" &&
                 (is_subject || sentence[at + 1].is(kPreposition))
             ? std::optional(Quantifier{Kind::kOnly, at, next})
             : std::nullopt;
}

}  // namespace

bool is_each_denied(const Sentence& sentence, std::size_t term) {
  const Clause& clause = sentence.clauses[sentence.phrase_at(term).clause];
  const auto word = sentence.find({clause.first, term}, {kNot});
  return word && !sentence[*word + 1].is(kEvery) &&
         !sentence.find_if(clause, [](const Term& each) { return each.word == "any"; });
}

bool is_about_time(const Term& noun) {
  return noun.is_any({kAlways, kNever}) || noun.kind == Term::Kind::kPeriod ||
         length_named(noun.word) || is_one_of(noun.word, {"period", "periods", "once", "twice"});
}

std::vector<Quantifier> quantifiers_of(const Sentence& sentence, std::size_t clause) {
  std::vector<Quantifier> found;
  const Clause& own = sentence.clauses[clause];
  for (std::size_t at = own.first; at < own.end && found.size() < 3; ++at) {
    if (const auto quantifier = quantifier_at(sentence, own, at)) found.push_back(*quantifier);
  }
  std::ranges::stable_sort(found, std::greater<>(), &Quantifier::kind);
  return found;
}

std::optional<Axis> axis_of(const Binding& binding, const Quantifier& quantifier,
                            const Rows& rows) {
  const Term& noun = binding.sentence[quantifier.noun];
  if (const auto axis = binding.rows.axis_named(noun)) return axis;
  const std::optional<std::size_t> time = binding.dataset.time;
  if (const auto dimension = binding.rows.dimension_of(noun)) return Axis{*dimension};
  if (is_about_time(noun) && time && !length_named(noun.word)) return Axis{*time};
  if (is_about_time(noun)) return std::nullopt;
  if (noun.is_row_noun) return std::nullopt;
  if (const auto size = size_after(binding.sentence, quantifier)) {
    for (std::size_t at = 0; at < rows.size(); ++at) {
      if (static_cast<double>(binding.dataset.dimensions[at].size()) ==
          binding.sentence[*size].stated.figure.value)
        return Axis{at};
    }
  }
  // Any other noun is taken for the only thing that it can be.
  std::vector<std::size_t> open;
  for (std::size_t at = 0; at < rows.size(); ++at) {
    const bool is_named = !rows[at].is_all() && !rows[at].are_excluded;
    if (is_named == (quantifier.kind == Kind::kOnly) &&
        (at != time || !noun.is_unknown() || rows.size() == 1))
      open.push_back(at);
  }
  return open.empty() || (noun.is_unknown() && open.front() == time)
             ? std::nullopt
             : std::optional(Axis{open.front()});
}

std::optional<std::size_t> size_after(const Sentence& sentence, const Quantifier& quantifier) {
  const Range range{quantifier.term + 1, std::min(quantifier.term + 5, sentence.topic.first)};
  return sentence.find_if(range, [](const Term& term) {
    return term.is_figure() && term.stated.role == Stated::Role::kSize;
  });
}

}  // namespace assay::reports::claims
