#include "features/reports/figures/format.h"

#include <utility>

#include "base/error.h"
#include "base/text.h"

namespace assay::reports {
namespace {

// A pattern such as "+$0.0a" or "0.0%", or Python's ",.2f" and ".1%".
std::optional<NumberStyle> read_pattern(std::string_view pattern) {
  NumberStyle style;
  style.has_brackets = pattern.ends_with(')') && consume(pattern, "(");
  if (style.has_brackets) pattern.remove_suffix(1);
  style.is_signed = consume(pattern, "+");
  const std::size_t start = pattern.find_first_of("0#,.");
  if (start == std::string_view::npos || std::ranges::any_of(pattern.substr(0, start), is_digit))
    return std::nullopt;
  style.prefix = pattern.substr(0, start);
  const std::size_t point = std::min(pattern.find_first_not_of("0#,", start), pattern.size());
  const bool is_pythonic =
      pattern.substr(start, point - start).find_first_of("0#") == std::string_view::npos;
  pattern.remove_prefix(point);
  const std::string_view decimals = consume(pattern, ".") ? consume_digits(pattern) : "";
  const bool is_counted = is_pythonic && decimals.size() == 1;
  style.places = is_counted ? decimals.front() - '0' : static_cast<int>(decimals.size());
  consume(pattern, "f");
  style.is_compact = consume(pattern, "a");
  style.is_percent = consume(pattern, "%");
  style.has_percent_sign = style.is_percent || consume(pattern, "\\%");
  const bool is_plain = is_counted || decimals.find_first_not_of('0') == std::string_view::npos;
  return pattern.empty() && is_plain && decimals.size() < 20 ? std::optional(style) : std::nullopt;
}

Decimal scaled(Decimal number, int exponent) {
  if (!number.digits.empty()) number.exponent += exponent;
  return number;
}

}  // namespace

NumberStyle read_style(std::string_view format) {
  const std::string word = to_lower(format);
  if (is_one_of(word, {"", "number", "exact"})) return {};
  if (word == "compact") return {.is_compact = true};
  if (is_one_of(word, {"integer", "int"})) return {.places = 0};
  if (is_one_of(word, {"percent", "pct", "%"}))
    return {.places = 1, .is_percent = true, .has_percent_sign = true};
  if (const auto style = read_pattern(format)) return *style;
  throw Error(
      ErrorCode::kInvalidArgument, "There is no format " + abbreviate(format) + ".",
      "Give number, integer, compact, percent, exact, or a pattern such as 0.0, $0.00, ($0), "
      "+0.0% or 0.0a.");
}

std::string unscaled(std::string_view format) {
  if (!read_style(format).is_percent) return std::string(format);
  const std::size_t sign = format.rfind('%');
  if (sign == std::string_view::npos || sign == 0) return "0.0\\%";
  return std::string(format).insert(sign, "\\");
}

std::string currency_prefix(std::string_view currency) {
  for (const auto& [code, sign] : {std::pair("USD", "$"), std::pair("EUR", "€"),
                                   std::pair("GBP", "£"), std::pair("JPY", "¥")}) {
    if (currency == code) return sign;
  }
  return std::string(currency) + (!currency.empty() && is_letter(currency.back()) ? " " : "");
}

Decimal rounded(Decimal number, int places) {
  const int dropped = -number.exponent - places;
  if (dropped <= 0) return number;
  const auto kept = std::ssize(number.digits) - dropped;
  const bool goes_up = kept >= 0 && number.digits[kept] >= '5';
  std::string digits = "0" + number.digits.substr(0, std::max<std::ptrdiff_t>(kept, 0));
  for (auto digit = digits.rbegin(); goes_up; ++digit) {
    *digit = *digit == '9' ? '0' : static_cast<char>(*digit + 1);
    if (*digit != '0') break;
  }
  return scaled(Decimal::parse((number.negative ? "-" : "") + digits).value(), -places);
}

std::string format_number(const Decimal& number, std::string_view format) {
  if (equals_ignoring_case(format, "exact")) return number.text();
  const NumberStyle style = read_style(format);
  std::string suffix;
  Decimal value = scaled(number, style.is_percent ? 2 : 0);
  // Rounding may carry into the next unit, as 999,950 does.
  for (const char* unit : {"k", "M", "B", "T"}) {
    if (!style.is_compact || rounded(value, style.places.value_or(1)).integer_digits() <= 3) break;
    value = scaled(value, -3);
    suffix = unit;
  }
  const int magnitude = static_cast<int>(value.digits.size()) + value.exponent;
  const int natural = !suffix.empty() ? 1 : magnitude > 0 ? 2 : 3 - magnitude;
  value = rounded(value, style.places.value_or(natural));
  const bool is_negative = std::exchange(value.negative, false) && !value.digits.empty();
  std::string text = value.text();
  if (style.places > value.scale())
    text += (value.scale() == 0 ? "." : "") + std::string(*style.places - value.scale(), '0');
  for (auto at = static_cast<std::ptrdiff_t>(std::min(text.find('.'), text.size())) - 3; at > 0;
       at -= 3)
    text.insert(at, ",");
  text = style.prefix + text + suffix + (style.has_percent_sign ? "%" : "");
  if (is_negative) return style.has_brackets ? "(" + text + ")" : "-" + text;
  return style.is_signed && !value.digits.empty() ? "+" + text : text;
}

}  // namespace assay::reports
