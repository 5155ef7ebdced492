#include "features/reports/claims/figure_readings.h"

#include "base/text.h"
#include "features/reports/claims/binding/contests.h"
#include "features/reports/claims/binding/sides.h"

namespace assay::reports::claims {
namespace {

using enum Cue;
using Aggregate = Slice::Aggregate;

// Among more columns, two would give nearly any figure.
constexpr std::size_t kMostCombined = 8;

bool is_level_measure(const Measure& measure) {
  return !measure.has(Vocabulary::kChange);
}

bool is_of_favour(const Term& relation) {
  return relation.word == "adverse" || relation.word.find("favo") != std::string::npos;
}

// Lists what one figure may say of one dataset.
class FigureReader {
 public:
  FigureReader(const Binding& binding, const Phrase& phrase, bool is_for_each, bool is_stepwise,
               Readings& readings)
      : binding_(binding),
        sentence_(binding.sentence),
        evaluator_(binding.evaluator),
        phrase_(phrase),
        clause_(sentence_.clauses[phrase.clause]),
        stated_(sentence_[*phrase.figure].stated),
        relation_(sentence_[stated_.relation.value_or(SIZE_MAX)]),
        is_for_each_(is_for_each),
        is_stepwise_(is_stepwise),
        readings_(readings) {}

  void read() {
    const Figure::Unit unit = stated_.figure.unit;
    if (sentence_.has(clause_, {kBeyond}) || names_other_member() || (whole() != nullptr && sentence_.has(*whole(), {kMove}))) return;
    if (unit == Figure::Unit::kMultiple) add_ratios();
    if (stated_.may_be_change && !stated_.may_be_level && unit != Figure::Unit::kMultiple)
      add_changes();
    if (!stated_.may_be_level) return;
    const bool is_part =
        unit == Figure::Unit::kPercent && (whole() != nullptr || sentence_.has(phrase_, {kShare}));
    // A column that the phrase names comes before a share, and a share before a column that it does
    // not.
    const bool shares_first = is_part && !level_naming().is_own;
    if (shares_first) add_shares();
    if (phrase_.role == Phrase::Role::kBase) add_base_levels();
    add_levels();
    if (is_part && !shares_first) add_shares();
    if (unit == Figure::Unit::kPercent && phrase_.role == Phrase::Role::kSubject &&
        !stated_.may_be_change)
      add_ratios();
    if (stated_.may_be_change) add_changes();
    if (phrase_.role == Phrase::Role::kSubject && !is_for_each_ && stated_.bound == 0 &&
        stated_.figure.digits.size() >= 3)
      add_combinations();
  }

 private:
  MeasureFilter suited() const {
    return [this](const Measure& measure) { return suits(sentence_, *phrase_.figure, measure); };
  }

  // "Central's revenue" is not the total of a result that has regions, but no Central.
  bool names_other_member() const {
    const std::size_t labelled = binding_.dataset.dimensions.size() - (binding_.dataset.time ? 1 : 0);
    if (labelled == 0 || sentence_.find_if({0, clause_.end}, [](const Term& term) { return term.kind == Term::Kind::kLabel; })) return false;
    return sentence_.find_if(clause_, [&](const Term& term) {
      const std::size_t at = &term - sentence_.terms.data();
      const bool is_name = term.is_capital && (term.is_upper || sentence_[at + 1].word == "'s" || (at > 0 && sentence_[at - 1].kind != Term::Kind::kMark));
      return is_name && term.start != term.end && term.is_unknown() && term.vocabulary->is_of.none() && !binding_.metrics.names().is_matched(at) &&
             !physical_unit(term.word) && currency_named(term.word).empty() && binding_.dataset.statement.find(term.word) == std::string::npos;
    }).has_value();
  }

  const Phrase* whole() const {
    const Phrase* next = &phrase_ + 1;
    return next != sentence_.phrases.data() + sentence_.phrases.size() &&
                   next->role == Phrase::Role::kWhole
               ? next
               : nullptr;
  }

  // The subject that a base or a change is about.
  const Phrase& subject() const {
    if (phrase_.role == Phrase::Role::kSubject) return phrase_;
    const auto own = sentence_.phrases_of(phrase_.clause);
    const Phrase* after = &phrase_ + 1;
    const bool goes_to = after != own.data() + own.size() && sentence_[after->first].is(kTo);
    return goes_to ? *after : own.front();
  }

  std::vector<Rows> rows_of(const Phrase& phrase) const {
    std::vector<Rows> all = is_for_each_ ? binding_.rows.of(phrase) : rows_meant(binding_, phrase);
    if (is_for_each_ && all.size() > 1) all = {binding_.rows.of_clause(phrase).back()};
    return all;
  }

  // A rough figure would meet some column that the sentence does not name.
  std::vector<Metric> metrics_of(const Naming& naming, bool is_derived) {
    readings_.names_absent = readings_.names_absent || naming.is_absent;
    std::vector<Metric> all = naming.named;
    const bool is_telling =
        stated_.figure.digits.size() >= (is_derived ? 3U : 1U) && stated_.bound == 0;
    for (const Metric& metric : naming.guessed) {
      if (is_telling || all.empty() || metric.measure == binding_.metrics.chief())
        all.push_back(metric);
    }
    return all;
  }

  void add(const Quantity& quantity, int direction, const Naming& naming) {
    const Metric& metric = quantity.subject.metric;
    const bool names_metric =
        contains(naming.named, metric) ||
        (quantity.form != Quantity::Form::kValue && quantity.base.metric != metric) ||
        (quantity.form == Quantity::Form::kValue &&
         binding_.measure(metric).has(Vocabulary::kChange) && !naming.named.empty());
    if (!is_for_each_ && !evaluator_.value(quantity)) return;
    const bool is_first = std::ranges::none_of(readings_.all, [&](const Reading& other) {
      return other.binding == &binding_ && other.quantity.subject.metric == metric;
    });
    for (const double factor : factors_for(binding_, quantity, *phrase_.figure))
      readings_.all.push_back({&binding_, quantity, factor, direction, names_metric, is_first});
  }

  // The sign that an unsigned level has: "a loss of 5" is -5.
  int sign_of_level(const Metric& metric) const {
    if (const auto word = sentence_.find(phrase_, {kSign})) return sentence_[*word].sense.sign;
    const auto is_downward = [](const Term& term) {
      return (term.sense.sign < 0 && term.is_relation()) ||
             is_one_of(term.stem, {"outflow", "burn", "burnt", "drain"});
    };
    if (stated_.is_cell) return binding_.measure(metric).is_never_positive ? 0 : 1;
    const bool may_be_negative = sentence_[*phrase_.figure - 1].word == "(" ||
                                 sentence_.find_if(phrase_, is_downward) ||
                                 sentence_[*phrase_.figure + 2].word == "early" ||
                                 binding_.measure(metric).is_never_positive;
    return may_be_negative && stated_.bound == 0 ? 0 : 1;
  }

  void add_means(Slice slice, int sign, const Naming& naming) {
    if (sentence_.has(phrase_, {kMedian}))
      return add({{slice.metric, slice.rows, Aggregate::kMedian}}, sign, naming);
    const std::size_t count = readings_.all.size();
    // A weekly mean is no mean of months.
    const bool says_length = binding_.dataset.time && binding_.measure(slice.metric).is_additive() && sentence_.find_if(clause_, [&](const Term& term) {
      const bool is_basis = term.word.ends_with("ly") || is_one_of(sentence_[&term - sentence_.terms.data() - 1].word, {"per", "a", "each"});
      return is_basis && length_named(term.word) && !term.is_column_word && !term.word.starts_with("year");
    });
    for (std::size_t at = clause_.first; at < clause_.end; ++at) {
      const auto axis = binding_.rows.axis_named(sentence_[at]);
      if (!axis || slice.rows[axis->dimension].ids.size() == 1 ||
          sentence_[at - 1].kind == Term::Kind::kLabel || sentence_[at].word.starts_with("year"))
        continue;
      add({{slice.metric, slice.rows, Aggregate::kMeanOver, axis->dimension, axis->length}}, sign,
          naming);
    }
    if (readings_.all.size() > count && slice.rows.size() > 1 &&
        binding_.measure(slice.metric).is_additive() && sentence_.has(clause_, {kPer}))
      return;
    if (says_length) return;
    add({{slice.metric, slice.rows, Aggregate::kMean}}, sign, naming);
    for (std::size_t at = 0; slice.rows.size() > 1 && at < slice.rows.size(); ++at) {
      if (slice.rows[at].ids.size() != 1)
        add({{slice.metric, slice.rows, Aggregate::kMeanOver, at}}, sign, naming);
    }
  }

  // A rate over several rows is the mean of theirs, weighted by what it is a rate of.
  void add_weighted(const Slice& slice, int sign, const Naming& naming) {
    for (std::size_t at = 0;
         at < binding_.dataset.measures.size() && stated_.figure.value >= 10 * stated_.figure.step; ++at) {
      const Measure& weight = binding_.dataset.measures[at];
      if (weight.is_additive() && is_level_measure(weight))
        add({{slice.metric, slice.rows, Aggregate::kWeighted, at}}, sign, naming);
    }
  }

  void add_one_of(const Slice& slice, const Axis& axis, std::optional<std::uint32_t> place,
                  int sign, const Naming& naming) {
    if (const auto own = place ? evaluator_.at({slice}, axis, *place) : std::nullopt)
      add(*own, sign, naming);
  }

  // As in "ranged from 5 to 7".
  void add_range_end(const Slice& slice, int sign, const Naming& naming) {
    for (std::size_t at = 0; at < slice.rows.size(); ++at) {
      const std::vector<Point>& all =
          slice.rows[at].ids.size() == 1 ? std::vector<Point>() : evaluator_.ranking({slice}, {at});
      if (all.empty()) continue;
      const bool is_first =
          phrase_.role == Phrase::Role::kBase || sentence_[*phrase_.figure - 1].is(kBetween);
      add_one_of(slice, {at}, (is_first ? all.front() : all.back()).place, sign, naming);
      add_one_of(slice, {at}, (is_first ? all.back() : all.front()).place, sign, naming);
    }
  }

  bool says_mean() const {
    const auto per_row = [&](std::size_t at) {
      const Term& word = sentence_[at];
      return word.word == "each" || word.word == "apiece" ||
             ((word.is(kPer) || word.word == "a") && at > *phrase_.figure &&
              sentence_[at + 1].is_row_noun);
    };
    for (std::size_t at = phrase_.first; at < phrase_.end; ++at) {
      if (per_row(at)) return true;
    }
    // A list of values, or a table's row, goes on from its start.
    const Range scope{stated_.place > 0 || sentence_[clause_.first].word == "|" ? 0 : clause_.first,
                      phrase_.end};
    return sentence_.has(phrase_.role == Phrase::Role::kSubject ? scope : Range(phrase_),
                         {kMean, kMedian});
  }

  void add_over_rows(const Slice& slice, int sign, const Naming& naming) {
    const Measure& measure = binding_.measure(slice.metric);
    const bool adds_up = slice.metric.form != Metric::Form::kPlain || measure.is_additive();
    const std::optional<std::size_t> time = binding_.dataset.time;
    if (sentence_.has(clause_, {kRange}) ||
        (stated_.list_size == 0 && phrase_.clause > 0 &&
         sentence_.has(sentence_.clauses[phrase_.clause - 1], {kRange})))
      return add_range_end(slice, sign, naming);
    const bool lacks_months = time && evaluator_.timeline()->grain() == Period::Length::kMonth && evaluator_.timeline()->size() < 12;
    if (lacks_months && sentence_.find_if(clause_, [](const Term& term) { return term.is(kTotal) && term.word == "full"; })) return;
    // A LIMIT leaves the total of all rows unknown.
    if (binding_.lacks_rows() && std::ranges::any_of(slice.rows, &Members::is_all)) return;
    const bool is_end =
        time && phrase_.role == Phrase::Role::kSubject && !sentence_.has(phrase_, {kTotal}) &&
        ((sentence_.has(clause_, {kMove}) && sentence_[phrase_.first].is(kTo)) ||
         sentence_[*phrase_.figure - 1].is_any({kTo, kReach}) || sentence_.has(phrase_, {kTo}));
    if (says_mean()) {
      add_means(slice, sign, naming);
      if (!adds_up) add_weighted(slice, sign, naming);
      if (slice.metric.form == Metric::Form::kPlain &&
          !measure.has_word({"avg", "average", "mean"}))
        return;
    }
    if (is_end)
      add_one_of(slice, {*time},
                 slice.rows[*time].last(evaluator_.timeline()->size()),
                 sign, naming);
    if (adds_up) add({slice}, sign, naming);
    if (adds_up && measure.has(Vocabulary::kStock) && time)
      add({{slice.metric, slice.rows, Aggregate::kSum}}, sign, naming);
    // Of a few years side by side, the latest goes without saying.
    const bool is_yearly =
        time && ((binding_.dataset.blocks > 1 && binding_.dataset.block_dimension == time) ||
                 evaluator_.timeline()->grain() == Period::Length::kYear);
    if (adds_up && is_yearly && slice.rows[*time].is_all() &&
        !sentence_.has(clause_, {kThroughout}) &&
        !sentence_.find_if(clause_, [](const Term& term) { return term.word == "years"; }))
      add_one_of(slice, {*time}, evaluator_.timeline()->size() - 1, sign, naming);
    if (adds_up) return;
    add_weighted(slice, sign, naming);
    if (sentence_.has(clause_, {kTotal, kThroughout}) || names_any(slice.rows))
      add({slice}, sign, naming);
    // Not all that sounds like an average is one: hours may be added up.
    if (!measure.is_rate() && sentence_.has(clause_, {kTotal}))
      add({{slice.metric, slice.rows, Aggregate::kSum}}, sign, naming);
    // Unless the sentence is about the whole time, a rate is the latest one.
    if (time && slice.rows[*time].is_all() && !sentence_.has(clause_, {kTotal, kThroughout, kMean}))
      add_one_of(slice, {*time}, evaluator_.timeline()->size() - 1, sign, naming);
  }

  void add_level(const Slice& slice, const Naming& naming) {
    const Measure& measure = binding_.measure(slice.metric);
    // A change that no word tells of is not what "was 5%" means.
    if (!is_level_measure(measure) && !contains(naming.named, slice.metric) &&
        stated_.figure.sign == 0 && sentence_[clause_.first].word != "|")
      return;
    // Those who were hired are not the headcount.
    const auto is_flow = [](const Term& term) { return term.is_unknown() && term.word.ends_with("ed") && term.vocabulary->has(Vocabulary::kFlow); };
    if (measure.has(Vocabulary::kStock) && sentence_.find_if(phrase_, is_flow)) return;
    const int sign = sign_of_level(slice.metric);
    const bool is_one_row =
        evaluator_.select(measure.is_repeated ? evaluator_.rows_used(slice) : slice.rows, 2)
            .size() == 1;
    if (is_for_each_ || is_one_row)
      add({slice}, sign, naming);
    else
      add_over_rows(slice, sign, naming);
    if (is_for_each_ || !says_mean() || !measure.is_additive() ||
        slice.metric.form != Metric::Form::kPlain || stated_.figure.digits.size() < 2)
      return;
    // "The average loan" is the amount for each thing that is counted.
    for (std::size_t at = 0; at < binding_.dataset.measures.size(); ++at) {
      const Metric each{slice.metric.measure, Metric::Form::kRatio, at};
      if (binding_.dataset.measures[at].unit == Measure::Unit::kCount && at != each.measure)
        add({{each, slice.rows}}, sign,
            contains(naming.named, slice.metric) ? Naming{.named = {each}} : naming);
    }
  }

  Naming level_naming() const {
    Naming naming = binding_.metrics.of(phrase_, suited());
    const Figure::Unit unit = stated_.figure.unit;
    // In "5% of sessions bounced", the column is named after the figure's own phrase.
    const std::vector<Metric> later = whole() != nullptr && !naming.is_own
                                          ? binding_.metrics.named(*whole(), suited())
                                          : std::vector<Metric>();
    if (!later.empty()) return {.named = later, .is_own = true};
    const std::vector<std::size_t> others = binding_.metrics.names().named(
        whole() != nullptr ? Range{phrase_.first, whole()->end} : Range(phrase_), any_measure);
    if (naming.is_own || others.empty()) return naming;
    // The phrase names a column of another unit.
    if (unit != Figure::Unit::kPercent && binding_.dataset.measures[others.front()].is_rate() &&
        sentence_[*phrase_.figure + 1].kind != Term::Kind::kWord)
      return {};
    if (unit == Figure::Unit::kPercent && others.front() != binding_.metrics.chief())
      std::erase_if(naming.guessed, [&](const Metric& metric) {
        return binding_.measure(metric).has_word({"share"});
      });
    return naming;
  }

  void add_levels() {
    const Naming naming = level_naming();
    const auto own =
        phrase_.role == Phrase::Role::kBase ? binding_.rows.named(phrase_) : std::nullopt;
    // The other side is not the subject itself, unless it names another measure.
    if (own && !names_any(*own) && !naming.is_own) return;
    if (own && !names_any(*own) && binding_.metrics.named(phrase_, suited()).empty() &&
        !sentence_.has(phrase_, {kMean, kMedian, kTotal, kExtreme}) &&
        !sentence_.has(clause_, {kRange}))
      return;
    for (const Metric& metric : metrics_of(naming, /*is_derived=*/false)) {
      for (const Rows& rows : rows_of(phrase_)) add_level({metric, rows}, naming);
    }
  }

  // A precise figure in a clause that is only partly understood may be what a column that it names
  // gives with another of the same row, as 12 "spare places" are capacity less pupils.
  void add_combinations() {
    const std::vector<std::size_t> named =
        binding_.metrics.names().named(clause_, is_level_measure);
    const std::vector<Rows> rows = rows_of(phrase_);
    const bool has_more_to_it =
        named.size() > 1 || sentence_.find_if(phrase_, [](const Term& term) {
          return term.is_unknown() || term.is_any({kNot, kTotal});
        });
    if (rows.empty() || !has_more_to_it || binding_.dataset.measures.size() > kMostCombined ||
        evaluator_.select(rows.front(), 2).size() != 1)
      return;
    // Another column's own value is a slip, even if two others happen to give it.
    for (std::size_t at = 0; at < binding_.dataset.measures.size(); ++at) {
      if (agrees(stated_, 0, evaluator_.value(Slice{{at}, rows.front()}).value_or(0))) return;
    }
    const bool is_percent = stated_.figure.unit == Figure::Unit::kPercent;
    for (std::size_t first = 0; first < binding_.dataset.measures.size(); ++first) {
      for (std::size_t second = 0; second < binding_.dataset.measures.size(); ++second) {
        const Measure& own = binding_.dataset.measures[first];
        const Measure& other = binding_.dataset.measures[second];
        if (first == second || !own.is_additive() || !is_level_measure(own) ||
            !is_level_measure(other) || !(contains(named, first) || contains(named, second)))
          continue;
        const auto form = !other.is_additive()                   ? Metric::Form::kProduct
                          : is_percent || own.unit != other.unit ? Metric::Form::kRatio
                                                                 : Metric::Form::kDifference;
        const std::size_t count = readings_.all.size();
        add({{{first, form, second}, rows.front()}}, 1, {});
        for (Reading& reading : std::span(readings_.all).subspan(count))
          reading.is_likeliest = false;
      }
    }
  }

  // As in "up from 5", "than last month's 5" and "against a budget of 5".
  void add_base_levels() {
    if (sentence_.has(clause_, {kRange}) || is_for_each_) return;
    const auto word = sentence_.find({0, phrase_.first}, {kMove, kCompare});
    Term move{.sense = {kMove}};
    const Naming naming = binding_.metrics.of(subject(), suited());
    Sides sides(binding_, phrase_.clause, word ? sentence_[*word] : move);
    // In "more than South (7 against 5)", another phrase names the other side.
    if (!sentence_[phrase_.first].is(kThan) || sentence_.find_if(phrase_, [](const Term& term) {
          return term.is_mention() || term.is_column_word;
        }))
      sides.against(phrase_);
    for (const Metric& metric : metrics_of(naming, /*is_derived=*/false)) {
      for (const Rows& rows : rows_of(subject())) {
        for (const Quantity& pair : sides.of({metric, rows})) {
          add({pair.base}, sign_of_level(metric),
              contains(naming.named, metric) || pair.base.metric != metric
                  ? Naming{.named = {pair.base.metric}}
                  : naming);
        }
      }
    }
  }

  template <class Add>
  void for_each_pair(Add add_pair) {
    const bool is_relative = stated_.figure.unit >= Figure::Unit::kPercent;
    const Naming naming = binding_.metrics.of(phrase_, [&](const Measure& measure) {
      return is_level_measure(measure) &&
             (is_relative ? stated_.figure.unit != Figure::Unit::kPoints ||
                                (measure.unit != Measure::Unit::kMoney &&
                                 measure.unit != Measure::Unit::kCount)
                          : suited()(measure));
    });
    const Sides sides(binding_,
                      stated_.relation && stated_.place == 0
                          ? sentence_.phrase_at(*stated_.relation).clause
                          : phrase_.clause,
                      relation_, is_stepwise_);
    const std::vector<Rows> all_rows =
        relation_.is(kGap) && !is_for_each_ ? binding_.rows.of_clause(phrase_) : rows_of(phrase_);
    for (const Metric& metric : metrics_of(naming, /*is_derived=*/true)) {
      for (const Rows& rows : all_rows) add_pair(sides, Slice{metric, rows}, naming);
    }
  }

  // As in "the gap between the best and the worst".
  void add_spread(const Slice& slice, const Naming& naming) {
    for (std::size_t at = 0; at < slice.rows.size(); ++at) {
      Slice open = slice;
      open.rows[at] = {};
      const std::vector<Point>& all = evaluator_.ranking({open}, {at});
      if (all.size() < 2 || !binding_.rows.named(clause_).value_or(slice.rows)[at].is_all())
        continue;
      const Slice high = evaluator_.at({open}, {at}, all.back().place)->subject;
      const Slice low = evaluator_.at({open}, {at}, all.front().place)->subject;
      add({high,
           stated_.figure.unit == Figure::Unit::kMultiple ? Quantity::Form::kRatio
                                                          : Quantity::Form::kDifference,
           low},
          0, naming);
    }
  }

  bool has_two_extremes() const {
    const auto first = sentence_.find(clause_, {kExtreme});
    return first && sentence_.has({*first + 1, clause_.end}, {kExtreme});
  }

  void add_changes() {
    const bool is_percent = stated_.figure.unit == Figure::Unit::kPercent;
    const auto direction = [&](const Metric& metric) {
      const int way = stated_.relation ? binding_.direction(relation_.sense, metric) : 0;
      return way == 0 && stated_.is_cell ? 1 : way;
    };
    const auto add_columns = [&] {
      const Naming naming = binding_.metrics.of(phrase_, any_measure);
      for (const Metric& column :
           Sides(binding_, phrase_.clause, relation_).change_columns(naming)) {
        for (const Rows& rows : rows_of(phrase_)) {
          if (is_for_each_ || binding_.measure(column).is_additive() ||
              evaluator_.select(rows, 2).size() == 1)
            add({{column, rows}}, direction(column), naming);
        }
      }
    };
    // Whether a variance is actual less budget or the reverse, only the two themselves can tell.
    if (relation_.is(kMove) || !stated_.relation) add_columns();
    const std::size_t count = readings_.all.size();
    for_each_pair([&](const Sides& sides, const Slice& slice, const Naming& naming) {
      if (has_two_extremes()) add_spread(slice, naming);
      for (Quantity pair : sides.of(slice)) {
        if (is_percent) pair.form = Quantity::Form::kGrowth;
        // Only income or a cost can be said to be favourable.
        if (is_of_favour(relation_) && !binding_.measure(pair.subject.metric).has(Vocabulary::kMoney | Vocabulary::kBad)) continue;
        add(pair, direction(pair.subject.metric), naming);
      }
    });
    if (stated_.relation && !relation_.is(kMove) && !is_of_favour(relation_) && (readings_.all.size() == count || relation_.is(kGap)))
      add_columns();
  }

  void add_ratios() {
    const bool is_multiple = stated_.figure.unit == Figure::Unit::kMultiple;
    for_each_pair([&](const Sides& sides, const Slice& slice, const Naming& naming) {
      if (has_two_extremes()) add_spread(slice, naming);
      for (Quantity pair : is_multiple&& stated_.relation ? sides.of(slice) : sides.stated(slice)) {
        // "Three times lower" is a third.
        if (is_multiple && stated_.figure.value > 1 &&
            binding_.direction(relation_.sense, slice.metric) < 0)
          std::swap(pair.subject, pair.base);
        pair.form = Quantity::Form::kRatio;
        add(pair, 1, naming);
      }
    });
  }

  // The subject as a part of all the rows that differ from it in what the sentence names.
  void add_shares_of_total(const Slice& part, const Naming& naming) {
    const Rows kept = (whole() != nullptr ? binding_.rows.named(*whole()) : std::nullopt)
                          .value_or(evaluator_.all_rows());
    Slice total = part;
    std::vector<std::size_t> dropped;
    for (std::size_t at = 0; at < part.rows.size(); ++at) {
      if (part.rows[at] != kept[at] || is_for_each_) dropped.push_back(at);
    }
    // In "North had half in March", March is only the setting.
    const auto period = sentence_.find_if({0, sentence_.topic.first}, [](const Term& term) {
      return term.kind == Term::Kind::kPeriod;
    });
    if (dropped.size() > 1 && (!period || sentence_[*period - 1].is(kPreposition)))
      std::erase(dropped, binding_.dataset.time);
    // In "half of Q1's revenue came from March", and where all is named after "of".
    for (std::size_t at = 0; dropped.empty() && at < part.rows.size(); ++at) {
      if (!part.rows[at].is_all()) total.rows[at] = {};
    }
    for (const std::size_t at : dropped) {
      Slice wider = part;
      wider.rows[at] = total.rows[at] = kept[at];
      if (is_for_each_ && !binding_.measure(part.metric).has(Vocabulary::kStock))
        wider.aggregate = Aggregate::kSum;
      if (wider != part) add({part, Quantity::Form::kRatio, wider}, 1, naming);
    }
    if (total != part && dropped.size() != 1) add({part, Quantity::Form::kRatio, total}, 1, naming);
  }

  void add_shares() {
    const auto is_amount = [](const Measure& measure) {
      return measure.is_additive() && !measure.is_rate() && is_level_measure(measure);
    };
    const Naming own = binding_.metrics.of(phrase_, is_amount);
    const std::vector<Metric> wholes =
        whole() != nullptr ? binding_.metrics.named(*whole(), is_amount) : std::vector<Metric>();
    Sides sides(binding_, phrase_.clause, relation_);
    for (const Rows& rows : rows_of(phrase_)) {
      for (const Metric& metric :
           whole() != nullptr ? metrics_of(own, /*is_derived=*/true) : std::vector<Metric>()) {
        for (Quantity pair : sides.against(*whole()).stated({metric, rows})) {
          pair.form = Quantity::Form::kRatio;
          if (pair.base.metric != metric || pair.base.rows != rows) add(pair, 1, own);
        }
      }
      // As in "5% of units were defective".
      for (std::size_t at = 1; at < wholes.size(); ++at)
        add({{wholes[at], rows}, Quantity::Form::kRatio, {wholes.front(), rows}}, 1,
            {.named = wholes});
      const bool is_part_of_other = own.is_own && !wholes.empty() && !own.named.empty() &&
                                    !contains(own.named, wholes.front()) &&
                                    !binding_.metrics.named(phrase_, is_amount).empty();
      const Naming naming = wholes.empty() ? own : Naming{.named = wholes};
      if (is_part_of_other || (binding_.dataset.is_limited && !sentence_.has(clause_, {kThese})))
        continue;
      for (const Metric& metric : metrics_of(naming, /*is_derived=*/true))
        add_shares_of_total({metric, rows}, naming);
    }
  }

  const Binding& binding_;
  const Sentence& sentence_;
  const Evaluator& evaluator_;
  const Phrase& phrase_;
  const Clause& clause_;
  const Stated& stated_;
  const Term& relation_;
  bool is_for_each_;
  bool is_stepwise_;
  Readings& readings_;
};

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
    FigureReader(*binding, phrase, is_for_each, is_stepwise, readings).read();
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
