#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include "base/decimal.h"
#include "query/files/table_options.h"

namespace assay::files {

struct SpelledNumber {
  Decimal value;
  bool is_whole = true;  // Written with neither a fraction nor an exponent.
};

// Nothing for text that is no number, and for a code.
std::optional<SpelledNumber> read_number(std::string_view text, DecimalMark mark);
// "inf", "-Infinity" and the like.
std::optional<double> read_infinity(std::string_view text);

// Digits that a number would not keep as written: 00501, +4930123456, 12E3.
bool is_code(std::string_view text);
// A number with a currency, a unit, a percent sign, brackets or a trailing minus.
bool is_decorated_number(std::string_view text);
// What people and programs write for "no value": n/a, NULL, #DIV/0!, a dash.
bool is_missing_marker(std::string_view text);

}  // namespace assay::files
