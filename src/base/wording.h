#pragma once

#include <fmt/core.h>

#include <span>
#include <string>

#include "base/error.h"
#include "base/text.h"

namespace assay::wording {

// Checks of what a caller wrote. Each throws an Error that names `argument`.

inline constexpr std::size_t kMaxProseBytes = 8000;

// Checks the length of `text`, and returns it without the spaces at its ends.
inline std::string prose(std::string_view argument, std::string_view text,
                         std::size_t max_bytes = kMaxProseBytes) {
  if (text.size() > max_bytes)
    throw Error(ErrorCode::kTooLarge,
                fmt::format("{} is longer than {} bytes.", argument, max_bytes), "Shorten it.");
  return std::string(trim(text));
}

inline std::string filled(std::string_view argument, std::string_view text,
                          std::size_t max_bytes = kMaxProseBytes) {
  if (trim(text).empty())
    throw Error(ErrorCode::kInvalidArgument, fmt::format("{} is empty.", argument),
                "Write it out.");
  return prose(argument, text, max_bytes);
}

// The position of `text` among `choices`, in any letter case, and with spaces or - for _.
inline std::size_t choice(std::string_view argument, std::string_view text,
                          std::span<const char* const> choices) {
  const std::string wanted = replace_all(replace_all(to_lower(trim(text)), " ", "_"), "-", "_");
  const auto found = std::ranges::find(choices, wanted);
  if (found != choices.end()) return found - choices.begin();
  throw Error(
      ErrorCode::kInvalidArgument, fmt::format("{} cannot be '{}'.", argument, abbreviate(text)),
      "Choose from " + join(std::vector<std::string>(choices.begin(), choices.end()), ", ") + ".");
}

// As choice(), but it returns the choice itself.
inline std::string one_of(std::string_view argument, std::string_view text,
                          std::span<const char* const> choices) {
  return choices[choice(argument, text, choices)];
}

}  // namespace assay::wording
