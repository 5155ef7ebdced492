#pragma once

#include <string_view>

namespace assay::engine {

// Stands for the warnings about a file whose values a policy hides, since they may quote its cells.
inline constexpr std::string_view kHiddenFileWarning =
    "There are warnings about how this file is read. They could quote what the policy hides, so "
    "ask the operator, whom `assay doctor` shows them.";

}  // namespace assay::engine
