#include "features/reports/claims/predicate.h"

#include <fmt/core.h>

#include <cmath>

#include "base/text.h"
#include "features/reports/claims/binding/contests.h"
#include "features/reports/claims/binding/sides.h"
#include "features/reports/claims/quantifier.h"

namespace assay::reports::claims {
namespace {

using enum Cue;
using Test = Predicate::Test;

// A change of less than this is "flat".
constexpr double kFlat = 0.03;

class PredicateFinder {
 public:
  PredicateFinder(const Binding& binding, std::size_t relation, bool is_for_each, bool is_stepwise,
                  std::vector<Predicate>& all)
      : binding_(binding),
        sentence_(binding.sentence),
        at_(relation),
        word_(sentence_[relation]),
        phrase_(sentence_.phrase_at(relation)),
        clause_(sentence_.clauses[phrase_.clause]),
        is_for_each_(is_for_each),
        is_stepwise_(is_stepwise),
        all_(all) {}

  void find() {
    const auto is_level = [](const Measure& measure) { return !measure.has(Vocabulary::kChange); };
    const Phrase& subject = phrase_.role == Phrase::Role::kSubject
                                ? phrase_
                                : sentence_.phrases_of(phrase_.clause).front();
    const auto move = word_.is(kCompare) ? sentence_.find(subject, {kMove}) : std::nullopt;
    naming_ = binding_.metrics.of(subject, word_.is(kSign) ? MeasureFilter(any_measure) : is_level);
    std::vector<Rows> rows = binding_.rows.of_clause(subject);
    if (!is_for_each_ && sentence_.has(subject, {kExtreme})) rows = rows_meant(binding_, subject);
    if (is_for_each_ && sentence_.has(clause_, {kStart, kEnd}) && rows.size() > 1)
      rows.erase(rows.begin());
    if (!rows.empty() && (is_for_each_ || names_any(rows.front()))) rows.resize(1);
    for (const Metric& metric : metrics(subject)) {
      for (const Rows& own : rows) {
        if (word_.is(kSign))
          add({{metric, own}}, word_.sense.sign);
        else if (move &&
                 (word_.sense.has(Sense::kOfSpeed) || word_.sense.has(Sense::kOfSize) ||
                  is_one_of(sentence_[at_ + 1].word, {"than", "quickly", "sharply", "slowly"}) ||
                  *move > at_))
          add_rival_changes({metric, own}, sentence_[*move]);
        else
          add_pairs({metric, own});
      }
    }
  }

 private:
  std::vector<Metric> metrics(const Phrase& subject) {
    if (word_.is(kSign) && !naming_.is_own) {
      const auto hints = binding_.metrics.names().hinted({at_, at_ + 1}, any_measure);
      return hints.empty() ? std::vector<Metric>() : std::vector<Metric>{{hints.front()}};
    }
    // In "loans are more often late", what follows the word is what it compares.
    std::vector<Metric> after = word_.is(kCompare) && naming_.named.size() > 1
                                    ? binding_.metrics.named({at_, subject.end}, any_measure)
                                    : std::vector<Metric>();
    if (!after.empty() && contains(naming_.named, after.front()) &&
        binding_.measure(after.front()).unit != Measure::Unit::kCount)
      return after;
    if (!naming_.named.empty()) return naming_.named;
    // "Morale improved" is not about the chief measure, as "North improved" is.
    const bool has_other_subject = sentence_
                                       .find_if({subject.first, at_ + (word_.is(kCompare) ? 3 : 0)},
                                                [](const Term& term) {
                                                  return term.is_unknown() &&
                                                         !term.word.ends_with("ed") &&
                                                         !term.word.ends_with("ly");
                                                })
                                       .has_value();
    const bool has_rows = is_for_each_ || sentence_.find_if({0, sentence_.topic.first},
                                                            std::mem_fn(&Term::is_mention));
    if (naming_.guessed.empty() || !has_rows) return {};
    is_guess_ = has_other_subject;
    return is_guess_ ? naming_.guessed : std::vector<Metric>{naming_.guessed.front()};
  }

  void add(const Quantity& quantity, int direction) {
    Predicate predicate{{&binding_, quantity, 1, direction, !naming_.named.empty()},
                        word_.is(kEqual)                     ? Test::kNearZero
                        : word_.sense.has(Sense::kInclusive) ? Test::kSignOrZero
                                                             : Test::kSign};
    if (word_.is(kEqual) && quantity.form == Quantity::Form::kDifference)
      predicate.reading.quantity.form = Quantity::Form::kGrowth;
    predicate.is_guess = is_guess_;
    predicate.is_denied = is_for_each_ ? is_each_denied(sentence_, at_) : sentence_.is_denied(at_);
    if (direction != 0 || word_.is(kEqual)) all_.push_back(std::move(predicate));
  }

  void add_pairs(const Slice& slice) {
    const Sides sides(binding_, phrase_.clause, word_, is_stepwise_);
    const bool has_base = !sentence_.bases_of(phrase_.clause).empty();
    // "Higher prices" compares nothing.
    if (word_.is(kCompare) && !has_base && !word_.sense.has(Sense::kOfPlan) &&
        (sentence_[at_ + 1].kind == Term::Kind::kWord && sentence_[at_ + 1].is(kNone)))
      return;
    std::vector<Quantity> pairs = sides.of(slice);
    // Of "rose in March", only the step from February is meant.
    const bool is_open =
        binding_.dataset.time && slice.rows[*binding_.dataset.time].ids.size() != 1;
    if (!pairs.empty() && !is_open) pairs.resize(1);
    for (const Quantity& pair : pairs)
      add(pair, binding_.direction(word_.sense, pair.subject.metric));
    if (!pairs.empty() || word_.is(kEqual) ||
        (word_.is(kCompare) && !word_.sense.has(Sense::kOfPlan)))
      return;
    for (const Metric& column : sides.change_columns(naming_)) {
      if (is_for_each_ || binding_.measure(column).is_additive() || names_any(slice.rows))
        add({{column, slice.rows}}, binding_.direction(word_.sense, slice.metric));
    }
  }

  // As in "North grew faster than South".
  void add_rival_changes(const Slice& slice, const Term& move) {
    const std::vector<Quantity> rivals = Sides(binding_, phrase_.clause, word_).stated(slice);
    if (rivals.empty() || is_for_each_) return;
    Sides own(binding_, phrase_.clause, move);
    own.against_nothing();
    const int direction = binding_.direction(move.sense, slice.metric) * word_.sense.sign;
    const auto change_of = [&](const Slice& side, Quantity::Form form) -> std::optional<Quantity> {
      std::vector<Quantity> pairs = own.of(side);
      const std::vector<Metric> columns = own.change_columns({.named = {side.metric}});
      if (pairs.empty())
        return columns.empty() ? std::nullopt
                               : std::optional(Quantity{{columns.front(), side.rows}});
      pairs.front().form = form;
      return pairs.front();
    };
    for (const auto form : {Quantity::Form::kGrowth, Quantity::Form::kDifference}) {
      const auto first = change_of(rivals.front().subject, form);
      const auto second = change_of(rivals.front().base, form);
      const auto limit = second ? binding_.evaluator.value(*second) : std::nullopt;
      if (!first || !limit || direction == 0) return;
      const Stated bound{.figure = {.value = std::abs(*limit), .sign = *limit < 0 ? -1 : 1},
                         .bound = direction};
      all_.push_back({{&binding_, *first}, Test::kFigures, {bound}});
      if (word_.sense.has(Sense::kOfSpeed)) return;
    }
  }

  const Binding& binding_;
  const Sentence& sentence_;
  std::size_t at_;
  const Term& word_;
  const Phrase& phrase_;
  const Clause& clause_;
  bool is_for_each_;
  bool is_stepwise_;
  Naming naming_;
  bool is_guess_ = false;
  std::vector<Predicate>& all_;
};

}  // namespace

bool Predicate::holds(double value) const {
  value *= reading.factor;
  const auto agreed = [&](const Stated& stated) {
    return agrees(stated, reading.direction, value);
  };
  const bool is_met = test == Test::kFigures    ? std::ranges::all_of(figures, agreed)
                      : test == Test::kNearZero ? std::abs(value) <= kFlat
                                                : value * reading.direction > 0 ||
                                                      (test == Test::kSignOrZero && value == 0);
  return is_met != is_denied;
}

std::string Predicate::condition() const {
  std::vector<std::string> parts;
  const auto part = [&](int bound, bool is_inclusive, double limit) {
    parts.push_back(fmt::format("{}{} {}",
                                bound > 0   ? ">"
                                : bound < 0 ? "<"
                                            : "",
                                is_inclusive || bound == 0 ? "=" : "", limit / reading.factor));
  };
  if (test == Test::kNearZero) parts.push_back(fmt::format("within {} of 0", kFlat));
  if (test == Test::kSign || test == Test::kSignOrZero)
    part(reading.direction, test == Test::kSignOrZero, 0);
  for (const Stated& stated : figures) {
    const int way = reading.direction < 0 ? -1 : 1;
    part(stated.bound * way, stated.is_inclusive,
         stated.figure.value * (stated.figure.sign < 0 ? -1 : way));
  }
  return (is_denied ? "not " : "") + join(parts, " and ");
}

std::optional<std::size_t> relation_of(const Sentence& sentence, std::size_t clause) {
  const Clause& own = sentence.clauses[clause];
  const auto compare = sentence.find(own, {kCompare});
  const bool has_base = !sentence.bases_of(clause).empty();
  if (compare && (has_base || !sentence.has(own, {kMove}))) return compare;
  if (sentence.has(own, {kGap})) return std::nullopt;
  const auto move = sentence.find_if(own, [](const Term& term) {
    return term.is(kMove) && term.sense.sign != 0 && !term.is_column_word;
  });
  const auto sign = sentence.find(own, {kSign});
  return sign && (!move || sentence[*move].word == "growth") ? sign
         : move                                              ? move
                                                             : sentence.find(own, {kEqual});
}

std::vector<Predicate> predicates_of(std::span<const Binding> bindings, std::size_t relation,
                                     bool is_for_each, bool is_stepwise) {
  std::vector<Predicate> all;
  if (bindings.empty()) return all;
  const Sentence& sentence = bindings.front().sentence;
  const Clause& clause = sentence.clauses[sentence.phrase_at(relation).clause];
  for (const Binding* binding : best_covering(bindings, clause))
    PredicateFinder(*binding, relation, is_for_each, is_stepwise, all).find();
  if (std::ranges::any_of(all, [](const Predicate& each) { return each.reading.names_metric; }))
    std::erase_if(all, [](const Predicate& each) { return !each.reading.names_metric; });
  return all;
}

}  // namespace assay::reports::claims
