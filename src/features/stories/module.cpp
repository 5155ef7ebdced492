#include "features/stories/module.h"

namespace assay::stories {

void Module::open() {
  sessions_ = &services().owner.make<Sessions>(services().store);
}

void Module::add_tools(mcp::Registry& registry) {
  add_session_tools(registry, *sessions_, services().warehouse.limits().reply_bytes);
  add_phase_tools(registry, *sessions_, reports_.context());
}

}  // namespace assay::stories
