#pragma once

#include <string_view>

#include "mcp/registry.h"

// What assay tells a model about itself. The texts are the Markdown files in content/.
namespace assay::app {

std::string_view server_instructions();

// get_help, the prompts, and the guides as resources.
void add_guidance(mcp::Registry& registry, const mcp::Blank& database);

}  // namespace assay::app
