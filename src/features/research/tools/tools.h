#pragma once

#include "features/research/tools/projects.h"
#include "server/mcp/registry.h"

namespace assay::research {

// `projects` must outlive the registry.

// Adds the tools that start, list and read projects, and plan and complete their phases.
void add_project_tools(mcp::Registry& registry, ResearchProjects& projects);
// Adds the tools that record and list evidence, memory and findings.
void add_evidence_tools(mcp::Registry& registry, ResearchProjects& projects);
// Adds the tools for verification, peer review and publication.
void add_review_tools(mcp::Registry& registry, ResearchProjects& projects);

// execute_query or query_metrics, with the arguments that keep its result as a project's evidence.
mcp::Tool with_persistence(mcp::Tool tool, ResearchProjects& projects);

}  // namespace assay::research
