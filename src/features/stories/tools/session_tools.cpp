#include "base/hash.h"
#include "base/text.h"
#include "base/time.h"
#include "base/wording.h"
#include "features/stories/tools/tools.h"
#include "toolkit/paging.h"

namespace assay::stories {
namespace {

using mcp::Call;

struct Arguments {
  std::string analysis_id;
  std::string session_id;
  std::string page_token;
};

json::Object list(const Sessions& sessions, std::size_t reply_bytes, const Arguments& given,
                  const Call& call) {
  std::vector<Sessions::Session> open = sessions.latest(call.caller);
  std::erase_if(open,
                [](const Sessions::Session& each) { return !each.story.report_id().empty(); });
  const auto item = [&](std::size_t at) {
    const Story& story = open[at].story;
    return json::Object{{"session_id", open[at].id},
                        {"phase", name_of(story.phase())},
                        {"next_step", tool_of(story.phase())},
                        {"audience", brief(story.part(Phase::kContext).text("audience"), 100)},
                        {"big_idea", brief(story.part(Phase::kNarrative).text("sentence"), 200)},
                        {"updated_at", format_instant(open[at].updated_at)}};
  };
  return toolkit::with_page(
      {}, {"sessions", open.size(), item, SIZE_MAX, "stories", given.page_token, "count"}, {},
      reply_bytes);
}

// The reply has as much of what the story has recorded as fits, for a chat that has seen none of
// it.
json::Object resume(Sessions& sessions, std::size_t reply_bytes, const Arguments& given,
                    Call& call) {
  if (trim(given.session_id).empty()) return list(sessions, reply_bytes, given, call);
  const auto session = sessions.change(given.session_id, call.caller,
                                       [&](Story& story) { story.resume(given.analysis_id); });
  json::Object reply = status_of(session);
  reply.insert({{"recorded", json::Array()}, {"truncated", false}});
  toolkit::ReplyBudget budget(reply_bytes, reply);
  const auto add = [&](Phase phase, const json::Value& part) {
    if (!part.is_null() &&
        !budget.add(reply["recorded"], json::Object{{"phase", name_of(phase)}, {"content", part}}))
      reply["truncated"] = true;
  };
  for (const Phase phase : {Phase::kContext, Phase::kNarrative, Phase::kStoryboard,
                            Phase::kCritique, Phase::kAccessibility})
    add(phase, session.story.part(phase).value());
  for (const auto& [scene, spec] : session.story.specs()) add(Phase::kVisualDesign, spec);
  add(Phase::kWrite, session.story.part(Phase::kWrite).value());
  return reply;
}

}  // namespace

Sessions::Session Sessions::start(const std::string& analysis_id, const Caller& owner) {
  Session session{.id = random_id("story_"),
                  .story = Story(wording::prose("analysis_id", analysis_id, 200))};
  stories_.create(session.id, session.story.write(), owner);
  return session;
}

std::vector<Sessions::Session> Sessions::latest(const Caller& caller) const {
  constexpr std::int64_t kListed = 200;
  std::vector<Session> found;
  for (const store::VersionedJsonStore::Entry& each : stories_.latest(caller, kListed))
    found.push_back({each.id, each.updated_at, Story(each.body)});
  return found;
}

std::optional<Sessions::Session> Sessions::current(const std::string& analysis_id,
                                                   const Caller& caller) const {
  for (Session& session : latest(caller)) {
    if (!analysis_id.empty() && session.story.analysis_id() != trim(analysis_id)) continue;
    return session.story.is_active() ? std::optional(std::move(session)) : std::nullopt;
  }
  return std::nullopt;
}

Sessions::Session Sessions::required(const std::string& analysis_id, const Caller& caller) const {
  if (auto session = current(analysis_id, caller)) return std::move(*session);
  throw Error(ErrorCode::kGateUnmet, "No story is under way.",
              "Next is storyteller_start_session, or storyteller_resume_session.");
}

Sessions::Session Sessions::change(const std::string& id, const Caller& caller,
                                   const std::function<void(Story&)>& edit) {
  std::optional<Story> changed;
  stories_.change(id, caller, [&](const json::Record& stored) {
    edit(changed.emplace(stored));
    return changed->write();
  });
  if (changed) return {.id = id, .story = std::move(*changed)};
  throw Error(ErrorCode::kNotFound, fmt::format("There is no story {}.", abbreviate(id)),
              "storyteller_resume_session, with no id, lists yours.");
}

json::Object status_of(const std::optional<Sessions::Session>& session) {
  const Story story = session ? session->story : Story("");
  const auto has = [&](Phase phase) { return !story.part(phase).value().is_null(); };
  const std::vector<std::int64_t> open = story.scenes_without_spec();
  return {{"active", session.has_value()},
          {"session_id", json::string_or_null(session ? session->id : "")},
          {"phase", session ? name_of(story.phase()) : "idle"},
          {"next_step", session ? tool_of(story.phase()) : "storyteller_start_session"},
          {"has_context_brief", has(Phase::kContext)},
          {"has_big_idea", has(Phase::kNarrative)},
          {"has_storyboard", has(Phase::kStoryboard)},
          {"has_final_story", has(Phase::kWrite)},
          {"visual_spec_count", story.specs().size()},
          {"scenes_without_spec", json::Array(open.begin(), open.end())},
          {"review_ready_for_handoff", story.is_clear()}};
}

void add_session_tools(mcp::Registry& registry, Sessions& sessions, std::size_t reply_bytes) {
  const auto analysis = reports::analysis_argument<Arguments>();
  registry.add(mcp::make_tool<Arguments>(
      {.name = "storyteller_start_session",
       .title = "Start a data story",
       .toolset = "story",
       .role = Role::kViewer,
       .risk = mcp::Risk::kServerStateWrite,
       .description = "Start a story, memo or pitch that is to move a named "
                      "audience to act. Each reply names the next step.",
       .example = R"({})"},
      {analysis}, [&sessions](const Arguments& given, Call& call) {
        return status_of(sessions.start(given.analysis_id, call.caller));
      }));
  registry.add(mcp::make_tool<Arguments>(
      {.name = "storyteller_status",
       .title = "Read a story's state",
       .toolset = "story",
       .role = Role::kViewer,
       .risk = mcp::Risk::kReadOnly,
       .description = "Get the phase and the next step of the story under way.",
       .example = R"({})"},
      {analysis}, [&sessions](const Arguments& given, Call& call) {
        return status_of(sessions.current(given.analysis_id, call.caller));
      }));
  registry.add(mcp::make_tool<Arguments>(
      {.name = "storyteller_end_session",
       .title = "Put a story aside",
       .toolset = "story",
       .role = Role::kViewer,
       .risk = mcp::Risk::kServerStateWrite,
       .description = "End the story under way without a report. It can be resumed.",
       .example = R"({})"},
      {analysis}, [&sessions](const Arguments& given, Call& call) {
        if (const auto session = sessions.current(given.analysis_id, call.caller))
          sessions.change(session->id, call.caller, [](Story& story) { story.end(); });
        return status_of(std::nullopt);
      }));
  registry.add(mcp::make_tool<Arguments>(
      {.name = "storyteller_resume_session",
       .title = "Resume a story",
       .toolset = "story",
       .role = Role::kViewer,
       .risk = mcp::Risk::kServerStateWrite,
       .description = "Take up a story again, with all that it has recorded. "
                      "With no id, list your unfinished ones.",
       .example = R"({"session_id": "story_b04847207f18e062"})"},
      {{"session_id", &Arguments::session_id, "From that list."},
       analysis,
       toolkit::page_token_argument<Arguments>()},
      std::bind_front(resume, std::ref(sessions), reply_bytes)));
}

}  // namespace assay::stories
