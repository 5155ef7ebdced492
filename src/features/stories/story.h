#pragma once

#include <array>
#include <map>
#include <optional>

#include "base/json_record.h"

namespace assay::stories {

enum class Phase : std::uint8_t {
  kContext,
  kNarrative,
  kStoryboard,
  kVisualDesign,
  kWrite,
  kCritique,
  kAccessibility,
  kHandoff
};

const char* name_of(Phase phase);
// The name of the tool that records a phase.
const char* tool_of(Phase phase);

// One story and its gates. Each part has been checked by itself, in parts.h. A step out of turn
// throws GATE_UNMET, naming the next one.
class Story {
 public:
  explicit Story(std::string analysis_id) : analysis_id_(std::move(analysis_id)) {}
  explicit Story(const json::Record& stored);
  json::Object write() const;

  const std::string& analysis_id() const { return analysis_id_; }
  bool is_active() const { return is_active_; }
  Phase phase() const { return phase_; }
  bool is_clear() const { return is_clear_; }
  const std::string& report_id() const { return report_id_; }
  // The part that a phase has recorded. Null when it has none.
  json::Record part(Phase phase) const;
  // The visual specs, by the index of their scenes.
  const std::map<std::int64_t, json::Value>& specs() const { return specs_; }
  std::vector<std::int64_t> scenes_without_spec() const;

  void check_may(Phase phase) const;

  // Records the part of a phase up to kWrite, other than kVisualDesign. Voids the approvals.
  void record(Phase phase, json::Object part);
  // Records one scene's visual. Voids the approvals.
  void record_spec(json::Object spec);

  void record_critique(json::Object critique);
  void record_accessibility(json::Object pass);

  void resume(std::string analysis_id);
  void end(std::string report_id = {});

 private:
  bool is_done(Phase phase) const;
  void note_edit(Phase phase);
  void rewind(Phase phase);

  std::string analysis_id_;
  bool is_active_ = true;
  Phase phase_ = Phase::kContext;
  bool is_rewound_ = false;  // Nothing after phase_ may then be done.
  json::Object parts_;
  std::map<std::int64_t, json::Value> specs_;
  bool is_clear_ = false;
  bool is_accessible_ = false;
  std::string report_id_;
};

}  // namespace assay::stories
