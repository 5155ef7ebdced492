#pragma once

#include <string>
#include <string_view>

namespace assay::engine {

// Appends a stored JSON document, compact, with each number that a double would change as a string.
// A document that is too deep, or that has a broken escape, is appended as a string of its text.
void write_exact_json(std::string& out, std::string_view document);

}  // namespace assay::engine
