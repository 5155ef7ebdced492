#include "features/workflows/module.h"

#include "features/workflows/tools.h"

namespace assay::workflows {

void Module::add_tools(mcp::Registry& registry) {
  add_workflow_tools(registry, research_.projects(), stories_.sessions());
  add_dispatch_tools(registry, personas_.library(), services().store,
                     research_.projects().reports(), marketing_.models());
}

}  // namespace assay::workflows
