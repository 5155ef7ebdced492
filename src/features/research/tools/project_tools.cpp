#include "base/text.h"
#include "base/time.h"
#include "base/wording.h"
#include "features/research/tools/tools.h"
#include "toolkit/paging.h"

namespace assay::research {
namespace {

using mcp::Call;
using mcp::Risk;

constexpr std::size_t kMaxPlanBytes = 20'000;
constexpr std::size_t kMaxQuestionBytes = 2000;

struct ProjectArguments {
  std::string project_id;
  std::string hypothesis;
  std::string scope;
  std::vector<std::string> target_models;
  std::string phase;
  std::string plan_markdown;
  std::string status;
  std::string page_token;
};
using ProjectArgument = mcp::Argument<ProjectArguments>;

json::Object summary_of(const std::string& id, const Project& project) {
  json::Object statuses;
  for (const char* name : kPhases) statuses[name] = project.stage(phase_named(name)).status;
  const auto artifacts = std::ranges::count_if(project.evidence(), [](const Evidence& each) {
    return each.is_result() || each.kind == "schema_snapshot";
  });
  const std::string decision = project.review().text("overall_decision");
  return {{"project_id", id},
          {"hypothesis", project.hypothesis()},
          {"scope", project.scope()},
          {"target_models", json::strings(project.target_models())},
          {"status", project.status()},
          {"current_phase", name_of(project.current_phase())},
          {"phase_statuses", std::move(statuses)},
          {"evidence_count", project.evidence().size()},
          {"memory_count", project.memory().size()},
          {"findings_count", project.findings().size()},
          {"artifact_count", artifacts},
          {"peer_review_status",
           project.has_void_review() ? json::Value("void") : json::string_or_null(decision)},
          {"report_id", json::string_or_null(project.report_id())},
          {"next_step", next_step_of(id, project)}};
}

json::Object start(ResearchProjects& projects, const ProjectArguments& given, Call& call) {
  wording::prose("target_models", join(given.target_models, " "), kMaxQuestionBytes);
  const Project project(wording::filled("hypothesis", given.hypothesis, kMaxQuestionBytes),
                        wording::filled("scope", given.scope, kMaxQuestionBytes),
                        given.target_models);
  return summary_of(projects.start(project, call.caller), project);
}

// A project's summary, with the plan and the review that are needed to resume it.
json::Object read(ResearchProjects& projects, const ProjectArguments& given, Call& call) {
  const Project project = projects.open(given.project_id, call.caller);
  json::Object reply = summary_of(given.project_id, project);
  const Phase shown = given.phase.empty() ? project.current_phase() : phase_named(given.phase);
  reply["plan_markdown"] = abbreviate(project.stage(shown).plan, projects.reply_bytes() / 2);
  reply["peer_review"] = project.review().value();
  return reply;
}

json::Object list(ResearchProjects& projects, const ProjectArguments& given, Call& call) {
  const std::string wanted =
      wording::one_of("status", given.status.empty() ? "unfinished" : given.status,
                      std::array{"unfinished", "completed", "all"});
  json::Array entries;
  for (const store::VersionedJsonStore::Entry& each : projects.latest(call.caller)) {
    const Project project(each.body);
    if (wanted != "all" && (project.status() == "completed") != (wanted == "completed")) continue;
    entries.push_back(json::Object{{"project_id", each.id},
                                   {"hypothesis", brief(project.hypothesis(), 200)},
                                   {"status", project.status()},
                                   {"current_phase", name_of(project.current_phase())},
                                   {"updated_at", format_instant(each.updated_at)},
                                   {"next_step", next_step_of(each.id, project)}});
  }
  return toolkit::with_page(
      {},
      {"projects", entries.size(), [&](std::size_t at) { return entries[at]; }, SIZE_MAX, wanted,
       given.page_token, "count"},
      {}, projects.reply_bytes());
}

json::Object phase_reply(const ResearchProjects& projects, const std::string& id,
                         const Project& project, Phase phase) {
  const bool is_last = phase == Phase::kPublication;
  const auto pieces = std::ranges::count(project.evidence(), phase, &Evidence::phase);
  const Project::Stage& stage = project.stage(phase);
  return {
      {"project_id", id},
      {"phase", name_of(phase)},
      {"status", stage.status},
      {"current_phase", name_of(project.current_phase())},
      {"next_phase",
       json::string_or_null(is_last ? "" : kPhases.at(static_cast<std::size_t>(phase) + 1))},
      {"plan_markdown", abbreviate(stage.plan, projects.reply_bytes() / 2)},
      {"execution_summary", stage.status == "completed"
                                ? fmt::format("Completed. Pieces of evidence so far: {}.", pieces)
                                : ""},
      {"verification_summary", project.verification_summary()},
      {"next_step", next_step_of(id, project)}};
}

json::Object plan(ResearchProjects& projects, const ProjectArguments& given, Call& call) {
  const Phase phase = phase_named(given.phase);
  const std::string markdown = wording::filled("plan_markdown", given.plan_markdown, kMaxPlanBytes);
  const Project project = projects.change(given.project_id, call.caller,
                                          [&](Project& each) { each.plan(phase, markdown); });
  return phase_reply(projects, given.project_id, project, phase);
}

json::Object execute(ResearchProjects& projects, const ProjectArguments& given, Call& call) {
  const Phase phase = phase_named(given.phase);
  const Project project =
      projects.change(given.project_id, call.caller, [&](Project& each) { each.execute(phase); });
  return phase_reply(projects, given.project_id, project, phase);
}

}  // namespace

void add_project_tools(mcp::Registry& registry, ResearchProjects& projects) {
  const ProjectArgument project = project_argument<ProjectArguments>();
  const ProjectArgument phase =
      ProjectArgument("phase", &ProjectArguments::phase,
                      "The current one: mapping, hypothesis or execution, in that order.")
          .required();
  registry.add(mcp::make_tool<ProjectArguments>(
      {.name = "start_research_project",
       .title = "Start a research project",
       .toolset = "research",
       .role = Role::kViewer,
       .risk = Risk::kServerStateWrite,
       .description =
           "Start a deep investigation that lasts over days: phases, evidence, findings, "
           "verification and peer "
           "review. Each reply names the next step.",
       .example = R"({"hypothesis": "O'Hare has the most departures.", "scope": "US flights, )"
                  R"(January to June 2001."})"},
      {ProjectArgument("hypothesis", &ProjectArguments::hypothesis, "The claim to test.")
           .required(),
       ProjectArgument("scope", &ProjectArguments::scope,
                       "The data, the period and what is left out.")
           .required(),
       ProjectArgument("target_models", &ProjectArguments::target_models,
                       "Models or tables that it is about.")},
      std::bind_front(start, std::ref(projects))));
  registry.add(mcp::make_tool<ProjectArguments>(
      {.name = "get_research_project",
       .title = "Read a research project",
       .toolset = "research",
       .role = Role::kViewer,
       .risk = Risk::kReadOnly,
       .description = "Get a research project's state, its plan and its next step, to resume it.",
       .example = R"({"project_id": "rp_746fe457c85d"})"},
      {project, ProjectArgument("phase", &ProjectArguments::phase,
                                "Show this phase's plan, and not the current one's.")},
      std::bind_front(read, std::ref(projects))));
  registry.add(mcp::make_tool<ProjectArguments>(
      {.name = "list_research_projects",
       .title = "List research projects",
       .toolset = "research",
       .role = Role::kViewer,
       .risk = Risk::kReadOnly,
       .description =
           "List your unfinished research projects, the last changed first, each with its "
           "next step.",
       .example = R"({})"},
      {ProjectArgument("status", &ProjectArguments::status, "unfinished, completed or all."),
       toolkit::page_token_argument<ProjectArguments>()},
      std::bind_front(list, std::ref(projects))));
  registry.add(mcp::make_tool<ProjectArguments>(
      {.name = "plan_research_phase",
       .title = "Plan a research phase",
       .toolset = "research",
       .role = Role::kViewer,
       .risk = Risk::kServerStateWrite,
       .description = "Record the plan of a research project's current phase.",
       .example = R"({"project_id": "rp_746fe457c85d", "phase": "mapping", "plan_markdown": )"
                  R"("Find the tables that hold departures."})"},
      {project, phase,
       ProjectArgument("plan_markdown", &ProjectArguments::plan_markdown,
                       "What will be done, and why.")
           .required()},
      std::bind_front(plan, std::ref(projects))));
  registry.add(mcp::make_tool<ProjectArguments>(
      {.name = "execute_research_phase",
       .title = "Complete a research phase",
       .toolset = "research",
       .role = Role::kViewer,
       .risk = Risk::kServerStateWrite,
       .description =
           "Mark a planned phase as done, and go on to the next. It runs no query itself.",
       .example = R"({"project_id": "rp_746fe457c85d", "phase": "mapping"})"},
      {project, phase}, std::bind_front(execute, std::ref(projects))));
}

}  // namespace assay::research
