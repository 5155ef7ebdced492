#include "features/rollups/matching.h"

#include "base/text.h"

namespace assay::rollups {
namespace {

using engine::Shape;

Expr stored_column(std::size_t position) {
  return semantic::column(Match::kTable, Design::column_name(position));
}

// Whether each period of `coarse` is made of whole ones of `fine`.
bool is_made_of(Grain coarse, Grain fine) {
  return coarse == fine || (fine < coarse && fine != Grain::kWeek);
}

// Whether all instants from the first that shows `local` on show it or a later time. That fails
// within an hour that comes twice, where the clocks go back.
bool divides_instants(Moment local, const Zone& zone) {
  const Moment first = zone.to_utc(local);
  // No zone's clocks go back by more than this.
  const Interval later = Interval::of(Grain::kHour, 3);
  const Interval back{0, (local + later).microseconds - zone.from_utc(first + later).microseconds};
  return back.microseconds <= 0 || zone.from_utc(first + back) != local;
}

class Matcher {
 public:
  Matcher(const Design& design, std::span<const Build::Column> columns)
      : design_(design), kept_(design.shape), columns_(columns) {}

  Match match(const GroupBy& wanted) && {
    const auto is_kept = [&](const GroupBy::Input& input) {
      return contains(std::span(kept_.inputs).subspan(1), input);
    };
    if (wanted.inputs.front() != kept_.inputs.front())
      return {"The query starts from other rows than it does."};
    if (!std::ranges::all_of(std::span(wanted.inputs).subspan(1), is_kept))
      return {"The query has a join that it lacks."};
    match_.has_further_joins = kept_.inputs.size() > wanted.inputs.size();
    if (!std::ranges::all_of(kept_.conditions,
                             [&](const Expr& own) { return contains(wanted.conditions, own); }))
      return {"It holds totals of fewer rows than the query's."};
    for (const Expr& key : wanted.keys) {
      auto value = from_keys(key);
      if (!value) return {"It lacks a dimension of the query, or its granularity or time zone."};
      match_.outputs.push_back(std::move(*value));
    }
    for (const Expr& condition : wanted.conditions) {
      if (contains(kept_.conditions, condition)) continue;
      auto test = from_keys(condition);
      if (!test) return {"It lacks what a filter tests, or a date range cuts one of its periods."};
      narrow_span(*test);
      match_.conditions.push_back(std::move(*test));
    }
    const bool is_row_a_group = has_one_row_a_group();
    for (const Expr& total : wanted.totals) {
      auto value = added_up(total);
      const auto position = position_of(total);
      if (!value && !position) return {"It lacks a measure of the query."};
      if (!value && !is_row_a_group)
        return {"A measure cannot be added up, so the query must have just its dimensions."};
      match_.outputs.push_back(value ? std::move(*value) : greatest(*position));
    }
    return std::move(match_);
  }

 private:
  Shape shape_of(std::size_t position) const {
    return position < columns_.size() ? columns_[position].shape : Shape::kDecimal;
  }

  bool has_type(std::size_t position, std::string_view type) const {
    return position < columns_.size() && columns_[position].type == type;
  }

  std::optional<std::size_t> position_of(const Expr& total) const {
    const auto found = std::ranges::find(kept_.totals, total);
    if (found == kept_.totals.end()) return std::nullopt;
    return kept_.keys.size() + static_cast<std::size_t>(found - kept_.totals.begin());
  }

  // A bound on the time of `period` that falls between two periods, as one on their starts.
  std::optional<Expr> bound_on(const Expr& bound, const Period& period, const Expr& start) const {
    const Zone& zone = design_.zone;
    for (const Moment moment : {zone.from_utc(bound.moment), bound.moment}) {
      const Span span = bound.text == "<" ? Span{.end = moment} : Span{.start = moment};
      if (moment == moment.start_of(period.grain) && period.within(span, zone) == bound &&
          divides_instants(moment, zone))
        return within(start, span);
    }
    return std::nullopt;
  }

  std::optional<Expr> from_period(const Expr& expr, const Period& period, Expr start) const {
    if (expr.kind == Expr::Kind::kClockBound || expr.kind == Expr::Kind::kInstantBound)
      return bound_on(expr, period, start);
    const bool is_coarser =
        (expr.kind == Expr::Kind::kTruncate && is_made_of(expr.grain, period.grain)) ||
        (expr.kind == Expr::Kind::kExtract &&
         is_made_of(is_one_of(expr.text, {"year", "quarter", "month"}) ? *grain_named(expr.text)
                                                                       : Grain::kDay,
                    period.grain));
    if (!is_coarser || expr.parts[0] != period.time) return std::nullopt;
    Expr own = expr;
    own.parts[0] = std::move(start);
    return own;
  }

  // Whether `expr` reads nothing but its parts, and means the same on every engine.
  static bool is_portable(const Expr& expr) {
    using enum Expr::Kind;
    if (expr.kind == kVerbatim) return is_plain_logic(expr.text);
    if (expr.kind == kCall) return expr.text.empty();
    return contains(
        std::array{kSequence, kText, kNumber, kInfix, kLike, kAsBoolean, kAsDate, kMoment, kInZone,
                   kTruncate, kAsSession, kExtract, kClockBound, kInstantBound},
        expr.kind);
  }

  // Nothing unless the keys decide the value, which is then the same for all rows of a group.
  std::optional<Expr> from_keys(const Expr& expr) const {
    if (const auto key = std::ranges::find(kept_.keys, expr); key != kept_.keys.end())
      return stored_column(static_cast<std::size_t>(key - kept_.keys.begin()));
    for (std::size_t at = 0; at < kept_.keys.size(); ++at) {
      const std::optional<Period> period = Period::of(kept_.keys[at]);
      if (auto value = period ? from_period(expr, *period, stored_column(at)) : std::nullopt)
        return value;
    }
    if (!is_portable(expr)) return std::nullopt;
    Expr own = expr;
    for (Expr& part : own.parts) {
      auto value = from_keys(part);
      if (!value) return std::nullopt;
      part = std::move(*value);
    }
    return own;
  }

  void narrow_span(const Expr& test) {
    if (test.kind != Expr::Kind::kClockBound || test.parts[0] != stored_column(0)) return;
    Span& span = match_.span;
    if (test.text == "<") {
      span.end = std::min(span.end.value_or(test.moment), test.moment);
    } else {
      span.start = std::max(span.start.value_or(test.moment), test.moment);
    }
  }

  // Whether a group of the query has only one value of this key.
  bool is_fixed(std::size_t position) const {
    const Expr key = stored_column(position);
    const auto pins_it = [&](const Expr& test) {
      return test.kind == Expr::Kind::kInfix && test.text == "=" && test.parts[0] == key &&
             (test.parts[1].kind == Expr::Kind::kText || test.parts[1].kind == Expr::Kind::kNumber);
    };
    return contains(match_.outputs, key) || std::ranges::any_of(match_.conditions, pins_it) ||
           ((columns_.empty() || shape_of(position) == Shape::kBool) &&
            (contains(match_.outputs, wrap(Expr::Kind::kAsBoolean, key)) ||
             contains(match_.conditions, key)));
  }

  // A query without keys has a row even where the rollup has none, with values of its own.
  bool has_one_row_a_group() const {
    if (match_.outputs.empty()) return kept_.keys.empty() && match_.conditions.empty();
    for (std::size_t at = 0; at < kept_.keys.size(); ++at) {
      if (!is_fixed(at)) return false;
    }
    return true;
  }

  Expr greatest(std::size_t position) const {
    return shape_of(position) == Shape::kBool
               ? wrap(Expr::Kind::kAnyTrue, stored_column(position))
               : aggregate(semantic::Aggregation::kMax, stored_column(position));
  }

  // Sums of PostgreSQL's real have too few digits to be added up in another order.
  std::optional<Expr> sum_of(const Expr& total) const {
    const auto position = position_of(total);
    if (!position || has_type(*position, "real") ||
        !contains(std::array{Shape::kInteger, Shape::kDecimal, Shape::kFloat}, shape_of(*position)))
      return std::nullopt;
    return aggregate(semantic::Aggregation::kSum, stored_column(*position));
  }

  std::optional<Expr> average(const Expr& total) const {
    using enum semantic::Aggregation;
    auto sum = sum_of(aggregate(kSum, total.parts[0]));
    auto count = sum_of(aggregate(kCount, total.parts[0]));
    const auto position = position_of(total);
    if (!sum || !count || !position) return std::nullopt;
    if (shape_of(*position) == Shape::kFloat) return ratio(std::move(*sum), std::move(*count));
    return infix(std::move(*sum), "/",
                 semantic::call("NULLIF", {std::move(*count), semantic::number(0)}));
  }

  // The value of `total` over any number of the rollup's rows.
  std::optional<Expr> added_up(const Expr& total) const {
    using enum semantic::Aggregation;
    if (total.kind == Expr::Kind::kMoment) return total;
    // The period of the first time is the first period.
    if (total.kind == Expr::Kind::kTruncate && total.parts[0].kind == Expr::Kind::kAggregate &&
        contains(std::array{kMin, kMax}, total.parts[0].aggregation)) {
      return added_up(
          aggregate(total.parts[0].aggregation, truncated(total.parts[0].parts[0], total.grain)));
    }
    if (total.kind != Expr::Kind::kAggregate) return std::nullopt;
    if (total.aggregation == kAverage) return average(total);
    const auto position = position_of(total);
    if (total.aggregation == kSum || total.aggregation == kCount) {
      auto sum = sum_of(total);
      if (!sum) return std::nullopt;
      if (total.aggregation == kCount)
        sum = semantic::call("COALESCE", {std::move(*sum), semantic::number(0)});
      // PostgreSQL's sum of bigints is a numeric.
      return has_type(*position, "bigint") ? wrap(Expr::Kind::kAsInteger, std::move(*sum)) : *sum;
    }
    if (position && (total.aggregation == kMin || total.aggregation == kMax))
      return aggregate(total.aggregation, stored_column(*position));
    // These ignore how often a value occurs, so the keys' values are enough.
    if (!contains(std::array{kMin, kMax, kCountDistinct}, total.aggregation)) return std::nullopt;
    auto value = from_keys(total.parts[0]);
    return value ? std::optional(aggregate(total.aggregation, std::move(*value))) : std::nullopt;
  }

  const Design& design_;
  const GroupBy& kept_;
  std::span<const Build::Column> columns_;
  Match match_;
};

}  // namespace

Match Match::of(const GroupBy& wanted, const Design& design,
                std::span<const Build::Column> columns) {
  return Matcher(design, columns).match(wanted);
}

}  // namespace assay::rollups
