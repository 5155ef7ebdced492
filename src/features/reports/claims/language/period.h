#pragma once

#include <cstdint>
#include <optional>

#include "features/reports/claims/language/token.h"

namespace assay::reports::claims {

// A period as people name it, which may leave out its year or anything else. 0 is "not said".
struct Period {
  enum class Length : std::uint8_t { kHour, kDay, kWeek, kMonth, kQuarter, kHalf, kYear };

  static constexpr int kMonthDays = 32;
  static Period of_day(int year, int month, int day);
  // The month, quarter, half or year that holds `month`.
  static Period around(int year, int month, Length length);

  int month() const { return first / kMonthDays; }
  int day() const { return first % kMonthDays; }
  // Adds what `other` says. Returns false, and changes nothing, if both say the same kind of thing.
  bool merge(const Period& other);
  // Whether `row`, a period of a result, lies in this one.
  bool holds(const Period& row) const;
  bool operator==(const Period&) const = default;

  Length length = Length::kYear;
  int year = 0;
  int first = 0;  // Of its days within the year, each as month * kMonthDays + day.
  int last = 0;
  int week = 0;
  unsigned weekdays = 0;  // A bit for each, from Monday.
  int hour = -1;
};

struct PeriodSpelling {
  bool is_day_first = false;  // How 6/3/2025 is read.
  bool is_prose = true;       // In prose, "may" and "march" need a capital.
};

// The period at the start of `tokens`, which then lose it.
std::optional<Period> take_period(Tokens& tokens, PeriodSpelling spelling);
// The period that is the whole of a cell's text.
std::optional<Period> period_of_cell(std::string_view text);

// The length that a word such as "months" or "quarterly" names.
std::optional<Period::Length> length_named(std::string_view word);

}  // namespace assay::reports::claims
