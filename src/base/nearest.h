#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace assay {

// Insertions, deletions, substitutions and swaps of neighbours that turn `a` into `b`.
std::size_t edit_distance(std::string_view a, std::string_view b);

// The `limit` choices most like `wanted`, best first, whatever their letter case.
std::vector<std::string> nearest(std::string_view wanted, std::span<const std::string> choices,
                                 std::size_t limit = 5);

// "Nearest: a, b." for the hint of an error, or nothing when there are no choices.
std::string nearest_hint(std::string_view wanted, std::span<const std::string> choices);

}  // namespace assay
