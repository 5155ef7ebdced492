#pragma once

#include "features/marketing/tools/model_store.h"
#include "features/personas/library.h"
#include "features/reports/tools/context.h"
#include "features/research/tools/projects.h"
#include "features/stories/tools/tools.h"
#include "server/mcp/registry.h"

// The arguments of each add_ function must outlive the registry.
namespace assay::workflows {

// The tools that record a dispatcher's manifest and its reviews, which a report must then pass.
void add_dispatch_tools(mcp::Registry& registry, const personas::Library& library,
                        store::Store& store, reports::ReportContext& reports,
                        marketing::ModelStore& models);
// The tools that list unfinished projects and stories together.
void add_workflow_tools(mcp::Registry& registry, research::ResearchProjects& projects,
                        stories::Sessions& stories);

}  // namespace assay::workflows
