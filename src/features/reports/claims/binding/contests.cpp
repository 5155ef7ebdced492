#include "features/reports/claims/binding/contests.h"

#include "base/text.h"
#include "features/reports/claims/binding/sides.h"

namespace assay::reports::claims {
namespace {

using enum Cue;

class ContestFinder {
 public:
  ContestFinder(const Binding& binding, std::size_t extreme)
      : binding_(binding),
        sentence_(binding.sentence),
        at_(extreme),
        word_(sentence_[extreme]),
        phrase_(sentence_.phrase_at(extreme)),
        clause_(sentence_.clauses[phrase_.clause]) {}

  std::vector<Contest> find() {
    std::vector<Rows> rows = phrase_.role == Phrase::Role::kSubject
                                 ? binding_.rows.of_clause(phrase_)
                                 : std::vector<Rows>();
    if (rows.empty()) rows = binding_.rows.of(phrase_);
    if (rows.empty()) return {};
    const Naming naming = metrics();
    for (std::size_t choice = 0; choice < rows.size(); ++choice) {
      // Only what the sentence names further on can be the subject that this clause lacks.
      if (choice > 0 && names_any(rows.front()) && !sentence_.has(clause_, {kEnd, kTotal})) break;
      for (const Axis& axis : axes(rows[choice])) {
        for (const Metric& metric : naming.named) add(rows[choice], axis, metric, naming);
        for (const Metric& metric : naming.guessed) add(rows[choice], axis, metric, naming);
      }
    }
    return std::move(contests_);
  }

 private:
  // The words that the extreme describes, as "refund rate" in "the highest refund rate".
  Range described() const {
    std::size_t end = at_ + 1;
    while (
        end < clause_.end &&
        (sentence_[end].word == "-" || sentence_[end].word == "of" ||
         sentence_[end].kind == Term::Kind::kLabel ||
         (sentence_[end].kind == Term::Kind::kWord &&
          (sentence_[end].is_column_word ||
           sentence_[end].is_any({kNone, kFiller, kMean, kTotal, kShare, kPer, kMove, kMedian})))))
      ++end;
    return {at_ + 1, end};
  }

  Naming metrics() const {
    const auto is_level = [](const Measure& measure) { return !measure.has(Vocabulary::kChange); };
    const MeasureFilter allows = change() ? MeasureFilter(is_level) : any_measure;
    Naming naming{.named = binding_.metrics.named(described(), allows)};
    const std::vector<std::size_t> hints =
        binding_.metrics.names().hinted({at_, described().end}, allows);
    const std::size_t criterion = sentence_.find({at_, phrase_.end}, {kBy}).value_or(phrase_.end);
    if (naming.named.empty())
      naming.named = binding_.metrics.named({criterion, phrase_.end}, allows);
    if (!naming.named.empty()) return naming;
    naming = binding_.metrics.of(phrase_, allows);
    // In "the busiest month, with 5 refunds", the figure need not be what is ranked.
    const bool stands_alone =
        sentence_.find_if(described(), std::mem_fn(&Term::is_row_noun)) || phrase_.figure;
    if (!hints.empty() && (stands_alone || !naming.is_own)) {
      if (!phrase_.figure && !naming.is_own) naming.named.clear();
      for (const std::size_t measure : hints) naming.named.push_back({measure});
    }
    // A word that is not understood may name any column.
    if (!naming.named.empty() || naming.guessed.size() <= 1 ||
        sentence_.find_if({at_, phrase_.end},
                          [](const Term& term) { return term.is_unknown() && !term.is_capital; }))
      return naming;
    // With nothing named, it is what a later figure measures, or the chief measure.
    const auto chief = binding_.metrics.chief();
    std::erase_if(naming.guessed, [&, first = naming.guessed.front()](const Metric& metric) {
      return metric != first && metric.measure != chief && !measures_a_figure(metric);
    });
    return naming;
  }

  // Whether the next value, which names no measure, is of the metric's kind.
  bool measures_a_figure(const Metric& metric) const {
    const auto next =
        sentence_.find_if({clause_.first, sentence_.topic.first}, std::mem_fn(&Term::is_value));
    if (!next) return false;
    const Figure::Unit unit = sentence_[*next].stated.figure.unit;
    const Measure& measure = binding_.measure(metric);
    return unit == Figure::Unit::kPercent
               ? measure.is_rate()
               : !measure.is_rate() &&
                     (unit == Figure::Unit::kMoney) == (measure.unit == Measure::Unit::kMoney);
  }

  // The word that makes it a ranking of changes, as in "the largest fall".
  std::optional<std::size_t> change() const {
    if (word_.count > 0 && !is_one_of(word_.word.substr(word_.word.size() - 2), {"st"}))
      return std::nullopt;
    // "Moved the most units" is no change.
    const auto found = sentence_.find_if({phrase_.first, clause_.end}, [](const Term& term) {
      return term.is_any({kMove, kGap, kCompare}) &&
             (term.sense.sign != 0 || !term.sense.has(Sense::kLoose));
    });
    if (!found || sentence_[at_ - 1].kind == Term::Kind::kPeriod) return std::nullopt;
    const Term& term = sentence_[*found];
    if (term.is(kCompare)) {
      const bool is_of_plan = term.sense.has(Sense::kOfPlan) ||
                              sentence_[*found + 1].vocabulary->has(Vocabulary::kPlan) ||
                              sentence_[*found + 2].vocabulary->has(Vocabulary::kPlan);
      return is_of_plan ? found : std::nullopt;
    }
    // In "fell to its lowest", the extreme is of the level.
    return *found < at_ && sentence_.has({*found, at_}, {kTo, kFrom}) ? std::nullopt : found;
  }

  // Whether the dimension's members are only the setting, as in "North's best month".
  bool is_setting(std::size_t dimension) const {
    const auto mention = sentence_.find_if({0, sentence_.topic.first}, [&](const Term& term) {
      return binding_.rows.dimension_of(term) == dimension;
    });
    if (!mention) return false;
    const Term& before = sentence_[*mention - (sentence_[*mention - 1].is(kArticle) ? 2 : 1)];
    return (sentence_[*mention + 1].word == "'s" && *mention + 3 >= at_ && *mention < at_) ||
           sentence_[*mention].until ||
           (before.is_any({kPreposition, kOf, kSince}) && *mention < at_ &&
            !word_.sense.has(Sense::kOfTime));
  }

  // As in "the best month" and "the highest of any region".
  std::optional<Axis> axis_by_noun(const Rows& rows) const {
    const std::optional<std::size_t> time = binding_.dataset.time;
    for (std::size_t at = at_ + 1; at < clause_.end; ++at) {
      const auto axis = binding_.rows.axis_named(sentence_[at]);
      const bool is_meant = described().has(at) || sentence_[at - 1].is_any({kArticle, kRest}) ||
                            ((sentence_[at - 1].word == "all" || sentence_[at - 1].is_figure()) &&
                             sentence_.find_if({at - 3, at}, [](const Term& term) {
                               return term.is(kOf) || term.word.starts_with("among");
                             }));
      const bool is_adjective =
          sentence_[at].word.ends_with("ly") && names_any(rows) && time && rows[*time].is_all();
      if (axis && is_meant && (axis->dimension != time || !is_adjective) &&
          binding_.evaluator.size(*axis) > 1 && sentence_[at - 1].kind != Term::Kind::kLabel)
        return axis;
    }
    return std::nullopt;
  }

  std::vector<Axis> axes(const Rows& rows) const {
    const std::optional<std::size_t> time = binding_.dataset.time;
    if (const auto axis = axis_by_noun(rows)) return {*axis};
    if (time && (word_.sense.has(Sense::kOfTime) || sentence_[at_ - 1].word == "its"))
      return {time_axis(rows)};
    std::vector<Axis> named;
    std::vector<Axis> open;
    std::vector<Axis> settings;
    for (std::size_t at = 0; at < rows.size(); ++at) {
      const bool is_whole = rows[at].is_all() || rows[at].are_excluded ||
                            rows[at].ids.size() == binding_.dataset.dimensions[at].size();
      if (binding_.dataset.dimensions[at].size() > 1)
        (is_whole         ? open
         : is_setting(at) ? settings
                          : named)
            .push_back(at == time ? time_axis(rows) : Axis{at});
    }
    // "Was highest in March" ranks months, and "had the most in March" ranks labels.
    if (named.size() > 1 && named.back().dimension == time) {
      if (sentence_[at_ + 1].is(kPreposition) && sentence_[at_ + 2].kind == Term::Kind::kPeriod &&
          !sentence_[at_ - 1].is(kArticle) && !word_.sense.has(Sense::kLoose))
        return {named.back()};
      named.pop_back();
    }
    return !named.empty() ? named : !open.empty() ? open : settings;
  }

  Axis time_axis(const Rows& rows) const {
    const std::size_t time = *binding_.dataset.time;
    const Timeline& timeline = *binding_.evaluator.timeline();
    for (const auto length : {Period::Length::kMonth, Period::Length::kQuarter,
                              Period::Length::kHalf, Period::Length::kYear}) {
      if (rows[time].ids.size() > 1 && !word_.sense.has(Sense::kOfTime) &&
          timeline.groups(length).size() > 1 && contains(timeline.groups(length), rows[time].ids))
        return {time, length};
    }
    return {time};
  }

  // The members that compete on the axis: all, or those of a longer period or an exception.
  Members field(const Axis& axis, const Members& said, bool is_subject) const {
    if (!is_subject) return said;
    Members all;
    for (std::size_t at = clause_.first; at < clause_.end; ++at) {
      if (binding_.rows.dimension_of(sentence_[at]) != axis.dimension) continue;
      const auto own = binding_.rows.named({at, at + 1});
      const Members& members = own ? (*own)[axis.dimension] : all;
      if ((members.are_excluded && word_.count <= 1) ||
          (!members.are_excluded && members.ids.size() > said.ids.size() &&
           std::ranges::includes(members.ids, said.ids)))
        all = members;
    }
    return all;
  }

  void add(Rows rows, const Axis& axis, const Metric& metric, const Naming& naming) {
    Members& said = rows[axis.dimension];
    Contest contest{.axis = axis,
                    .rank = static_cast<std::size_t>(std::max(word_.count, 1)),
                    .is_named = contains(naming.named, metric)};
    const std::size_t place_size = axis.length ? binding_.evaluator.members(axis, 0).size() + 3 : 1;
    const int count = std::max(sentence_[at_ + 1].count,
                               sentence_[at_ - 1].is(kFiller) ? sentence_[at_ - 1].count : 0);
    if (word_.count == 0) contest.count = std::max(count, 1);
    const bool is_listed = axis.dimension != binding_.dataset.time ||
                           said.ids.size() <= std::max(place_size, contest.count) ||
                           (change() && said.ids.size() == 2);
    const bool is_subject = !said.is_all() && !said.are_excluded && is_listed;
    if (is_subject) contest.subject = said.ids;
    if (is_subject && change() && axis.dimension == binding_.dataset.time && said.ids.size() == 2 &&
        !axis.length)
      contest.subject = {said.ids.back()};
    said = field(axis, said, is_subject);
    const Slice slice{metric, std::move(rows)};
    if (const auto word = change())
      return add_changes(std::move(contest), slice, sentence_[*word], naming);
    contest.quantity = {slice};
    // As in "the lowest rate was North's, in June".
    const auto verb = sentence_.find({at_, clause_.end}, {kVerb});
    const auto period = sentence_.find_if(
        clause_, [](const Term& term) { return term.kind == Term::Kind::kPeriod; });
    const std::optional<std::size_t> time = binding_.dataset.time;
    contest.is_of_all_time =
        time && axis.dimension != time && slice.rows[*time].ids.size() == 1 && verb &&
        period > verb && !sentence_.find_if({clause_.first, *verb}, std::mem_fn(&Term::is_mention));
    contest.sign = binding_.direction(word_.sense, metric);
    contests_.push_back(contest);
    // "Ranks first" and "leads" can mean the most or the best.
    contest.sign = -contest.sign;
    const bool is_rank = word_.sense.has(Sense::kLoose) || word_.word == "last" ||
                         (word_.count > 0 && !word_.word.ends_with("est") && word_.word != "most");
    if ((word_.sense.has(Sense::kJudges) && binding_.is_neutral(metric)) ||
        (is_rank && binding_.polarity(metric) < 0))
      contests_.push_back(contest);
  }

  void add_changes(Contest contest, const Slice& slice, const Term& change, const Naming& naming) {
    const int way = binding_.direction(change.sense, slice.metric);
    const bool is_judged = word_.sense.has(Sense::kJudges) && change.is(kMove);
    contest.sign =
        is_judged ? binding_.direction(word_.sense, slice.metric)
                  : (word_.sense.has(Sense::kJudges) ? 1 : word_.sense.sign) * (way == 0 ? 1 : way);
    const auto says = [&](std::initializer_list<std::string_view> words) {
      return sentence_
          .find_if(clause_, [&](const Term& term) { return is_one_of(term.word, words); })
          .has_value();
    };
    const bool is_relative =
        word_.sense.has(Sense::kOfSpeed) ||
        says({"percentage", "percent", "relative", "proportionally", "proportional"});
    const bool is_absolute = says({"absolute", "dollar", "dollars", "euro", "pound"});
    const Sides sides(binding_, phrase_.clause, change,
                      contest.axis.dimension == binding_.dataset.time);
    std::vector<Quantity> pairs = sides.of(slice);
    if (!pairs.empty()) pairs.resize(1);
    for (const Quantity::Form form : {Quantity::Form::kDifference, Quantity::Form::kGrowth}) {
      if (pairs.empty() ||
          (form == Quantity::Form::kGrowth ? is_absolute : is_relative && !is_absolute))
        continue;
      contest.quantity = pairs.front();
      contest.quantity.form = form;
      contests_.push_back(contest);
    }
    for (const Metric& column : pairs.empty() || !contest.is_named ? sides.change_columns(naming)
                                                                   : std::vector<Metric>()) {
      contest.quantity = {{column, slice.rows}};
      if (pairs.empty() || (binding_.measure(column).is_rate() ? !is_absolute : !is_relative))
        contests_.push_back(contest);
    }
  }

  const Binding& binding_;
  const Sentence& sentence_;
  std::size_t at_;
  const Term& word_;
  const Phrase& phrase_;
  const Clause& clause_;
  std::vector<Contest> contests_;
};

// The extreme that may tell which rows a phrase is about.
std::optional<std::size_t> extreme_for(const Sentence& sentence, const Phrase& phrase) {
  if (const auto own = sentence.find(phrase, {kExtreme})) return own;
  if (phrase.role != Phrase::Role::kSubject || sentence.has(phrase, {kTotal, kMean}))
    return std::nullopt;
  for (const Phrase* other : sentence.subjects_around(phrase)) {
    if (other->first > phrase.first) continue;
    if (const auto found = sentence.find(*other, {kExtreme})) return found;
    if (sentence.find_if(*other, std::mem_fn(&Term::is_mention))) break;
  }
  return std::nullopt;
}

}  // namespace

std::vector<Contest> contests_of(const Binding& binding, std::size_t extreme) {
  return ContestFinder(binding, extreme).find();
}

std::vector<Point> winners(const Evaluator& evaluator, const Contest& contest) {
  const std::vector<Point>& all = evaluator.ranking(contest.quantity, contest.axis);
  std::vector<Point> found;
  for (std::size_t rank = contest.rank;
       contest.rank + contest.count <= all.size() + 1 && found.size() < contest.count; ++rank)
    found.push_back(all[contest.sign > 0 ? all.size() - rank : rank - 1]);
  return found;
}

std::vector<Rows> rows_meant(const Binding& binding, const Phrase& phrase) {
  std::vector<Rows> all = binding.rows.of(phrase);
  const auto extreme = all.empty() ? std::nullopt : extreme_for(binding.sentence, phrase);
  std::vector<Rows> picked;
  for (const Contest& contest : extreme ? contests_of(binding, *extreme) : std::vector<Contest>()) {
    const std::size_t dimension = contest.axis.dimension;
    if (!contest.subject.empty() && phrase.role == Phrase::Role::kSubject) return all;
    Rows rows = all.front();
    if (!binding.sentence.phrase_at(*extreme).has(phrase.first) && rows[dimension].ids.size() == 1)
      continue;
    rows[dimension] = {};
    for (const Point& point : winners(binding.evaluator, contest)) {
      const MemberIds members = binding.evaluator.members(contest.axis, point.place);
      rows[dimension].ids.insert(rows[dimension].ids.end(), members.begin(), members.end());
    }
    std::ranges::sort(rows[dimension].ids);
    if (!rows[dimension].is_all() && !contains(picked, rows)) picked.push_back(std::move(rows));
  }
  if (picked.empty()) return all;
  // The rest of the sentence may still name the row, or the extreme be of another clause.
  for (Rows& rows : all) {
    if ((names_any(rows) && rows != all.front()) || !phrase.has(*extreme))
      picked.push_back(std::move(rows));
  }
  return picked;
}

}  // namespace assay::reports::claims
