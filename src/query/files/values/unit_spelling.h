#pragma once

#include <string_view>

namespace assay::files {

// The unit of a workbook's cell that is shown as a percentage: 0.45 for 45%.
inline constexpr std::string_view kFractionUnit = "fraction";

// Takes a currency, such as $, R$, €, USD or kr, or a percent sign, off the front of `text`.
// Returns it, or nothing if there is none.
std::string_view consume_unit(std::string_view& text);

// Whether two spellings, such as € and EUR, surely name one unit. Many currencies share $.
bool is_same_unit(std::string_view a, std::string_view b);

bool is_percent_sign(std::string_view unit);
bool is_currency(std::string_view unit);
// Such as EUR, in any letter case.
bool is_currency_code(std::string_view text);

// Whether a comma in an amount of this currency groups thousands wherever it is used.
bool groups_with_comma(std::string_view unit);

}  // namespace assay::files
