#pragma once

#include <string_view>

namespace assay {

// The years that the timestamps of both engines can hold.
inline constexpr int kFirstYear = 1900;
inline constexpr int kLastYear = 2298;
inline constexpr std::string_view kYearsAdvice =
    "The years go from 1900 to 2298: for an open range, give only one end.";

}  // namespace assay
