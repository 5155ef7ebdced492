#pragma once

#include <optional>

#include "base/json.h"

// Reading the audit log. Times are Unix milliseconds.
namespace assay::journal {

// A line as JSON. Null for the half line that a crash can leave.
json::Value entry_of(std::string_view line);
std::optional<std::int64_t> time_of(const json::Value& entry);

// Reads a time, in UTC unless it names a zone. A date alone stands for its first moment, or its
// last.
std::optional<std::int64_t> read_instant(std::string_view text, bool is_end);

}  // namespace assay::journal
