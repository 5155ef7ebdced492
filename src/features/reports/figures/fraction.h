#pragma once

#include <boost/multiprecision/cpp_int.hpp>
#include <compare>

#include "base/decimal.h"

namespace assay::reports {

// A rational number, for arithmetic that never rounds. Each operation throws INVALID_ARGUMENT for a
// division by zero, and for a number of thousands of digits.
class Fraction {
 public:
  Fraction() = default;
  explicit Fraction(std::int64_t whole) : above_(whole) {}
  static Fraction of(const Decimal& number);

  Fraction operator+(const Fraction& other) const;
  Fraction operator-(const Fraction& other) const;
  Fraction operator*(const Fraction& other) const;
  Fraction operator/(const Fraction& other) const;
  Fraction operator-() const;
  std::strong_ordering operator<=>(const Fraction& other) const;
  bool operator==(const Fraction& other) const { return std::is_eq(*this <=> other); }

  int sign() const { return above_.sign(); }  // -1, 0 or 1.
  Fraction abs() const { return sign() < 0 ? -*this : *this; }

  // Exact, or cut after 30 significant digits when it never ends.
  Decimal decimal() const;

 private:
  using Integer = boost::multiprecision::number<boost::multiprecision::cpp_int_backend<>,
                                                boost::multiprecision::et_off>;

  static Fraction reduced(const Integer& above, const Integer& below);
  static Integer ten_to(int exponent);

  Integer above_ = 0;
  Integer below_ = 1;  // Positive.
};

}  // namespace assay::reports
