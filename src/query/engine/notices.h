#pragma once

#include <string_view>

// The warnings about how a result is shown, which whoever reads its rows again must recognise.
namespace assay::engine {

inline constexpr std::string_view kUtcNoticeStart = "Instants are shown in UTC.";
inline constexpr std::string_view kBinaryNotice =
    "A String that is not UTF-8 is shown as 0x and its bytes in hexadecimal.";

}  // namespace assay::engine
