#include "query/files/number_spelling.h"

#include <limits>

#include "base/text.h"

namespace assay::files {
namespace {

// Longer than any number that a column can hold.
constexpr std::size_t kLongestNumber = 400;

bool consume_any(std::string_view& text, std::initializer_list<std::string_view> prefixes) {
  return std::ranges::any_of(prefixes,
                             [&](std::string_view prefix) { return consume(text, prefix); });
}

bool consume_minus(std::string_view& text) {
  return !consume(text, "+") && consume_any(text, {"-", "−"});
}

bool consume_currency(std::string_view& text) {
  return consume_any(text, {"$", "€", "£", "¥", "₹"});
}

// Appends the digits before the decimal mark. Groups are of three, or of two as in 12,34,567.
bool consume_whole_part(std::string_view& text, DecimalMark mark, std::string& out) {
  const std::string_view first = consume_digits(text);
  out += first;
  const std::string_view before = text;
  if (first.empty() || first.size() > 3 || first == "0" ||
      !consume_any(text,
                   {mark == DecimalMark::kPoint ? "," : ".", " ", "\u00A0", "\u202F", "'", "’"})) {
    return true;
  }
  const std::string_view separator = before.substr(0, before.size() - text.size());
  std::string_view group = consume_digits(text);
  out += group;
  const std::size_t middle = group.size();
  while (consume(text, separator)) {
    if (group.size() != middle || (middle != 3 && (middle != 2 || separator != ","))) return false;
    group = consume_digits(text);
    out += group;
  }
  return group.size() == 3;
}

}  // namespace

std::optional<SpelledNumber> read_number(std::string_view text, DecimalMark mark) {
  if (text.empty() || is_letter(text.front()) || text.size() > kLongestNumber || is_code(text)) {
    return std::nullopt;
  }
  std::string plain = consume_minus(text) ? "-" : "";
  if (!consume_whole_part(text, mark, plain)) return std::nullopt;
  const bool is_whole = text.empty();
  if (consume(text, mark == DecimalMark::kPoint ? "." : ",")) {
    const std::string_view fraction = consume_digits(text);
    if (fraction.empty()) return std::nullopt;
    plain.append(".").append(fraction);
  }
  if (!text.empty() && text.front() != 'e' && text.front() != 'E') return std::nullopt;
  std::optional<Decimal> value = Decimal::parse(plain.append(text));
  if (!value) return std::nullopt;
  return SpelledNumber{std::move(*value), is_whole};
}

std::optional<double> read_infinity(std::string_view text) {
  const bool negative = consume_minus(text);
  if (!equals_ignoring_case(text, "inf") && !equals_ignoring_case(text, "infinity")) {
    return std::nullopt;
  }
  return std::numeric_limits<double>::infinity() * (negative ? -1 : 1);
}

bool is_code(std::string_view text) {
  constexpr std::size_t kShortestPhoneNumber = 7;
  const bool has_plus = text.starts_with('+');
  consume_minus(text);
  const std::string_view digits = consume_digits(text);
  if (digits.size() < 2) return false;
  if (digits.front() == '0') return true;
  if (has_plus && text.empty()) return digits.size() >= kShortestPhoneNumber;
  return consume(text, "E") && !consume_digits(text).empty() && text.empty();
}

bool is_decorated_number(std::string_view text) {
  constexpr std::size_t kLongestUnit = 3;
  const bool bracketed = text.ends_with(')') && consume(text, "(");
  if (bracketed) text.remove_suffix(1);
  consume_minus(text);
  const bool priced = consume_currency(text);
  const std::size_t end = text.find_last_of("0123456789") + 1;
  const std::string_view number = trim(text.substr(0, end));
  if (!read_number(number, DecimalMark::kPoint) && !read_number(number, DecimalMark::kComma)) {
    return false;
  }
  std::string_view unit = text.substr(end);
  const bool spaced = consume_any(unit, {" ", "\u00A0"});
  if (unit.empty()) return bracketed || priced;
  return is_one_of(unit, {"%", "-"}) || consume_currency(unit) ||
         (spaced && display_width(unit) <= kLongestUnit);
}

bool is_missing_marker(std::string_view text) {
  if (text.empty() || text.size() > 7 || is_digit(text.back())) return false;
  return is_one_of(to_lower(text),
                   {"na", "n/a", "n.a.", "null", "nan", "nat", "none", "\\n", "-", "--", "–", "—",
                    "#n/a", "#div/0!", "#value!", "#ref!", "#num!", "#name?", "#null!"});
}

}  // namespace assay::files
