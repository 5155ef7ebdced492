#include "base/wording.h"
#include "features/reports/tools/publishing.h"
#include "features/stories/parts.h"
#include "features/stories/tools/tools.h"
#include "server/mcp/item.h"

namespace assay::stories {
namespace {

using mcp::Call;
using mcp::field;
using mcp::ValueType;
using Layout = reports::Draft::Layout;

constexpr std::array kStyles = {"research", "scrollytelling", "dashboard"};

mcp::Parameter needed(const char* name, std::string description,
                      ValueType type = ValueType::kString) {
  return {name, type, std::move(description), true};
}

mcp::Parameter optional(const char* name, std::string description,
                        ValueType type = ValueType::kString) {
  return {name, type, std::move(description)};
}

std::string listed(std::span<const char* const> choices) {
  return join(std::vector<std::string>(choices.begin(), choices.end()), ", ") + ".";
}

// `given` with the objects of one of its lists checked.
json::Record with_items(const json::Record& given, const char* list,
                        const std::vector<mcp::Parameter>& fields) {
  json::Object whole = given.value().as_object();
  for (json::Value& item : whole[list].as_array())
    item = mcp::read_item(std::string("Each of ") + list, item, fields).value();
  return json::Record(std::move(whole));
}

// A story's text as a draft, whose figures may come from any chart that a scene has.
reports::Draft draft_of(const Story& story, const json::Record& text, Layout layout,
                        reports::ReportContext& reports, const Caller& caller) {
  reports::Draft draft{.layout = layout,
                       .title = text.text("title"),
                       .deck = story.part(Phase::kNarrative).text("sentence"),
                       .markdown = text.text("content_markdown"),
                       .result_ids = text.texts("result_ids")};
  for (const auto& [scene, spec] : story.specs()) {
    const std::string chart(json::text_of(spec.at("chart_id")));
    if (!chart.empty()) draft.result_ids.push_back(reports.charts.load(chart, caller).result_id);
  }
  return draft;
}

class StoryHandlers {
 public:
  StoryHandlers(Sessions& sessions, reports::ReportContext& reports)
      : sessions_(sessions), reports_(reports) {}

  // Applies `edit` to the story under way. The phase's gate is checked before the part's own rules.
  json::Object step(Phase phase, const json::Record& given, const Call& call,
                    const std::function<void(Story&)>& edit) const {
    const std::string id = sessions_.required(given.text("analysis_id"), call.caller).id;
    return status_of(sessions_.change(id, call.caller, [&](Story& story) {
      story.check_may(phase);
      edit(story);
    }));
  }

  json::Object spec(const json::Record& given, Call& call) const {
    return step(Phase::kVisualDesign, given, call, [&](Story& story) {
      json::Object checked = check_spec(given);
      if (!trim(given.text("chart_id")).empty())
        checked["chart_id"] =
            reports_.charts.load(std::string(trim(given.text("chart_id"))), call.caller).id;
      story.record_spec(std::move(checked));
    });
  }

  // The text is rendered now, so that a wrong figure shows before anyone approves it.
  json::Object text(const json::Record& given, Call& call) const {
    const json::Object part = {
        {"title", wording::filled("title", given.text("title"))},
        {"content_markdown",
         wording::filled("content_markdown", given.text("content_markdown"), SIZE_MAX)},
        {"result_ids", json::strings(given.texts("result_ids"))}};
    json::Array unverified;
    json::Object reply = step(Phase::kWrite, given, call, [&](Story& story) {
      const reports::Draft draft =
          draft_of(story, json::Record(part), Layout::kResearch, reports_, call.caller);
      unverified = reports::preview(reports_, draft, story.analysis_id(), call).unverified;
      story.record(Phase::kWrite, part);
    });
    constexpr std::size_t kShown = 30;
    reply["unverified_count"] = unverified.size();
    unverified.resize(std::min(unverified.size(), kShown));
    reply["unverified"] = std::move(unverified);
    return reply;
  }

  json::Object critique(const json::Record& given, Call& call) const {
    std::vector<std::string> untested(kTests.begin(), kTests.end());
    json::Object reply = step(Phase::kCritique, given, call, [&](Story& story) {
      json::Object checked = check_critique(
          with_items(given, "checks",
                     {field("test", ValueType::kString, true),
                      field("passed", ValueType::kBoolean, true), field("finding"), field("fix")}));
      for (const json::Value& check : checked.at("checks").as_array())
        std::erase(untested, json::text_of(check.at("test")));
      story.record_critique(std::move(checked));
    });
    reply["untested"] = json::strings(untested);
    return reply;
  }

  json::Object report(const json::Record& given, Call& call) const {
    const std::string style = given.text("style");
    const Layout layout = std::array{Layout::kResearch, Layout::kStory, Layout::kDashboard}.at(
        style.empty() ? 0 : wording::choice("style", style, kStyles));
    const Sessions::Session session = sessions_.required(given.text("analysis_id"), call.caller);
    const Story& story = session.story;
    story.check_may(Phase::kHandoff);
    std::vector<std::string> limitations;
    for (const auto& [list, label] : {std::pair("assumptions_surfaced", "Assumed: "),
                                      {"weak_evidence", "Weak evidence: "},
                                      {"failed_tests", "Failed, and not run again: "},
                                      {"alternative_interpretations", "Another reading: "}}) {
      for (const std::string& each : story.part(Phase::kCritique).texts(list))
        limitations.push_back(label + each);
    }
    json::Object reply = reports::publish(
        reports_, draft_of(story, story.part(Phase::kWrite), layout, reports_, call.caller),
        "storyteller_critic", limitations, story.analysis_id(), call);
    sessions_.change(session.id, call.caller, [&](Story& stored) {
      stored.check_may(Phase::kHandoff);
      stored.end(std::string(json::text_of(reply.at("report_id"))));
    });
    return reply;
  }

 private:
  Sessions& sessions_;
  reports::ReportContext& reports_;
};

using Handler = std::function<json::Object(const json::Record&, Call&)>;

// A story stores each part as the JSON that was given, so these tools have no typed arguments.
mcp::Tool phase_tool(mcp::ToolInfo info, std::vector<mcp::Parameter> parameters, Handler handler) {
  return {std::move(info), std::move(parameters),
          [handler = std::move(handler)](const json::Object& checked, Call& call) -> json::Fields {
            return handler(json::Record(checked), call);
          }};
}

}  // namespace

void add_phase_tools(mcp::Registry& registry, Sessions& sessions, reports::ReportContext& reports) {
  const StoryHandlers handlers(sessions, reports);
  const mcp::Parameter analysis = optional("analysis_id", "Keeps parallel chats apart.");
  const auto recording = [handlers](Phase phase,
                                    json::Object (*check)(const json::Record&)) -> Handler {
    return [handlers, phase, check](const json::Record& given, Call& call) {
      return handlers.step(phase, given, call,
                           [&](Story& story) { story.record(phase, check(given)); });
    };
  };

  registry.add(phase_tool(
      {.name = tool_of(Phase::kContext),
       .title = "Record a story's audience",
       .toolset = "story",
       .role = Role::kViewer,
       .risk = mcp::Risk::kServerStateWrite,
       .description =
           "Record who a story is for and what they should do. Ask the user rather than guess.",
       .example = R"({"audience": "The head of flight scheduling", "required_action": "Add )"
                  R"(ground crew at O'Hare.", "mechanism": "memo"})"},
      {needed("audience", "Who decides. A word such as stakeholders is refused."),
       needed("required_action", "What they should do."), needed("mechanism", listed(kMechanisms)),
       optional("tone", listed(kTones)), optional("background", "What they know already."),
       optional("biases", "What they are inclined to believe."),
       optional("weakens_case", "Facts that speak against it."),
       optional("constraints", "Of length, time or form."),
       optional("success_definition", "What would count as success."), analysis},
      recording(Phase::kContext, check_brief)));
  registry.add(phase_tool(
      {.name = tool_of(Phase::kNarrative),
       .title = "Record a story's big idea",
       .toolset = "story",
       .role = Role::kViewer,
       .risk = mcp::Risk::kServerStateWrite,
       .description =
           "Record the one sentence that a story argues. It becomes the report's standfirst.",
       .example = R"({"sentence": "O'Hare is our busiest airport, so it needs more crew."})"},
      {needed("sentence", "A whole sentence that takes a position."),
       optional("stakes", "What is won or lost."), analysis},
      recording(Phase::kNarrative, check_big_idea)));
  registry.add(phase_tool(
      {.name = tool_of(Phase::kStoryboard),
       .title = "Record a storyboard",
       .toolset = "story",
       .role = Role::kViewer,
       .risk = mcp::Risk::kServerStateWrite,
       .description = "Record a story's scenes. It needs one of tension and one of resolution.",
       .example = R"({"narrative_order": "chronological", "scenes": [{"index": 0, "role": )"
                  R"("tension", "intent": "Show the load on O'Hare."}, {"index": 1, "role": )"
                  R"("resolution", "intent": "Ask for more crew."}]})"},
      {needed("scenes", "Each {index, intent, role, notes}, from index 0. Roles: " + listed(kRoles),
              ValueType::kObjects),
       needed("narrative_order", listed(kOrders)), optional("rationale", "Why this order."),
       analysis},
      recording(Phase::kStoryboard, [](const json::Record& given) {
        return check_storyboard(with_items(
            given, "scenes",
            {field("index", ValueType::kInteger, true), field("intent", ValueType::kString, true),
             field("role", ValueType::kString, true), field("notes")}));
      })));
  registry.add(phase_tool(
      {.name = tool_of(Phase::kVisualDesign),
       .title = "Record a scene's visual",
       .toolset = "story",
       .role = Role::kViewer,
       .risk = mcp::Risk::kServerStateWrite,
       .description = "Record how one scene of a story is shown. Each scene needs one.",
       .example = R"({"scene_index": 0, "relationship": "category_comparison", )"
                  R"("chart_family": "bar_vertical", "focal_element": "The bar for ORD", )"
                  R"("action_title": "O'Hare has the most departures.", "chart_id": )"
                  R"("chart_1"})"},
      {needed("scene_index", "The scene.", ValueType::kInteger),
       needed("relationship", listed(kRelationships)), needed("chart_family", listed(kFamilies)),
       needed("focal_element", "What the eye should find first."),
       needed("action_title", "A sentence that says what it shows."),
       optional("deemphasize", "What stays in the background."),
       optional("annotations", "Notes on the picture.", ValueType::kStrings),
       optional("justification", "Why this form."),
       optional("chart_id", "Its chart, from generate_chart."), analysis},
      std::bind_front(&StoryHandlers::spec, handlers)));
  registry.add(phase_tool(
      {.name = tool_of(Phase::kWrite),
       .title = "Record a story's text",
       .toolset = "story",
       .role = Role::kViewer,
       .risk = mcp::Risk::kServerStateWrite,
       .description =
           "Record the finished text of a story. Its figures are checked now: correct any in "
           "unverified.",
       .example = R"({"title": "Add ground crew at O'Hare", "content_markdown": "O'Hare had )"
                  R"({{value:r_8d0bf08efadb608b flights origin=ORD}} )"
                  R"(departures.\n\n{{chart:chart_1}}"})"},
      {needed("title", "The finding."),
       needed("content_markdown", "As for generate_report. Place each chart with {{chart:ID}}."),
       optional("result_ids", "Further results that typed figures come from.", ValueType::kStrings),
       analysis},
      std::bind_front(&StoryHandlers::text, handlers)));
  registry.add(phase_tool(
      {.name = tool_of(Phase::kCritique),
       .title = "Record a story's clarity checks",
       .toolset = "story",
       .role = Role::kViewer,
       .risk = mcp::Risk::kServerStateWrite,
       .description = "Record a critic's checks of a story. A failed one sends it back to the "
                      "phase that its test "
                      "or finding names: context, "
                      "big idea, storyboard, visual or chart, or else the text.",
       .example = R"({"checks": [{"test": "title_only_readthrough", "passed": true}]})"},
      {needed("checks", "Each {test, passed, finding, fix}. Tests: " + listed(kTests),
              ValueType::kObjects),
       optional("assumptions_surfaced", "Shown in the report.", ValueType::kStrings),
       optional("weak_evidence", "Shown in the report.", ValueType::kStrings),
       optional("alternative_interpretations", "Shown in the report.", ValueType::kStrings),
       analysis},
      std::bind_front(&StoryHandlers::critique, handlers)));
  registry.add(phase_tool(
      {.name = tool_of(Phase::kAccessibility),
       .title = "Record a story's accessibility check",
       .toolset = "story",
       .role = Role::kViewer,
       .risk = mcp::Risk::kServerStateWrite,
       .description = "Record whether a story can be read without colour and without jargon. If "
                      "not, it goes back "
                      "to its text.",
       .example = R"({"passed": true})"},
      {needed("passed", "Whether it can.", ValueType::kBoolean),
       optional("notes", "What to change."), analysis},
      [handlers](const json::Record& given, Call& call) {
        return handlers.step(Phase::kAccessibility, given, call, [&](Story& story) {
          story.record_accessibility({{"passed", given.truth("passed")},
                                      {"notes", wording::prose("notes", given.text("notes"))}});
        });
      }));
  registry.add(
      phase_tool({.name = tool_of(Phase::kHandoff),
                  .title = "Write a story's report",
                  .toolset = "story",
                  .role = Role::kViewer,
                  .risk = mcp::Risk::kServerStateWrite,
                  .description = "Save a story that has passed its checks as a report, and end it.",
                  .example = R"({"style": "scrollytelling"})",
                  .app_uri = reports::kAppUri},
                 {optional("style", listed(kStyles) + " By default the first."), analysis},
                 std::bind_front(&StoryHandlers::report, handlers)));
}

}  // namespace assay::stories
