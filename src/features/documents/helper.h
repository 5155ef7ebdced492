#pragma once

#include <span>
#include <string>

#include "base/call_context.h"

namespace assay::documents {

// What a program writes when it is given `input`. Parsers of others' formats run this way, with
// limits of time, memory and output, so that no file can hang or crash the server.
// Throws INVALID_ARGUMENT with the cause alone, or UNAVAILABLE when it is not installed.
std::string run_helper(std::span<const char* const> command, std::string_view input,
                       std::size_t max_output, const CallContext& context);

}  // namespace assay::documents
