#include "features/reports/claims/binding/sides.h"

#include "base/text.h"

namespace assay::reports::claims {
namespace {

using enum Cue;

Quantity difference(Slice subject, Slice base) {
  return {std::move(subject), Quantity::Form::kDifference, std::move(base)};
}

// The subject at one time against itself at another. Nothing if either is missing.
void add_change(const Slice& subject, std::size_t time, MemberIds now, MemberIds before,
                std::vector<Quantity>& all) {
  if (now.empty() || before.empty() || now == before) return;
  Quantity pair = difference(subject, subject);
  pair.subject.rows[time] = {std::move(now)};
  pair.base.rows[time] = {std::move(before)};
  if (!contains(all, pair)) all.push_back(std::move(pair));
}

void append(std::vector<Quantity> more, std::vector<Quantity>& all) {
  std::ranges::move(more, std::back_inserter(all));
}

}  // namespace

std::optional<std::size_t> Sides::find_in_bases(std::initializer_list<Cue> cues) const {
  for (const Phrase* base : bases_) {
    if (const auto found = sentence_.find(*base, cues)) return found;
  }
  return std::nullopt;
}

std::optional<Rows> Sides::base_rows() const {
  Rows rows = binding_.evaluator.all_rows();
  for (const Phrase* base : bases_) {
    const std::optional<Rows> own = binding_.rows.named(*base);
    if (!own) return std::nullopt;
    for (std::size_t at = 0; at < rows.size(); ++at) {
      // "Than last month" is the month before the subject's, and not the result's last.
      const bool is_relative =
          at == binding_.dataset.time &&
          sentence_.find_if(*base, [](const Term& term) { return term.word == "last"; }) &&
          !sentence_.find_if(*base, [](const Term& term) { return term.count > 0; });
      if (rows[at].is_all() && !is_relative) rows[at] = (*own)[at];
    }
  }
  return rows;
}

std::optional<Metric> Sides::base_metric(const Metric& own) const {
  const Measure& subject = binding_.measure(own);
  const auto is_alike = [&](const Measure& other) {
    return other.is_rate() == subject.is_rate() && !other.has(Vocabulary::kChange);
  };
  for (const Phrase* base : bases_) {
    // In "5% of claims were denied", the claims are not the denied ones.
    const bool is_whole =
        base->role == Phrase::Role::kWhole &&
        std::ranges::any_of(sentence_.phrases_of(clause_), [&](const Phrase& phrase) {
          return phrase.role == Phrase::Role::kSubject &&
                 contains(binding_.metrics.named(phrase, any_measure), own);
        });
    const std::vector<Metric> named = binding_.metrics.named(*base, [&](const Measure& other) {
      return is_alike(other) && (!is_whole || &other != &subject);
    });
    if (named.empty() || contains(named, own)) continue;
    if (!binding_.measure(named.front()).is_baseline()) return named.front();
    const auto fitting =
        binding_.metrics.counterpart(own.measure, binding_.measure(named.front()).traits &
                                                      (Vocabulary::kPlan | Vocabulary::kPrior));
    return fitting && contains(named, Metric{*fitting}) ? Metric{*fitting} : named.front();
  }
  return std::nullopt;
}

void Sides::set_rows(const Rows& named, Quantity& pair) const {
  std::vector<std::size_t> open;
  for (std::size_t at = 0; at < named.size(); ++at) {
    if (named[at].is_all()) continue;
    if (pair.subject.rows[at].is_all()) open.push_back(at);
    pair.base.rows[at] = named[at];
  }
  // What only the other side names is said of both, unless nothing else tells them apart.
  Slice both = pair.subject;
  for (const std::size_t at : open) both.rows[at] = named[at];
  if (both != pair.base || open.empty()) {
    pair.subject = std::move(both);
    return;
  }
  const std::size_t apart =
      contains(open, binding_.dataset.time) ? *binding_.dataset.time : open.front();
  if (apart == binding_.dataset.time) {
    const Timeline& timeline = *binding_.evaluator.timeline();
    MemberIds latest = {timeline.size() - 1};
    if (named[apart].ids.size() > 1) latest = timeline.shifted(named[apart].ids, 1);
    if (!latest.empty()) both.rows[apart] = {std::move(latest)};
  } else if (binding_.dataset.dimensions[apart].size() == 2) {
    both.rows[apart] = {{1 - named[apart].ids.front()}};
  } else if (is_stepwise_ || sentence_.has(sentence_.clauses[clause_], {kEvery, kNo, kOnly}) ||
             sentence_.find_if(sentence_.clauses[clause_], [](const Term& term) {
               return term.is_figure() && term.stated.role == Stated::Role::kCount;
             })) {
    both.rows[apart].are_excluded = true;
  }
  pair.subject = std::move(both);
}

// As in "above the average" and "more than all the others combined".
std::vector<Quantity> Sides::against_others(const Quantity& pair) const {
  const bool is_mean = find_in_bases({kMean}).has_value();
  if (!is_mean && !find_in_bases({kRest, kTotal, kMedian})) return {};
  std::vector<Quantity> all;
  for (std::size_t at = 0; at < pair.subject.rows.size(); ++at) {
    Quantity own = pair;
    const bool is_open = pair.subject.rows[at].is_all();
    if (is_open && names_any(pair.subject.rows) && pair.subject.rows.size() > 1 &&
        !sentence_.has(sentence_.clauses[clause_], {kEvery, kNo, kNever, kAlways}))
      continue;
    own.base.rows[at] =
        find_in_bases({kRest}) && !is_open ? Members{pair.subject.rows[at].ids, true} : Members();
    // "More than any other" is more than the greatest of them.
    if (!is_open && !is_mean && !find_in_bases({kTotal, kMedian})) {
      const std::vector<Point>& others = binding_.evaluator.ranking({own.base}, {at});
      if (others.empty()) continue;
      own.base.rows[at] = {
          {(binding_.direction(relation_.sense, own.base.metric) < 0 ? others.front()
                                                                     : others.back())
               .place}};
    }
    if (is_mean) own.base = {own.base.metric, own.base.rows, Slice::Aggregate::kMeanOver, at};
    if (find_in_bases({kMedian})) own.base.aggregate = Slice::Aggregate::kMedian;
    if (own.base != own.subject) all.push_back(std::move(own));
  }
  return all;
}

std::vector<Quantity> Sides::stated(const Slice& subject) const {
  const std::optional<Rows> rows = base_rows();
  if (!rows || bases_.empty()) return {};
  Quantity pair = difference(subject, subject);
  if (const auto metric = base_metric(subject.metric)) pair.base.metric = *metric;
  set_rows(*rows, pair);
  if (pair.base == pair.subject) return against_others(pair);
  std::vector<Quantity> all = {pair};
  // In "fell to 5 in March, from 7 orders in February", the word for the measure may be any.
  pair.base.metric = subject.metric;
  if (pair.base != pair.subject && pair != all.front() &&
      !binding_.measure(all.front().base.metric).is_baseline())
    all.insert(all.begin(), pair);
  return all;
}

// As in "the gap between North and South", or between revenue and cost.
std::vector<Quantity> Sides::within_subject(const Slice& subject) const {
  std::vector<Quantity> all;
  for (std::size_t at = 0; at < subject.rows.size(); ++at) {
    const Members& members = subject.rows[at];
    if (members.ids.size() != 2 || members.are_excluded) continue;
    Quantity& pair = all.emplace_back(difference(subject, subject));
    pair.subject.rows[at].ids = {members.ids.back()};
    pair.base.rows[at].ids = {members.ids.front()};
  }
  for (const Metric& other : binding_.metrics.named(sentence_.clauses[clause_], any_measure)) {
    if (other != subject.metric && !binding_.measure(other).has(Vocabulary::kChange) &&
        binding_.measure(other).is_rate() == binding_.measure(subject.metric).is_rate())
      all.push_back(difference(subject, {other, subject.rows}));
  }
  return all;
}

std::vector<Quantity> Sides::against_counterpart(const Slice& subject,
                                                 unsigned baseline_traits) const {
  const auto other = subject.metric.form == Metric::Form::kPlain
                         ? binding_.metrics.counterpart(subject.metric.measure, baseline_traits)
                         : std::nullopt;
  if (!other) return {};
  Quantity pair = difference(subject, {{*other}, subject.rows});
  if (binding_.measure(subject.metric).is_baseline()) std::swap(pair.subject, pair.base);
  return {pair};
}

// As in "South made 5, and North was 20% higher".
std::vector<Quantity> Sides::against_earlier_clause(const Slice& subject) const {
  // In "A beats B on price, but is slower", the other side is still B.
  if (clause_ > 0 && relation_.is(kCompare) && !sentence_.bases_of(clause_ - 1).empty()) {
    if (auto same = Sides(binding_, clause_ - 1, relation_).stated(subject); !same.empty())
      return same;
  }
  const std::vector<Rows> earlier =
      clause_ == 0 ? std::vector<Rows>()
                   : binding_.rows.of(sentence_.phrases_of(clause_ - 1).front());
  if (earlier.empty() || earlier.front() == subject.rows || !names_any(earlier.front())) return {};
  return {difference(subject, {subject.metric, earlier.front()})};
}

std::vector<Quantity> Sides::over_span(const Slice& subject, const Term& span) const {
  const MemberIds& all = subject.rows[*binding_.dataset.time].ids;
  MemberIds first = binding_.rows.members_of(span.period);
  const MemberIds last = binding_.rows.members_of(*span.until);
  if (!first.empty() && !all.empty() && first.front() != all.front())
    first = binding_.evaluator.timeline()->year_before(first);
  std::vector<Quantity> pairs;
  add_change(subject, *binding_.dataset.time, last, first, pairs);
  return pairs;
}

std::vector<Quantity> Sides::over_time(const Slice& subject) const {
  if (!binding_.dataset.time || (binding_.measure(subject.metric).is_repeated &&
                                 binding_.dataset.block_dimension == binding_.dataset.time))
    return {};
  const std::size_t time = *binding_.dataset.time;
  const Timeline& timeline = *binding_.evaluator.timeline();
  const Range clause{sentence_.clauses[clause_].first,
                     bases_.empty() ? sentence_.clauses[clause_].end
                                    : std::max(bases_.back()->end, sentence_.clauses[clause_].end)};
  const bool is_yearly = sentence_.has(clause, {kYearAgo});
  if (is_stepwise_)
    return {{subject, Quantity::Form::kDifference, subject,
             is_yearly ? Quantity::Lag::kYear : Quantity::Lag::kPrevious}};
  const MemberIds every = members_between(0, timeline.size() - 1);
  const MemberIds& own = subject.rows[time].is_all() ? every : subject.rows[time].ids;
  const auto span = sentence_.find_if({0, sentence_.topic.first},
                                      [](const Term& term) { return term.until.has_value(); });
  std::vector<Quantity> all;
  if (span && !is_yearly) all = over_span(subject, sentence_[*span]);
  if (span && clause.has(*span) && !all.empty()) return all;
  const bool is_whole = own.size() == every.size();
  const bool is_from_start =
      sentence_.has(clause, {kThroughout, kStart}) ||
      (sentence_.has(clause, {kFirst}) && sentence_.has(clause, {kLatest})) ||
      find_in_bases({kFirst});
  const bool is_stepped =
      !is_from_start && (sentence_.has(clause, {kPrevious}) || find_in_bases({kLatest}));
  if (is_whole && !is_yearly && !is_stepped)
    add_change(subject, time, {own.back()}, {own.front()}, all);
  if (is_whole && is_from_start) return all;
  if (is_from_start && own.size() == 1) add_change(subject, time, own, {0}, all);
  const MemberIds now = is_whole ? MemberIds{own.back()} : own;
  add_change(subject, time, now, is_yearly ? timeline.year_before(now) : timeline.shifted(now, -1),
             all);
  const std::vector<MemberIds>& years = timeline.groups(Period::Length::kYear);
  if (is_whole && years.size() > 1 && !is_stepped)
    add_change(subject, time, years.back(), timeline.shifted(years.back(), -1), all);
  if (is_yearly || is_stepped || now.size() < 2) return all;
  add_change(subject, time, {now.back()}, {now.front()}, all);
  if (now.front() > 0 && binding_.measure(subject.metric).has(Vocabulary::kStock))
    add_change(subject, time, {now.back()}, {now.front() - 1}, all);
  return all;
}

// "Rose each month, from 5 in March to 7 in June" is about the steps between those two.
std::vector<Quantity> Sides::steps_between(const Slice& subject) const {
  Slice steps = subject;
  const MemberIds first = (*base_rows())[*binding_.dataset.time].ids;
  if (first.empty()) return over_time(steps);
  const MemberIds last =
      binding_.rows.named({bases_.back()->end, sentence_.clauses[bases_.back()->clause].end})
          .value_or(subject.rows)[*binding_.dataset.time]
          .ids;
  steps.rows[*binding_.dataset.time] = {members_between(
      first.back() + 1, last.empty() ? binding_.evaluator.timeline()->size() - 1 : last.back())};
  return over_time(steps);
}

void Sides::add_from_earlier_clause(const Slice& subject, std::vector<Quantity>& all) const {
  // In "revenue rose 5% on last year, and cost 8%", both are measured from there.
  if (bases_.empty() && (!sentence_.bases_of(clause_ - 1).empty() ||
                         sentence_.has(sentence_.clauses[clause_ - 1], {kYearAgo, kThroughout}))) {
    std::vector<Quantity> same = Sides(binding_, clause_ - 1, relation_).of(subject);
    const bool has_own_time =
        sentence_
            .find_if(sentence_.clauses[clause_],
                     [](const Term& term) { return term.kind == Term::Kind::kPeriod; })
            .has_value();
    if (!same.empty() && same.front().base.metric == subject.metric)
      all.insert(has_own_time ? all.end() : all.begin(), same.front());
  }
  // As in "it was 5 in January, and had risen 20% by June".
  if (!is_stepwise_ && binding_.dataset.time) {
    for (Quantity& pair : against_earlier_clause(subject)) {
      const Members& before = pair.base.rows[*binding_.dataset.time];
      if (!before.is_all() && before < pair.subject.rows[*binding_.dataset.time])
        all.push_back(std::move(pair));
    }
  }
}

std::vector<Quantity> Sides::of(const Slice& subject) const {
  if (is_stepwise_ && relation_.is(kMove) && binding_.dataset.time && base_rows()) {
    return steps_between(subject);
  }
  std::vector<Quantity> all = stated(subject);
  if (!all.empty() || !base_rows()) return all;
  const bool says_earlier = find_in_bases({kPrevious, kYearAgo, kLatest, kFirst, kStart}) ||
                            sentence_.has(sentence_.clauses[clause_], {kPrevious, kYearAgo});
  const bool says_plan = relation_.sense.has(Sense::kOfPlan) ||
                         binding_.measure(subject.metric).has(Vocabulary::kPlan);
  const bool has_other_side = std::ranges::any_of(bases_, [&](const Phrase* base) {
    return sentence_
        .find_if(*base, [](const Term& term) { return term.is_unknown() || term.is(kModal); })
        .has_value();
  });
  if (relation_.is(kGap)) all = within_subject(subject);
  if (all.empty() && (says_plan || relation_.is(kGap)) && !says_earlier && !relation_.is(kMove))
    all = against_counterpart(subject, Vocabulary::kPlan);
  if (!all.empty() || (has_other_side && !says_earlier && !relation_.is(kMove))) return all;
  if (!says_earlier && !relation_.is_any({kMove, kEqual})) {
    all = against_earlier_clause(subject);
    if (relation_.sense.has(Sense::kTakesObject) || relation_.is(kWithin))
      append(against_counterpart(subject, Vocabulary::kPlan), all);
    if (!all.empty()) return all;
  }
  all = against_counterpart(subject, Vocabulary::kPrior);
  if (all.empty()) all = over_time(subject);
  if (clause_ > 0 && !says_earlier) add_from_earlier_clause(subject, all);
  return all;
}

std::vector<Metric> Sides::change_columns(const Naming& naming) const {
  const std::optional<Rows> rows = base_rows();
  if (!rows || names_any(*rows) || naming.is_absent) return {};
  const auto is_change = [](const Measure& measure) { return measure.has(Vocabulary::kChange); };
  std::vector<Metric> columns;
  for (std::size_t at = 0; at < binding_.dataset.measures.size(); ++at) {
    const Measure& column = binding_.dataset.measures[at];
    const auto is_subject = [](const NameWord& word) {
      return !word.is_vague && !word.vocabulary->has(Vocabulary::kChange) &&
             !is_digit(word.text.front());
    };
    const bool is_general = std::ranges::none_of(column.names.front(), is_subject);
    // A column that does not say what changed is about the chief measure.
    const bool fits =
        naming.named.empty() || std::ranges::any_of(naming.named, [&](const Metric& metric) {
          const Measure& level = binding_.measure(metric);
          return metric.measure == at ||
                 (is_general
                      ? metric.measure == binding_.metrics.chief() || metric.measure + 1 == at
                      : std::ranges::any_of(column.names.front(), [&](const NameWord& word) {
                          return is_subject(word) && level.has_word({word.text});
                        }));
        });
    if (is_change(column) && fits) columns.push_back({at});
  }
  return columns;
}

}  // namespace assay::reports::claims
