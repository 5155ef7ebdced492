#include "features/reports/claims/language/figure.h"

#include <array>
#include <cmath>
#include <optional>
#include <span>

#include "base/decimal.h"
#include "base/months.h"
#include "base/text.h"

namespace assay::reports::claims {
namespace {

constexpr auto kSpaces = std::to_array<std::string_view>({" ", "\u00a0", "\u202f", "\u2009"});
constexpr auto kCurrencies = std::to_array<std::string_view>(
    {"US$",  "A$",   "C$",   "$",    "€",    "£",    "¥",   "₹",    "USD",
     "EUR",  "GBP",  "CHF",  "JPY",  "INR",  "CAD",  "AUD", "USD ", "EUR ",
     "GBP ", "CHF ", "JPY ", "INR ", "CAD ", "AUD ", "$ ",  "€ ",   "£ "});
constexpr auto kDashes = std::to_array<std::string_view>({"-", "–", "−"});

bool is_month(std::string_view word) {
  return word.size() >= 3 && is_upper(word.front()) &&
         std::ranges::any_of(kMonths, [&](std::string_view month) {
           return word.size() <= 4 ? month.starts_with(to_lower(word)) : month == to_lower(word);
         });
}

bool is_length_of_time(std::string word) {
  if (word.ends_with('s')) word.pop_back();
  return is_one_of(word, {"minute", "hour", "day", "week", "month", "quarter", "year", "night"});
}

bool take_any(std::string_view& text, std::span<const std::string_view> choices) {
  return std::ranges::any_of(choices, [&](std::string_view each) { return consume(text, each); });
}

bool drop_any(std::string_view& text, std::span<const std::string_view> choices) {
  const auto found =
      std::ranges::find_if(choices, [&](std::string_view each) { return text.ends_with(each); });
  if (found != choices.end()) text.remove_suffix(found->size());
  return found != choices.end();
}

// A page shows a run of spaces as one.
bool take_spaces(std::string_view& text) {
  bool took = false;
  while (take_any(text, kSpaces)) took = true;
  return took;
}

std::string_view first_word(std::string_view text) {
  take_spaces(text);
  return {text.begin(), std::ranges::find_if_not(text, is_letter)};
}

// And what stands before it.
std::string_view last_word(std::string_view& text) {
  drop_any(text, kSpaces);
  if (text.ends_with('.') && text.size() > 1 && is_letter(text[text.size() - 2])) {
    std::string_view shorter = text.substr(0, text.size() - 1);
    const std::string_view word = last_word(shorter);
    if (word.size() > 4 || !(is_month(word) || word == "No" || word == "Fig")) return {};
    text = shorter;
    return word;
  }
  std::size_t start = text.size();
  while (start > 0 && is_letter(text[start - 1])) --start;
  const std::string_view word = text.substr(start);
  text = text.substr(0, start);
  return word;
}

// The digits of one number, with the signs that stand between digits.
std::size_t length_of_digits(std::string_view text) {
  std::string_view rest = text;
  const std::size_t first = consume_digits(rest).size();
  for (std::string_view ahead = rest; !ahead.empty(); ahead = rest) {
    const bool is_space = take_any(ahead, std::span(kSpaces).subspan(1)) || consume(ahead, "'") ||
                          consume(ahead, "’");
    if (!is_space && !consume(ahead, ",") && !consume(ahead, ".")) break;
    const std::size_t count = consume_digits(ahead).size();
    if (count == 0 || (is_space && (count != 3 || first > 3))) break;
    rest = ahead;
  }
  return text.size() - rest.size();
}

struct Digits {
  std::string whole;
  std::string fraction;
};

// Nothing for such as 1.2.3. "1,234" has a separator, and "1,23" or "1.234,5" a decimal comma.
std::optional<Digits> read_digits(std::string_view text) {
  const std::size_t last = text.find_last_of(",.");
  const bool has_last = last != std::string_view::npos;
  const bool is_point = has_last && std::ranges::count(text, text[last]) == 1 &&
                        (text[last] == '.' || text.size() - last != 4 || contains(text, '.') ||
                         text.starts_with("0,"));
  if (has_last && !is_point && text.size() - last != 4) return std::nullopt;
  Digits digits;
  std::ranges::copy_if(is_point ? text.substr(0, last) : text, std::back_inserter(digits.whole),
                       is_digit);
  if (is_point) digits.fraction = text.substr(last + 1);
  return digits;
}

struct Suffix {
  std::size_t length = 0;
  double scale = 1;
  Figure::Unit unit = Figure::Unit::kPlain;
};

Suffix read_suffix(std::string_view after) {
  std::string_view rest = after;
  const bool is_apart = take_spaces(rest);
  if (consume(rest, "%")) return {after.size() - rest.size(), 1, Figure::Unit::kPercent};
  if (consume(rest, "×")) return {after.size() - rest.size(), 1, Figure::Unit::kMultiple};
  const std::string_view written = first_word(rest);
  const std::string word = to_lower(written);
  const std::size_t length = after.size() - rest.size() + word.size();
  if (is_one_of(word, {"percent", "pct"})) return {length, 1, Figure::Unit::kPercent};
  if (is_one_of(word, {"pp", "ppt", "pts"})) return {length, 1, Figure::Unit::kPoints};
  if (is_one_of(word, {"bp", "bps"})) return {length, 0.01, Figure::Unit::kPoints};
  if (word == "x" && !is_apart && (length == after.size() || !is_digit(after[length])))
    return {length, 1, Figure::Unit::kMultiple};
  const bool is_letter_scale = !is_apart || is_one_of(written, {"k", "K", "M", "B"});
  if (word == "thousand" || (is_letter_scale && word == "k")) return {length, 1e3};
  if (is_one_of(word, {"million", "millions", "mn", "mio"}) ||
      (is_letter_scale && is_one_of(word, {"m", "mm"})))
    return {length, 1e6};
  if (is_one_of(word, {"billion", "billions", "bn"}) || (is_letter_scale && word == "b"))
    return {length, 1e9};
  if (is_one_of(word, {"trillion", "tn"}) ||
      (!is_apart && written == "T" && (length == after.size() || !is_digit(after[length]))))
    return {length, 1e12};
  return {};
}

// One number in its surroundings.
class Candidate {
 public:
  Candidate(std::string_view text, std::size_t start)
      : before_(text.substr(0, start)),
        digits_(text.substr(start, length_of_digits(text.substr(start)))),
        after_(text.substr(start + digits_.size())),
        suffix_(read_suffix(after_)) {}

  std::size_t end() const { return before_.size() + digits_.size(); }

  std::optional<Figure> read() const {
    const auto digits = read_digits(digits_);
    std::string_view head = before_;
    const bool is_bare_fraction =
        head.ends_with('.') && (head.size() == 1 || is_space(head[head.size() - 2])) && is_whole();
    if (is_bare_fraction) head.remove_suffix(1);
    Figure figure{.sign = take_sign(head), .unit = suffix_.unit};
    const std::size_t currency_end = head.size();
    const bool has_currency = drop_any(head, kCurrencies);
    figure.currency = trim(before_.substr(head.size(), currency_end - head.size()));
    if (has_currency && figure.sign == 0) figure.sign = take_sign(head);
    const bool has_unit = has_currency || suffix_.length > 0;
    if (!digits || digits->whole.size() > 80 || (!has_currency && is_in_a_name(has_unit)))
      return std::nullopt;
    figure.is_bare = !has_unit && figure.sign == 0 && is_whole() && !is_bare_fraction;
    // "Ward 7B" has no billions.
    const bool may_be_code =
        figure.is_bare || (!has_currency && suffix_.length == 1 && suffix_.scale > 1 && is_whole());
    if ((figure.is_bare && (is_in_a_date() || is_a_label())) || (may_be_code && is_an_identifier()))
      return std::nullopt;
    if (figure.unit == Figure::Unit::kPercent &&
        is_one_of(first_word(after_.substr(suffix_.length)), {"CI", "confidence", "credible"}))
      return std::nullopt;
    figure.follows_name = figure.is_bare && follows_name();
    figure.start = head.size();
    figure.end = end() + suffix_.length;
    if (has_currency) figure.unit = Figure::Unit::kMoney;
    set_value(is_bare_fraction ? Digits{"0", digits->whole} : *digits, figure);
    return figure;
  }

 private:
  bool is_whole() const { return std::ranges::all_of(digits_, is_digit); }

  // A dash between two words or numbers is no sign.
  static int take_sign(std::string_view& head) {
    std::string_view rest = head;
    const int sign = rest.ends_with('+') ? 1 : drop_any(rest, kDashes) ? -1 : 0;
    if (sign > 0) rest.remove_suffix(1);
    if (sign == 0 ||
        (!rest.empty() && (is_word_char(rest.back()) || rest.back() == '%' || rest.back() == '-')))
      return 0;
    head = rest;
    return sign;
  }

  bool is_in_a_name(bool has_unit) const {
    std::string_view head = before_;
    const bool follows_hyphen = head.ends_with('-') && !has_unit;
    if (follows_hyphen) head.remove_suffix(1);
    if (!head.empty() && (is_letter(head.back()) || head.back() == '_' || head.back() == '#'))
      return true;
    if (follows_hyphen && !head.empty() && is_digit(head.back()) && is_whole()) {
      // As in "ORD-2024-17".
      const std::size_t start = head.find_last_not_of("0123456789-");
      if (start != std::string_view::npos && is_letter(head[start])) return true;
    }
    std::string_view word_head = before_;
    const std::string_view previous = last_word(word_head);
    const bool is_product = previous.size() > 1 && !is_upper(previous[0]) && is_upper(previous[1]);
    if (!has_unit && (is_product || is_one_of(to_lower(previous), {"version", "release", "section",
                                                                   "v", "figure", "fig", "table"})))
      return true;
    if (has_unit || after_.empty()) return false;
    if (after_.front() == '-' && after_.size() > 1 && is_letter(after_[1]) && is_whole())
      return !is_one_of(first_word(after_.substr(1)),
                        {"point", "fold", "percent", "percentage", "basis"});
    if (!is_word_char(after_.front())) return false;
    const std::string_view unit = first_word(after_);
    const bool has_more = unit.size() < after_.size() && is_word_char(after_[unit.size()]);
    return has_more ||
           (unit.size() > 1 && unit == to_upper(unit) && !unit.ends_with('B') &&
            currency_named(unit).empty() && !contains(unit, 'W')) ||
           (is_whole() && is_one_of(to_lower(unit), {"st", "nd", "rd", "th", "am", "pm", "s", "d",
                                                     "h", "w", "y", "g", "q"}));
  }

  // As in "2024–25".
  bool ends_a_span_of_years() const {
    std::string_view head = before_;
    if (!drop_any(head, kDashes) || head.size() < 4) return false;
    const int year = parse_number<int>(head.substr(head.size() - 4)).value_or(0);
    return year >= 1900 && parse_number<int>(digits_) == (year + 1) % 100;
  }

  // Whether a number that could be a year is a count: "took 1999 orders", or alone in a card or a
  // later cell.
  bool is_a_count(int value) const {
    std::string_view head = before_;
    const bool is_alone =
        trim(head).ends_with('|') && (trim(after_).empty() || trim(after_).starts_with('|'));
    if (is_alone) return value < 2000 || value > 2035;
    return first_word(after_).ends_with('s') &&
           is_one_of(
               to_lower(last_word(head)),
               {"took",   "had",     "has",       "have",     "sold",     "made",    "were",
                "are",    "saw",     "got",       "added",    "lost",     "gained",  "shipped",
                "served", "handled", "processed", "received", "recorded", "reached", "only",
                "just",   "exactly", "about",     "roughly",  "nearly"});
  }

  bool is_in_a_date() const {
    const int value = parse_number<int>(digits_).value_or(0);
    if (digits_.size() == 4 && value >= 1900 && value <= 2100) return !is_a_count(value);
    if (digits_.size() > 1 && digits_.front() == '0') return true;
    if (digits_.size() > 2) return false;
    // Joined to other digits, as in 2024-03-05, 5/3 and 14:30.
    const auto joins = [](char sign, char digit) {
      return (sign == '/' || sign == ':') && is_digit(digit);
    };
    const std::size_t run = before_.find_last_not_of("0123456789-");
    const std::string_view dashed = before_.substr(run + 1);
    if ((dashed.size() >= 5 && dashed[4] == '-') ||
        (before_.size() > 1 && joins(before_.back(), before_[before_.size() - 2])) ||
        (after_.size() > 1 && joins(after_[0], after_[1])) || before_.ends_with("'") ||
        before_.ends_with("’"))
      return true;
    if (ends_a_span_of_years()) return true;
    // Beside a month, perhaps as one end of a range of days.
    std::string_view head = before_;
    std::string_view tail = after_;
    if (drop_any(head, kDashes) || drop_any(head, std::array<std::string_view, 2>{" to ", " and "}))
      head = head.substr(0, head.find_last_not_of("0123456789") + 1);
    if (take_any(tail, kDashes) || consume(tail, " to ") || consume(tail, " and "))
      consume_digits(tail);
    const std::string_view next = first_word(tail);
    return value <= 31 && (is_month(last_word(head)) || is_month(next) ||
                           is_one_of(to_lower(first_word(after_)), {"am", "pm", "o"}) ||
                           after_.starts_with(" a.m") || after_.starts_with(" p.m"));
  }

  bool follows_name() const {
    std::string_view head = before_;
    const std::string_view written = last_word(head);
    const std::string_view lead = trim(head);
    const bool is_name = !written.empty() && is_upper(written.front()) &&
                         written != to_upper(written) && !is_month(written) && !lead.empty() &&
                         !contains(std::string_view(".!?:|\n"), lead.back());
    // As in "the Americas 99 orders" and "EU 9, France 88".
    const std::string_view next = first_word(after_);
    const bool counts = (next.size() > 3 && next.ends_with('s')) ||
                        (lead.size() > 1 && lead.ends_with(',') && is_digit(lead[lead.size() - 2]));
    return is_name && !counts && digits_.size() <= 2;
  }

  // Such as "top 5", "last 30 days" and "week 12".
  bool is_a_label() const {
    std::string_view head = before_;
    const std::string_view written = last_word(head);
    const std::string previous = to_lower(written);
    const std::string next = to_lower(first_word(after_));
    if (is_one_of(previous, {"top", "bottom", "no", "rank", "step", "phase", "tier", "page",
                             "chapter", "id", "level"}))
      return true;
    if (is_one_of(previous, {"day", "week", "month", "hour"}) && digits_.size() <= 2)
      return !is_one_of(to_lower(last_word(head)), {"last", "this", "that", "next", "each", "every",
                                                    "per", "a", "one", "same"});
    if (is_length_of_time(next) &&
        is_one_of(previous, {"last", "past", "next", "first", "previous", "prior", "trailing",
                             "rolling", "final", "within", "every"}))
      return true;
    // A heading's number.
    return trim(before_).empty() && (after_.starts_with(". ") || after_.starts_with(") "));
  }

  // Such as "ISO 27001", "invoice 4471" and "787-9".
  bool is_an_identifier() const {
    std::string_view head = before_;
    const std::string_view written = last_word(head);
    if (is_one_of(written, {"ISO", "IEC", "IEEE", "SOC", "RFC", "SKU", "ZIP", "ICD", "ERC", "EIP",
                            "IFRS", "HTTP", "PO"}))
      return true;
    // Not "per order 12".
    if (is_one_of(to_lower(written), {"order", "invoice", "ticket", "flight", "route", "gate",
                                      "block", "epoch", "slot", "code", "port", "room", "ward",
                                      "store", "account", "batch", "build", "item", "model"}))
      return !is_one_of(to_lower(last_word(head)),
                        {"per", "a", "an", "each", "every", "the", "average", "median"});

    // A range would rise.
    std::string_view tail = after_;
    if (consume(tail, "-")) {
      const std::size_t length = length_of_digits(tail);
      return length > 0 && length + 1 < digits_.size() &&
             read_suffix(tail.substr(length)).length == 0;
    }
    if (!before_.ends_with('-')) return false;
    const std::string_view first = before_.substr(0, before_.size() - 1);
    return first.size() - (first.find_last_not_of("0123456789") + 1) > digits_.size() + 1;
  }

  // The first number of "10–12%" or "5 to 7 million" has the second's suffix.
  Suffix shared_suffix(double value) const {
    std::string_view next = after_;
    if (suffix_.length > 0 ||
        !(take_any(next, kDashes) || consume(next, " to ") || consume(next, " and ")))
      return suffix_;
    take_any(next, kCurrencies);
    const std::size_t length = length_of_digits(next);
    const double other = parse_number<double>(next.substr(0, length)).value_or(0);
    return value <= other * 10 ? read_suffix(next.substr(length)) : suffix_;
  }

  void set_value(const Digits& digits, Figure& figure) const {
    const double value =
        parse_number<double>(digits.whole + "." + digits.fraction + "0").value_or(0);
    const Suffix suffix = shared_suffix(value);
    if (figure.unit == Figure::Unit::kPlain) figure.unit = suffix.unit;
    figure.value = value * suffix.scale;
    figure.step = std::pow(10.0, -static_cast<double>(digits.fraction.size())) * suffix.scale;
    figure.digits = Decimal::parse(digits.whole + digits.fraction).value_or(Decimal()).digits;
  }

  std::string_view before_;
  std::string_view digits_;
  std::string_view after_;
  Suffix suffix_;
};

}  // namespace

std::vector<Figure> find_figures(std::string_view text) {
  // Only the nearest words bear on a number, and a long text must not be read again for each.
  constexpr std::size_t kContext = 80;
  std::vector<Figure> found;
  for (std::size_t at = 0; at < text.size(); ++at) {
    if (!is_digit(text[at])) continue;
    const std::size_t from = at - std::min(at, kContext);
    const Candidate candidate(text.substr(from), at - from);
    if (std::optional<Figure> figure = candidate.read()) {
      figure->start = std::max(figure->start + from, found.empty() ? 0 : found.back().end);
      figure->end += from;
      found.push_back(std::move(*figure));
    }
    at = from + candidate.end();
  }
  return found;
}

std::string_view currency_named(std::string_view word) {
  static constexpr auto kNames = std::to_array<std::pair<std::string_view, std::string_view>>(
      {{"$", " $ dollar dollars "},
       {"USD", " usd us$ "},
       {"AUD", " aud a$ "},
       {"CAD", " cad c$ "},
       {"EUR", " eur € euro euros "},
       {"GBP", " gbp £ pounds sterling "},
       {"JPY", " jpy ¥ yen "},
       {"INR", " inr ₹ rupees "},
       {"CHF", " chf francs "}});
  const std::string spaced = " " + to_lower(word) + " ";
  for (const auto& [code, names] : kNames) {
    if (names.find(spaced) != std::string_view::npos) return code;
  }
  return {};
}

}  // namespace assay::reports::claims
