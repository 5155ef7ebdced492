#include "features/reports/figures/fraction.h"

#include "base/error.h"

namespace assay::reports {
namespace {

constexpr int kMaxFractionDigits = 400;
constexpr unsigned kMaxFractionBits = 20'000;

Error incomputable(const std::string& cause) {
  return {ErrorCode::kInvalidArgument, "The formula " + cause + "."};
}

}  // namespace

Fraction::Integer Fraction::ten_to(int exponent) {
  return boost::multiprecision::pow(Integer(10), static_cast<unsigned>(std::max(exponent, 0)));
}

Fraction Fraction::of(const Decimal& number) {
  if (number.integer_digits() > kMaxFractionDigits || number.scale() > kMaxFractionDigits)
    throw incomputable("has a number that is too long");
  const Integer digits(number.digits.empty() ? "0" : number.digits);
  Fraction fraction;
  fraction.above_ = (number.negative ? -digits : digits) * ten_to(number.exponent);
  fraction.below_ = ten_to(-number.exponent);
  return fraction;
}

Fraction Fraction::reduced(const Integer& above, const Integer& below) {
  if (below == 0) throw incomputable("divides by zero");
  const Integer common = boost::multiprecision::gcd(above, below) * below.sign();
  Fraction fraction;
  fraction.above_ = above / common;
  fraction.below_ = below / common;
  if (boost::multiprecision::msb(boost::multiprecision::abs(fraction.above_) + fraction.below_) >
      kMaxFractionBits)
    throw incomputable("gives a number that is too long");
  return fraction;
}

Fraction Fraction::operator+(const Fraction& other) const {
  return reduced((above_ * other.below_) + (other.above_ * below_), below_ * other.below_);
}

Fraction Fraction::operator-(const Fraction& other) const {
  return *this + -other;
}

Fraction Fraction::operator*(const Fraction& other) const {
  return reduced(above_ * other.above_, below_ * other.below_);
}

Fraction Fraction::operator/(const Fraction& other) const {
  return reduced(above_ * other.below_, below_ * other.above_);
}

Fraction Fraction::operator-() const {
  Fraction opposite = *this;
  opposite.above_ = -above_;
  return opposite;
}

std::strong_ordering Fraction::operator<=>(const Fraction& other) const {
  return Integer(above_ * other.below_).compare(Integer(other.above_ * below_)) <=> 0;
}

Decimal Fraction::decimal() const {
  constexpr int kKeptDigits = 30;
  const int bits = static_cast<int>(boost::multiprecision::msb(below_)) + 1;
  const bool ends = ten_to(bits) % below_ == 0;
  const auto length = [](const Integer& number) {
    return static_cast<int>(Integer(boost::multiprecision::abs(number)).str().size());
  };
  const int scale = ends ? bits : std::max(0, kKeptDigits + length(below_) - length(above_));
  Decimal number = Decimal::parse(Integer(above_ * ten_to(scale) / below_).str()).value();
  if (above_ != 0) number.exponent -= scale;
  return number;
}

}  // namespace assay::reports
