#include "features/reports/figures/formula.h"

#include <fmt/core.h>

#include <cmath>

#include "base/error.h"
#include "base/text.h"
#include "features/reports/figures/format.h"
#include "features/reports/figures/fraction.h"

namespace assay::reports {
namespace {

constexpr int kMaxDepth = 64;
constexpr int kMaxPlaces = 20;

Error malformed(const std::string& cause) {
  return {ErrorCode::kInvalidArgument, "The formula " + cause + "."};
}

Fraction whole_power(Fraction base, int exponent) {
  if (exponent < 0) base = Fraction(1) / base;
  Fraction power(1);
  for (auto left = static_cast<unsigned>(std::abs(std::int64_t{exponent})); left > 0; left >>= 1U) {
    if ((left & 1U) != 0) power = power * base;
    if (left > 1) base = base * base;
  }
  return power;
}

Fraction raised(const Fraction& base, const Fraction& exponent) {
  const Decimal times = exponent.decimal();
  if (const auto whole = parse_number<int>(times.text())) return whole_power(base, *whole);
  if (base.sign() < 0) throw malformed("takes a root of a negative number");
  const long double power = std::pow(std::strtold(base.decimal().text().c_str(), nullptr),
                                     std::strtold(times.text().c_str(), nullptr));
  const auto number = Decimal::parse(fmt::format("{:.13e}", power));
  if (!number) throw malformed("has a power that is out of range");
  return Fraction::of(*number);
}

// Whether a number is a unit's factor, such as the months of a year, and so needs no source.
bool is_conversion(const Decimal& number) {
  return number.digits == "1" || is_one_of(number.text(), {"0", "0.5", "2", "3", "4", "7", "12",
                                                           "24", "52", "60", "365", "3600"});
}

class Parser {
 public:
  Parser(std::string_view formula, const std::function<Decimal(const std::string&)>& value_of)
      : rest_(formula), value_of_(value_of) {}

  Fraction whole() {
    Fraction value = sum(0);
    if (!trim(rest_).empty())
      throw malformed("cannot be read from \"" + abbreviate(trim(rest_), 30) +
                      "\". It takes names, numbers, + - * / ^, brackets, round, abs and pow");
    return value;
  }

  bool has_operator() const { return has_operator_; }

  std::vector<Decimal> amounts() const {
    std::vector<Decimal> found;
    for (const auto& [number, is_added] : literals_) {
      const bool is_plain =
          is_added ? is_one_of(number.text(), {"0", "1", "100"}) : is_conversion(number);
      if (!is_plain || names_ == 0) found.push_back(number);
    }
    return found;
  }

 private:
  struct Literal {
    Decimal number;
    bool is_added = false;  // Whether its term of a sum has no name.
  };

  char take(std::string_view signs) {
    rest_ = trim(rest_);
    if (rest_.empty() || !contains(signs, rest_.front())) return '\0';
    const char sign = rest_.front();
    rest_.remove_prefix(1);
    return sign;
  }

  Fraction sum(int depth) {
    Fraction value;
    bool is_sum = false;
    for (char sign = '+'; sign != '\0';) {
      const std::size_t names = names_;
      const std::size_t first = literals_.size();
      const Fraction term = product(depth);
      value = sign == '+' ? value + term : value - term;
      sign = take("+-");
      is_sum |= sign != '\0';
      for (std::size_t at = first; is_sum && names == names_ && at < literals_.size(); ++at)
        literals_[at].is_added = true;
    }
    has_operator_ |= is_sum;
    return value;
  }

  Fraction product(int depth) {
    Fraction value = factor(depth);
    while (const char sign = take("*/")) {
      has_operator_ = true;
      value = sign == '*' ? value * factor(depth) : value / factor(depth);
    }
    return value;
  }

  // As in mathematics, -2^2 is -4, and 2^3^2 is 2^9.
  Fraction factor(int depth) {
    if (depth > kMaxDepth) throw malformed("is nested too deeply");
    if (const char sign = take("+-")) return sign == '-' ? -factor(depth + 1) : factor(depth + 1);
    Fraction base = operand(depth);
    rest_ = trim(rest_);
    if (!consume(rest_, "^") && !consume(rest_, "**")) return base;
    has_operator_ = true;
    const std::size_t literals = literals_.size();
    const Fraction exponent = factor(depth + 1);
    literals_.resize(literals);
    return raised(base, exponent);
  }

  void close_bracket() {
    if (take(")") == '\0') throw malformed("leaves a bracket open");
  }

  // After the opening bracket.
  Fraction call(const std::string& name, int depth) {
    if (!is_one_of(name, {"abs", "round", "pow", "power"}))
      throw malformed("has no function " + abbreviate(name) + ". It has round, abs and pow");
    const Fraction first = sum(depth + 1);
    const std::size_t literals = literals_.size();
    const bool has_second = name != "abs" && take(",") != '\0';
    const Fraction second = has_second ? sum(depth + 1) : Fraction();
    literals_.resize(literals);
    close_bracket();
    has_operator_ = true;
    if (name == "abs") return first.abs();
    if (name == "round") {
      const auto places = parse_number<int>(second.decimal().text());
      if (!places || *places < -kMaxPlaces || *places > kMaxPlaces)
        throw malformed(fmt::format("can round only to -{0} to {0} places", kMaxPlaces));
      return Fraction::of(rounded(first.decimal(), *places));
    }
    if (!has_second) throw malformed("gives " + name + " no exponent");
    return raised(first, second);
  }

  Fraction operand(int depth) {
    if (take("(") != '\0') {
      Fraction inner = sum(depth + 1);
      close_bracket();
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
    if (is_number) {
      literals_.push_back({*number});
      return Fraction::of(*number);
    }
    if (take("(") != '\0') return call(to_lower(word), depth);
    ++names_;
    return Fraction::of(value_of_(word));
  }

  std::string_view rest_;
  const std::function<Decimal(const std::string&)>& value_of_;
  bool has_operator_ = false;
  std::size_t names_ = 0;
  std::vector<Literal> literals_;  // But for exponents and numbers of places.
};

}  // namespace

Computed compute(std::string_view formula,
                 const std::function<Decimal(const std::string&)>& value_of, const Decimal& claimed,
                 const Decimal& tolerance) {
  if (formula.size() > kMaxFormulaBytes)
    throw malformed("is longer than " + std::to_string(kMaxFormulaBytes) + " bytes");
  Parser parser(formula, value_of);
  const Fraction result = parser.whole();
  const Fraction miss = (Fraction::of(claimed) - result) * Fraction(100);
  const Fraction allowed = result * Fraction::of(tolerance);
  return {result.decimal(), parser.has_operator(), miss.abs() <= allowed.abs(), parser.amounts()};
}

}  // namespace assay::reports
