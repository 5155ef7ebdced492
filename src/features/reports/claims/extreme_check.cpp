#include <fmt/core.h>

#include "base/text.h"
#include "features/reports/claims/binding/contests.h"
#include "features/reports/claims/data/working.h"
#include "features/reports/claims/quantifier.h"
#include "features/reports/claims/relation_check.h"

namespace assay::reports::claims {
namespace {

using enum Cue;

// The places on the axis of the contest's subject, with their values.
std::vector<Point> subject_points(const Evaluator& evaluator, const Contest& contest) {
  std::vector<Point> points;
  for (std::uint32_t place = 0;
       place < (contest.axis.length ? evaluator.size(contest.axis) : contest.subject.size());
       ++place) {
    const std::uint32_t own = contest.axis.length ? place : contest.subject[place];
    if (contest.axis.length && !std::ranges::binary_search(
                                   contest.subject, evaluator.members(contest.axis, place).front()))
      continue;
    const auto quantity = evaluator.at(contest.quantity, contest.axis, own);
    const auto value = quantity ? evaluator.value(*quantity) : std::nullopt;
    if (!value) return {};
    points.push_back({own, *value});
  }
  return points;
}

std::string name_of(const Binding& binding, const Axis& axis, std::span<const Point> points) {
  std::vector<std::string> names;
  for (const Point& point : points) {
    Rows rows = binding.evaluator.all_rows();
    rows[axis.dimension].ids = binding.evaluator.members(axis, point.place);
    names.push_back(describe(binding.dataset, rows));
  }
  return join(names, " and ");
}

// Whether the result's rows are in the contest's order, so that those after its LIMIT would all
// lose.
bool is_in_order(const Evaluator& evaluator, const Contest& contest) {
  const Quantity& quantity = contest.quantity;
  const std::vector<double>& values =
      evaluator.dataset().measures[quantity.subject.metric.measure].values;
  return quantity.form == Quantity::Form::kValue &&
         quantity.subject.metric.form == Metric::Form::kPlain &&
         std::ranges::is_sorted(values, {}, [&](double value) { return -value * contest.sign; });
}

// Nothing if the results cannot settle it.
std::optional<Finding> judge(const Term& word, const Binding& binding, Contest contest) {
  const Evaluator& evaluator = binding.evaluator;
  const std::vector<Point> own = subject_points(evaluator, contest);
  // "North and East were the largest" means the first two places, and "in the top three" any of
  // three.
  contest.count = std::max(contest.count, own.size());
  const std::vector<Point> right = winners(evaluator, contest);
  if (own.empty() || right.empty() || (binding.lacks_rows() && !is_in_order(evaluator, contest)))
    return std::nullopt;
  const auto [least, most] = std::minmax(right.front().value, right.back().value);
  Finding finding{.start = word.start, .end = word.end, .verdict = Verdict::kSupported};
  const std::size_t size = evaluator.ranking(contest.quantity, contest.axis).size();
  const std::string place = fmt::format(
      "{}the {}{}", contest.rank > 1 ? fmt::format("number {} from ", contest.rank) : "",
      contest.sign > 0 ? "highest" : "lowest",
      contest.count > 1 ? fmt::format(" {}", contest.count) : "");
  if (std::ranges::all_of(
          own, [&](const Point& point) { return point.value >= least && point.value <= most; })) {
    finding.working =
        working_of(evaluator, *evaluator.at(contest.quantity, contest.axis, own.front().place));
    finding.working["formula"] =
        fmt::format("{} is {}{} of {}", json::text_of(finding.working["formula"]),
                    contest.count > 1 ? "among " : "", place, size);
    return finding;
  }
  finding.verdict = Verdict::kContradicted;
  finding.expected = name_of(binding, contest.axis, right);
  finding.reason =
      fmt::format("By {}{}, {} is {}, at {}. {} has {}.",
                  contest.quantity.form == Quantity::Form::kValue ? "" : "the change in ",
                  binding.measure(contest.quantity.subject.metric).title, place, finding.expected,
                  written_plainly(binding, contest.quantity, right.front().value),
                  as_sentence(name_of(binding, contest.axis, {&own.front(), 1})),
                  written_plainly(binding, contest.quantity, own.front().value));
  return finding;
}

std::optional<Finding> beaten_at_another_time(const Term& word, const Binding& binding,
                                              Contest contest) {
  const std::vector<Point> own = subject_points(binding.evaluator, contest);
  Members& time = contest.quantity.subject.rows[*binding.dataset.time];
  for (std::uint32_t period = 0; !own.empty() && period < binding.evaluator.timeline()->size();
       ++period) {
    time.ids = {period};
    const std::vector<Point> best = winners(binding.evaluator, contest);
    if (best.empty() || (best.front().value - own.front().value) * contest.sign <= 0) continue;
    const Quantity other =
        *binding.evaluator.at(contest.quantity, contest.axis, best.front().place);
    return Finding{
        .start = word.start,
        .end = word.end,
        .verdict = Verdict::kContradicted,
        .reason = fmt::format("{} is {}.", as_sentence(describe(binding.evaluator, other)),
                              written_plainly(binding, other, best.front().value))};
  }
  return std::nullopt;
}

// Whether the word speaks of something that no result has, as "the most efficient" may.
bool is_of_something_else(const Sentence& sentence, std::size_t at) {
  const Term& next = sentence[at + (sentence[at + 1].word == "-" ? 2 : 1)];
  return next.is_unknown() && next.vocabulary->suggests.none() &&
         (is_one_of(sentence[at].word, {"most", "least", "fewest", "highest", "lowest"}) ||
          !sentence.find_if({0, sentence.topic.first}, std::mem_fn(&Term::is_value))) &&
         !sentence.find_if({at, std::min(at + 4, sentence.topic.first)},
                           std::mem_fn(&Term::is_row_noun));
}

class ExtremeCheck {
 public:
  ExtremeCheck(SentenceCheck& check, std::size_t at)
      : check_(check),
        sentence_(check.sentence),
        at_(at),
        clause_(sentence_.phrase_at(at).clause) {}

  void run() {
    for (const Binding* binding : best_covering(check_.bindings, sentence_.clauses[clause_])) {
      for (Contest& contest : contests_of(*binding, at_)) {
        if (!contest.subject.empty()) contests_.emplace_back(binding, std::move(contest));
      }
    }
    narrow();
    std::vector<Outcome> outcomes;
    for (const auto& [binding, contest] : contests_) {
      if (auto found = judge_each(*binding, contest))
        outcomes.push_back({binding, contest.quantity.subject.metric, std::move(*found), &contest});
    }
    if (outcomes.empty())
      return contests_.empty() ? void() : leave_unverified(check_, clause_, at_);
    Outcome& decisive =
        decide(outcomes, lists_measures(sentence_, {at_, sentence_.clauses[clause_].end}));
    if (decisive.finding.verdict == Verdict::kSupported)
      check_followers(*decisive.binding, *decisive.contest);
    check_.findings.push_back(std::move(decisive.finding));
  }

 private:
  template <class Test>
  void prefer(Test test) {
    if (std::ranges::any_of(contests_, test)) std::erase_if(contests_, std::not_fn(test));
  }

  // "Every region peaked in March" is said of each.
  std::optional<Finding> judge_each(const Binding& binding, const Contest& contest) const {
    if (contest.is_of_all_time && contest.rank == 1) {
      if (auto beaten = beaten_at_another_time(sentence_[at_], binding, contest)) return beaten;
    }
    const std::vector<Quantifier> quantifiers = quantifiers_of(sentence_, clause_);
    const bool is_of_each =
        !quantifiers.empty() && quantifiers.back().kind == Quantifier::Kind::kEvery;
    const auto axis = is_of_each
                          ? axis_of(binding, quantifiers.back(), contest.quantity.subject.rows)
                          : std::nullopt;
    if (!axis || axis->dimension == contest.axis.dimension)
      return judge(sentence_[at_], binding, contest);
    std::optional<Finding> found;
    for (const Point& point : binding.evaluator.ranking(contest.quantity, *axis)) {
      Contest own = contest;
      own.quantity = *binding.evaluator.at(contest.quantity, *axis, point.place);
      found = judge(sentence_[at_], binding, own);
      if (!found || found->verdict == Verdict::kSupported) continue;
      found->reason =
          fmt::format("Not for {}. {}", name_of(binding, *axis, {&point, 1}), found->reason);
      break;
    }
    return found;
  }

  void narrow() {
    prefer([](const auto& each) { return each.second.is_named; });
    if (contests_.empty() || contests_.front().second.is_named) return;
    // With no column named, a figure beside it that is supported tells which is meant.
    const auto known = check_.supported.lower_bound(sentence_.clauses[clause_].first);
    const auto is_of_figure = [&](const auto& each) {
      return known != check_.supported.end() && each.first == known->second.binding &&
             each.second.quantity.subject.metric == known->second.quantity.subject.metric;
    };
    const bool has_figure = std::ranges::any_of(contests_, is_of_figure);
    if (!has_figure && is_of_something_else(sentence_, at_)) contests_.clear();
    std::erase_if(contests_, [&](const auto& each) {
      return has_figure && !is_of_figure(each) &&
             each.second.quantity.subject.metric.measure != each.first->metrics.chief();
    });
  }

  // As in "North led, followed by East and South".
  void check_followers(const Binding& binding, Contest contest) {
    if (clause_ + 1 == sentence_.clauses.size()) return;
    const Clause& next = sentence_.clauses[clause_ + 1];
    const auto word = sentence_.find(next, {kFollowedBy});
    contest.rank += std::max(contest.count, contest.subject.size());
    for (std::size_t at = word.value_or(next.end); at < next.end; ++at) {
      if (binding.rows.dimension_of(sentence_[at]) != contest.axis.dimension) continue;
      contest.subject = binding.rows.named({at, at + 1})
                            .value_or(binding.evaluator.all_rows())[contest.axis.dimension]
                            .ids;
      contest.count = 1;
      if (auto found = judge(sentence_[at], binding, contest))
        check_.findings.push_back(std::move(*found));
      ++contest.rank;
    }
  }

  SentenceCheck& check_;
  const Sentence& sentence_;
  std::size_t at_;
  std::size_t clause_;
  std::vector<std::pair<const Binding*, Contest>> contests_;
};

}  // namespace

void check_extremes(SentenceCheck& check, std::size_t clause) {
  const Clause& own = check.sentence.clauses[clause];
  for (std::size_t at = own.first; at < own.end; ++at) {
    const bool is_vague =
        check.sentence.has({own.first, at}, {kOneOf}) || check.sentence.is_denied(at);
    if (check.sentence[at].is(kExtreme) && !is_vague &&
        check.sentence.phrase_at(at).role == Phrase::Role::kSubject)
      ExtremeCheck(check, at).run();
  }
}

}  // namespace assay::reports::claims
