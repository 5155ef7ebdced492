#pragma once

#include "features/apps/apps.h"
#include "features/catalog/finder/finder.h"
#include "features/research/tools/projects.h"

namespace assay::apps {

// The tools that are the apps' own. What these are given must outlive the registry.

// Report Studio's. `projects` keeps a report that is evidence from being deleted.
void add_archive_tools(mcp::Registry& registry, store::Store& store,
                       research::ResearchProjects& projects);
// The catalog's search, with facets.
void add_facet_tool(mcp::Registry& registry, catalog::Finder& finder);
// The Metric Lab's.
void add_exploring_tools(mcp::Registry& registry, catalog::Finder& finder,
                         reports::ReportContext& reports);
// The hub's, for named tokens.
void add_token_tools(mcp::Registry& registry, store::Store& store,
                     bool settings_give_database_roles);

}  // namespace assay::apps
