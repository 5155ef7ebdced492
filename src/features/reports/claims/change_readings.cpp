#include "base/text.h"
#include "features/reports/claims/binding/contests.h"
#include "features/reports/claims/binding/sides.h"
#include "features/reports/claims/figure_reader.h"

namespace assay::reports::claims {
namespace {

using enum Cue;
using Aggregate = Slice::Aggregate;

bool is_of_favour(const Term& relation) {
  return relation.word == "adverse" || relation.word.find("favo") != std::string::npos;
}

class ChangeReader : FigureReader {
 public:
  explicit ChangeReader(const FigureReader& shared) : FigureReader(shared) {}

  void add_changes() {
    // Whether a variance is actual less budget or the reverse, only the two themselves can tell.
    if (relation_.is(kMove) || !stated_.relation) add_change_columns();
    const std::size_t count = readings_.all.size();
    for_each_pair([&](const Sides& sides, const Slice& slice, const Naming& naming) {
      if (has_two_extremes()) add_spread(slice, naming);
      for (Quantity pair : sides.of(slice)) {
        if (stated_.figure.unit == Figure::Unit::kPercent) pair.form = Quantity::Form::kGrowth;
        // Only income or a cost can be said to be favourable.
        if (!is_of_favour(relation_) ||
            binding_.measure(pair.subject.metric).has(Vocabulary::kMoney | Vocabulary::kBad))
          add(pair, direction(pair.subject.metric), naming);
      }
    });
    if (stated_.relation && !relation_.is(kMove) && !is_of_favour(relation_) &&
        (readings_.all.size() == count || relation_.is(kGap)))
      add_change_columns();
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

 private:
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

  int direction(const Metric& metric) const {
    const int way = stated_.relation ? binding_.direction(relation_.sense, metric) : 0;
    return way == 0 && stated_.is_cell ? 1 : way;
  }

  void add_change_columns() {
    const Naming naming = binding_.metrics.of(phrase_, any_measure);
    for (const Metric& column : Sides(binding_, phrase_.clause, relation_).change_columns(naming)) {
      for (const Rows& rows : rows_of(phrase_)) {
        if (is_for_each_ || binding_.measure(column).is_additive() ||
            evaluator_.select(rows, 2).size() == 1)
          add({{column, rows}}, direction(column), naming);
      }
    }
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
};

}  // namespace

void add_changes(const FigureReader& reader) {
  ChangeReader(reader).add_changes();
}

void add_ratios(const FigureReader& reader) {
  ChangeReader(reader).add_ratios();
}

void add_shares(const FigureReader& reader) {
  ChangeReader(reader).add_shares();
}

}  // namespace assay::reports::claims
