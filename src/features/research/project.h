#pragma once

#include <array>
#include <optional>

#include "base/json_record.h"

namespace assay::research {

enum class Phase : std::uint8_t { kMapping, kHypothesis, kExecution, kVerification, kPublication };
inline constexpr std::array kPhases = {"mapping", "hypothesis", "execution", "verification",
                                       "publication"};
inline constexpr std::array kEvidenceKinds = {"query_result", "semantic_query_result",
                                              "schema_snapshot", "chart", "report"};
inline constexpr std::array kDecisions = {"accepted", "accepted_with_warnings", "rejected"};

const char* name_of(Phase phase);
// Throws INVALID_ARGUMENT.
Phase phase_named(std::string_view name);

struct Evidence {
  static Evidence read(const json::Record& stored);
  json::Object write() const;
  bool is_result() const { return kind.ends_with("query_result"); }
  bool operator==(const Evidence&) const = default;

  std::string kind;
  std::string ref_id;
  Phase phase = Phase::kMapping;
  std::string title;
  std::string summary;
};

struct NextStep {
  std::string tool;  // Empty once the project is published.
  std::optional<Phase> phase;
  std::string advice;
};

// One research project and its gates. A step out of turn throws GATE_UNMET, naming the next one.
class Project {
 public:
  static constexpr std::size_t kMaxItems = 1000;  // The most evidence, notes and findings, each.

  struct Stage {
    std::string status = "pending";  // Then planned, and completed or failed.
    std::string plan;
  };

  Project(std::string hypothesis, std::string scope, std::vector<std::string> target_models)
      : hypothesis_(std::move(hypothesis)),
        scope_(std::move(scope)),
        target_models_(std::move(target_models)) {}
  explicit Project(const json::Record& stored);
  json::Object write() const;

  const std::string& hypothesis() const { return hypothesis_; }
  const std::string& scope() const { return scope_; }
  const std::vector<std::string>& target_models() const { return target_models_; }
  const Stage& stage(Phase phase) const { return stages_.at(static_cast<std::size_t>(phase)); }
  const std::vector<Evidence>& evidence() const { return evidence_; }
  const json::Array& memory() const { return memory_; }
  const json::Array& findings() const { return findings_; }
  const json::Object& snapshots() const { return snapshots_; }
  const std::string& verification_summary() const { return verification_summary_; }
  const std::string& report_id() const { return report_id_; }
  // A number that rises with each change of evidence, memory or findings.
  std::int64_t edition() const { return edition_; }

  Phase current_phase() const;
  // active, reviewed, peer_review_rejected or completed.
  std::string status() const;
  // The review of the project as it is now. Null when there is none, or a change has voided it.
  json::Record review() const;
  bool has_void_review() const { return !review_.empty() && reviewed_edition_ != edition_; }
  NextStep next_step() const;

  void plan(Phase phase, const std::string& markdown);
  void execute(Phase phase);

  // Adds evidence, in place of any with the same id. An empty title or summary keeps the earlier
  // one.
  const Evidence& attach(Evidence evidence);
  void keep_snapshot(const std::string& id, json::Object snapshot);
  void remember(json::Object note);
  void conclude(json::Object finding);

  void check_open() const;
  void check_verifiable() const;
  void record_verification(bool has_passed, std::string summary);
  void hand_to_reviewer();
  void record_review(json::Object review);
  void check_publishable() const;
  void record_publication(std::string report_id);

 private:
  Stage& stage_to_change(Phase phase) { return stages_.at(static_cast<std::size_t>(phase)); }
  [[noreturn]] void refuse(const std::string& cause) const;
  void check_current(Phase phase) const;
  void check_verified() const;
  void note_change(std::size_t items);

  std::string hypothesis_;
  std::string scope_;
  std::vector<std::string> target_models_;
  std::array<Stage, kPhases.size()> stages_;
  std::vector<Evidence> evidence_;
  json::Object snapshots_;
  json::Array memory_;
  json::Array findings_;
  std::string verification_summary_;
  json::Object review_;
  std::int64_t edition_ = 1;
  std::int64_t handed_edition_ = 0;  // The edition that a reviewer was last given.
  std::int64_t reviewed_edition_ = 0;
  std::string report_id_;
};

}  // namespace assay::research
