#include "base/text.h"
#include "features/reports/claims/binding/contests.h"
#include "features/reports/claims/binding/sides.h"
#include "features/reports/claims/figure_reader.h"

namespace assay::reports::claims {
namespace {

using enum Cue;
using Aggregate = Slice::Aggregate;

// Among more columns, two would give nearly any figure.
constexpr std::size_t kMostCombined = 8;

class LevelReader : FigureReader {
 public:
  explicit LevelReader(const FigureReader& shared) : FigureReader(shared) {}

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
    if (phrase_.role == Phrase::Role::kBase) add_base_levels();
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

 private:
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
    const bool says_length =
        binding_.measure(slice.metric).is_additive() &&
        sentence_.find_if(clause_, [&](const Term& term) {
          const bool is_basis =
              term.word.ends_with("ly") ||
              is_one_of(sentence_[&term - sentence_.terms.data() - 1].word, {"per", "a", "each"});
          return is_basis && length_named(term.word) && !term.is_column_word &&
                 !term.word.starts_with("year");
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
         at < binding_.dataset.measures.size() && stated_.figure.value >= 10 * stated_.figure.step;
         ++at) {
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

  // Whether the result has too few rows for a figure about all that the slice covers.
  bool lacks_rows_for(const Slice& slice) const {
    const Timeline* timeline = evaluator_.timeline();
    const bool lacks_months =
        timeline != nullptr && timeline->grain() == Period::Length::kMonth && timeline->size() < 12;
    const auto is_full_year = [](const Term& term) {
      return term.is(kTotal) && term.word == "full";
    };
    return (lacks_months && sentence_.find_if(clause_, is_full_year)) ||
           (binding_.lacks_rows() && std::ranges::any_of(slice.rows, &Members::is_all));
  }

  void add_latest(const Slice& slice, int sign, const Naming& naming) {
    const std::size_t time = *binding_.dataset.time;
    add_one_of(slice, {time}, slice.rows[time].last(evaluator_.timeline()->size()), sign, naming);
  }

  void add_sums(const Slice& slice, int sign, const Naming& naming) {
    add({slice}, sign, naming);
    const std::optional<std::size_t> time = binding_.dataset.time;
    if (!time) return;
    if (binding_.measure(slice.metric).has(Vocabulary::kStock))
      add({{slice.metric, slice.rows, Aggregate::kSum}}, sign, naming);
    // Of a few years side by side, the latest goes without saying.
    const bool is_yearly =
        (binding_.dataset.blocks > 1 && binding_.dataset.block_dimension == time) ||
        evaluator_.timeline()->grain() == Period::Length::kYear;
    if (is_yearly && slice.rows[*time].is_all() && !sentence_.has(clause_, {kThroughout}) &&
        !sentence_.find_if(clause_, [](const Term& term) { return term.word == "years"; }))
      add_latest(slice, sign, naming);
  }

  void add_overall_rates(const Slice& slice, int sign, const Naming& naming) {
    add_weighted(slice, sign, naming);
    if (sentence_.has(clause_, {kTotal, kThroughout}) || names_any(slice.rows))
      add({slice}, sign, naming);
    // Not all that sounds like an average is one: hours may be added up.
    if (!binding_.measure(slice.metric).is_rate() && sentence_.has(clause_, {kTotal}))
      add({{slice.metric, slice.rows, Aggregate::kSum}}, sign, naming);
    // Unless the sentence is about the whole time, a rate is the latest one.
    const std::optional<std::size_t> time = binding_.dataset.time;
    if (time && slice.rows[*time].is_all() && !sentence_.has(clause_, {kTotal, kThroughout, kMean}))
      add_latest(slice, sign, naming);
  }

  void add_over_rows(const Slice& slice, int sign, const Naming& naming) {
    const Measure& measure = binding_.measure(slice.metric);
    const bool is_plain = slice.metric.form == Metric::Form::kPlain;
    const bool adds_up = !is_plain || measure.is_additive();
    if (sentence_.has(clause_, {kRange}) ||
        (stated_.list_size == 0 && phrase_.clause > 0 &&
         sentence_.has(sentence_.clauses[phrase_.clause - 1], {kRange})))
      return add_range_end(slice, sign, naming);
    if (lacks_rows_for(slice)) return;
    if (says_mean()) {
      add_means(slice, sign, naming);
      if (!adds_up) add_weighted(slice, sign, naming);
      if (is_plain && !measure.has_word({"avg", "average", "mean"})) return;
    }
    const bool is_end = sentence_[*phrase_.figure - 1].is(kReach) || sentence_.has(phrase_, {kTo});
    if (is_end && binding_.dataset.time && phrase_.role == Phrase::Role::kSubject &&
        !sentence_.has(phrase_, {kTotal}))
      add_latest(slice, sign, naming);
    if (adds_up) return add_sums(slice, sign, naming);
    add_overall_rates(slice, sign, naming);
  }

  void add_level(const Slice& slice, const Naming& naming) {
    const Measure& measure = binding_.measure(slice.metric);
    // A change that no word tells of is not what "was 5%" means.
    if (!is_level_measure(measure) && !contains(naming.named, slice.metric) &&
        stated_.figure.sign == 0 && sentence_[clause_.first].word != "|")
      return;
    // Those who were hired are not the headcount.
    const auto is_flow = [](const Term& term) {
      return term.is_unknown() && term.word.ends_with("ed") &&
             term.vocabulary->has(Vocabulary::kFlow);
    };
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
    if (sentence_.find_if(clause_, [](const Term& term) {
          return term.word.ends_with("ly") && length_named(term.word);
        }))
      return;
    // "The average loan" is the amount for each thing that is counted.
    for (std::size_t at = 0; at < binding_.dataset.measures.size(); ++at) {
      const Metric each{slice.metric.measure, Metric::Form::kRatio, at};
      if (binding_.dataset.measures[at].unit == Measure::Unit::kCount && at != each.measure)
        add({{each, slice.rows}}, sign,
            contains(naming.named, slice.metric) ? Naming{.named = {each}} : naming);
    }
  }
};

}  // namespace

void add_levels(const FigureReader& reader) {
  LevelReader(reader).add_levels();
}

bool names_level(const FigureReader& reader) {
  return LevelReader(reader).level_naming().is_own;
}

void add_combinations(const FigureReader& reader) {
  LevelReader(reader).add_combinations();
}

}  // namespace assay::reports::claims
