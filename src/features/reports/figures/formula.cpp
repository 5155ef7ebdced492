#include "features/reports/figures/formula.h"

#include "base/error.h"
#include "base/text.h"
#include "features/reports/figures/fraction.h"

namespace assay::reports {
namespace {

constexpr int kMaxDepth = 64;

Error malformed(const std::string& cause) {
  return {ErrorCode::kInvalidArgument, "The formula " + cause + "."};
}

Fraction apply_sign(char sign, const Fraction& left, const Fraction& right) {
  if (sign == '*') return left * right;
  if (sign == '/') return left / right;
  return sign == '-' ? left - right : left + right;
}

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
      value = apply_sign(sign, value, part());
    }
    return value;
  }

  Fraction operand(int depth) {
    if (depth > kMaxDepth) throw malformed("is nested too deeply");
    if (const char sign = take("+-")) return apply_sign(sign, {}, operand(depth + 1));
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
  const Fraction miss = (Fraction::of(claimed) - result) * Fraction(100);
  const Fraction allowed = result * Fraction::of(tolerance);
  return {result.decimal(), parser.has_operator(), miss.abs() <= allowed.abs()};
}

}  // namespace assay::reports
