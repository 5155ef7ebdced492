#pragma once

#include <string_view>

// What is known of the functions of both dialects. A function that is in no list could be an
// aggregate that gives whole rows, or could give several rows for one.
namespace assay::groups {

// The aggregates that any caller may use. `name` is in lower case.
bool is_summary(std::string_view name);
// The aggregates that could pick out rows if the caller chose their arguments.
bool is_vetted_summary(std::string_view name);
// Whether a word before a bracket is a keyword, a type, or a function of one row's values.
bool is_scalar(std::string_view written);

}  // namespace assay::groups
