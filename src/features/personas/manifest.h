#pragma once

#include <array>

#include "base/json_record.h"

namespace assay::personas {

inline constexpr std::array kIntents = {"single_address_current_state",
                                        "quick_answer",
                                        "single_chart",
                                        "lite_report",
                                        "full_report",
                                        "mmm",
                                        "mta",
                                        "unified_measurement",
                                        "storyteller",
                                        "research",
                                        "specialist_topic",
                                        "meta"};
// The next two reviewers' verdicts are computed, so no caller can record them.
inline constexpr std::string_view kCausalReviewer = "mmm_causal_reviewer";
inline constexpr std::string_view kUnifiedReviewer = "unified_causal_reviewer";
// The next two reviewers are phases of a research project and of a story.
inline constexpr std::string_view kPeerReviewer = "peer_reviewer";
inline constexpr std::string_view kStoryCritic = "storyteller_critic";

// A dispatcher's plan for one request.
struct Manifest {
  std::string intent;
  std::string parallelism;
  std::vector<std::string> specialists;
  std::vector<std::string> sectors;
  bool is_external = false;

  // Each reviewer whose PASS a report needs, with the reason.
  json::Object required_reviews() const;
};

bool is_reviewer(std::string_view role);

}  // namespace assay::personas
