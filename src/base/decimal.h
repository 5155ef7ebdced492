#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace assay {

// A number exactly as it was written: digits x 10^exponent.
struct Decimal {
  bool negative = false;
  std::string digits;  // No leading or trailing zero; empty for zero.
  int exponent = 0;

  // Reads a sign, digits with an optional point, and an optional exponent.
  static std::optional<Decimal> parse(std::string_view text);

  int integer_digits() const;
  int scale() const;  // Digits after the point.

  // The number with no exponent and no trailing fractional zeros.
  std::string text() const;

  // The nearest double, or nothing when it is out of range.
  std::optional<double> to_double() const;
  // Whether the number is how some double prints, at its shortest or at 17 digits and more.
  bool is_printed_double() const;

  // The number x 10^scale as a little-endian two's complement integer of `width` bytes.
  // It must be whole and fit.
  std::string to_bytes(int scale, std::size_t width) const;
  static Decimal from_bytes(std::string_view little_endian, bool is_signed, int scale);

  bool operator==(const Decimal&) const = default;
};

}  // namespace assay
