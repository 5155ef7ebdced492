#include "features/research/module.h"

#include "base/text.h"
#include "features/research/tools/tools.h"

namespace assay::research {
namespace {

void check_not_evidence(const ResearchProjects& projects, const std::string& report_id,
                        const Caller& owner) {
  for (const store::VersionedJsonStore::Entry& each : projects.latest(owner)) {
    const Project project(each.body);
    if (project.report_id() == report_id ||
        std::ranges::count(project.evidence(), report_id, &Evidence::ref_id) > 0)
      throw Error(ErrorCode::kNotAllowed,
                  "The research project " + each.id + " rests on this report, so it is kept.");
  }
}

}  // namespace

void Module::open() {
  projects_ = &services().owner.make<ResearchProjects>(services().store, reports_.context());
  reports_.add_deletion_check(std::bind_front(check_not_evidence, std::cref(*projects_)));
}

void Module::extend_tool(mcp::Tool& tool) {
  // An operator's own tool may take the name query_metrics while the built-in one is off.
  if (is_one_of(tool.info.name, {"execute_query", "query_metrics"}) &&
      tool.info.core_priority != mcp::CorePriority::kCustom)
    tool = with_persistence(std::move(tool), *projects_);
}

void Module::add_tools(mcp::Registry& registry) {
  add_project_tools(registry, *projects_);
  add_evidence_tools(registry, *projects_);
  add_review_tools(registry, *projects_);
}

}  // namespace assay::research
