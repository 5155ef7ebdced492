#include "features/reports/figures/formula.h"

#include <boost/multiprecision/cpp_int.hpp>

#include "base/error.h"
#include "base/text.h"

namespace assay::reports {
namespace {

namespace multiprecision = boost::multiprecision;
using Integer = multiprecision::number<multiprecision::cpp_int_backend<>, multiprecision::et_off>;

constexpr int kMaxDepth = 64;
constexpr int kMaxDigits = 400;
constexpr unsigned kMaxBits = 20'000;

Error malformed(const std::string& cause) {
  return {ErrorCode::kInvalidArgument, "The formula " + cause + "."};
}

Integer power_of_ten(int exponent) {
  return multiprecision::pow(Integer(10), static_cast<unsigned>(std::max(exponent, 0)));
}

struct Fraction {
  static Fraction of(const Decimal& number) {
    if (number.integer_digits() > kMaxDigits || number.scale() > kMaxDigits)
      throw malformed("has a number that is too long");
    const Integer digits(number.digits.empty() ? "0" : number.digits);
    return {(number.negative ? -digits : digits) * power_of_ten(number.exponent),
            power_of_ten(-number.exponent)};
  }

  static Fraction reduced(const Integer& above, const Integer& below) {
    if (below == 0) throw malformed("divides by zero");
    const Integer common = multiprecision::gcd(above, below) * below.sign();
    Fraction fraction{above / common, below / common};
    if (multiprecision::msb(multiprecision::abs(fraction.above) + fraction.below) > kMaxBits)
      throw malformed("gives a number that is too long");
    return fraction;
  }

  Fraction apply(char sign, const Fraction& other) const {
    if (sign == '*') return reduced(above * other.above, below * other.below);
    if (sign == '/') return reduced(above * other.below, below * other.above);
    return reduced((above * other.below) + (other.above * below * (sign == '-' ? -1 : 1)),
                   below * other.below);
  }

  Decimal decimal() const {
    constexpr int kKeptDigits = 30;
    const bool ends = power_of_ten(static_cast<int>(multiprecision::msb(below)) + 1) % below == 0;
    const auto length = [](const Integer& number) {
      return static_cast<int>(Integer(multiprecision::abs(number)).str().size());
    };
    const int scale = ends ? static_cast<int>(multiprecision::msb(below)) + 1
                           : std::max(0, kKeptDigits + length(below) - length(above));
    Decimal number = Decimal::parse(Integer(above * power_of_ten(scale) / below).str()).value();
    if (above != 0) number.exponent -= scale;
    return number;
  }

  Integer above;
  Integer below;  // Positive.
};

class Parser {
 public:
  Parser(std::string_view formula, const std::function<Decimal(const std::string&)>& value_of)
      : rest_(formula), value_of_(value_of) {}

  Fraction whole() {
    Fraction value = chain("+-", 0);
    if (!trim(rest_).empty())
      throw malformed("cannot be read from \"" + abbreviate(trim(rest_), 30) +
                      "\". It takes names, numbers, + - * / and brackets");
    return value;
  }

  bool has_operator() const { return has_operator_; }

 private:
  char take(std::string_view signs) {
    rest_ = trim(rest_);
    if (rest_.empty() || !contains(signs, rest_.front())) return '\0';
    const char sign = rest_.front();
    rest_.remove_prefix(1);
    return sign;
  }

  Fraction chain(std::string_view signs, int depth) {
    const auto part = [&] { return signs == "+-" ? chain("*/", depth) : operand(depth); };
    Fraction value = part();
    while (const char sign = take(signs)) {
      has_operator_ = true;
      value = value.apply(sign, part());
    }
    return value;
  }

  Fraction operand(int depth) {
    if (depth > kMaxDepth) throw malformed("is nested too deeply");
    if (const char sign = take("+-")) return Fraction{0, 1}.apply(sign, operand(depth + 1));
    if (take("(") != '\0') {
      Fraction inner = chain("+-", depth + 1);
      if (take(")") == '\0') throw malformed("leaves a bracket open");
      return inner;
    }
    std::size_t end = 0;
    const bool is_number = !rest_.empty() && (is_digit(rest_.front()) || rest_.front() == '.');
    const auto continues = [&](char c) {
      return is_word_char(c) || c == '.' || !is_ascii(c) ||
             (is_number && (c == '-' || c == '+') && to_lower(rest_.substr(end - 1, 1)) == "e");
    };
    while (end < rest_.size() && continues(rest_[end])) ++end;
    const std::string word(rest_.substr(0, end));
    const auto number = Decimal::parse(word);
    if (word.empty() || (is_number && !number))
      throw malformed("lacks a name or a number at \"" + abbreviate(rest_, 30) + "\"");
    rest_.remove_prefix(end);
    return Fraction::of(is_number ? *number : value_of_(word));
  }

  std::string_view rest_;
  const std::function<Decimal(const std::string&)>& value_of_;
  bool has_operator_ = false;
};

}  // namespace

Computed compute(std::string_view formula,
                 const std::function<Decimal(const std::string&)>& value_of, const Decimal& claimed,
                 const Decimal& tolerance) {
  if (formula.size() > kMaxFormulaBytes)
    throw malformed("is longer than " + std::to_string(kMaxFormulaBytes) + " bytes");
  Parser parser(formula, value_of);
  const Fraction result = parser.whole();
  const Fraction miss = Fraction::of(claimed).apply('-', result).apply('*', {100, 1});
  const Fraction allowed = result.apply('*', Fraction::of(tolerance));
  return {result.decimal(), parser.has_operator(),
          multiprecision::abs(miss.above) * allowed.below <=
              multiprecision::abs(allowed.above) * miss.below};
}

}  // namespace assay::reports
