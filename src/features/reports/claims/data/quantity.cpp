#include "features/reports/claims/data/quantity.h"

#include <cmath>
#include <utility>

namespace assay::reports::claims {
namespace {

// A value over fewer rows is worked out again sooner than it is looked up.
constexpr std::size_t kWorthKeeping = 256;

bool is_single(const Members& members) {
  return members.ids.size() == 1 && !members.are_excluded;
}

std::optional<double> divided(double above, double below) {
  return below == 0 ? std::nullopt : std::optional(above / below);
}

std::optional<double> sum_of_products(const Measure& first, const Measure& second,
                                      const MemberIds& rows) {
  long double sum = 0;
  for (const std::uint32_t row : rows)
    sum += static_cast<long double>(first.values[row]) * second.values[row];
  const auto scale_of = [](const Measure& measure) {
    return measure.unit == Measure::Unit::kPercent ? 0.01 : measure.scale;
  };
  return rows.empty() || std::isnan(sum)
             ? std::nullopt
             : std::optional(static_cast<double>(sum) * scale_of(first) * scale_of(second));
}

double median_of(std::vector<double> values) {
  std::ranges::sort(values);
  return (values[values.size() / 2] + values[(values.size() - 1) / 2]) / 2;
}

}  // namespace

Evaluator::Evaluator(Dataset dataset) : dataset_(std::move(dataset)) {
  if (dataset_.time) timeline_.emplace(dataset_.dimensions[*dataset_.time]);
}

MemberIds Evaluator::select(const Rows& rows, std::size_t most) const {
  MemberIds selected;
  const auto consider = [&](std::uint32_t row) {
    for (std::size_t at = 0; at < rows.size(); ++at) {
      if (!rows[at].has(dataset_.dimensions[at].member_of[row])) return true;
    }
    selected.push_back(row);
    return selected.size() < most;
  };
  // Only the rows of the dimension that leaves the fewest are read.
  std::optional<std::size_t> narrowest;
  double least = 2;
  for (std::size_t at = 0; at < rows.size(); ++at) {
    const double part = static_cast<double>(rows[at].ids.size()) /
                        static_cast<double>(dataset_.dimensions[at].size());
    if (rows[at].is_all() || rows[at].are_excluded || part >= least) continue;
    narrowest = at;
    least = part;
  }
  for (std::uint32_t row = 0; !narrowest && row < dataset_.size() && consider(row);) ++row;
  if (!narrowest) return selected;
  for (const std::uint32_t member : rows[*narrowest].ids) {
    if (!std::ranges::all_of(dataset_.dimensions[*narrowest].rows_of(member), consider)) break;
  }
  return selected;
}

Rows Evaluator::rows_used(const Slice& slice) const {
  Rows rows = slice.rows;
  const Measure& measure = dataset_.measures[slice.metric.measure];
  const auto keep_last = [&](std::size_t dimension) {
    rows[dimension] = {{rows[dimension].last(dataset_.dimensions[dimension].size())}};
  };
  const bool is_stock = measure.has(Vocabulary::kStock) && measure.is_additive() &&
                        slice.aggregate == Slice::Aggregate::kOwn;
  const bool is_per_repeated = slice.metric.form == Metric::Form::kRatio &&
                               dataset_.measures[slice.metric.other].is_repeated;
  // A date of each label's own, such as an event's, is no series.
  if (is_stock && dataset_.time && (rows.size() == 1 || timeline_->size() < dataset_.size()))
    keep_last(*dataset_.time);
  if (measure.is_repeated || (is_per_repeated && dataset_.block_dimension == dataset_.time))
    keep_last(dataset_.block_dimension);
  return rows;
}

std::optional<double> Evaluator::of_measure(std::size_t measure, const Slice& slice,
                                            const MemberIds& rows) const {
  using enum Slice::Aggregate;
  const Measure& own = dataset_.measures[measure];
  long double sum = 0;
  long double weights = 0;
  std::vector<double> values;
  for (const std::uint32_t row : rows) {
    const double value = own.values[row];
    const double weight =
        slice.aggregate == kWeighted ? dataset_.measures[slice.over].values[row] : 1;
    if (std::isnan(value) || std::isnan(weight)) continue;
    sum += static_cast<long double>(value) * weight;
    weights += weight;
    if (slice.aggregate == kMedian) values.push_back(value);
  }
  if (weights == 0) return std::nullopt;
  if (slice.aggregate == kMedian) return median_of(std::move(values));
  const bool adds = slice.aggregate == kSum || (slice.aggregate == kOwn && own.is_additive());
  return static_cast<double>(adds ? sum : sum / weights);
}

std::optional<double> Evaluator::mean_over(const Slice& slice) const {
  const std::vector<Point>& points =
      ranking({.subject = {slice.metric, slice.rows}}, {slice.over, slice.length});
  long double sum = 0;
  for (const Point& point : points) sum += point.value;
  return divided(static_cast<double>(sum), static_cast<double>(points.size()));
}

std::optional<double> Evaluator::work_out(const Slice& slice, const MemberIds& rows) const {
  if (slice.aggregate == Slice::Aggregate::kMeanOver) return mean_over(slice);
  const Metric& metric = slice.metric;
  if (metric.form == Metric::Form::kProduct)
    return sum_of_products(dataset_.measures[metric.measure], dataset_.measures[metric.other],
                           rows);
  const auto own = of_measure(metric.measure, slice, rows);
  if (metric.form == Metric::Form::kPlain || !own) return own;
  if (metric.form == Metric::Form::kShare) {
    Slice whole{{metric.measure}, rows_used(slice), Slice::Aggregate::kSum};
    whole.rows[metric.other] = {};
    return divided(*own, value(whole).value_or(0));
  }
  const Slice below{{metric.other}, rows_used(slice), slice.aggregate};
  const auto other =
      of_measure(metric.other, slice,
                 dataset_.measures[metric.other].is_repeated ? select(rows_used(below)) : rows);
  if (!other) return std::nullopt;
  const double first = *own * dataset_.measures[metric.measure].scale;
  const double second = *other * dataset_.measures[metric.other].scale;
  if (metric.form == Metric::Form::kDifference) return first - second;
  return metric.form == Metric::Form::kRatio ? divided(first, second)
                                             : divided(first - second, first);
}

std::optional<double> Evaluator::value(const Slice& slice) const {
  // A result that was cut short may have lost any row but those that are named in full.
  if (dataset_.is_truncated && !std::ranges::all_of(slice.rows, is_single)) return std::nullopt;
  if (const auto known = values_.find(slice); known != values_.end()) return known->second;
  const MemberIds rows = select(rows_used(slice));
  std::optional<double> found = work_out(slice, rows);
  if (found && !std::isfinite(*found)) found.reset();
  if (rows.size() >= kWorthKeeping) values_.emplace(slice, found);
  return found;
}

std::optional<double> Evaluator::value(const Quantity& quantity) const {
  const auto own = value(quantity.subject);
  if (quantity.form == Quantity::Form::kValue || !own) return own;
  const auto base = value(quantity.base);
  if (!base) return std::nullopt;
  if (quantity.form == Quantity::Form::kDifference) return *own - *base;
  return quantity.form == Quantity::Form::kRatio ? divided(*own, *base)
                                                 : divided(*own - *base, std::abs(*base));
}

std::size_t Evaluator::size(const Axis& axis) const {
  return axis.length ? timeline_->groups(*axis.length).size()
                     : dataset_.dimensions[axis.dimension].size();
}

MemberIds Evaluator::members(const Axis& axis, std::uint32_t place) const {
  return axis.length ? timeline_->groups(*axis.length)[place] : MemberIds{place};
}

std::optional<Quantity> Evaluator::at(Quantity quantity, const Axis& axis,
                                      std::uint32_t place) const {
  Members& own = quantity.subject.rows[axis.dimension];
  const Members before = std::exchange(own, {members(axis, place)});
  if (quantity.form == Quantity::Form::kValue) return quantity;
  Members& base = quantity.base.rows[axis.dimension];
  if (axis.dimension == dataset_.time && quantity.lag != Quantity::Lag::kNone) {
    base = {quantity.lag == Quantity::Lag::kYear ? timeline_->year_before(own.ids)
                                                 : timeline_->shifted(own.ids, -1)};
    if (base.is_all()) return std::nullopt;
  } else if (base == before && quantity.base.aggregate == quantity.subject.aggregate) {
    base = own;
  }
  return quantity;
}

const std::vector<Point>& Evaluator::ranking(const Quantity& quantity, const Axis& axis) const {
  const auto [known, is_new] = rankings_.try_emplace({quantity, axis});
  std::vector<Point>& points = known->second;
  if (!is_new || dataset_.is_truncated) return points;
  const Members& allowed = quantity.subject.rows[axis.dimension];
  // Each place would else copy a long list of members.
  Quantity open = quantity;
  if (open.form != Quantity::Form::kValue && open.base.rows[axis.dimension] == allowed &&
      open.base.aggregate == open.subject.aggregate)
    open.base.rows[axis.dimension] = {};
  if (open.form == Quantity::Form::kValue || open.base.rows[axis.dimension].is_all())
    open.subject.rows[axis.dimension] = {};
  for (std::uint32_t place = 0; place < size(axis); ++place) {
    if (!allowed.has(axis.length ? members(axis, place).front() : place)) continue;
    const std::optional<Quantity> own = at(open, axis, place);
    if (const auto number = own ? value(*own) : std::nullopt) points.push_back({place, *number});
  }
  std::ranges::stable_sort(points, {}, &Point::value);
  return points;
}

}  // namespace assay::reports::claims
