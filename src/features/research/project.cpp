#include "features/research/project.h"

#include "base/wording.h"

namespace assay::research {
namespace {

json::Array array_of(std::span<const json::Value> items) {
  json::Array copy(items.begin(), items.end());
  return copy;
}

}  // namespace

const char* name_of(Phase phase) {
  return kPhases.at(static_cast<std::size_t>(phase));
}

Phase phase_named(std::string_view name) {
  return static_cast<Phase>(wording::choice("phase", name, kPhases));
}

// Users' stores hold these shapes: add to them, and never rename.
json::Object Evidence::write() const {
  return {{"kind", kind},
          {"ref_id", ref_id},
          {"phase", name_of(phase)},
          {"title", title},
          {"summary", summary}};
}

Evidence Evidence::read(const json::Record& stored) {
  return {stored.text("kind"), stored.text("ref_id"), phase_named(stored.text("phase")),
          stored.text("title"), stored.text("summary")};
}

json::Object Project::write() const {
  json::Array stages;
  for (const Stage& each : stages_)
    stages.push_back(json::Object{{"status", each.status}, {"plan", each.plan}});
  json::Array evidence;
  for (const Evidence& each : evidence_) evidence.push_back(each.write());
  return {{"hypothesis", hypothesis_},
          {"scope", scope_},
          {"target_models", json::strings(target_models_)},
          {"stages", std::move(stages)},
          {"evidence", std::move(evidence)},
          {"snapshots", snapshots_},
          {"memory", memory_},
          {"findings", findings_},
          {"verification_summary", verification_summary_},
          {"review", review_},
          {"edition", edition_},
          {"handed_edition", handed_edition_},
          {"reviewed_edition", reviewed_edition_},
          {"report_id", report_id_}};
}

Project::Project(const json::Record& stored)
    : hypothesis_(stored.text("hypothesis")),
      scope_(stored.text("scope")),
      target_models_(stored.texts("target_models")),
      snapshots_(stored.object("snapshots")),
      memory_(array_of(stored.list("memory"))),
      findings_(array_of(stored.list("findings"))),
      verification_summary_(stored.text("verification_summary")),
      review_(stored.object("review")),
      edition_(stored.integer("edition")),
      handed_edition_(stored.integer("handed_edition")),
      reviewed_edition_(stored.integer("reviewed_edition")),
      report_id_(stored.text("report_id")) {
  for (std::size_t at = 0; at < stages_.size(); ++at) {
    const json::Record stage(stored["stages"].at(at));
    stages_.at(at) = {stage.text("status"), stage.text("plan")};
  }
  for (const json::Value& each : stored.list("evidence"))
    evidence_.push_back(Evidence::read(json::Record(each)));
}

Phase Project::current_phase() const {
  std::size_t at = 0;
  while (at + 1 < stages_.size() && stages_.at(at).status == "completed") ++at;
  return static_cast<Phase>(at);
}

json::Record Project::review() const {
  return json::Record(reviewed_edition_ == edition_ ? json::Value(review_) : json::Value());
}

std::string Project::status() const {
  if (stage(Phase::kPublication).status == "completed") return "completed";
  const std::string decision = review().text("overall_decision");
  return decision.empty() ? "active" : decision == "rejected" ? "peer_review_rejected" : "reviewed";
}

NextStep Project::next_step() const {
  const Phase phase = current_phase();
  if (stage(Phase::kPublication).status == "completed")
    return {.advice = report_id_.empty()
                          ? "It was published before it was imported."
                          : "It is published. open_report shows " + report_id_ + "."};
  if (phase < Phase::kVerification) {
    if (stage(phase).status == "pending")
      return {"plan_research_phase", phase, "Write the plan of this phase."};
    return {"execute_research_phase", phase,
            "Do what its plan says, attach the evidence, and complete it."};
  }
  const auto is_of_execution = [](const Evidence& each) {
    return each.is_result() && each.phase == Phase::kExecution;
  };
  if (std::ranges::none_of(evidence_, is_of_execution))
    return {"attach_research_evidence", Phase::kExecution,
            "Run the queries that test the hypothesis, and attach their result_id."};
  if (phase == Phase::kVerification)
    return {"verify_research_phase",
            {},
            findings_.empty() ? "Record the findings first, with record_research_finding."
                              : "Check the evidence."};
  if (status() == "reviewed") return {"publish_research_report", {}, "Write the report."};
  if (status() == "peer_review_rejected")
    return {"record_research_finding",
            {},
            "Answer the review with more evidence or other findings, then have it reviewed again."};
  if (handed_edition_ == edition_)
    return {"record_peer_review", {}, "Record what the reviewer made of the packet."};
  return {"prepare_peer_review",
          {},
          has_void_review() ? "The project has changed since its review, so it needs another."
                            : "Get the packet for a reviewer."};
}

void Project::refuse(const std::string& cause) const {
  const NextStep next = next_step();
  const std::string call =
      next.tool + (next.phase ? fmt::format(" for the phase {}", name_of(*next.phase)) : "");
  throw Error(ErrorCode::kGateUnmet, cause,
              next.tool.empty() ? next.advice : fmt::format("Next is {}. {}", call, next.advice));
}

void Project::check_open() const {
  if (stage(Phase::kPublication).status == "completed")
    refuse("The project is completed, and cannot change.");
}

void Project::check_current(Phase phase) const {
  check_open();
  if (phase != current_phase())
    refuse(fmt::format("The project is in the phase {}, and not in {}.", name_of(current_phase()),
                       name_of(phase)));
}

void Project::plan(Phase phase, const std::string& markdown) {
  check_current(phase);
  stage_to_change(phase) = {"planned", markdown};
}

void Project::execute(Phase phase) {
  check_current(phase);
  if (phase >= Phase::kVerification)
    refuse(fmt::format("The phase {} is completed by a tool of its own.", name_of(phase)));
  if (stage(phase).status != "planned")
    refuse(fmt::format("The phase {} has no plan yet.", name_of(phase)));
  stage_to_change(phase).status = "completed";
}

void Project::note_change(std::size_t items) {
  check_open();
  if (items > kMaxItems) {
    throw Error(
        ErrorCode::kTooLarge,
        fmt::format("A project holds at most {} pieces of evidence, notes and findings each.",
                    kMaxItems),
        "Start another project.");
  }
  ++edition_;
}

const Evidence& Project::attach(Evidence evidence) {
  check_open();
  if (evidence.phase > current_phase())
    refuse(fmt::format("The phase {} has not begun.", name_of(evidence.phase)));
  const auto known = std::ranges::find(evidence_, evidence.ref_id, &Evidence::ref_id);
  if (known == evidence_.end()) {
    note_change(evidence_.size() + 1);
    return evidence_.emplace_back(std::move(evidence));
  }
  if (evidence.title.empty()) evidence.title = known->title;
  if (evidence.summary.empty()) evidence.summary = known->summary;
  if (evidence != *known) note_change(evidence_.size());
  return *known = std::move(evidence);
}

void Project::keep_snapshot(const std::string& id, json::Object snapshot) {
  snapshots_[id] = std::move(snapshot);
}

void Project::remember(json::Object note) {
  note_change(memory_.size() + 1);
  memory_.push_back(std::move(note));
}

void Project::conclude(json::Object finding) {
  note_change(findings_.size() + 1);
  findings_.push_back(std::move(finding));
}

void Project::check_verifiable() const {
  check_open();
  if (current_phase() < Phase::kVerification)
    refuse(fmt::format("The phase {} is not completed yet.", name_of(current_phase())));
}

void Project::record_verification(bool has_passed, std::string summary) {
  check_verifiable();
  stage_to_change(Phase::kVerification).status = has_passed ? "completed" : "failed";
  verification_summary_ = std::move(summary);
}

void Project::check_verified() const {
  check_verifiable();
  const std::string& status = stage(Phase::kVerification).status;
  if (status != "completed")
    refuse(status == "failed" ? "Verification failed. " + verification_summary_
                              : "The project is not verified yet.");
}

void Project::hand_to_reviewer() {
  check_verified();
  handed_edition_ = edition_;
}

void Project::record_review(json::Object review) {
  check_verified();
  if (handed_edition_ != 0 && handed_edition_ != edition_)
    refuse("The project has changed since the reviewer's packet was made.");
  if (this->review()["overall_decision"] == "rejected" ||
      this->review().truth("overrules_rejection"))
    review["overrules_rejection"] = true;
  review_ = std::move(review);
  reviewed_edition_ = edition_;
}

void Project::check_publishable() const {
  check_verified();
  if (status() == "peer_review_rejected") refuse("The peer review rejected it.");
  if (status() != "reviewed")
    refuse(has_void_review() ? "A change has voided its peer review."
                             : "It has had no peer review.");
}

void Project::record_publication(std::string report_id) {
  check_publishable();
  stage_to_change(Phase::kPublication).status = "completed";
  report_id_ = std::move(report_id);
}

}  // namespace assay::research
