#include "features/reports/claims/figure_readings.h"

#include "features/reports/claims/figure_reader.h"

namespace assay::reports::claims {
namespace {

using enum Cue;

// "Central's revenue" is not the total of a result that has regions, but no Central.
bool names_other_member(const Binding& binding, const Clause& clause) {
  const Sentence& sentence = binding.sentence;
  const std::size_t labelled = binding.dataset.dimensions.size() - (binding.dataset.time ? 1 : 0);
  if (labelled == 0 || sentence.find_if({0, clause.end}, [](const Term& term) {
        return term.kind == Term::Kind::kLabel;
      }))
    return false;
  return sentence
      .find_if(clause,
               [&](const Term& term) {
                 const std::size_t at = &term - sentence.terms.data();
                 const bool is_name =
                     term.is_capital && (term.is_upper || sentence[at + 1].word == "'s" ||
                                         (at > 0 && sentence[at - 1].kind != Term::Kind::kMark));
                 return is_name && term.start != term.end && term.is_unknown() &&
                        term.vocabulary->is_of.none() && !binding.metrics.names().is_matched(at) &&
                        !physical_unit(term.word) && currency_named(term.word).empty() &&
                        binding.dataset.statement.find(term.word) == std::string::npos;
               })
      .has_value();
}

void read_figure(const FigureReader& reader, const Binding& binding, const Phrase& phrase,
                 bool is_for_each) {
  const Sentence& sentence = binding.sentence;
  const Clause& clause = sentence.clauses[phrase.clause];
  const Stated& stated = sentence[*phrase.figure].stated;
  const Figure::Unit unit = stated.figure.unit;
  const Phrase* whole = reader.whole();
  if (sentence.has(clause, {kBeyond}) || names_other_member(binding, clause) ||
      (whole != nullptr && sentence.has(*whole, {kMove})))
    return;
  if (unit == Figure::Unit::kMultiple) add_ratios(reader);
  if (stated.may_be_change && !stated.may_be_level && unit != Figure::Unit::kMultiple)
    add_changes(reader);
  if (!stated.may_be_level) return;
  const bool is_part =
      unit == Figure::Unit::kPercent && (whole != nullptr || sentence.has(phrase, {kShare}));
  // A column that the phrase names comes before a share, and a share before a column that it does
  // not.
  const bool shares_first = is_part && !names_level(reader);
  if (shares_first) add_shares(reader);
  add_levels(reader);
  if (is_part && !shares_first) add_shares(reader);
  const bool is_subject = phrase.role == Phrase::Role::kSubject;
  if (unit == Figure::Unit::kPercent && is_subject && !stated.may_be_change) add_ratios(reader);
  if (stated.may_be_change) add_changes(reader);
  if (is_subject && !is_for_each && stated.bound == 0 && stated.figure.digits.size() >= 3)
    add_combinations(reader);
}

}  // namespace

Readings readings_of(std::span<const Binding> bindings, const Phrase& phrase, bool is_for_each,
                     bool is_stepwise) {
  Readings readings;
  if (bindings.empty()) return readings;
  const Sentence& sentence = bindings.front().sentence;
  // A change or a part is of both its sides, but a level is only of its own.
  const Stated& stated = sentence[*phrase.figure].stated;
  const Clause& clause = sentence.clauses[phrase.clause];
  const bool is_alone =
      std::ranges::count_if(sentence.phrases_of(phrase.clause),
                            [](const Phrase& other) { return other.figure.has_value(); }) == 1;
  Range scope = is_alone || !stated.may_be_level ? Range(clause) : Range(phrase);
  // In "North was dearest, at 5", the figure is of the clause before it.
  if (phrase.clause > 0 && !sentence.find_if(clause, [](const Term& term) {
        return term.is_mention() || term.is_column_word || term.is(kTotal);
      }))
    scope.first = sentence.clauses[phrase.clause - 1].first;
  const std::vector<const Binding*> able = covering(bindings, scope);
  for (const Binding* binding : able)
    read_figure(FigureReader(*binding, phrase, is_for_each, is_stepwise, readings), *binding,
                phrase, is_for_each);
  // A figure must be tied to its sentence by a column or by a row, and by a column if it can be.
  std::set<const Binding*> named;
  for (const Reading& reading : readings.all) {
    if (reading.names_metric) named.insert(reading.binding);
  }
  const bool is_named_here = std::ranges::any_of(able, [&](const Binding* other) {
    return !other->metrics.named(is_alone ? Range(clause) : Range(phrase), any_measure).empty();
  });
  std::erase_if(readings.all, [&](const Reading& reading) {
    if (named.contains(reading.binding)) return false;
    const bool says_total = sentence.has(phrase, {kTotal, kMean}) &&
                            sentence[*phrase.figure].stated.figure.digits.size() >= 2;
    const bool names_rows = names_any(reading.quantity.subject.rows) || is_for_each || says_total;
    return !names_rows ||
           (is_named_here && reading.binding->metrics.named(clause, any_measure).empty());
  });
  return readings;
}

}  // namespace assay::reports::claims
