#pragma once

#include <initializer_list>
#include <string>
#include <string_view>
#include <vector>

// What a column's name says of its values.
namespace assay::files {

// The words of a name such as unit_price, "Unit Price" or unitPrice, in lower case.
std::vector<std::string> words_of_name(std::string_view name);
bool has_word(std::string_view name, std::initializer_list<std::string_view> words);

// Such as version, where 2.10 is not 2.1.
bool is_name_of_codes(std::string_view name);
// Such as order_id.
bool is_name_of_identifiers(std::string_view name);
bool is_name_of_money(std::string_view name);
// Such as weight, which is often written with three decimals.
bool is_name_of_measurements(std::string_view name);
// Money, or another quantity such as hours.
bool is_name_of_amounts(std::string_view name);
bool is_name_of_dates(std::string_view name);
bool is_name_of_currencies(std::string_view name);

}  // namespace assay::files
