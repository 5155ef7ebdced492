#pragma once

#include "base/json.h"

namespace assay::compat::cerebro {

// A reply in short, as Markdown: its plain fields, and the start of its first table.
std::string summary_of(const json::Object& reply);
// A line for each of verify_numbers' results, with Cerebro's marker for each check.
std::string summary_of_claims(const json::Array& claims, const json::Array& results);

}  // namespace assay::compat::cerebro
