#include "features/stories/story.h"

#include "base/wording.h"

namespace assay::stories {
namespace {

constexpr std::array kNames = {"context", "narrative", "storyboard",    "visual_design",
                               "write",   "critique",  "accessibility", "handoff"};

Phase after(Phase phase) {
  return static_cast<Phase>(static_cast<int>(phase) + 1);
}

// The earliest that any failed check speaks of.
std::optional<Phase> phase_at_fault(const json::Record& critique) {
  std::string complaints;
  for (const json::Value& each : critique.list("checks")) {
    const json::Record check(each);
    if (!check.truth("passed"))
      complaints +=
          replace_all(to_lower(check.text("test") + " " + check.text("finding")), "_", " ") + "\n";
  }
  if (complaints.empty()) return std::nullopt;
  for (const auto& [word, phase] : {std::pair("context", Phase::kContext),
                                    {"big idea", Phase::kNarrative},
                                    {"storyboard", Phase::kStoryboard},
                                    {"visual", Phase::kVisualDesign},
                                    {"chart", Phase::kVisualDesign}}) {
    if (complaints.find(word) != std::string::npos) return phase;
  }
  return Phase::kWrite;
}

}  // namespace

const char* name_of(Phase phase) {
  return kNames.at(static_cast<std::size_t>(phase));
}

const char* tool_of(Phase phase) {
  return std::array{"storyteller_record_context_brief",      "storyteller_record_big_idea",
                    "storyteller_record_storyboard",         "storyteller_record_visual_spec",
                    "storyteller_record_final_story",        "storyteller_run_clarity_checks",
                    "storyteller_record_accessibility_pass", "storyteller_generate_story_report"}
      .at(static_cast<std::size_t>(phase));
}

// Users' stores hold this shape: add to it, and never rename.
json::Object Story::write() const {
  json::Array specs;
  for (const auto& [scene, spec] : specs_) specs.push_back(spec);
  return {{"analysis_id", analysis_id_},
          {"is_active", is_active_},
          {"phase", name_of(phase_)},
          {"is_rewound", is_rewound_},
          {"parts", parts_},
          {"specs", std::move(specs)},
          {"is_clear", is_clear_},
          {"is_accessible", is_accessible_},
          {"report_id", report_id_}};
}

Story::Story(const json::Record& stored)
    : analysis_id_(stored.text("analysis_id")),
      is_active_(stored.truth("is_active")),
      phase_(static_cast<Phase>(wording::choice("phase", stored.text("phase"), kNames))),
      is_rewound_(stored.truth("is_rewound")),
      parts_(stored.object("parts")),
      is_clear_(stored.truth("is_clear")),
      is_accessible_(stored.truth("is_accessible")),
      report_id_(stored.text("report_id")) {
  for (const json::Value& spec : stored.list("specs"))
    specs_[spec.at("scene_index").as_int64()] = spec;
}

json::Record Story::part(Phase phase) const {
  const json::Value* found = parts_.if_contains(name_of(phase));
  return json::Record(found == nullptr ? json::Value() : *found);
}

std::vector<std::int64_t> Story::scenes_without_spec() const {
  std::vector<std::int64_t> open;
  const json::Record board = part(Phase::kStoryboard);
  for (std::int64_t scene = 0; scene < std::ssize(board.list("scenes")); ++scene) {
    if (!specs_.contains(scene)) open.push_back(scene);
  }
  return open;
}

bool Story::is_done(Phase phase) const {
  if (is_rewound_ && phase == phase_) return false;
  switch (phase) {
    case Phase::kVisualDesign: return scenes_without_spec().empty();
    case Phase::kCritique: return is_clear_;
    case Phase::kAccessibility: return is_accessible_;
    default: return parts_.contains(name_of(phase));
  }
}

void Story::check_may(Phase phase) const {
  for (Phase earlier = Phase::kContext; earlier < phase; earlier = after(earlier)) {
    if (is_done(earlier)) continue;
    const std::vector<std::int64_t> open = scenes_without_spec();
    const std::string cause =
        is_rewound_ && earlier == phase_ ? "A failed check sent the story back to the phase {}."
        : earlier == Phase::kVisualDesign
            ? fmt::format("Scene {} has no spec, so the phase {{}} is not done.", open.front())
            : "The phase {} is not done.";
    throw Error(ErrorCode::kGateUnmet, replace_all(cause, "{}", name_of(earlier)),
                fmt::format("Next is {}.", tool_of(earlier)));
  }
}

void Story::note_edit(Phase phase) {
  is_clear_ = is_accessible_ = false;
  // The part that a check faulted must be done again, even after one before it.
  if (is_rewound_ && phase < phase_) return;
  is_rewound_ = false;
  phase_ = is_done(phase) ? after(phase) : phase;
}

void Story::rewind(Phase phase) {
  is_clear_ = is_accessible_ = false;
  is_rewound_ = true;
  phase_ = phase;
}

void Story::record(Phase phase, json::Object part) {
  check_may(phase);
  if (phase == Phase::kStoryboard) {
    // A spec is for a scene's intent, so it goes when that changes.
    const json::Record old = this->part(phase);
    const json::Array& scenes = part.at("scenes").as_array();
    std::erase_if(specs_, [&](const auto& each) {
      return each.first >= std::ssize(scenes) ||
             scenes.at(each.first).at("intent") != old["scenes"].at(each.first).at("intent");
    });
  }
  parts_[name_of(phase)] = std::move(part);
  note_edit(phase);
}

void Story::record_spec(json::Object spec) {
  check_may(Phase::kVisualDesign);
  const std::int64_t scene = spec.at("scene_index").as_int64();
  const auto scenes = std::ssize(part(Phase::kStoryboard)["scenes"].as_array());
  if (scene < 0 || scene >= scenes) {
    throw Error(ErrorCode::kInvalidArgument, fmt::format("The storyboard has no scene {}.", scene),
                fmt::format("scene_index runs from 0 to {}.", scenes - 1));
  }
  specs_[scene] = std::move(spec);
  note_edit(Phase::kVisualDesign);
}

void Story::record_critique(json::Object critique) {
  check_may(Phase::kCritique);
  // A failure stays on record until that same test passes.
  std::vector<std::string> failed = part(Phase::kCritique).texts("failed_tests");
  for (const json::Value& check : critique.at("checks").as_array()) {
    std::erase(failed, json::text_of(check.at("test")));
    if (check.at("passed") == false) failed.emplace_back(json::text_of(check.at("test")));
  }
  critique["failed_tests"] = json::strings(failed);
  parts_[name_of(Phase::kCritique)] = std::move(critique);
  if (const std::optional<Phase> fault = phase_at_fault(part(Phase::kCritique))) {
    rewind(*fault);
    return;
  }
  is_clear_ = true;
  phase_ = is_accessible_ ? Phase::kHandoff : Phase::kAccessibility;
}

void Story::record_accessibility(json::Object pass) {
  check_may(Phase::kAccessibility);
  is_accessible_ = pass.at("passed").as_bool();
  parts_[name_of(Phase::kAccessibility)] = std::move(pass);
  phase_ = Phase::kHandoff;
  if (!is_accessible_) rewind(Phase::kWrite);
}

void Story::resume(std::string analysis_id) {
  is_active_ = true;
  report_id_.clear();
  if (!analysis_id.empty()) analysis_id_ = std::move(analysis_id);
}

void Story::end(std::string report_id) {
  is_active_ = false;
  report_id_ = std::move(report_id);
}

}  // namespace assay::stories
