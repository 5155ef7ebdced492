#include "base/text.h"
#include "base/wording.h"
#include "features/reports/gates/discipline.h"
#include "features/reports/tools/publishing.h"
#include "features/research/tools/tools.h"
#include "toolkit/paging.h"

namespace assay::research {
namespace {

using mcp::Call;
using mcp::Risk;

constexpr std::size_t kShownEvidence = 20;
constexpr double kSureConfidence = 0.75;

struct ReviewArguments {
  std::string project_id;
  json::Object result;
  std::string title;
  std::string content_markdown;
  std::string analysis_id;
};
using ReviewArgument = mcp::Argument<ReviewArguments>;

struct Verification {
  void add(const char* name, const char* status, const std::string& details) {
    checks.push_back(json::Object{{"name", name}, {"status", status}, {"details", details}});
    if (std::string_view(status) == "passed") return;
    if (overall != "failed") overall = status;
    summary += (summary.empty() ? "" : " ") + details;
  }

  json::Array checks;
  std::string overall = "passed";
  std::string summary;
  std::vector<std::string> result_ids;
};

// Checks a project, reading every piece of its evidence again.
Verification verify(const ResearchProjects& projects, const Project& project, const Call& call) {
  Verification found;
  std::size_t executed = 0;
  std::size_t statistical = 0;
  std::vector<std::string> dangling;
  std::vector<std::string> cut;
  for (Evidence evidence : project.evidence()) {
    call.context.check();
    try {
      const std::optional<warehouse::Receipt> receipt = projects.resolve(evidence, project, call);
      if (!receipt) continue;
      found.result_ids.push_back(receipt->id);
      const reports::QueryTraits traits = reports::traits_of(receipt->sql);
      executed += evidence.is_result() && evidence.phase == Phase::kExecution ? 1 : 0;
      statistical += traits.is_statistical || traits.is_correlation ? 1 : 0;
      if (receipt->truncated) cut.push_back(evidence.ref_id);
    } catch (const Error& error) {
      if (error.code() == ErrorCode::kCancelled) throw;
      dangling.push_back(fmt::format("{}: {}", evidence.ref_id, error.what()));
    }
  }
  found.add("execution_evidence", executed > 0 ? "passed" : "failed",
            executed > 0 ? fmt::format("Results of the phase execution: {}.", executed)
                         : "The phase execution has no query result.");
  found.add("statistical_depth", statistical > 0 ? "passed" : "warning",
            statistical > 0
                ? fmt::format("Results with quantiles, spread or correlation: {}.", statistical)
                : "No query of the evidence measures quantiles, spread or correlation.");
  if (!dangling.empty()) {
    found.add("artifact_integrity", "failed", abbreviate(join(dangling, " "), 1000));
  } else {
    found.add("artifact_integrity", cut.empty() ? "passed" : "warning",
              cut.empty()
                  ? "All the evidence is there, and whole."
                  : "These results are cut short: " + abbreviate(join(cut, ", "), 500) + ".");
  }
  if (found.summary.empty()) found.summary = "All checks passed.";
  return found;
}

json::Object verify_phase(ResearchProjects& projects, const ReviewArguments& given, Call& call) {
  Verification found;
  const Project project = projects.change(given.project_id, call.caller, [&](Project& each) {
    each.check_verifiable();
    found = verify(projects, each, call);
    each.record_verification(found.overall != "failed", found.summary);
  });
  return {{"project_id", given.project_id},
          {"checks", found.checks},
          {"overall_status", found.overall},
          {"next_step", next_step_of(given.project_id, project)}};
}

// Throws unless the project still passes, with the evidence added since its verification.
Verification verify_again(const ResearchProjects& projects, const Project& project,
                          const Call& call) {
  Verification found = verify(projects, project, call);
  if (found.overall != "failed") return found;
  throw Error(ErrorCode::kGateUnmet, "The evidence no longer passes verification. " + found.summary,
              "See verify_research_phase.");
}

json::Object prepare(ResearchProjects& projects, const ReviewArguments& given, Call& call) {
  const Project project = projects.change(given.project_id, call.caller, [&](Project& each) {
    each.hand_to_reviewer();
    each.record_verification(/*has_passed=*/true, verify_again(projects, each, call).summary);
  });
  json::Object packet = {{"project_id", given.project_id},
                         {"hypothesis", project.hypothesis()},
                         {"scope", project.scope()},
                         {"verification_summary", project.verification_summary()},
                         {"findings", json::Array()},
                         {"unresolved_assumptions", json::Array()},
                         {"evidence_summaries", json::Array()},
                         {"evidence_count", project.evidence().size()},
                         {"truncated", false},
                         {"next_step", next_step_of(given.project_id, project)}};
  toolkit::ReplyBudget budget(projects.reply_bytes(), packet);
  const auto add = [&](const char* list, json::Value item) {
    if (!budget.add(packet[list], std::move(item))) packet["truncated"] = true;
  };
  for (const json::Value& finding : project.findings()) add("findings", finding);
  for (const auto& [items, key] :
       {std::pair(&project.findings(), "title"), {&project.memory(), "statement"}}) {
    for (const json::Value& item : *items) {
      if (item.at("confidence").to_number<double>() < kSureConfidence)
        add("unresolved_assumptions", item.at(key));
    }
  }
  for (const Evidence& each :
       std::span(project.evidence()).first(std::min(project.evidence().size(), kShownEvidence)))
    add("evidence_summaries", each.write());
  if (project.evidence().size() > kShownEvidence) packet["truncated"] = true;
  return packet;
}

json::Object record_review(ResearchProjects& projects, const ReviewArguments& given, Call& call) {
  using mcp::field;
  constexpr mcp::ValueType kList = mcp::ValueType::kStrings;
  const json::Record result =
      mcp::read_item("result", given.result,
                     {field("project_id"), field("overall_decision", mcp::ValueType::kString, true),
                      field("accepted_claims", kList), field("challenged_claims", kList),
                      field("missing_evidence", kList), field("follow_up_actions", kList),
                      field("summary_markdown")});
  if (!is_one_of(result.text("project_id"), {"", given.project_id}))
    throw Error(ErrorCode::kInvalidArgument, "result is the review of another project.",
                "Give the same project_id in both.");
  wording::prose("result", json::write(result.value()), 2 * wording::kMaxProseBytes);
  json::Object review = {
      {"project_id", given.project_id},
      {"overall_decision",
       wording::one_of("overall_decision", result.text("overall_decision"), kDecisions)},
      {"summary_markdown", result.text("summary_markdown")}};
  for (const char* list :
       {"accepted_claims", "challenged_claims", "missing_evidence", "follow_up_actions"})
    review[list] = json::strings(result.texts(list));
  const Project project = projects.change(given.project_id, call.caller,
                                          [&](Project& each) { each.record_review(review); });
  review["next_step"] = next_step_of(given.project_id, project);
  return review;
}

json::Object publish(ResearchProjects& projects, const ReviewArguments& given, Call& call) {
  const Project project = projects.open(given.project_id, call.caller);
  project.check_publishable();
  const Verification found = verify_again(projects, project, call);
  // A reader should know what the checks and the reviewer had against it.
  std::vector<std::string> limitations;
  if (found.overall != "passed") limitations.push_back(found.summary);
  for (const std::string& claim : project.review().texts("challenged_claims"))
    limitations.push_back("Challenged in review: " + claim);
  for (const std::string& gap : project.review().texts("missing_evidence"))
    limitations.push_back("Evidence that the review missed: " + gap);
  const reports::Draft draft{
      .layout = reports::Draft::Layout::kResearch,
      .title = given.title,
      .markdown = wording::filled("content_markdown", given.content_markdown, SIZE_MAX),
      .result_ids = found.result_ids};
  if (project.review().truth("overrules_rejection"))
    limitations.emplace_back("An earlier review rejected this same work.");
  const reports::Page page = preview(projects.reports(), draft, given.analysis_id, call);
  std::vector<std::string> unseen;
  for (const auto& result : page.data.at("results").as_object()) {
    if (!contains(found.result_ids, std::string_view(result.key())))
      unseen.emplace_back(result.key());
  }
  if (!unseen.empty())
    limitations.push_back(
        "These results were not among the reviewed evidence: " + join(unseen, ", ") + ".");
  json::Object reply = reports::publish(projects.reports(), draft, "peer_reviewer", limitations,
                                        given.analysis_id, call);
  projects.change(given.project_id, call.caller, [&](Project& each) {
    each.record_publication(std::string(json::text_of(reply.at("report_id"))));
  });
  reply["project_id"] = given.project_id;
  return reply;
}

}  // namespace

void add_review_tools(mcp::Registry& registry, ResearchProjects& projects) {
  const ReviewArgument project = project_argument<ReviewArguments>();
  registry.add(mcp::make_tool<ReviewArguments>(
      {.name = "verify_research_phase",
       .title = "Verify a research project",
       .toolset = "research",
       .role = Role::kViewer,
       .risk = Risk::kServerStateWrite,
       .description = "Check that a research project has executed queries, statistical depth, and "
                      "evidence that is all there.",
       .example = R"({"project_id": "rp_746fe457c85d"})"},
      {project}, std::bind_front(verify_phase, std::ref(projects))));
  registry.add(mcp::make_tool<ReviewArguments>(
      {.name = "prepare_peer_review",
       .title = "Prepare a peer review",
       .toolset = "research",
       .role = Role::kViewer,
       .risk = Risk::kServerStateWrite,
       .description = "Get the packet that a reviewer of a verified research project needs: its "
                      "findings, evidence and weak points.",
       .example = R"({"project_id": "rp_746fe457c85d"})"},
      {project}, std::bind_front(prepare, std::ref(projects))));
  registry.add(mcp::make_tool<ReviewArguments>(
      {.name = "record_peer_review",
       .title = "Record a peer review",
       .toolset = "research",
       .role = Role::kViewer,
       .risk = Risk::kServerStateWrite,
       .description = "Record a reviewer's decision on a research project. Any later change of the "
                      "project voids it.",
       .example = R"({"project_id": "rp_746fe457c85d", "result": {"overall_decision": )"
                  R"("accepted"}})"},
      {project,
       ReviewArgument(
           "result", &ReviewArguments::result,
           "overall_decision (accepted, accepted_with_warnings or rejected), and optionally "
           "summary_markdown and the lists "
           "accepted_claims, challenged_claims, missing_evidence and follow_up_actions.")
           .required()},
      std::bind_front(record_review, std::ref(projects))));
  registry.add(mcp::make_tool<ReviewArguments>(
      {.name = "publish_research_report",
       .title = "Publish a research project",
       .toolset = "research",
       .role = Role::kViewer,
       .risk = Risk::kServerStateWrite,
       .description =
           "Write the report of a verified and reviewed research project, and complete it. Its "
           "figures are checked against the project's evidence.",
       .example = R"({"project_id": "rp_746fe457c85d", "title": "Chicago O'Hare has the most )"
                  R"(departures", "content_markdown": "O'Hare had {{value:r_8d0bf08efadb608b )"
                  R"(flights origin=ORD}} departures."})",
       .app_uri = reports::kAppUri},
      {project, ReviewArgument("title", &ReviewArguments::title, "The finding.").required(),
       ReviewArgument("content_markdown", &ReviewArguments::content_markdown,
                      "As for generate_research_report.")
           .required(),
       reports::analysis_argument<ReviewArguments>()},
      std::bind_front(publish, std::ref(projects))));
}

}  // namespace assay::research
