#include "features/reports/claims/relation_check.h"

#include <fmt/core.h>

#include "base/text.h"
#include "features/reports/claims/data/working.h"
#include "features/reports/claims/predicate.h"

namespace assay::reports::claims {
namespace {

using enum Cue;

// The value nearest before the term at `end`.
std::optional<std::size_t> value_before(const Sentence& sentence, std::size_t end,
                                        Figure::Unit unit) {
  for (std::size_t at = end; at-- > 0;) {
    const Stated& stated = sentence[at].stated;
    if (sentence[at].is_value() && stated.may_be_level && stated.figure.unit == unit) return at;
  }
  return std::nullopt;
}

// "Rose from 7 to 5" is wrong whatever the results are. Returns whether the clause has that form.
bool check_stated_ends(SentenceCheck& check, std::size_t clause, std::size_t relation) {
  const Sentence& sentence = check.sentence;
  const Term& word = sentence[relation];
  const std::vector<const Phrase*> bases = sentence.bases_of(clause);
  if (!word.is(kMove) || bases.empty() || !bases.front()->figure ||
      !sentence[bases.front()->first].is(kFrom))
    return false;
  const Phrase& base = *bases.front();
  const Figure& from = sentence[*base.figure].stated.figure;
  const bool goes_on = &base != &sentence.phrases.back() && sentence[(&base + 1)->first].is(kTo);
  const auto end = goes_on ? (&base + 1)->figure : value_before(sentence, base.first, from.unit);
  const auto known = check.supported.find(*base.figure);
  if (!end || known == check.supported.end() || !check.supported.contains(*end))
    return end.has_value();
  const Figure& to = sentence[*end].stated.figure;
  const double change =
      (to.value * (to.sign < 0 ? -1 : 1)) - (from.value * (from.sign < 0 ? -1 : 1));
  const Reading& reading = known->second;
  if (reading.quantity.subject.metric == check.supported.at(*end).quantity.subject.metric &&
      change * reading.binding->direction(word.sense, reading.quantity.subject.metric) < 0) {
    check.findings.push_back(
        {.start = word.start,
         .end = word.end,
         .verdict = Verdict::kContradicted,
         .reason = fmt::format("The two figures show {}.", change < 0 ? "a fall" : "a rise"),
         .expected = change < 0 ? "down" : "up"});
  }
  return true;
}

Finding refutation(const Term& word, const Predicate& predicate, const Quantity& quantity,
                   double value) {
  const Binding& binding = *predicate.reading.binding;
  const Evaluator& evaluator = binding.evaluator;
  Finding finding{.start = word.start, .end = word.end, .verdict = Verdict::kContradicted};
  const auto side = [&](const Slice& slice) {
    return describe(evaluator, Quantity{slice}) + " is " +
           written_plainly(binding, {slice}, evaluator.value(slice).value_or(0));
  };
  finding.reason = as_sentence(side(quantity.subject)) +
                   (quantity.form == Quantity::Form::kValue ? "" : ", and " + side(quantity.base)) +
                   ".";
  if (predicate.test == Predicate::Test::kFigures) return finding;
  finding.expected = value == 0          ? "the same"
                     : word.is(kSign)    ? (value < 0 ? "negative" : "positive")
                     : word.is(kCompare) ? (value < 0 ? "lower" : "higher")
                                         : (value < 0 ? "down" : "up");
  return finding;
}

// Nothing if some value is missing.
std::optional<Finding> test(const Term& word, const Clause& clause, const Predicate& predicate) {
  const Binding& binding = *predicate.reading.binding;
  const std::vector<Quantity> all = each_listed(binding, clause, predicate.reading.quantity);
  for (const Quantity& quantity : all) {
    const auto value = binding.evaluator.value(quantity);
    if (!value) return std::nullopt;
    if (!predicate.holds(*value)) return refutation(word, predicate, quantity, *value);
  }
  if (all.empty()) return std::nullopt;
  if (auto earlier =
          held_earlier(word, binding, all.front(), std::bind_front(&Predicate::holds, &predicate)))
    return earlier;
  Finding finding{.start = word.start,
                  .end = word.end,
                  .verdict = Verdict::kSupported,
                  .working = working_of(binding.evaluator, all.front())};
  finding.working["formula"] =
      std::string(json::text_of(finding.working["formula"])) + " " + predicate.condition();
  return finding;
}

// Whether the clause names several periods that are each meant: "rose in March and May".
bool lists_periods(const Sentence& sentence, const Clause& clause) {
  for (std::size_t at = clause.first; at < clause.end; ++at) {
    const std::size_t next = at + (sentence[at + 2].is(kPreposition) ? 3 : 2);
    if (sentence[at].kind == Term::Kind::kPeriod && sentence[at + 1].is(kAnd) &&
        sentence[next].kind == Term::Kind::kPeriod && next < clause.end)
      return true;
  }
  return false;
}

// Whether a figure of the clause measures the relation, so that checking one checks both.
bool is_measured(const SentenceCheck& check, std::size_t relation) {
  const Sentence& sentence = check.sentence;
  const Clause& clause = sentence.clauses[sentence.phrase_at(relation).clause];
  const bool is_loose = sentence[relation].sense.has(Sense::kLoose) && sentence[relation].is(kMove);
  for (std::size_t at = clause.first; at < clause.end; ++at) {
    const Stated& stated = sentence[at].stated;
    if (!sentence[at].is_value()) continue;
    const bool is_bound_level = stated.bound != 0 && at > relation && !stated.relation;
    if ((stated.relation && !stated.may_be_level) || is_loose || is_bound_level ||
        stated.figure.unit == Figure::Unit::kMultiple || sentence[relation].is(kSign))
      return true;
  }
  return false;
}

}  // namespace

Outcome& decide(std::span<Outcome> outcomes, bool is_of_each) {
  const auto is_supported = [](const Outcome& outcome) {
    return outcome.finding.verdict == Verdict::kSupported;
  };
  for (Outcome& own : is_of_each ? outcomes : std::span<Outcome>()) {
    const auto supports_it = [&](const Outcome& other) {
      return is_supported(other) && (other.binding != own.binding || other.metric == own.metric);
    };
    if (std::ranges::none_of(outcomes, supports_it)) return own;
  }
  const auto found = std::ranges::find_if(outcomes, is_supported);
  return found == outcomes.end() ? outcomes.front() : *found;
}

bool lists_measures(const Sentence& sentence, Range range) {
  const auto is_measure = [](const Term& term) {
    return term.is_column_word || term.vocabulary->names.any();
  };
  for (std::size_t at = range.first + 1; at < range.end; ++at) {
    if (sentence[at].word == "and" && is_measure(sentence[at - 1]) &&
        sentence.find_if({at + 1, std::min(at + 4, range.end)}, is_measure))
      return true;
  }
  return false;
}

void leave_unverified(SentenceCheck& check, std::size_t clause, std::size_t term) {
  const Sentence& sentence = check.sentence;
  const Phrase& subject = sentence.phrases_of(clause).front();
  const auto has_measure = [&](const Binding& binding) {
    return !binding.metrics.named(subject, any_measure).empty();
  };
  const auto lacks_measure = [&](const Binding& binding) {
    return binding.metrics.of(subject, any_measure).is_absent;
  };
  if (!sentence.find_if(sentence.clauses[clause], std::mem_fn(&Term::is_mention)) ||
      sentence[term].sense.has(Sense::kLoose) || check.bindings.empty())
    return;
  const bool is_absent = std::ranges::all_of(check.bindings, lacks_measure);
  if (!is_absent && std::ranges::none_of(check.bindings, has_measure)) return;
  check.findings.push_back(
      {.start = sentence[term].start,
       .end = sentence[term].end,
       .reason = is_absent ? "No cited result has a column for what the sentence measures."
                 : sentence[term].is(kBeyond)
                     ? "A change in a rate of growth is not worked out here. Give the two rates."
                     : "No cited result has all the rows that this compares."});
}

void check_relation(SentenceCheck& check, std::size_t clause) {
  const Sentence& sentence = check.sentence;
  if (const auto word = sentence.find(sentence.clauses[clause], {kBeyond})) {
    if (!sentence.find_if(sentence.clauses[clause], std::mem_fn(&Term::is_value)))
      leave_unverified(check, clause, *word);
    return;
  }
  const auto relation = relation_of(sentence, clause);
  if (!relation || check_stated_ends(check, clause, *relation) || is_measured(check, *relation))
    return;
  const Term& word = sentence[*relation];
  const Clause& own = sentence.clauses[clause];
  std::vector<Predicate> predicates =
      predicates_of(check.bindings, *relation, /*is_for_each=*/false,
                    word.is(kMove) && lists_periods(sentence, own));
  // A figure that is supported tells which column is meant.
  const auto known = check.supported.lower_bound(own.first);
  const auto is_of_figure = [&](const Predicate& predicate) {
    return known != check.supported.end() && own.has(known->first) &&
           predicate.reading.binding == known->second.binding &&
           predicate.reading.quantity.subject.metric == known->second.quantity.subject.metric;
  };
  if (std::ranges::any_of(predicates, is_of_figure))
    std::erase_if(predicates, std::not_fn(is_of_figure));
  std::vector<Outcome> outcomes;
  for (const Predicate& predicate : predicates) {
    if (auto found = test(word, own, predicate))
      outcomes.push_back({predicate.reading.binding, predicate.reading.quantity.subject.metric,
                          std::move(*found)});
  }
  if (outcomes.empty()) {
    if (word.is(kMove) || (word.is(kCompare) && !predicates.empty()))
      leave_unverified(check, clause, *relation);
    return;
  }
  Finding& finding =
      decide(outcomes, !predicates.front().is_guess && lists_measures(sentence, own)).finding;
  // What is true of some column may be about something else, and what is true of none is doubtful.
  if (predicates.front().is_guess &&
      (finding.verdict == Verdict::kSupported || word.sense.has(Sense::kLoose)))
    return;
  if (predicates.front().is_guess)
    finding = {.start = word.start,
               .end = word.end,
               .reason = "The sentence names no column, and holds for none. " + finding.reason};
  check.findings.push_back(std::move(finding));
}

}  // namespace assay::reports::claims
