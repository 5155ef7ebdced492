#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>

#include "query/files/values/column_currencies.h"
#include "query/files/values/column_dates.h"
#include "query/files/values/column_numbers.h"
#include "query/files/values/column_plan.h"
#include "query/files/values/column_verdict.h"
#include "query/files/values/word_shapes.h"

namespace assay::files {

// Sees every value of a column, then picks the one type that holds them all unchanged.
class ColumnProfile {
 public:
  ColumnProfile() = default;
  // `name` is the column's name in the table. `options` is copied.
  ColumnProfile(std::string name, const TableOptions& options);

  // `place` is the line or record that a message should name.
  void observe(std::string_view text, std::uint64_t place);
  // Does observe() and plan.try_encode(), and reads a plain number or an ISO date only once.
  Encoded observe_and_encode(std::string_view text, std::uint64_t place, const ColumnPlan& plan,
                             std::string& out);
  // Takes in the values that follow those seen. `place_offset` is added to their places.
  void merge(const ColumnProfile& later, std::uint64_t place_offset = 0);

  // Keeps only the readings that `exceptions` name: the options in which one file differs from its
  // combined table. The values then say nothing of how the other files are written.
  void settle(const TableOptions& exceptions) {
    if (exceptions.decimal_mark) numbers_.settle(*exceptions.decimal_mark);
    if (exceptions.date_order) dates_.settle(*exceptions.date_order);
  }
  bool reads_two_ways() const { return numbers_.reads_two_ways() || dates_.reads_two_ways(); }
  const NumberProfile& numbers() const { return numbers_; }
  const DateProfile& dates() const { return dates_; }

  // What was seen. Restore it into a new profile of the same name and options.
  json::Value save() const;
  void restore(const json::Value& saved);
  static auto saved_members(auto& self) {
    return std::tie(self.numbers_, self.dates_, self.booleans_, self.codes_, self.measures_,
                    self.words_, self.nulls_, self.markers_, self.split_accents_, self.currencies_,
                    self.serials_);
  }

  bool is_empty() const { return value_count() == 0 && !nulls_ && !markers_; }
  // Throws unreadable() when a value does not fit the type that the options give the column.
  ColumnVerdict decide(const ColumnContext& context) const;

  // What the column proves, if all its values are numbers, or all are dates.
  std::optional<DecimalMark> proven_mark() const;
  std::optional<DateOrder> proven_order() const;
  char date_separator() const { return dates_.separator(); }

 private:
  // Neither empty, nor NULL, nor a marker.
  std::uint64_t value_count() const;
  // The parts of observe_and_encode(), for each kind of plan.
  Encoded add_number(std::string_view text, std::uint64_t place, const ColumnPlan& plan,
                     std::string& out);
  Encoded add_date(std::string_view text, std::uint64_t place, const ColumnPlan& plan,
                   std::string& out);
  Encoded add_text(std::string_view text, std::uint64_t place, const ColumnPlan& plan,
                   std::string& out);
  void observe_spelled(std::string_view text, std::uint64_t place);
  void observe_declared(std::string_view text, std::uint64_t place, const ColumnPlan& type);
  void observe_serial(std::string_view text, std::uint64_t place);
  void observe_word(std::string_view text, std::uint64_t place);
  ColumnVerdict decide_declared(const ColumnCase& column, const ColumnPlan& type) const;
  ColumnVerdict decide_values(const ColumnCase& column) const;
  ColumnVerdict decide_serials(const ColumnCase& column) const;
  ColumnVerdict decide_text(const ColumnCase& column) const;

  ColumnOptions options_;
  NumberProfile numbers_;
  DateProfile dates_;
  bool may_hold_serials_ = false;
  DateProfile serials_;  // Those of the numbers that may be a spreadsheet's days.
  CurrencyProfile currencies_;
  Tally booleans_;
  Tally codes_;     // Such as 00501.
  Tally measures_;  // Such as 12 kg.
  Tally words_;     // All other values, and those that do not fit a type that the user named.
  Tally nulls_;
  Tally markers_;
  Tally split_accents_;
  WordShapes word_shapes_;
};

// `separator` is 0 for a file that has none.
TableHabits habits_of(char separator, std::span<const ColumnProfile> columns);

}  // namespace assay::files
