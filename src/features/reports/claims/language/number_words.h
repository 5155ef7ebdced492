#pragma once

#include <optional>

#include "features/reports/claims/language/figure.h"
#include "features/reports/claims/language/token.h"

namespace assay::reports::claims {

// A figure in words at the start of `tokens`, such as "thirty-three", "half a million", "two
// fifths", "one in five" or "twice".
std::optional<Figure> read_spelled(Tokens tokens);

// Gives the figure the unit that the words after it name, such as "percentage points", "times" or
// "euros". Returns how many of `tokens` that takes.
std::size_t take_unit(Tokens tokens, Figure& figure);

// A small whole number, as a word or in digits.
std::optional<int> cardinal(std::string_view word);
// Such as "third" or "3rd".
std::optional<int> ordinal(std::string_view word);

}  // namespace assay::reports::claims
