#include "features/operations/module.h"

#include "features/operations/activity_tool.h"
#include "features/operations/status_tool.h"
#include "server/mcp/tool_tools.h"

namespace assay::operations {

void Module::add_tools(mcp::Registry& registry) {
  const toolkit::Services& all = services();
  registry.add(status_tool(all.warehouse, all.store, modules_));
  registry.add(activity_tool(all.journal, all.warehouse));
  mcp::add_tool_tools(registry);
}

}  // namespace assay::operations
