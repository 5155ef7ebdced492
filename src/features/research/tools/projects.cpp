#include "features/research/tools/projects.h"

#include <fmt/core.h>

#include "base/hash.h"

namespace assay::research {

std::string short_id(std::string_view prefix) {
  constexpr std::size_t kDigits = 12;
  return random_id(prefix).substr(0, prefix.size() + kDigits);
}

Phase phase_in_hand(const Project& project) {
  return std::min(project.current_phase(), Phase::kExecution);
}

json::Object next_step_of(const std::string& id, const Project& project) {
  const NextStep next = project.next_step();
  json::Object arguments = {{"project_id", id}};
  if (next.phase) arguments["phase"] = name_of(*next.phase);
  return {{"tool", json::string_or_null(next.tool)},
          {"arguments", std::move(arguments)},
          {"advice", next.advice}};
}

std::string ResearchProjects::start(const Project& project, const Caller& owner) {
  std::string id = short_id("rp_");
  projects_.create(id, project.write(), owner);
  return id;
}

bool ResearchProjects::adopt(const std::string& id, const std::function<Project()>& make,
                             const Caller& owner) {
  if (projects_.find(id, owner)) return false;
  if (projects_.is_taken(id))
    throw Error(ErrorCode::kNotAllowed, "Another caller has a project of that id.",
                "A project has one owner.");
  projects_.create(id, make().write(), owner);
  return true;
}

std::vector<store::VersionedJsonStore::Entry> ResearchProjects::latest(const Caller& caller) const {
  constexpr std::int64_t kListed = 500;
  return projects_.latest(caller, kListed);
}

Error ResearchProjects::missing(const std::string& id, const Caller& caller) const {
  std::vector<std::string> ids;
  for (const store::VersionedJsonStore::Entry& each : projects_.latest(caller, 3))
    ids.push_back(each.id);
  return {ErrorCode::kNotFound, fmt::format("There is no research project {}.", abbreviate(id)),
          ids.empty() ? "start_research_project makes one."
                      : "Your latest: " + join(ids, ", ") + ". See list_research_projects."};
}

Project ResearchProjects::open(const std::string& id, const Caller& caller) const {
  const auto found = projects_.find(id, caller);
  if (!found) throw missing(id, caller);
  return Project(found->body);
}

Project ResearchProjects::change(const std::string& id, const Caller& caller,
                                 const std::function<void(Project&)>& edit) {
  std::optional<Project> changed;
  projects_.change(id, caller, [&](const json::Record& stored) {
    edit(changed.emplace(stored));
    return changed->write();
  });
  if (!changed) throw missing(id, caller);
  return std::move(*changed);
}

std::optional<warehouse::Receipt> ResearchProjects::resolve(Evidence& evidence,
                                                            const Project& project,
                                                            const mcp::Call& call) const {
  if (evidence.kind == "schema_snapshot") {
    if (project.snapshots().contains(evidence.ref_id)) return std::nullopt;
    throw Error(ErrorCode::kNotFound,
                fmt::format("The project has no schema snapshot {}.", abbreviate(evidence.ref_id)),
                "capture_schema_snapshot makes one.");
  }
  if (evidence.kind == "report") {
    const reports::SavedReport saved = reports_.reports.load(evidence.ref_id, call.caller);
    check_still_public(reports_, saved, call.context);
    evidence.ref_id = saved.id;
    return std::nullopt;
  }
  std::string result_id = evidence.ref_id;
  if (evidence.kind == "chart") {
    const reports::Chart chart = reports_.charts.load(evidence.ref_id, call.caller);
    evidence.ref_id = chart.id;
    result_id = chart.result_id;
  }
  warehouse::Receipt receipt =
      reports_.warehouse.recall(result_id, call.caller, call.context).receipt;
  reports_.warehouse.receipts().cite(result_id, call.caller);
  return receipt;
}

}  // namespace assay::research
