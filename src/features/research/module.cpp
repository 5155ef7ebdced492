#include "features/research/module.h"

#include "features/research/tools/tools.h"

namespace assay::research {

void Module::open() {
  projects_ = &services().owner.make<ResearchProjects>(services().store, reports_.context());
}

void Module::add_tools(mcp::Registry& registry) {
  for (const char* name : {"execute_query", "query_metrics"})
    registry.replace(with_persistence(registry.declaration_of(name), *projects_));
  add_project_tools(registry, *projects_);
  add_evidence_tools(registry, *projects_);
  add_review_tools(registry, *projects_);
}

}  // namespace assay::research
