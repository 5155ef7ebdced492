#pragma once

#include <algorithm>
#include <array>
#include <limits>

#include "query/files/values/column_offsets.h"
#include "query/files/values/column_verdict.h"

namespace assay::files {

// The dates and times among a column's values, read both day-first and month-first.
class DateProfile {
 public:
  // For a date that reads only one way.
  void observe(const SpelledDate& date, std::string_view text, std::uint64_t place);
  // Returns false, and notes nothing, for text that is not meant as a date.
  bool observe(std::string_view text, std::uint64_t place, const ColumnOptions& options);
  void merge(const DateProfile& later, std::uint64_t place_offset);

  // Makes `order` the only reading, so that the dates merge with those of either order.
  void settle(DateOrder order);

  bool reads_two_ways() const { return two_way_.count > 0; }
  // Whether each order has a date that it does not read.
  bool needs_both_orders() const { return misses_[0] && misses_[1]; }
  // The order that puts all the dates that read two ways into `month`, if one does.
  std::optional<DateOrder> order_within(int month) const;
  const Tally& seen() const { return seen_; }
  std::uint64_t count() const { return seen_.count; }
  // The order that the dates prove, if they prove one, and the separator that they have.
  std::optional<DateOrder> proven_order() const;
  char separator() const { return separators_.size() == 1 ? separators_.front() : '\0'; }
  // For a column that holds nothing but these dates.
  ColumnVerdict decide(const ColumnCase& column) const;

  static auto saved_members(auto& self) {
    return std::tie(self.seen_, self.misses_, self.two_way_, self.separators_, self.has_time_,
                    self.zoned_, self.unzoned_, self.beyond_nanoseconds_, self.scale_,
                    self.offsets_, self.years_, self.short_years_, self.doubtful_centuries_,
                    self.doubtful_years_, self.year_first_count_, self.first_parts_,
                    self.last_parts_, self.two_way_months_);
  }

 private:
  struct Range {
    int least = std::numeric_limits<int>::max();
    int most = 0;

    void add(int value) { merge({value, value}); }
    void merge(const Range& other) {
      least = std::min(least, other.least);
      most = std::max(most, other.most);
    }
    int span() const { return most - least; }
    static auto saved_members(auto& self) { return std::tie(self.least, self.most); }
  };

  void note_short_year(const SpelledDate& date, std::string_view text, std::uint64_t place);
  std::optional<DateOrder> choose_order(const ColumnCase& column) const;
  ColumnVerdict without_order(const ColumnCase& column) const;
  bool may_be_year_first() const;
  std::optional<int> choose_last_short_year(bool must_choose) const;
  ColumnVerdict decide_time(const ColumnCase& column) const;

  Tally seen_;
  std::array<Tally, 2> misses_;  // By DateOrder.
  Tally two_way_;
  std::array<Range, 2> two_way_months_;  // By DateOrder.
  std::string separators_;  // Of the dates in which the order of day and month matters.
  bool has_time_ = false;
  Tally zoned_;
  Tally unzoned_;
  Tally beyond_nanoseconds_;
  int scale_ = 0;
  OffsetHistory offsets_;

  Range years_;  // Those whose century is sure.
  Tally short_years_;
  Tally doubtful_centuries_;  // Such as 3/14/55.
  Range doubtful_years_;      // As years from 1900.
  // Of dates such as 25/03/14, which could also start with the year.
  std::uint64_t year_first_count_ = 0;
  Range first_parts_;
  Range last_parts_;
};

}  // namespace assay::files
