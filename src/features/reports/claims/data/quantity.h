#pragma once

#include <compare>

#include "features/reports/claims/data/dataset.h"
#include "features/reports/claims/data/timeline.h"

namespace assay::reports::claims {

// Some of a dimension's members.
struct Members {
  bool is_all() const { return ids.empty(); }
  bool has(std::uint32_t member) const {
    return is_all() || std::ranges::binary_search(ids, member) != are_excluded;
  }
  // The last of them, in a dimension of `size` members.
  std::uint32_t last(std::size_t size) const {
    auto member = static_cast<std::uint32_t>(are_excluded || is_all() ? size - 1 : ids.back());
    while (member > 0 && !has(member)) --member;
    return member;
  }
  auto operator<=>(const Members&) const = default;

  MemberIds ids;  // In order. None means all.
  bool are_excluded = false;
};
// Rows, by their members of each dimension.
using Rows = std::vector<Members>;

// A measure, or what two of them give.
struct Metric {
  enum class Form : std::uint8_t { kPlain, kRatio, kDifference, kProduct, kMargin, kShare };

  auto operator<=>(const Metric&) const = default;

  std::size_t measure = 0;
  Form form = Form::kPlain;
  std::size_t other = 0;  // The measure that is divided by, taken away or multiplied by. For a
                          // share, the dimension.
};

// A metric over some rows, as one number.
struct Slice {
  enum class Aggregate : std::uint8_t {
    kOwn,  // A sum, or for what cannot be added up, the mean. For a stock, of the last period.
    kSum,
    kMean,      // Of the rows.
    kMeanOver,  // Of the members of the dimension `over`.
    kWeighted,  // By the measure `over`.
    kMedian,
  };

  auto operator<=>(const Slice&) const = default;

  Metric metric;
  Rows rows;
  Aggregate aggregate = Aggregate::kOwn;
  std::size_t over = 0;
  std::optional<Period::Length> length;  // Of the periods that a mean over time is of.
};

// A slice, or how it stands to another.
struct Quantity {
  enum class Form : std::uint8_t { kValue, kDifference, kGrowth, kRatio };
  // How the base follows the subject through time.
  enum class Lag : std::uint8_t { kNone, kPrevious, kYear };

  auto operator<=>(const Quantity&) const = default;

  Slice subject;
  Form form = Form::kValue;
  Slice base;
  Lag lag = Lag::kNone;
};

// What is ranked or counted: a dimension's members, or periods that hold several.
struct Axis {
  auto operator<=>(const Axis&) const = default;

  std::size_t dimension = 0;
  std::optional<Period::Length> length;
};

// A quantity's value for one place on an axis.
struct Point {
  std::uint32_t place = 0;
  double value = 0;
};

// Works out quantities of one dataset. It remembers its work, so it is not thread-safe.
class Evaluator {
 public:
  explicit Evaluator(Dataset dataset);

  const Dataset& dataset() const { return dataset_; }
  // Null for a dataset without time.
  const Timeline* timeline() const { return timeline_ ? &*timeline_ : nullptr; }
  Rows all_rows() const { return Rows(dataset_.dimensions.size()); }

  // At most `most` of the rows that `rows` select.
  MemberIds select(const Rows& rows, std::size_t most = SIZE_MAX) const;
  // The rows that a slice's value is made of.
  Rows rows_used(const Slice& slice) const;
  // Nothing when a cell is missing, or when the result lacks rows that it would need.
  std::optional<double> value(const Slice& slice) const;
  std::optional<double> value(const Quantity& quantity) const;

  std::size_t size(const Axis& axis) const;
  MemberIds members(const Axis& axis, std::uint32_t place) const;
  // The quantity for one place. Nothing if its base would lie before the first period.
  std::optional<Quantity> at(Quantity quantity, const Axis& axis, std::uint32_t place) const;
  // The places that have a value and that the quantity's rows allow, from the lowest value up.
  const std::vector<Point>& ranking(const Quantity& quantity, const Axis& axis) const;

 private:
  std::optional<double> of_measure(std::size_t measure, const Slice& slice,
                                   const MemberIds& rows) const;
  std::optional<double> mean_over(const Slice& slice) const;
  std::optional<double> work_out(const Slice& slice, const MemberIds& rows) const;

  Dataset dataset_;
  std::optional<Timeline> timeline_;
  mutable std::map<Slice, std::optional<double>> values_;
  mutable std::map<std::pair<Quantity, Axis>, std::vector<Point>> rankings_;
};

}  // namespace assay::reports::claims
