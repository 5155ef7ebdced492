#include <map>

#include "base/text.h"
#include "base/time.h"
#include "features/reports/tools/context.h"
#include "toolkit/paging.h"

namespace assay::reports {
namespace {

using mcp::Call;
using mcp::Risk;

constexpr const char* kLogTool = "get_reasoning_log";
constexpr std::size_t kMaxNoteBytes = 16'000;

struct TraceArguments {
  std::string step;
  std::string content;
  std::string agent;
  std::string action;
  std::int64_t duration_ms = 0;
  bool success = true;
  std::string input_summary;
  std::string output_summary;
  std::string error;
  bool enabled = true;
  std::int64_t last_n = 10;
  std::string session_id;
  std::string analysis_id;
  std::string page_token;
};
using TraceArgument = mcp::Argument<TraceArguments>;

double milliseconds(std::int64_t microseconds) {
  return static_cast<double>(microseconds) / 1000;
}

// The Recorder keeps the note, with the call that brought it.
json::Object log_reasoning(ReportContext& feature, const TraceArguments& given, Call& call) {
  std::size_t bytes = 0;
  for (const std::string* text : {&given.step, &given.content, &given.agent, &given.action,
                                  &given.input_summary, &given.output_summary, &given.error})
    bytes += text->size();
  if (bytes > kMaxNoteBytes)
    throw Error(ErrorCode::kTooLarge, fmt::format("A note has at most {} bytes.", kMaxNoteBytes),
                "Split it.");
  call.facts.is_note = feature.always_keeps_notes || feature.trace.keeps_notes(call.caller);
  return {{"logged", call.facts.is_note},
          {"analysis_id", feature.trace.analysis(call.caller, given.analysis_id)}};
}

json::Object set_thinking_mode(ReportContext& feature, const TraceArguments& given,
                               const Call& call) {
  const bool is_enabled = given.enabled || feature.always_keeps_notes;
  feature.trace.keep_notes(call.caller, is_enabled);
  return {{"enabled", is_enabled}, {"always_on", feature.always_keeps_notes}};
}

json::Object reasoning_log(ReportContext& feature, const TraceArguments& given, const Call& call) {
  const std::string name = feature.trace.analysis(
      call.caller, given.session_id.empty() ? given.analysis_id : given.session_id);
  std::vector<Step> steps = feature.trace.steps(call.caller, name);
  // Without this, reading one page of the log would lengthen the log.
  std::erase_if(steps, [](const Step& step) { return step.tool == kLogTool; });
  const auto item = [&](std::size_t at) {
    const Step& step = steps[at];
    json::Object entry = {
        {"step_number", at + 1},     {"timestamp", format_instant(step.at / 1000)},
        {"tool_name", step.tool},    {"auto_captured", !step.facts.contains("note")},
        {"success", step.succeeded}, {"duration_ms", milliseconds(step.microseconds)}};
    const json::Value* note = step.facts.if_contains("note");
    for (const auto& [key, value] :
         note != nullptr && note->is_object() ? note->get_object() : step.facts)
      entry[key] = value;
    return entry;
  };
  return toolkit::with_page(
      {{"session_id", name}, {"analysis_id", name}},
      {"steps", steps.size(), item, SIZE_MAX, "log " + name, given.page_token}, {},
      feature.warehouse.limits().reply_bytes);
}

json::Object performance_stats(ReportContext& feature, const TraceArguments& given,
                               const Call& call) {
  std::vector<std::string> analyses;
  std::map<std::string, std::vector<std::int64_t>> times;
  std::map<std::string, std::size_t> failures;
  std::size_t calls = 0;
  for (const Step& step : feature.trace.recent(call.caller)) {
    if (!contains(analyses, step.analysis)) {
      if (std::ssize(analyses) == given.last_n) continue;
      analyses.push_back(step.analysis);
    }
    times[step.tool].push_back(step.microseconds);
    failures[step.tool] += step.succeeded ? 0 : 1;
    ++calls;
  }
  json::Array tools;
  for (auto& [tool, all] : times) {
    std::ranges::sort(all);
    tools.push_back(json::Object{
        {"tool_name", tool},
        {"calls", all.size()},
        {"failures", failures[tool]},
        {"median_ms", milliseconds((all[(all.size() - 1) / 2] + all[all.size() / 2]) / 2)},
        {"max_ms", milliseconds(all.back())}});
  }
  return toolkit::with_page({{"analyses", json::strings(analyses)}, {"calls", calls}},
                            {"tools", tools.size(), [&](std::size_t at) { return tools[at]; }}, {},
                            feature.warehouse.limits().reply_bytes);
}

json::Object quality_metrics(ReportContext& feature, const TraceArguments& given,
                             const Call& call) {
  const std::string name = feature.trace.analysis(call.caller, given.analysis_id);
  const std::vector<Step> steps = feature.trace.steps(call.caller, name);
  std::map<std::string, std::int64_t> gates;
  std::map<std::string, std::int64_t> figures;
  std::size_t reports = 0;
  std::size_t refusals = 0;
  for (const Step& step : steps) {
    const json::Value facts = step.facts;
    refusals += json::member(facts, "error") == "GATE_UNMET" ? 1 : 0;
    if (const json::Array* unmet = json::member(facts, "unmet_gates").if_array()) {
      for (const json::Value& gate : *unmet) ++gates[std::string(json::text_of(gate))];
    }
    if (const json::Object* counts = json::member(facts, "figures").if_object()) {
      ++reports;
      for (const auto& [kind, count] : *counts) figures[kind] += count.to_number<std::int64_t>();
    }
  }
  const Progress progress(steps);
  return {{"analysis_id", name},
          {"gates", feature.rules.are_on() ? feature.rules.gates : "off"},
          {"discovery_calls", progress.discoveries},
          {"models_detailed", progress.detailed.size()},
          {"tables_verified", progress.verified.size()},
          {"models_uncovered", progress.uncovered().size()},
          {"exploratory_queries", progress.queries},
          {"statistical_queries", progress.statistical_queries},
          {"correlation_queries", progress.correlation_queries},
          {"claims_passed", progress.claims.size()},
          {"reports", reports},
          {"refusals", refusals},
          {"unmet_gates", json::Object(gates.begin(), gates.end())},
          {"figures", json::Object(figures.begin(), figures.end())}};
}

// A tool that is off now may have been on when a step was stored.
mcp::Activity activity_of(const mcp::Registry& registry, std::string_view name) {
  for (const mcp::Tool& tool : registry.declared_tools()) {
    if (tool.info.name == name) return tool.info.activity;
  }
  return mcp::Activity::kOther;
}

}  // namespace

void add_trace_tools(mcp::Registry& registry, ReportContext& feature) {
  feature.trace.use_activities(std::bind_front(activity_of, std::cref(registry)));
  registry.add(mcp::make_tool<TraceArguments>(
      {.name = "log_reasoning",
       .title = "Note a decision",
       .toolset = "reasoning",
       .role = Role::kViewer,
       .risk = Risk::kServerStateWrite,
       .description = "Add a note to the trace of this analysis. Calls are traced without it.",
       .example = R"({"step": "choose_table", "content": "Use flights: it has a delay for )"
                  R"(each flight."})"},
      {TraceArgument("step", &TraceArguments::step, "A short name.").required(),
       TraceArgument("content", &TraceArguments::content, "What you decided, and why.").required(),
       TraceArgument("agent", &TraceArguments::agent, "Whose decision."),
       TraceArgument("action", &TraceArguments::action, "What was done."),
       TraceArgument("duration_ms", &TraceArguments::duration_ms, "How long it took."),
       TraceArgument("success", &TraceArguments::success, "Whether it worked."),
       TraceArgument("input_summary", &TraceArguments::input_summary, "What went in."),
       TraceArgument("output_summary", &TraceArguments::output_summary, "What came out."),
       TraceArgument("error", &TraceArguments::error, "What went wrong."),
       analysis_argument<TraceArguments>()},
      std::bind_front(log_reasoning, std::ref(feature))));
  registry.add(mcp::make_tool<TraceArguments>(
      {.name = "set_thinking_mode",
       .title = "Turn notes on or off",
       .toolset = "reasoning",
       .role = Role::kViewer,
       .risk = Risk::kServerStateWrite,
       .description = "Choose whether your log_reasoning notes are kept. Off is ignored while "
                      "always_on is true.",
       .example = R"({"enabled": true})"},
      {TraceArgument("enabled", &TraceArguments::enabled, "Whether to keep them.").required()},
      std::bind_front(set_thinking_mode, std::ref(feature))));
  registry.add(mcp::make_tool<TraceArguments>(
      {.name = kLogTool,
       .title = "Read the trace",
       .toolset = "reasoning",
       .role = Role::kViewer,
       .risk = Risk::kReadOnly,
       .description = "Get the calls and notes of one of your analyses, oldest first.",
       .example = R"({})"},
      {analysis_argument<TraceArguments>(),
       TraceArgument("session_id", &TraceArguments::session_id, "The same, by another name."),
       toolkit::page_token_argument<TraceArguments>()},
      std::bind_front(reasoning_log, std::ref(feature))));
  registry.add(mcp::make_tool<TraceArguments>(
      {.name = "get_performance_stats",
       .title = "See how long calls took",
       .toolset = "reasoning",
       .role = Role::kViewer,
       .risk = Risk::kReadOnly,
       .description = "Get each tool's calls, failures and times over your latest analyses.",
       .example = R"({"last_n": 5})"},
      {TraceArgument("last_n", &TraceArguments::last_n, "How many analyses.").between(1, 100)},
      std::bind_front(performance_stats, std::ref(feature))));
  registry.add(mcp::make_tool<TraceArguments>(
      {.name = "quality_metrics",
       .title = "See progress towards the gates",
       .toolset = "reasoning",
       .role = Role::kViewer,
       .risk = Risk::kReadOnly,
       .description =
           "Get what an analysis has done so far, the gates that it missed, and how its reports' "
           "figures were backed.",
       .example = R"({})"},
      {analysis_argument<TraceArguments>()}, std::bind_front(quality_metrics, std::ref(feature))));
}

}  // namespace assay::reports
