#pragma once

#include "features/personas/library.h"
#include "platform/store/store.h"
#include "server/mcp/registry.h"

namespace assay::personas {

// The arguments of these functions must outlive the registry.

// get_help, get_agent_persona, the prompts and the guides. `database` is the prompts' argument of
// that name.
void add_guidance(mcp::Registry& registry, const Library& library,
                  const mcp::PromptArgument& database);
// A pack's prompts and resources. Those whose tool is not offered are left out.
void add_pack(mcp::Registry& registry, const Library& library, const packs::Pack& pack);

// load_tools. What was loaded is kept in `shared` if there is one, and else in this process.
void add_loading_tool(mcp::Registry& registry, store::Store* shared);

}  // namespace assay::personas
