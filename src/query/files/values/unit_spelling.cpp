#include "query/files/values/unit_spelling.h"

#include <algorithm>
#include <array>

#include "base/text.h"

namespace assay::files {
namespace {

constexpr std::size_t kLongestCurrencyWord = 3;

// ISO 4217 codes in wide use and local abbreviations. Those that are also words, such as ALL, TOP
// and CUP, are left out: "TOP 10" is no amount.
constexpr auto kCurrencyWords = std::to_array<std::string_view>(
    {"AED", "ARS", "AUD", "BDT", "BGN", "BHD", "BRL", "BTC", "CAD", "CHF", "CLP", "CNY",
     "COP", "CZK", "DKK", "EGP", "ETH", "EUR", "Fr",  "Ft",  "GBP", "GHS", "HKD", "HUF",
     "IDR", "ILS", "INR", "ISK", "JOD", "JPY", "KES", "KRW", "KWD", "KZT", "Kr",  "LKR",
     "MAD", "MXN", "MYR", "NGN", "NOK", "NZD", "OMR", "PEN", "PHP", "PKR", "PLN", "QAR",
     "R",   "RM",  "RMB", "RON", "RSD", "RUB", "Rp",  "Rs",  "SAR", "SEK", "SGD", "THB",
     "TL",  "TND", "TRY", "TWD", "UAH", "USD", "UYU", "VND", "ZAR", "kr",  "lei"});
static_assert(std::ranges::is_sorted(kCurrencyWords));

constexpr auto kUnitSigns = std::to_array<std::string_view>(
    {"%", "$", "£", "¥", "฿", "￥", "％", "円", "元", "원", "zł", "Kč", "руб", "грн", "лв"});

// Unicode's block of currency symbols, U+20A0 to U+20BF, has €, ₹, ₩, ₽ and their kin.
bool starts_with_currency_symbol(std::string_view text) {
  return text.size() >= 3 && text.starts_with("\xE2\x82") &&
         static_cast<unsigned char>(text[2]) >= 0xA0;
}

std::size_t unit_length(std::string_view text) {
  std::size_t letters = 0;
  while (letters < text.size() && is_letter(text[letters])) {
    if (++letters > kLongestCurrencyWord) return 0;
  }
  const std::string_view word = text.substr(0, letters);
  const std::string_view rest = text.substr(letters);
  if (rest.starts_with('$') && std::ranges::all_of(word, is_upper)) return letters + 1;
  if (letters == 0 || (!rest.empty() && !is_ascii(rest.front()))) {
    if (starts_with_currency_symbol(text)) return 3;
    for (const std::string_view sign : kUnitSigns) {
      if (text.starts_with(sign)) return sign.size();
    }
  }
  return std::ranges::binary_search(kCurrencyWords, word) ? letters : 0;
}

std::string_view code_of(std::string_view unit) {
  if (!unit.empty() && !is_currency(unit)) return "%";
  if (unit == "€") return "EUR";
  if (unit == "£") return "GBP";
  if (unit == "₹") return "INR";
  return unit == "US$" ? "USD" : unit;
}

}  // namespace

std::string_view consume_unit(std::string_view& text) {
  const std::string_view unit = text.substr(0, unit_length(text));
  text.remove_prefix(unit.size());
  // An abbreviation may end in a point, as kr. and руб. do. A code or a sign may not: $.50.
  const bool is_abbreviation =
      unit.size() > 1 && !is_upper(unit.back()) && (is_letter(unit.back()) || unit.size() > 3);
  if (is_abbreviation && unit.back() != '$') consume(text, ".");
  return unit;
}

bool is_same_unit(std::string_view a, std::string_view b) {
  return a == b || code_of(a) == code_of(b);
}

bool is_percent_sign(std::string_view unit) {
  return unit == "%" || unit == "％";
}

bool is_currency(std::string_view unit) {
  return !unit.empty() && !is_percent_sign(unit) && unit != kFractionUnit;
}

bool is_currency_code(std::string_view text) {
  return text.size() == 3 && std::ranges::binary_search(kCurrencyWords, to_upper(text));
}

bool groups_with_comma(std::string_view unit) {
  return is_one_of(code_of(unit), {"$", "USD", "GBP", "INR", "¥", "￥", "円", "JPY", "₩", "KRW"});
}

}  // namespace assay::files
