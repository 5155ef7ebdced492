#pragma once

#include <array>
#include <string_view>

namespace assay {

inline constexpr auto kMonths =
    std::to_array<std::string_view>({"january", "february", "march", "april", "may", "june", "july",
                                     "august", "september", "october", "november", "december"});

}  // namespace assay
