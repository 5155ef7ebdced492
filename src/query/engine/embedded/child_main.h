#pragma once

#include <string_view>

namespace assay::engine::embedded {

// A program that is started with this as its one argument must call run_child() at once.
inline constexpr std::string_view kChildArgument = "--engine-child";

// The whole life of the engine process.
[[noreturn]] void run_child();

}  // namespace assay::engine::embedded
