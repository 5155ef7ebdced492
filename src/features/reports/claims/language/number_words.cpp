#include "features/reports/claims/language/number_words.h"

#include <array>
#include <cmath>
#include <utility>

#include "base/text.h"
#include "features/reports/claims/language/period.h"
#include "features/reports/claims/language/topics.h"

namespace assay::reports::claims {
namespace {

using Unit = Figure::Unit;

constexpr auto kUnits = std::to_array<std::string_view>(
    {"zero",     "one",     "two",     "three",     "four",     "five",    "six",
     "seven",    "eight",   "nine",    "ten",       "eleven",   "twelve",  "thirteen",
     "fourteen", "fifteen", "sixteen", "seventeen", "eighteen", "nineteen"});
constexpr auto kTens = std::to_array<std::string_view>(
    {"twenty", "thirty", "forty", "fifty", "sixty", "seventy", "eighty", "ninety"});
constexpr auto kOrdinals =
    std::to_array<std::string_view>({"first", "second", "third", "fourth", "fifth", "sixth",
                                     "seventh", "eighth", "ninth", "tenth", "eleventh", "twelfth"});
constexpr auto kScales =
    std::to_array<std::string_view>({"thousand", "million", "billion", "trillion"});

std::optional<int> place_in(std::span<const std::string_view> words, std::string_view word) {
  const auto found = std::ranges::find(words, word);
  return found == words.end() ? std::nullopt
                              : std::optional(static_cast<int>(found - words.begin()));
}

std::optional<int> below_hundred(std::string_view word) {
  if (const auto tens = place_in(kTens, word)) return 20 + (10 * *tens);
  return place_in(kUnits, word);
}

// 0 for a word that is no scale.
double scale_of(std::string_view word) {
  if (const auto place = place_in(kScales, word)) return std::pow(1000.0, *place + 1);
  return word == "hundred" ? 100 : word == "dozen" ? 12 : 0;
}

// 0 for a word that names no part.
int denominator_of(const std::string& word) {
  const std::string one = singular(word);
  if (one == "half" || one == "quarter") return one == "half" ? 2 : 4;
  const int place = place_in(kOrdinals, one).value_or(0) + 1;
  return place > 2 ? place : 0;
}

class NumberReader {
 public:
  explicit NumberReader(Tokens tokens) : tokens_(tokens) {}

  std::optional<Figure> read() {
    std::optional<Figure> figure = multiple();
    for (const auto form : {&NumberReader::odds, &NumberReader::fraction, &NumberReader::whole}) {
      if (figure) break;
      at_ = 0;
      figure = (this->*form)();
    }
    if (!figure) return std::nullopt;
    figure->start = tokens_.front().start;
    figure->end = tokens_[at_ - 1].end;
    figure->is_spelled = true;
    return figure;
  }

 private:
  std::size_t next() const { return at_ > 0 && word_at(tokens_, at_) == "-" ? at_ + 1 : at_; }
  std::string_view peek(std::size_t ahead = 0) const { return word_at(tokens_, next() + ahead); }
  void advance() { at_ = next() + 1; }
  bool take(std::initializer_list<std::string_view> words) {
    const bool is_there = is_one_of(peek(), words);
    if (is_there) advance();
    return is_there;
  }

  std::optional<Figure> multiple() {
    const std::string_view word = peek();
    double times = is_one_of(word, {"twice", "double"}) ? 2
                   : word == "triple"                   ? 3
                   : word == "quadruple"                ? 4
                                                        : 0;
    if (word.ends_with("fold")) times = below_hundred(word.substr(0, word.size() - 4)).value_or(0);
    if (times == 0 || is_one_of(peek(1), {"-", "digit", "digits", "counting", "check"}))
      return std::nullopt;
    advance();
    return Figure{.value = times, .unit = Unit::kMultiple};
  }

  // As in "one in five" and "3 out of every 4".
  std::optional<Figure> odds() {
    const auto part = cardinal(peek());
    advance();
    const bool is_out_of =
        peek() == "out" && peek(1) == "of" && is_one_of(peek(2), {"every", "ten"});
    if (is_out_of) advance();
    if (!part || !take({is_out_of ? "of" : "in"})) return std::nullopt;
    take({"every"});
    std::optional<Figure> all = whole();
    if (const auto digits = parse_number<int>(peek()); !all && digits && *digits <= 1000) {
      advance();
      all = Figure{.value = static_cast<double>(*digits)};
    }
    if (!all || all->value <= *part) return std::nullopt;
    return Figure{.value = 100 * *part / all->value, .unit = Unit::kPercent, .is_fraction = true};
  }

  std::optional<Figure> fraction() {
    const bool is_lone =
        is_one_of(peek(), {"half"}) || (peek() == "quarter" && scale_of(peek(1)) > 0);
    const int parts =
        is_lone || is_one_of(peek(), {"a", "an"}) ? 1 : below_hundred(peek()).value_or(0);
    const bool has_article = is_one_of(peek(), {"a", "an"});
    if (!is_lone) advance();
    const int denominator = denominator_of(std::string(peek()));
    if (parts == 0 || parts >= denominator) return std::nullopt;
    advance();
    const double share = static_cast<double>(parts) / denominator;
    const std::size_t end = at_;
    take({"of"});
    if (take({"a", "an"}) && physical_unit(peek()))
      return Figure{.value = share, .step = share / 10};
    if (const double scale = scale_of(peek()); scale > 0) {
      advance();
      return Figure{.value = share * scale, .step = std::max(1.0, scale / 20)};
    }
    at_ = end;
    // "A third region" and "three quarters" of a year are no fractions.
    const bool is_sure =
        is_one_of(peek(), {"of", "as", "the", "higher", "lower", "more", "less", "fewer"});
    const bool may_end =
        is_one_of(peek(), {"", ".", ",", "in", "from", "between", "to", "since", "over"});
    if (!is_sure &&
        (denominator == 4 ? !has_article || !may_end : (has_article || is_lone) && !may_end))
      return std::nullopt;
    if (is_one_of(peek(1), {"growth", "decline"}) || is_one_of(peek(), {"year", "hour"}))
      return std::nullopt;
    return Figure{.value = 100 * share, .unit = Unit::kPercent, .is_fraction = true};
  }

  // Adds the next word to `group`, the part of the number that is below a thousand.
  bool add_to_group(double& group) {
    const double below = std::fmod(group, 100);
    if (const auto number = below_hundred(peek());
        number && (below == 0 || (*number < 10 && below >= 20 && std::fmod(below, 10) == 0))) {
      group += *number;
    } else if (is_one_of(peek(), {"hundred", "dozen"}) && group > 0 && group < 100) {
      group *= scale_of(peek());
    } else if (peek() == "and" && peek(1) == "a" && peek(2) == "half") {
      group += 0.5;
      at_ = next() + 2;
    } else if (peek() != "and" || below != 0 || !below_hundred(peek(1))) {
      return false;
    }
    advance();
    return true;
  }

  std::optional<Figure> whole() {
    double total = 0;
    double group = 0;
    double step = 1;
    if (peek() == "a" && scale_of(peek(1)) > 0) {
      group = 1;
      advance();
    } else if (!below_hundred(peek())) {
      return std::nullopt;
    }
    while (true) {
      const double scale = scale_of(peek());
      if (scale >= 1000 && group > 0) {
        total += std::exchange(group, 0) * scale;
        step = scale;
        advance();
      } else if (!add_to_group(group)) {
        break;
      }
    }
    const double value = total + group;
    if (group > 0) step = group == std::floor(group) ? 1 : 0.5;
    // "A million" says less than "1M" would: it is not 1.4 million.
    return Figure{.value = value,
                  .step = step >= 1000 ? std::min(step, value / 10) : step,
                  .is_bare = step == 1};
  }

  Tokens tokens_;
  std::size_t at_ = 0;
};

}  // namespace

std::optional<Figure> read_spelled(Tokens tokens) {
  return NumberReader(tokens).read();
}

std::size_t take_unit(Tokens tokens, Figure& figure) {
  std::size_t at = word_at(tokens, 0) == "-" ? 1 : 0;
  const std::string word = singular(std::string(word_at(tokens, at)));
  const std::size_t second = word_at(tokens, at + 1) == "-" ? at + 2 : at + 1;
  const bool has_point = singular(std::string(word_at(tokens, second))) == "point";
  if (figure.unit == Unit::kPercent && word == "point") figure.unit = Unit::kPlain;
  if (figure.unit != Unit::kPlain) return 0;
  if (word == "point" || (has_point && is_one_of(word, {"percentage", "percent", "basi"}))) {
    figure.unit = Unit::kPoints;
    if (word != "point") at = second;
    if (word == "basi")
      figure = {figure.start,  figure.end, figure.value / 100, figure.step / 100, figure.sign,
                Unit::kPoints, {},         figure.digits};
  } else if (word == "percent" || (word == "per" && word_at(tokens, second) == "cent")) {
    figure.unit = Unit::kPercent;
    if (word == "per") at = second;
  } else if (word == "to" && word_at(tokens, second) == "one") {
    figure.unit = Unit::kMultiple;
    at = second;
  } else if (is_one_of(word_at(tokens, at), {"times", "fold"})) {
    // "Three times a week" is a number of times.
    if (is_one_of(word_at(tokens, second), {"a", "per", "each"}) &&
        length_named(word_at(tokens, second + 1)))
      return 0;
    figure.unit = Unit::kMultiple;
  } else if (!currency_named(word_at(tokens, at)).empty()) {
    figure.unit = Unit::kMoney;
    figure.currency = word_at(tokens, at);
  } else {
    return 0;
  }
  figure.is_bare = false;
  if (figure.is_spelled) figure.end = tokens[at].end;
  return at + 1;
}

std::optional<int> cardinal(std::string_view word) {
  const auto number = parse_number<int>(word);
  return number && *number < 1000 ? number : below_hundred(word);
}

std::optional<int> ordinal(std::string_view word) {
  if (const auto place = place_in(kOrdinals, word)) return *place + 1;
  const auto number = parse_number<int>(consume_digits(word));
  return is_one_of(word, {"st", "nd", "rd", "th"}) ? number : std::nullopt;
}

}  // namespace assay::reports::claims
