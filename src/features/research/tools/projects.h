#pragma once

#include "features/reports/tools/context.h"
#include "features/research/project.h"
#include "platform/store/versioned_json_store.h"
#include "server/mcp/item.h"

namespace assay::research {

// Each caller's research projects, and what their evidence refers to. Thread-safe.
class ResearchProjects {
 public:
  ResearchProjects(store::Store& store, reports::ReportContext& reports)
      : projects_(store, "research"), reports_(reports) {}

  reports::ReportContext& reports() const { return reports_; }
  std::size_t reply_bytes() const { return reports_.warehouse.limits().reply_bytes; }

  // Stores a new project, and returns its id.
  std::string start(const Project& project, const Caller& owner);
  // Stores an imported project under its own id. Returns false if the caller has it already.
  bool adopt(const std::string& id, const std::function<Project()>& make, const Caller& owner);
  std::vector<store::VersionedJsonStore::Entry> latest(const Caller& caller) const;
  // Throws NOT_FOUND if the project is missing or another caller's.
  Project open(const std::string& id, const Caller& caller) const;
  // Applies `edit` and stores the project. `edit` runs again after a concurrent change. Throws as
  // open() does.
  Project change(const std::string& id, const Caller& caller,
                 const std::function<void(Project&)>& edit);

  // Finds what `evidence` refers to, keeps that for ever, and makes its id whole. Gives the receipt
  // behind a result or a chart. Throws NOT_FOUND or NOT_ALLOWED.
  std::optional<warehouse::Receipt> resolve(Evidence& evidence, const Project& project,
                                            const mcp::Call& call) const;

 private:
  Error missing(const std::string& id, const Caller& caller) const;

  store::VersionedJsonStore projects_;
  reports::ReportContext& reports_;
};

// A prefix and 12 hexadecimal digits.
std::string short_id(std::string_view prefix);

// The phase that evidence belongs to when none is named.
Phase phase_in_hand(const Project& project);

// The project's next step, as {tool, arguments, advice}.
json::Object next_step_of(const std::string& id, const Project& project);

template <class Arguments>
mcp::Argument<Arguments> project_argument() {
  return mcp::Argument<Arguments>("project_id", &Arguments::project_id,
                                  "From start_research_project.")
      .required();
}

}  // namespace assay::research
