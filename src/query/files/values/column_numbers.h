#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>

#include "query/files/values/column_verdict.h"

namespace assay::files {

// The numbers among a column's values, read both with a decimal point and with a decimal comma.
class NumberProfile {
 public:
  void observe(const PlainNumber& number, std::string_view text, std::uint64_t place);
  // Returns false, and notes nothing, for text that is no number.
  bool observe(std::string_view text, std::uint64_t place, const std::optional<ColumnPlan>& type);
  void merge(const NumberProfile& later, std::uint64_t place_offset);

  // Makes `mark` the only reading, so that the numbers merge with those of either mark.
  void settle(DecimalMark mark);

  bool reads_two_ways() const { return two_way_.count > 0; }
  // Whether each mark has a number that it does not read.
  bool needs_both_marks() const { return readings_[0].misses && readings_[1].misses; }
  const Tally& seen() const { return seen_; }
  std::uint64_t count() const { return seen_.count; }
  // The mark that the numbers prove, if they prove one.
  std::optional<DecimalMark> proven_mark() const;
  // For a column that holds nothing but these numbers.
  ColumnVerdict decide(const ColumnCase& column) const;

  static auto saved_members(auto& self) {
    return std::tie(self.seen_, self.readings_, self.two_way_, self.padded_two_way_, self.unmarked_,
                    self.unitless_, self.bracketed_, self.first_unit_, self.other_unit_,
                    self.percents_, self.fractions_, self.unit_, self.shows_point_,
                    self.shows_comma_, self.has_local_spelling_);
  }

 private:
  // The numbers as one decimal mark reads them.
  struct Reading {
    Tally misses;
    Tally padded;  // Such as 2.10, which a number keeps as 2.1.
    int integer_digits = 0;
    int scale = 0;
    int least_written_scale = std::numeric_limits<int>::max();  // Of those with a fraction.
    int most_padded_scale = 0;
    bool has_fraction = false;  // Or an exponent.
    bool has_zero_fraction = false;
    bool has_quantity = false;  // A sign, a unit or grouping, which no code has.
    bool has_exponent = false;
    bool has_infinity = false;
    bool has_long_number = false;  // With more digits than every double keeps.
    bool has_long_amount = false;
    bool has_no_double = false;  // A number that no double prints as.
    double magnitude = 0;        // The sum of the absolute values.

    void add(const PlainNumber& number, std::string_view text, std::uint64_t place);
    void add(const SpelledNumber& number, std::string_view text, std::uint64_t place);
    void add_fraction(int written_scale, int needed_scale, std::string_view text,
                      std::uint64_t place);
    void merge(const Reading& later, std::uint64_t place_offset);
    std::optional<ColumnPlan> plan(const std::optional<ColumnPlan>& type) const;

    static auto saved_members(auto& self) {
      return std::tie(self.misses, self.padded, self.integer_digits, self.scale,
                      self.least_written_scale, self.most_padded_scale, self.has_fraction,
                      self.has_zero_fraction, self.has_quantity, self.has_exponent,
                      self.has_infinity, self.has_long_number, self.has_long_amount,
                      self.has_no_double, self.magnitude);
    }
  };

  const Reading& reading(DecimalMark mark) const {
    return readings_.at(static_cast<std::size_t>(mark));
  }
  void note_spelling(const SpelledNumber& number, std::string_view text, std::uint64_t place);
  void note_two_way(std::string_view text, std::uint64_t place, bool is_padded);
  void note_unit(std::string_view unit, std::string_view text, std::uint64_t place);

  // Each returns nothing, or a verdict that keeps the column text.
  std::optional<ColumnVerdict> check_units(const ColumnCase& column) const;
  std::optional<ColumnVerdict> check_codes(const ColumnCase& column, DecimalMark mark) const;
  std::optional<DecimalMark> choose_mark(const ColumnCase& column) const;
  std::optional<DecimalMark> plain_mark(const ColumnCase& column) const;
  ColumnVerdict without_mark(const ColumnCase& column) const;
  void add_doubts(ColumnVerdict& verdict, const ColumnCase& column) const;

  Tally seen_;
  std::array<Reading, 2> readings_;  // By DecimalMark.
  Tally two_way_;                    // Such as 1.234.
  Tally padded_two_way_;             // Such as 15.000.
  Tally unmarked_;                   // Such as 500, but not 0.
  Tally unitless_;                   // Other than 0.
  Tally bracketed_;                  // Such as (3), with nothing else about it.
  Tally first_unit_;
  Tally other_unit_;
  Tally percents_;   // Such as 45%.
  Tally fractions_;  // A workbook's 45%, which is 0.45.
  std::string unit_;
  bool shows_point_ = false;  // In a number that reads two ways.
  bool shows_comma_ = false;
  bool has_local_spelling_ = false;  // Grouping or a comma, which JSON's numbers never have.
};

// Most values of a large file take these steps, so they are inline.

inline void NumberProfile::Reading::add_fraction(int written_scale, int needed_scale,
                                                 std::string_view text, std::uint64_t place) {
  has_fraction = true;
  scale = std::max(scale, needed_scale);
  least_written_scale = std::min(least_written_scale, written_scale);
  if (needed_scale == 0) {
    has_zero_fraction = true;
  } else if (needed_scale < written_scale) {
    padded.add(text, place);
    most_padded_scale = std::max(most_padded_scale, written_scale);
  }
}

inline void NumberProfile::Reading::add(const PlainNumber& number, std::string_view text,
                                        std::uint64_t place) {
  integer_digits = std::max(integer_digits, number.integer_digits);
  has_quantity |= number.units < 0;
  const double value = number.mark == 0 ? static_cast<double>(number.units) : number.to_double();
  magnitude += std::abs(value);
  if (number.mark == 0) return;
  int zeros = 0;
  while (text[text.size() - 1 - zeros] == '0') ++zeros;
  add_fraction(number.written_scale, number.written_scale - zeros, text, place);
}

inline void NumberProfile::observe(const PlainNumber& number, std::string_view text,
                                   std::uint64_t place) {
  seen_.add(text, place);
  if (number.units != 0) unitless_.add(text, place);
  if (number.is_neutral()) {
    if (number.mark == 0 && number.units != 0) unmarked_.add(text, place);
    for (Reading& each : readings_) each.add(number, text, place);
    return;
  }
  const std::size_t own = number.mark == '.' ? 0 : 1;
  has_local_spelling_ |= own == 1;
  readings_[own].add(number, text, place);
  Reading& other = readings_[1 - own];
  if (!number.reads_two_ways()) {
    other.misses.add(text, place);
    return;
  }
  note_two_way(text, place, text.back() == '0');
  other.add({.units = number.units, .integer_digits = number.integer_digits + 3}, text, place);
  other.has_quantity = true;
}

}  // namespace assay::files
