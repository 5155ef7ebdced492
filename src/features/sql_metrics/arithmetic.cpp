#include "features/sql_metrics/arithmetic.h"

#include <boost/multiprecision/cpp_int.hpp>

#include <cmath>

#include "query/warehouse/result_table.h"

namespace assay::sql_metrics {
namespace {

using boost::multiprecision::cpp_int;

cpp_int scaled(const Decimal& number, int exponent) {
  if (number.digits.empty()) return 0;
  return cpp_int((number.negative ? "-" : "") + number.digits +
                 std::string(number.exponent - exponent, '0'));
}

Decimal difference(const Decimal& a, const Decimal& b) {
  const int exponent = std::min(a.exponent, b.exponent);
  const cpp_int whole = scaled(a, exponent) - scaled(b, exponent);
  return Decimal::parse(whole.str() + "e" + std::to_string(exponent)).value_or(Decimal());
}

}  // namespace

std::strong_ordering order_of(const Decimal& a, const Decimal& b) {
  const auto sign = [](const Decimal& each) {
    return each.digits.empty() ? 0 : each.negative ? -1 : 1;
  };
  if (sign(a) != sign(b) || sign(a) == 0) return sign(a) <=> sign(b);
  const auto size = [](const Decimal& each) {
    return std::pair(std::ssize(each.digits) + each.exponent, std::string_view(each.digits));
  };
  return a.negative ? size(b) <=> size(a) : size(a) <=> size(b);
}

Change::Change(const json::Value& from, const json::Value& to) {
  const std::optional<Decimal> a = warehouse::number_in(from);
  const std::optional<Decimal> b = warehouse::number_in(to);
  // A text may only look like a number, and of any size.
  if (!a || !b || !a->to_double() || !b->to_double()) return;
  size = difference(*b, *a);
  const double approximate = size.to_double().value_or(NAN);
  constexpr double kLargestExact = 9007199254740991;
  if (from.is_double() || to.is_double()) {
    delta = approximate;
  } else if (from.is_string() || to.is_string() || std::abs(approximate) > kLargestExact) {
    delta = size.text();
  } else {
    delta = json::parse(size.text());
  }
  if (!a->digits.empty()) percent = approximate * 100 / std::abs(a->to_double().value_or(NAN));
  size.negative = false;
}

}  // namespace assay::sql_metrics
