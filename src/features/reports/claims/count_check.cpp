#include <fmt/core.h>

#include <cmath>

#include "base/text.h"
#include "features/reports/claims/data/working.h"
#include "features/reports/claims/figure_readings.h"
#include "features/reports/claims/predicate.h"
#include "features/reports/claims/quantifier.h"
#include "features/reports/claims/relation_check.h"

namespace assay::reports::claims {
namespace {

using enum Cue;
using Kind = Quantifier::Kind;

// The most rankings that one claim such as "every region grew in every month" may take.
constexpr std::size_t kMostRankings = 500;

// The places on an axis for which a predicate holds, and those for which it does not.
struct Tally {
  Axis axis;
  MemberIds met;
  MemberIds unmet;
  bool lacks_values = false;
  MemberIds named;  // The members that the clause names on the axis.
};

std::string names_of(const Binding& binding, const Axis& axis,
                     std::span<const std::uint32_t> places) {
  constexpr std::size_t kMostNamed = 5;
  std::vector<std::string> names;
  for (const std::uint32_t place : places.first(std::min(places.size(), kMostNamed))) {
    Rows rows = binding.evaluator.all_rows();
    rows[axis.dimension].ids = binding.evaluator.members(axis, place);
    names.push_back(describe(binding.dataset, rows));
  }
  return join(names, ", ") + (places.size() > kMostNamed
                                  ? fmt::format(" and {} more", places.size() - kMostNamed)
                                  : "");
}

// The longest run of places, or with `last`, the run that ends there.
std::size_t streak_in(const MemberIds& places, std::optional<std::uint32_t> last) {
  std::size_t longest = 0;
  std::size_t run = 0;
  for (std::size_t at = 0; at < places.size(); ++at) {
    run = at > 0 && places[at] == places[at - 1] + 1 ? run + 1 : 1;
    if (!last || places[at] == last) longest = std::max(longest, run);
  }
  return longest;
}

// With no column named, a bound is about the one whose values are of its size.
const Reading& nearest_in_size(std::span<const Reading> readings, double size) {
  return *std::ranges::min_element(readings, {}, [&](const Reading& reading) {
    if (reading.quantity.form != Quantity::Form::kValue) return 0.0;
    const auto mean = reading.binding->evaluator.value(Slice{
        reading.quantity.subject.metric, reading.quantity.subject.rows, Slice::Aggregate::kMean});
    return orders_apart(mean.value_or(0) * reading.factor, size);
  });
}

// Whether the place is among the rows' labels, as a city is among those of its country.
bool is_there(const Binding& binding, Rows rows, const Axis& axis, std::uint32_t place) {
  if (binding.dataset.time) rows[*binding.dataset.time] = {};
  rows[axis.dimension] = {binding.evaluator.members(axis, place)};
  return !binding.evaluator.select(rows, 1).empty();
}

class QuantifiedCheck {
 public:
  QuantifiedCheck(SentenceCheck& check, std::size_t clause, std::vector<Quantifier> quantifiers)
      : check_(check),
        sentence_(check.sentence),
        clause_(clause),
        quantifiers_(std::move(quantifiers)),
        first_(quantifiers_.front()),
        word_(sentence_[first_.term]) {}

  bool run() {
    std::optional<Finding> first;
    for (const Predicate& predicate : predicates()) {
      std::optional<Tally> tally = count(predicate);
      if (!tally || !restrict(*tally)) continue;
      Finding finding = judge(predicate, *tally);
      if (!first || finding.verdict == Verdict::kSupported) first = std::move(finding);
      if (first->verdict == Verdict::kSupported) break;
    }
    if (first) check_.findings.push_back(std::move(*first));
    return first.has_value();
  }

 private:
  bool is_over_time() const {
    return std::ranges::any_of(quantifiers_, [&](const Quantifier& each) {
      return is_about_time(sentence_[each.noun]) ||
             (each.kind == Kind::kOnly && each.noun == each.term &&
              !sentence_.find_if(sentence_.clauses[clause_],
                                 [](const Term& term) { return term.kind == Term::Kind::kLabel; }));
    });
  }

  std::vector<const Phrase*> valued_phrases() const {
    std::vector<const Phrase*> all;
    for (const Phrase& phrase : sentence_.phrases_of(clause_)) {
      if (phrase.figure && sentence_[*phrase.figure].stated.place == 0) all.push_back(&phrase);
    }
    return all;
  }

  // In "every store over 100 m² made more than 5", the first bound says which stores are meant.
  bool restrict(Tally& tally) const {
    const std::vector<const Phrase*> valued = valued_phrases();
    if (valued.size() < 2) return true;
    const std::vector<Predicate> conditions = from_figures(*valued.front());
    const auto meant =
        valued.size() > 2 || conditions.empty() ? std::nullopt : count(conditions.front());
    if (!meant || meant->met.empty()) return false;
    const auto is_not_meant = [&](std::uint32_t place) {
      return !std::ranges::binary_search(meant->met, place);
    };
    std::erase_if(tally.met, is_not_meant);
    std::erase_if(tally.unmet, is_not_meant);
    return !tally.met.empty() || !tally.unmet.empty();
  }

  // The phrase's bound, or both of those in "between 5 and 7".
  std::vector<Predicate> from_figures(const Phrase& phrase) const {
    std::vector<Stated> figures;
    for (const Phrase& other : sentence_.phrases_of(clause_)) {
      if (!other.figure ||
          (&other != &phrase && *other.figure != sentence_[*phrase.figure].stated.last_in_list))
        continue;
      Stated stated = sentence_[*other.figure].stated;
      const bool is_reached = sentence_.has({other.first, *other.figure}, {kReach}) ||
                              (stated.figure.unit == Figure::Unit::kMultiple && stated.relation);
      if (stated.bound == 0 && is_reached)
        std::tie(stated.bound, stated.is_inclusive) = std::pair(1, true);
      if (stated.bound != 0) figures.push_back(stated);
    }
    std::vector<Predicate> all;
    if (figures.empty()) return all;
    const Readings readings =
        readings_of(check_.bindings, phrase, /*is_for_each=*/true, is_over_time());
    const bool is_denied = is_each_denied(sentence_, *phrase.figure);
    for (const Reading& reading : readings.all) {
      if (reading.is_likeliest && reading.names_metric)
        all.push_back({reading, Predicate::Test::kFigures, figures, is_denied});
    }
    if (all.empty() && !readings.all.empty())
      all.push_back({nearest_in_size(readings.all, figures.front().figure.value),
                     Predicate::Test::kFigures, figures, is_denied});
    return all;
  }

  std::vector<Predicate> predicates() const {
    const std::vector<const Phrase*> valued = valued_phrases();
    if (!valued.empty())
      return sentence_.has(sentence_.clauses[clause_], {kMean, kTotal}) &&
                     first_.kind == Kind::kEvery && word_.word != "every"
                 ? std::vector<Predicate>()
                 : from_figures(*valued.back());
    const auto relation = relation_of(sentence_, clause_);
    if (!relation || sentence_.has(sentence_.clauses[clause_], {kExtreme})) return {};
    std::vector<Predicate> all =
        predicates_of(check_.bindings, *relation, /*is_for_each=*/true, is_over_time());
    if (!all.empty() && all.front().is_guess &&
        all.front().reading.quantity.subject.metric != all.back().reading.quantity.subject.metric)
      return {};
    // Of "grew", from the first period to the last or in the last step, only the likelier is
    // counted.
    const auto twins = std::ranges::unique(all, {}, [](const Predicate& each) {
      return std::pair(each.reading.binding, each.reading.quantity.subject.metric);
    });
    all.erase(twins.begin(), twins.end());
    return all;
  }

  // The quantity for each combination of the places that further quantifiers and lists range over.
  std::vector<Quantity> instances(const Binding& binding, const Quantity& quantity,
                                  const Axis& counted) const {
    std::vector<Axis> axes;
    for (const Quantifier& other : std::span(quantifiers_).subspan(1)) {
      const auto axis = axis_of(binding, other, quantity.subject.rows);
      if (axis && axis->dimension != counted.dimension && !contains(axes, *axis))
        axes.push_back(*axis);
    }
    for (std::size_t at = 0; at < quantity.subject.rows.size(); ++at) {
      const bool is_list = quantity.subject.rows[at].ids.size() > 1 &&
                           !quantity.subject.rows[at].are_excluded && at != binding.dataset.time;
      if (is_list && at != counted.dimension &&
          !sentence_.has(sentence_.clauses[clause_], {kTotal}))
        axes.push_back({at});
    }
    std::vector<Quantity> all = {quantity};
    for (const Axis& axis : axes) {
      std::vector<Quantity> split;
      for (const Quantity& whole : all) {
        for (std::uint32_t place = 0;
             place < binding.evaluator.size(axis) && split.size() <= kMostRankings; ++place) {
          const bool is_allowed = whole.subject.rows[axis.dimension].has(
              binding.evaluator.members(axis, place).front());
          if (auto part = is_allowed ? binding.evaluator.at(whole, axis, place) : std::nullopt)
            split.push_back(std::move(*part));
        }
      }
      all = std::move(split);
    }
    return all.size() > kMostRankings ? std::vector<Quantity>() : all;
  }

  // Opens the axis to all the places that compete. Returns those that the clause had named.
  MemberIds open(const Binding& binding, const Axis& axis, Quantity& quantity) const {
    Members& own = quantity.subject.rows[axis.dimension];
    const bool follows =
        quantity.form != Quantity::Form::kValue && quantity.base.rows[axis.dimension] == own;
    MemberIds named = own.are_excluded ? MemberIds() : own.ids;
    const auto span = sentence_.find_if(sentence_.clauses[clause_], [](const Term& term) {
      return term.until || term.word == "since";
    });
    if (first_.kind == Kind::kOnly || (first_.kind == Kind::kStreak && named.size() == 1)) {
      own = {};
    } else if (span && first_.kind != Kind::kStreak && quantity.lag != Quantity::Lag::kNone &&
               axis.dimension == binding.dataset.time && own.ids.size() > 1) {
      // "Rose every month from March to May" says nothing of the step into March.
      own.ids.erase(own.ids.begin());
    }
    if (follows) quantity.base.rows[axis.dimension] = own;
    return named;
  }

  std::optional<Tally> count(const Predicate& predicate) const {
    const Binding& binding = *predicate.reading.binding;
    Quantity quantity = predicate.reading.quantity;
    const auto axis = axis_of(binding, first_, quantity.subject.rows);
    if (!axis || binding.lacks_rows()) return std::nullopt;
    Tally tally{.axis = *axis, .named = open(binding, *axis, quantity)};
    // With "no", any instance that holds counts against it. Otherwise all must hold.
    const bool needs_all = first_.kind != Kind::kNone;
    std::vector<std::int8_t> states(binding.evaluator.size(*axis), -1);
    for (const Quantity& instance : instances(binding, quantity, *axis)) {
      for (const Point& point : binding.evaluator.ranking(instance, *axis)) {
        const bool holds = predicate.holds(point.value);
        if (states[point.place] < 0 || holds != needs_all) states[point.place] = holds ? 1 : 0;
      }
    }
    for (std::uint32_t place = 0; place < states.size(); ++place) {
      // Nothing is known of all the rows while one has no value. The first periods have no change.
      const bool lacks_value =
          states[place] < 0 &&
          quantity.subject.rows[axis->dimension].has(
              binding.evaluator.members(*axis, place).front()) &&
          (quantity.lag == Quantity::Lag::kNone || axis->dimension != binding.dataset.time ||
           !tally.met.empty() || !tally.unmet.empty());
      tally.lacks_values = tally.lacks_values ||
                           (lacks_value && is_there(binding, quantity.subject.rows, *axis, place));
      if (states[place] >= 0) (states[place] == 1 ? tally.met : tally.unmet).push_back(place);
    }
    return tally.met.empty() && tally.unmet.empty() ? std::nullopt
                                                    : std::optional(std::move(tally));
  }

  bool is_count_right(const Binding& binding, const Tally& tally, std::size_t count) const {
    const auto all = static_cast<double>(tally.met.size() + tally.unmet.size());
    const bool is_part = word_.is_figure() && word_.stated.figure.unit == Figure::Unit::kPercent;
    const Stated stated = word_.is_figure()
                              ? word_.stated
                              : Stated{.figure = {.value = static_cast<double>(word_.count)}};
    const auto size = size_after(sentence_, first_);
    // The first period has no change, but may be counted among the periods.
    const double said = size ? sentence_[*size].stated.figure.value : all;
    const bool is_size_right = said == all ||
                               said == static_cast<double>(binding.evaluator.size(tally.axis)) ||
                               (is_over_time() && said == all + 1);
    return is_size_right &&
           agrees(stated, 1,
                  is_part ? 100 * static_cast<double>(count) / all : static_cast<double>(count));
  }

  std::size_t counted(const Tally& tally) const {
    if (first_.kind != Kind::kStreak) return tally.met.size();
    const bool has_end = tally.named.size() == 1 && !tally.axis.length;
    return streak_in(tally.met, has_end ? std::optional(tally.named.front()) : std::nullopt);
  }

  bool is_negated() const {
    return first_.kind == Kind::kEvery && sentence_[first_.term - 1].is(kNot);
  }

  bool is_right(const Binding& binding, const Tally& tally) const {
    if (first_.kind == Kind::kEvery) return tally.unmet.empty() != is_negated();
    if (first_.kind == Kind::kNone) return tally.met.empty();
    if (first_.kind != Kind::kOnly) return is_count_right(binding, tally, counted(tally));
    MemberIds members;
    for (const std::uint32_t place : tally.met)
      std::ranges::copy(binding.evaluator.members(tally.axis, place), std::back_inserter(members));
    return tally.named.empty() ? tally.met.size() == 1 : members == tally.named;
  }

  Finding refutation(const Binding& binding, const Tally& tally) const {
    const std::size_t all = tally.met.size() + tally.unmet.size();
    const std::size_t count = counted(tally);
    std::string reason = fmt::format("It holds for {} of {}", tally.met.size(), all);
    if (!tally.met.empty() && !tally.unmet.empty()) {
      reason += first_.kind == Kind::kEvery
                    ? ", and not for " + names_of(binding, tally.axis, tally.unmet)
                    : ": " + names_of(binding, tally.axis, tally.met);
    }
    if (first_.kind == Kind::kStreak) reason += fmt::format(". The run is {} long", count);
    const bool is_lone_count = first_.kind >= Kind::kCount && !size_after(sentence_, first_);
    return {
        .start = word_.start,
        .end = word_.end,
        .verdict = Verdict::kContradicted,
        .reason = reason + ".",
        .expected = is_lone_count ? std::to_string(count) : fmt::format("{} of {}", count, all)};
  }

  Finding judge(const Predicate& predicate, const Tally& tally) const {
    const Binding& binding = *predicate.reading.binding;
    if (!is_right(binding, tally)) return refutation(binding, tally);
    const std::size_t all = tally.met.size() + tally.unmet.size();
    if (tally.lacks_values && first_.kind <= Kind::kOnly && !is_negated())
      return {.start = word_.start,
              .end = word_.end,
              .reason = fmt::format("Only {} have the values that this needs.", all)};
    Finding finding{.start = word_.start, .end = word_.end, .verdict = Verdict::kSupported};
    const auto example =
        binding.evaluator.at(predicate.reading.quantity, tally.axis,
                             (tally.met.empty() ? tally.unmet : tally.met).front());
    if (example && binding.evaluator.value(*example))
      finding.working = working_of(binding.evaluator, *example);
    finding.working["formula"] =
        fmt::format("count of the {} for which {} {}, here shown for one", all,
                    json::text_of(finding.working["formula"]), predicate.condition());
    finding.working["computed"] = counted(tally);
    return finding;
  }

  SentenceCheck& check_;
  const Sentence& sentence_;
  std::size_t clause_;
  std::vector<Quantifier> quantifiers_;
  Quantifier first_;
  const Term& word_;
};

}  // namespace

bool check_quantified(SentenceCheck& check, std::size_t clause) {
  std::vector<Quantifier> quantifiers = quantifiers_of(check.sentence, clause);
  // "Stayed" ranges over nothing in a result without time.
  for (; !quantifiers.empty(); quantifiers.erase(quantifiers.begin())) {
    if (QuantifiedCheck(check, clause, quantifiers).run()) return true;
    if (quantifiers.front().kind != Kind::kEvery) break;
  }
  return false;
}

}  // namespace assay::reports::claims
