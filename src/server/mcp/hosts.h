#pragma once

#include "base/error.h"
#include "base/json_fields.h"

// A viewer is not told where the servers behind assay are.
namespace assay::mcp {

// `text` with each URL, IP address and host in it hidden.
std::string without_hosts(std::string_view text);
// The same in every string of `value`. It is not for data.
void hide_hosts(json::Value& value);
// The same in a result's warnings, problems and errors, and never in its data.
json::Fields without_hosts(const json::Fields& result);
// The causes of UNAVAILABLE come from many libraries, so that error keeps none of its words.
Error without_hosts(const Error& error);

}  // namespace assay::mcp
