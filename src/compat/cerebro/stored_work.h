#pragma once

#include "features/research/tools/projects.h"
#include "query/warehouse/saved_queries.h"

namespace assay::compat::cerebro {

// Reads what Cerebro kept on disk. The files are left as they are, and so is what assay has
// already.

struct Outcome {
  std::string subject;
  std::string verdict;  // imported, present or failed.
  std::vector<std::string> notes;
};

// `file` is a saved_queries.json. Throws INVALID_ARGUMENT for any other file.
std::vector<Outcome> import_saved_queries(const fs::path& file, warehouse::SavedQueries& saved,
                                          const Caller& owner);
// `folder` holds a project.json. The project's results keep their ids.
Outcome import_project(const fs::path& folder, research::ResearchProjects& projects,
                       const Caller& owner);

}  // namespace assay::compat::cerebro
