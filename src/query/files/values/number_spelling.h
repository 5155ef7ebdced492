#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "base/decimal.h"
#include "base/text.h"
#include "query/files/table_options.h"

namespace assay::files {

// Any number of this many digits survives the trip through a double.
inline constexpr int kDoubleDigits = 15;

// A workbook's number cell has no spelling of its own. Its text has the first of these control
// characters as its decimal mark, and the second before its unit. So it reads one way under either
// DecimalMark, proves neither, and keeps a currency of any name.
inline constexpr char kCellDecimalMark = '\x1C';
inline constexpr char kCellUnitMark = '\x1B';

// Whether `text` may have those characters. Quick for most texts.
inline bool may_be_cell_number(std::string_view text) {
  return !text.empty() && (is_digit(text.front()) || text.front() == '-') &&
         std::ranges::any_of(text,
                             [](char c) { return c == kCellDecimalMark || c == kCellUnitMark; });
}
// With a point and a space in their place. A percentage is its bare stored value.
std::string as_shown(std::string_view text);

struct SpelledNumber {
  Decimal value;
  std::string_view unit;  // Points into the text, such as "$", "EUR" or "%".
  int written_scale = 0;  // Digits after the mark, with any trailing zeros.
  bool is_whole = true;   // Written with neither a fraction nor an exponent.
  bool has_mark = false;  // A point or a comma, in either role.
  bool is_grouped = false;
  bool has_exponent = false;
  bool is_bracketed = false;
};

// Reads 1,234.5 and 1e3, and amounts such as ($900.25), -75,50 €, 7.50- and 45%. Nothing for text
// that is no number, and for a code unless `takes_codes`.
std::optional<SpelledNumber> read_number(std::string_view text, DecimalMark mark,
                                         bool takes_codes = false);
// "inf", "-Infinity" and the like.
std::optional<double> read_infinity(std::string_view text);

// 1,200 for １，２００. Nothing for text without such characters.
std::optional<std::string> without_full_width(std::string_view text);

// Digits that a number would not keep as written: 00501, +4930123456, 12E3.
bool is_code(std::string_view text);
// A number and a short word that is no known unit, such as 12 kg or $300K.
bool is_decorated_number(std::string_view text);
// What people and programs write for "no value": n/a, NULL, #DIV/0!, a dash.
bool is_missing_marker(std::string_view text);

// The commonest spelling, -123 or -123.45, which is read without making a Decimal.
struct PlainNumber {
  std::int64_t units = 0;  // The number without its mark.
  int integer_digits = 0;
  int written_scale = 0;
  char mark = 0;  // '.', ',', kCellDecimalMark or none.

  double to_double() const {
    static constexpr std::array<double, kDoubleDigits + 1> kPowers = {
        1e0, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14, 1e15};
    // Both are exact as doubles, so the division rounds as parsing the text would.
    return static_cast<double>(units) / kPowers[written_scale];
  }
  // As 1.234 does, whose mark could also group thousands.
  bool reads_two_ways() const {
    return written_scale == 3 && integer_digits >= 1 && integer_digits <= 3 && !is_neutral();
  }
  // Whether it is a number under either DecimalMark, and the same one.
  bool is_neutral() const { return mark == 0 || mark == kCellDecimalMark; }
};

// What it reads, read_number() reads alike. It takes at most kDoubleDigits digits.
inline std::optional<PlainNumber> read_plain_number(std::string_view text) {
  const char* at = text.data();
  const char* const end = at + text.size();
  const bool is_negative = at != end && *at == '-';
  if (is_negative) ++at;
  if (end - at > kDoubleDigits + 1) return std::nullopt;
  PlainNumber number;
  const auto take_digits = [&] {
    const char* const start = at;
    for (; at != end && is_digit(*at); ++at) number.units = (number.units * 10) + (*at - '0');
    return static_cast<int>(at - start);
  };
  const bool starts_with_zero = at != end && *at == '0';
  const int digits = take_digits();
  if (digits == 0 || digits > kDoubleDigits || (starts_with_zero && digits > 1))
    return std::nullopt;
  number.integer_digits = starts_with_zero ? 0 : digits;
  if (at != end) {
    number.mark = *at++;
    if (number.mark != '.' && number.mark != ',' && number.mark != kCellDecimalMark)
      return std::nullopt;
    number.written_scale = take_digits();
    if (number.written_scale == 0 || at != end) return std::nullopt;
  }
  if (is_negative) number.units = -number.units;
  return number;
}

constexpr char character_of(DecimalMark mark) {
  return mark == DecimalMark::kPoint ? '.' : ',';
}

}  // namespace assay::files
