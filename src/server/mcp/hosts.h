#pragma once

#include "base/error.h"
#include "base/json_fields.h"

// A viewer is not told where the servers behind assay are.
namespace assay::mcp {

// `text` with each URL, IP address and host in it hidden.
std::string without_hosts(std::string_view text);
// Hides the hosts in every string of `value`. Do not use it on data.
void hide_hosts(json::Value& value);
// Hides the hosts in a result's warnings, problems and errors, and never in its data.
json::Fields without_hosts(const json::Fields& result);
// Hides the hosts in an error. UNAVAILABLE keeps none of its words, since they come from many
// libraries.
Error without_hosts(const Error& error);

}  // namespace assay::mcp
