#pragma once

#include "platform/store/store.h"
#include "server/mcp/registry.h"

namespace assay::apps {

// The hub's tools that list, create and revoke named tokens. `store` must outlive the registry.
void add_token_tools(mcp::Registry& registry, store::Store& store,
                     bool settings_give_database_roles);

}  // namespace assay::apps
