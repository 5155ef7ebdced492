#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "base/json.h"

namespace assay {

// Reads ISO 8601 as Unix milliseconds. A date is its first instant, and a time without an offset is
// in UTC. Nothing for an empty text. Throws INVALID_ARGUMENT naming `argument`.
std::optional<std::int64_t> read_instant(const char* argument, std::string_view text);

// The instant in ISO 8601, or null when it is missing or 0.
json::Value instant_or_null(std::optional<std::int64_t> unix_milliseconds);

}  // namespace assay
