#pragma once

#include "base/decimal.h"

namespace assay::reports {

// What a format asks for.
struct NumberStyle {
  std::string prefix;
  std::optional<int> places;
  bool is_signed = false;
  bool is_compact = false;
  bool is_percent = false;        // Whether 0.25 is shown as 25.
  bool has_percent_sign = false;  // Also in 0.0\%, which shows 25 as 25.0%.
  bool has_brackets = false;      // Whether a negative number is in brackets.
};

// Throws INVALID_ARGUMENT for a format that docs/how-to/reports.md does not list.
NumberStyle read_style(std::string_view format);
// `format` for numbers that are percentages already: it shows 25 as 25%.
std::string unscaled(std::string_view format);
// What stands before an amount in a currency, such as "€" for EUR, or "CHF ".
std::string currency_prefix(std::string_view currency);

// Rounds half away from zero. `places` may be negative.
Decimal rounded(Decimal number, int places);

// An empty format gives separators and at most two decimals, or three significant digits below 1.
// Throws as read_style() does.
std::string format_number(const Decimal& number, std::string_view format = {});

}  // namespace assay::reports
