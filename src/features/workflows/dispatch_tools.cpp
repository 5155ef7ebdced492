#include <fmt/core.h>

#include "base/hash.h"
#include "base/time.h"
#include "base/wording.h"
#include "features/personas/manifest.h"
#include "features/workflows/tools.h"

namespace assay::workflows {
namespace {

using mcp::Call;
using mcp::Risk;

constexpr std::size_t kMaxListBytes = 2000;

struct DispatchArguments {
  std::string intent;
  std::vector<std::string> specialists;
  std::string route;
  std::string parallelism = "single";
  std::vector<std::string> sectors;
  bool is_external = false;
  std::string clarification;
  std::string next_action;
  std::string abandon_reason;
  std::string role;
  std::string verdict;
  std::string notes;
  std::string analysis_id;
};
using DispatchArgument = mcp::Argument<DispatchArguments>;

bool has_own_tool(std::string_view role) {
  return is_one_of(role, {personas::kCausalReviewer, personas::kUnifiedReviewer,
                          personas::kPeerReviewer, personas::kStoryCritic});
}

const char* tool_for(std::string_view role) {
  return role == personas::kCausalReviewer    ? "review_causal_dag"
         : role == personas::kUnifiedReviewer ? "reconcile_measurement"
         : role == personas::kPeerReviewer    ? "publish_research_report"
         : role == personas::kStoryCritic     ? "storyteller_generate_story_report"
                                              : "record_review";
}

// Each analysis's manifest, with its reviews. Users' stores hold its shape: add to it, and never
// rename.
class ManifestReviews {
 public:
  ManifestReviews(const personas::Library& library, store::Store& store,
                  reports::ReportContext& reports, marketing::ModelStore& models)
      : library_(library), manifests_(store, "manifest"), trace_(reports.trace), models_(models) {}

  json::Object record(const DispatchArguments& given, Call& call) {
    personas::Manifest plan{
        wording::one_of("intent", given.intent, personas::kIntents),
        wording::one_of("parallelism", given.parallelism.empty() ? "single" : given.parallelism,
                        std::array{"single", "parallel", "sequential"}),
        {},
        given.sectors,
        given.is_external};
    wording::prose("specialists", join(given.specialists, " "), kMaxListBytes);
    wording::prose("sectors", join(given.sectors, " "), kMaxListBytes);
    for (const std::string& role : given.specialists)
      plan.specialists.push_back(library_.persona(role).role);
    const json::Object manifest = {
        {"intent", plan.intent},
        {"route", wording::one_of("route", given.route.empty() ? "n/a" : given.route,
                                  std::array{"semantic_ready", "hybrid_ready", "raw_only", "n/a",
                                             "semantic_coverage_gap", "semantic_disabled",
                                             "semantic_unavailable"})},
        {"parallelism", plan.parallelism},
        {"specialists", json::strings(plan.specialists)},
        {"sectors", json::strings(plan.sectors)},
        {"is_external", plan.is_external},
        {"clarification", wording::prose("clarification", given.clarification, kMaxListBytes)},
        {"next_action", wording::prose("next_action", given.next_action, kMaxListBytes)},
        {"recorded_at", unix_milliseconds()},
        {"required", plan.required_reviews()},
        {"reviews", json::Object()}};
    const std::string id = id_for(given.analysis_id, call.caller);
    const bool has_replaced = manifests_.change(id, call.caller, [&](const json::Record& earlier) {
      if (trim(given.abandon_reason).empty())
        check_replaceable(earlier, manifest.at("required").as_object(), call.caller);
      return json::Object(manifest);
    });
    if (!has_replaced) manifests_.create(id, manifest, call.caller);
    return show(given, call);
  }

  json::Object show(const DispatchArguments& given, Call& call) const {
    const json::Record manifest = required(given, call.caller);
    json::Object reply = manifest.value().as_object();
    json::Array gates;
    bool may_report = true;
    for (const auto& [role, reason] : manifest.object("required")) {
      const std::string status = status_of(manifest, role, call.caller);
      may_report = may_report && status == "pass";
      gates.push_back(
          json::Object{{"role", role},
                       {"status", status},
                       {"reason", reason},
                       {"tool", tool_for(role)},
                       {"notes", json::member(json::member(manifest["reviews"], role), "notes")}});
    }
    reply.erase("required");
    reply.erase("reviews");
    reply["recorded_at"] = format_instant(manifest.integer("recorded_at"));
    reply["gates"] = std::move(gates);
    reply["may_report"] = may_report;
    return reply;
  }

  json::Object review(const DispatchArguments& given, Call& call) {
    const std::string role = library_.persona(given.role).role;
    if (has_own_tool(role))
      throw Error(ErrorCode::kInvalidArgument,
                  fmt::format("The verdict of {} cannot be typed in.", role),
                  fmt::format("It comes from {}.", tool_for(role)));
    if (!personas::is_reviewer(role))
      throw Error(ErrorCode::kInvalidArgument, role + " is no reviewer.",
                  "get_dispatch_manifest lists the reviews that are required.");
    required(given, call.caller);
    const bool passes =
        wording::one_of("verdict", given.verdict, std::array{"pass", "block"}) == "pass";
    note(id_for(given.analysis_id, call.caller), role, passes,
         wording::filled("notes", given.notes, kMaxListBytes), call.caller);
    return show(given, call);
  }

  void admit(const reports::Submission& report) {
    // Most callers have none, and finding the latest analysis costs more.
    if (manifests_.latest(report.caller, 1).empty()) return;
    const std::string id = id_for(report.analysis_id, report.caller);
    const auto found = manifests_.find(id, report.caller);
    if (!found) return;
    std::vector<std::string> unmet;
    for (const auto& [role, reason] : found->body.object("required")) {
      if (role == report.passed_review) continue;
      const std::string fault = fault_of(found->body, role, report);
      if (!fault.empty())
        unmet.push_back(fmt::format("{} {} ({}).", std::string_view(role), fault, tool_for(role)));
    }
    if (!unmet.empty())
      throw Error(ErrorCode::kGateUnmet,
                  "The dispatch manifest requires reviews. " + join(unmet, " "),
                  "Call the tools in brackets. For another request, record another manifest.");
    if (found->body.object("required").contains(report.passed_review))
      note(id, std::string(report.passed_review), /*passes=*/true, "", report.caller);
  }

 private:
  std::string id_for(const std::string& analysis_id, const Caller& caller) const {
    return "plan_" + sha256(caller.id + "\n" + trace_.analysis(caller, analysis_id));
  }

  json::Record required(const DispatchArguments& given, const Caller& caller) const {
    const auto found = manifests_.find(id_for(given.analysis_id, caller), caller);
    if (!found)
      throw Error(ErrorCode::kNotFound, "This analysis has no manifest.",
                  "record_dispatch_manifest makes one.");
    return found->body;
  }

  // A reviewer who was not required, and has spoken, is heeded from then on.
  void note(const std::string& id, const std::string& role, bool passes, const std::string& notes,
            const Caller& caller) {
    manifests_.change(id, caller, [&](const json::Record& stored) {
      json::Object manifest = stored.value().as_object();
      manifest["required"].as_object().emplace(role, "It has given a verdict.");
      manifest["reviews"].as_object()[role] =
          json::Object{{"passes", passes}, {"notes", notes}, {"at", unix_milliseconds()}};
      return manifest;
    });
  }

  std::string status_of(const json::Record& manifest, std::string_view role,
                        const Caller& caller) const {
    if (is_one_of(role, {personas::kCausalReviewer, personas::kUnifiedReviewer}))
      return models_.has_newest_passed(role == personas::kCausalReviewer
                                           ? marketing::kModelPrefix
                                           : marketing::kAttributionPrefix,
                                       manifest.integer("recorded_at"), caller)
                 ? "pass"
                 : "pending";
    const json::Value& passes = json::member(json::member(manifest["reviews"], role), "passes");
    return passes.is_null() ? "pending" : passes == true ? "pass" : "fail";
  }

  std::string fault_of(const json::Record& manifest, std::string_view role,
                       const reports::Submission& report) const {
    const std::string status = status_of(manifest, role, report.caller);
    if (status != "pass") return status == "fail" ? "has blocked it" : "has not passed it yet";
    if (has_own_tool(role)) return {};
    const std::int64_t reviewed_at =
        json::Record(json::member(manifest["reviews"], role)).integer("at");
    for (const auto& [id, table] : report.tables.all()) {
      if (table.receipt().created_at > reviewed_at)
        return fmt::format("has not seen {}, which was made after its review", id);
    }
    return {};
  }

  void check_replaceable(const json::Record& earlier, const json::Object& still_required,
                         const Caller& caller) const {
    for (const auto& [role, reason] : earlier.object("required")) {
      if (still_required.contains(role) || status_of(earlier, role, caller) == "pass") continue;
      throw Error(ErrorCode::kGateUnmet,
                  fmt::format("The manifest in force still waits for {}.", std::string_view(role)),
                  "Finish that review, or give abandon_reason if that work is given up.");
    }
  }

  const personas::Library& library_;
  store::VersionedJsonStore manifests_;
  reports::Trace& trace_;
  marketing::ModelStore& models_;
};

}  // namespace

void add_dispatch_tools(mcp::Registry& registry, const personas::Library& library,
                        store::Store& store, reports::ReportContext& reports,
                        marketing::ModelStore& models) {
  const auto handlers = std::make_shared<ManifestReviews>(library, store, reports, models);
  const DispatchArgument analysis = reports::analysis_argument<DispatchArguments>();
  registry.add(mcp::make_tool<DispatchArguments>(
      {.name = "record_dispatch_manifest",
       .title = "Record the dispatcher's plan",
       .toolset = "personas",
       .role = Role::kViewer,
       .risk = Risk::kServerStateWrite,
       .description =
           "Record how a request will be handled. The reviews that this requires must then "
           "pass before any report is written.",
       .example = R"({"intent": "full_report", "is_external": true})"},
      {DispatchArgument(
           "intent", &DispatchArguments::intent,
           "One of " +
               join(std::vector<std::string>(personas::kIntents.begin(), personas::kIntents.end()),
                    ", ") +
               ".")
           .required(),
       DispatchArgument("specialists", &DispatchArguments::specialists,
                        "The personas' roles, in order."),
       DispatchArgument("route", &DispatchArguments::route,
                        "What the preflight said, or raw_only."),
       DispatchArgument("parallelism", &DispatchArguments::parallelism,
                        "single, parallel or sequential."),
       DispatchArgument("sectors", &DispatchArguments::sectors,
                        "The subjects that a report will span."),
       DispatchArgument("is_external", &DispatchArguments::is_external,
                        "Whether its figures are for outside readers."),
       DispatchArgument("clarification", &DispatchArguments::clarification,
                        "The one question that was asked, if any."),
       DispatchArgument("next_action", &DispatchArguments::next_action, "What comes first."),
       DispatchArgument("abandon_reason", &DispatchArguments::abandon_reason,
                        "Why an earlier manifest's open reviews are dropped."),
       analysis},
      std::bind_front(&ManifestReviews::record, handlers)));
  registry.add(mcp::make_tool<DispatchArguments>(
      {.name = "get_dispatch_manifest",
       .title = "Read the dispatcher's plan",
       .toolset = "personas",
       .role = Role::kViewer,
       .risk = Risk::kReadOnly,
       .description = "Get the manifest in force, and which of its reviews are still to pass.",
       .example = R"({})"},
      {analysis}, std::bind_front(&ManifestReviews::show, handlers)));
  registry.add(mcp::make_tool<DispatchArguments>(
      {.name = "record_review",
       .title = "Give a reviewer's verdict",
       .toolset = "personas",
       .role = Role::kViewer,
       .risk = Risk::kServerStateWrite,
       .description =
           "Record a verdict that the dispatch manifest requires. It covers the results and "
           "charts made so far.",
       .example = R"({"role": "reality_checker", "verdict": "PASS", "notes": "Ran each query )"
                  R"(again, and the figures match."})"},
      {DispatchArgument("role", &DispatchArguments::role, "Such as reality_checker.").required(),
       DispatchArgument("verdict", &DispatchArguments::verdict, "PASS or BLOCK.").required(),
       DispatchArgument("notes", &DispatchArguments::notes, "What was checked, and what to mend.")
           .required(),
       analysis},
      std::bind_front(&ManifestReviews::review, handlers)));
  reports.reviewers.emplace_back([handlers](const reports::Submission& report) {
    handlers->admit(report);
    return std::vector<std::string>();
  });
}

}  // namespace assay::workflows
