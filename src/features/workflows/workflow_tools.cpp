#include "base/text.h"
#include "base/time.h"
#include "features/workflows/tools.h"
#include "toolkit/paging.h"

namespace assay::workflows {
namespace {

struct WorkflowArguments {
  std::int64_t min_idle_seconds = 0;
  std::string workflow_id;
  std::string page_token;
};
using WorkflowArgument = mcp::Argument<WorkflowArguments>;

struct Workflow {
  std::string id;
  const char* kind = "";
  std::string subject;
  const char* phase = "";
  std::int64_t updated_at = 0;
  bool is_finished = false;
  json::Object next_step;

  json::Object write() const {
    return {{"workflow_id", id},
            {"kind", kind},
            {"subject", brief(subject, 200)},
            {"phase", phase},
            {"finished", is_finished},
            {"updated_at", format_instant(updated_at)},
            {"next_step", next_step}};
  }
};

// The caller's projects and stories, the last changed first.
std::vector<Workflow> workflows_of(research::ResearchProjects& projects, stories::Sessions& stories,
                                   const Caller& caller) {
  std::vector<Workflow> all;
  for (const store::VersionedJsonStore::Entry& each : projects.latest(caller)) {
    const research::Project project(each.body);
    all.push_back({each.id, "research", project.hypothesis(), name_of(project.current_phase()),
                   each.updated_at, project.status() == "completed",
                   next_step_of(each.id, project)});
  }
  for (const auto& [id, updated_at, story] : stories.latest(caller)) {
    const bool is_finished = !story.report_id().empty();
    all.push_back(
        {id,
         "storyteller",
         story.part(stories::Phase::kContext).text("required_action"),
         name_of(story.phase()),
         updated_at,
         is_finished,
         {{"tool", json::string_or_null(is_finished ? "" : "storyteller_resume_session")},
          {"arguments", json::Object{{"session_id", id}}},
          {"advice", is_finished ? "It is published as " + story.report_id() + "."
                                 : std::string("Then call ") + tool_of(story.phase()) + "."}}});
  }
  std::ranges::stable_sort(all, std::greater(), &Workflow::updated_at);
  return all;
}

}  // namespace

void add_workflow_tools(mcp::Registry& registry, research::ResearchProjects& projects,
                        stories::Sessions& stories) {
  registry.add(mcp::make_tool<WorkflowArguments>(
      {.name = "list_resumable_workflows",
       .title = "List unfinished work",
       .toolset = "research",
       .role = Role::kViewer,
       .risk = mcp::Risk::kReadOnly,
       .description =
           "List your unfinished research projects and stories, each with the call that resumes "
           "it.",
       .example = R"({})"},
      {WorkflowArgument("min_idle_seconds", &WorkflowArguments::min_idle_seconds,
                        "Only those untouched for so long.")
           .between(0, INT32_MAX),
       toolkit::page_token_argument<WorkflowArguments>()},
      [&](const WorkflowArguments& given, mcp::Call& call) {
        std::vector<Workflow> open = workflows_of(projects, stories, call.caller);
        std::erase_if(open, [&](const Workflow& each) {
          return each.is_finished ||
                 (unix_milliseconds() - each.updated_at) / 1000 < given.min_idle_seconds;
        });
        return toolkit::with_page(
            {},
            {"workflows", open.size(), [&](std::size_t at) { return open[at].write(); }, SIZE_MAX,
             "workflows", given.page_token, "count"},
            {}, projects.reply_bytes());
      }));
  const auto hint = [&](const WorkflowArguments& given, mcp::Call& call) {
    for (const Workflow& each : workflows_of(projects, stories, call.caller)) {
      if (each.id == given.workflow_id) return each.write();
    }
    throw Error(ErrorCode::kNotFound, "There is no workflow " + abbreviate(given.workflow_id) + ".",
                "See list_resumable_workflows.");
  };
  const WorkflowArgument id = WorkflowArgument("workflow_id", &WorkflowArguments::workflow_id,
                                               "A project's or a story's id.")
                                  .required();
  registry.add(mcp::make_tool<WorkflowArguments>(
      {.name = "get_workflow_resume_hint",
       .title = "Get the next step",
       .toolset = "research",
       .role = Role::kViewer,
       .risk = mcp::Risk::kReadOnly,
       .description = "Get the next step of a research project or a story.",
       .example = R"({"workflow_id": "rp_746fe457c85d"})"},
      {id}, hint));
  registry.add(mcp::make_tool<WorkflowArguments>(
      {.name = "recompute_workflow_resume_hint",
       .title = "Get the next step again",
       .toolset = "research",
       .role = Role::kViewer,
       .risk = mcp::Risk::kReadOnly,
       .description = "The same as get_workflow_resume_hint, which is never stale.",
       .example = R"({"workflow_id": "rp_746fe457c85d"})"},
      {id}, hint));
}

}  // namespace assay::workflows
