#include "query/files/values/number_spelling.h"

#include <limits>

#include "query/files/values/unit_spelling.h"

namespace assay::files {
namespace {

// Longer than any number that a column can hold.
constexpr std::size_t kLongestNumberText = 400;

bool consume_any(std::string_view& text, std::initializer_list<std::string_view> prefixes) {
  return std::ranges::any_of(prefixes,
                             [&](std::string_view prefix) { return consume(text, prefix); });
}

bool consume_dash(std::string_view& text) {
  return consume_any(text, {"-", "−", "–"});
}

bool consume_sign(std::string_view& text) {
  return !consume(text, "+") && consume_dash(text);
}

// With the spaces that do not break, and the marks of writing direction that come with amounts.
bool consume_blank(std::string_view& text) {
  if (text.empty() || is_ascii(text.front())) return consume(text, " ");
  return consume_any(text, {"\u00A0", "\u202F", "\u2009", "\u200E", "\u200F"});
}

// Reads one number: its digits, and the sign, brackets and unit on either side of them.
class NumberReader {
 public:
  NumberReader(std::string_view text, DecimalMark mark) : text_(text), mark_(character_of(mark)) {}

  std::optional<SpelledNumber> read(bool takes_codes) {
    // Exports put an apostrophe before a sign, so that a spreadsheet takes it for no formula.
    if (text_.starts_with("'-") || text_.starts_with("'+")) text_.remove_prefix(1);
    read_prefix();
    if (text_.empty()) {
      // The accounting format shows zero as "$ -" or "- €".
      const bool is_zero = is_negative_ && is_currency(number_.unit) && !number_.is_bracketed;
      return is_zero ? std::optional(std::move(number_)) : std::nullopt;
    }
    const bool follows_word = !number_.unit.empty() && is_letter(number_.unit.back());
    const bool is_spaced = !follows_word || number_.unit.end() != text_.begin();
    if ((!takes_codes && is_code(text_)) || !read_digits() || !read_suffix()) return std::nullopt;
    // R10.9 is a diagnosis, RM 101 a room and PHP 8.1 a language.
    const bool is_doubtful_unit = is_one_of(number_.unit, {"R", "RM", "PHP"});
    if (is_doubtful_unit && !has_cell_unit_ &&
        ((number_.unit == "R" && !is_spaced) ||
         (number_.written_scale != 2 && !number_.is_grouped)))
      return std::nullopt;
    number_.value.negative = is_negative_ && !number_.value.digits.empty();
    return std::move(number_);
  }

 private:
  bool read_sign() {
    if (has_sign_) return false;
    is_negative_ = consume_dash(text_);
    has_sign_ = is_negative_ || consume(text_, "+");
    return has_sign_;
  }

  bool read_unit() {
    std::string_view rest = text_;
    const std::string_view unit = consume_unit(rest);
    // In $5.00 USD, the code says which dollar it is.
    const bool names_dollar = number_.unit == "$" && unit.size() == 3 && is_upper(unit.back());
    if (unit.empty() || (!number_.unit.empty() && !names_dollar)) return false;
    number_.unit = unit;
    text_ = rest;
    return true;
  }

  void read_prefix() {
    while (!text_.empty() && !is_digit(text_.front())) {
      if (!has_sign_ && consume(text_, "(")) {
        number_.is_bracketed = has_sign_ = is_negative_ = true;
      } else if (!consume_blank(text_) && !read_sign() && !read_unit()) {
        return;
      }
    }
  }

  bool read_suffix() {
    if (text_.starts_with(kCellUnitMark)) {
      number_.unit = text_.substr(1);
      has_cell_unit_ = true;
      return !number_.is_bracketed;
    }
    bool is_open = number_.is_bracketed;
    while (!text_.empty()) {
      // 65+ is a group of ages, and 7.50+ a credit.
      if (text_.front() == '+' && number_.is_whole) return false;
      if (is_open && consume(text_, ")")) {
        is_open = false;
      } else if (!consume_blank(text_) && !read_sign() && !read_unit()) {
        return false;
      }
    }
    return !is_open;
  }

  // A space only groups when a digit follows it: in 500 € it does not.
  std::string_view consume_grouping() {
    std::string_view rest = text_;
    const bool is_found = consume(rest, mark_ == '.' ? "," : ".") || consume_blank(rest) ||
                          consume_any(rest, {"'", "’"});
    if (!is_found || rest.empty() || !is_digit(rest.front())) return {};
    const std::string_view separator = text_.substr(0, text_.size() - rest.size());
    text_ = rest;
    return separator;
  }

  // Groups are of three digits, or of two as in 12,34,567.
  bool read_whole_part(std::string& digits) {
    digits = consume_digits(text_);
    if (digits.empty() || digits.size() > 3 || digits == "0") return true;
    const std::string_view separator = consume_grouping();
    if (separator.empty()) return true;
    number_.is_grouped = true;
    number_.has_mark = separator == "." || separator == ",";
    std::string_view group = consume_digits(text_);
    digits += group;
    const std::size_t middle = group.size();
    for (std::string_view next = consume_grouping(); !next.empty(); next = consume_grouping()) {
      const bool is_regular = middle == 3 || (middle == 2 && separator == ",");
      if (next != separator || group.size() != middle || !is_regular) return false;
      group = consume_digits(text_);
      digits += group;
    }
    return group.size() == 3;
  }

  bool read_fraction(std::string& digits) {
    if (!text_.starts_with(mark_) && !text_.starts_with(kCellDecimalMark)) return true;
    text_.remove_prefix(1);
    number_.has_mark = true;
    // 12,- and 12.-- are whole amounts, and not negative ones.
    if (!digits.empty() && consume_dash(text_)) {
      consume_dash(text_);
      return true;
    }
    const std::string_view fraction = consume_digits(text_);
    digits += fraction;
    number_.is_whole = false;
    number_.written_scale = static_cast<int>(fraction.size());
    return !fraction.empty();
  }

  bool read_digits() {
    Decimal& value = number_.value;
    if (!read_whole_part(value.digits) || !read_fraction(value.digits)) return false;
    if (value.digits.empty()) return false;
    value.exponent = -number_.written_scale;
    if (text_.size() > 1 && (text_[0] == 'e' || text_[0] == 'E') && !is_letter(text_[1])) {
      const std::size_t end = std::min(text_.find_first_not_of("+-0123456789", 1), text_.size());
      const auto power = Decimal::parse("1" + std::string(text_.substr(0, end)));
      if (!power) return false;
      text_.remove_prefix(end);
      value.exponent += power->exponent;
      number_.is_whole = false;
      number_.has_exponent = true;
    }
    value.digits.erase(0, value.digits.find_first_not_of('0'));
    for (; value.digits.ends_with('0'); ++value.exponent) value.digits.pop_back();
    if (value.digits.empty()) value = {};
    return true;
  }

  std::string_view text_;
  char mark_;
  SpelledNumber number_;
  bool has_cell_unit_ = false;
  bool has_sign_ = false;
  bool is_negative_ = false;
};

}  // namespace

std::optional<SpelledNumber> read_number(std::string_view text, DecimalMark mark,
                                         bool takes_codes) {
  if (text.empty() || text.size() > kLongestNumberText) return std::nullopt;
  if (!takes_codes && is_code(text)) return std::nullopt;
  return NumberReader(text, mark).read(takes_codes);
}

std::string as_shown(std::string_view text) {
  std::string shown = replace_all(text, kCellUnitMark + std::string(kFractionUnit), "");
  std::ranges::replace(shown, kCellDecimalMark, '.');
  std::ranges::replace(shown, kCellUnitMark, ' ');
  return shown;
}

std::optional<double> read_infinity(std::string_view text) {
  const bool negative = consume_sign(text);
  if (!equals_ignoring_case(text, "inf") && !equals_ignoring_case(text, "infinity")) {
    return std::nullopt;
  }
  return std::numeric_limits<double>::infinity() * (negative ? -1 : 1);
}

std::optional<std::string> without_full_width(std::string_view text) {
  // In UTF-8, the full-width forms of ! to _ are these bytes and one from 0x81 to 0xBF.
  constexpr std::string_view kStart = "\xEF\xBC";
  constexpr unsigned kShift = 0x81 - '!';
  if (text.find(kStart) == std::string_view::npos) return std::nullopt;
  std::string narrow;
  for (; !text.empty(); text.remove_prefix(1)) {
    const bool is_wide = text.size() > kStart.size() && consume(text, kStart);
    narrow += static_cast<char>(static_cast<unsigned char>(text.front()) - (is_wide ? kShift : 0));
  }
  return narrow;
}

bool is_code(std::string_view text) {
  constexpr std::size_t kShortestPhoneNumber = 7;
  consume(text, "'");
  const bool has_plus = text.starts_with('+');
  consume_sign(text);
  const std::string_view digits = consume_digits(text);
  if (digits.size() < 2) return false;
  if (digits.front() == '0') return true;
  if (has_plus && text.empty()) return digits.size() >= kShortestPhoneNumber;
  return consume(text, "E") && !consume_digits(text).empty() && text.empty();
}

bool is_decorated_number(std::string_view text) {
  constexpr std::size_t kLongestUnit = 3;
  const std::size_t end = text.find_last_of("0123456789") + 1;
  const std::string_view number = text.substr(0, end);
  std::string_view unit = text.substr(end);
  auto read = read_number(number, DecimalMark::kPoint);
  if (!read) read = read_number(number, DecimalMark::kComma);
  // Without a space, $300K is an amount and 3A a name.
  return read && (consume_blank(unit) || !read->unit.empty()) &&
         display_width(unit) <= kLongestUnit;
}

bool is_missing_marker(std::string_view text) {
  if (text.empty()) return false;
  // MySQL writes a date that it does not have so.
  if (text.front() == '0') return is_one_of(text, {"0000-00-00", "0000-00-00 00:00:00"});
  if (text.size() > 7 || is_digit(text.back())) return false;
  if (text.front() != 'n' && text.front() != 'N' && is_word_char(text.front())) return false;
  static constexpr auto kMarkers = std::to_array<std::string_view>(
      {"na",      "n/a",   "n.a.",  "null",   "nan",    "nat",     "none",
       "\\n",     "-",     "--",    "–",      "—",      "#n/a",    "#div/0!",
       "#value!", "#ref!", "#num!", "#name?", "#null!", "#spill!", "#calc!"});
  return std::ranges::any_of(
      kMarkers, [&](std::string_view marker) { return equals_ignoring_case(text, marker); });
}

}  // namespace assay::files
