#pragma once

#include <string_view>

#include "mcp/registry.h"

// What assay tells a model about itself. The texts are the Markdown files in content/.
namespace assay::app {

std::string_view content(std::string_view path);

// `dialect` is empty when the sources differ.
std::string server_instructions(std::string_view dialect);

// get_help, the prompts, and the guides as resources.
void add_guidance(mcp::Registry& registry, const mcp::Blank& database);

}  // namespace assay::app
