#pragma once

#include <cstdint>

// For one run of a project's JavaScript and Jinja.
namespace assay::semantic::project {

inline constexpr int kLoadSeconds = 30;
inline constexpr int kHookSeconds = 5;  // Of cube.js, for one caller or one query.
inline constexpr std::uint64_t kScriptMemoryBytes = std::uint64_t{512} << 20U;
inline constexpr std::uint64_t kScriptOutputBytes = std::uint64_t{64} << 20U;

}  // namespace assay::semantic::project
