#pragma once

#include "base/json_record.h"

namespace assay::stories {

// The rules that each part of a story must meet by itself. Each is given a tool's checked
// arguments, returns the part as it is stored, and throws INVALID_ARGUMENT or TOO_LARGE.

json::Object check_brief(const json::Record& given);
json::Object check_big_idea(const json::Record& given);
// Each scene and each check must have only its own fields, in their types.
json::Object check_storyboard(const json::Record& given);
json::Object check_spec(const json::Record& given);
json::Object check_critique(const json::Record& given);

inline constexpr std::array kMechanisms = {"live_presentation",
                                           "slide_deck_leave_behind",
                                           "emailed_deck",
                                           "memo",
                                           "brief",
                                           "dashboard_excerpt",
                                           "script"};
inline constexpr std::array kTones = {"neutral",    "celebratory", "urgent",
                                      "cautionary", "exploratory", "recommendation"};
inline constexpr std::array kRoles = {"setup", "tension", "evidence", "resolution"};
inline constexpr std::array kOrders = {"chronological", "lead_with_ending"};
inline constexpr std::array kRelationships = {
    "single_value", "category_comparison", "composition",  "trend",        "distribution",
    "correlation",  "geographic",          "start_vs_end", "running_total"};
inline constexpr std::array kFamilies = {"simple_text",
                                         "table",
                                         "heatmap",
                                         "line",
                                         "slopegraph",
                                         "bar_vertical",
                                         "bar_horizontal",
                                         "stacked_bar_vertical",
                                         "stacked_bar_horizontal",
                                         "stacked_bar_100",
                                         "waterfall",
                                         "scatter",
                                         "square_area"};
inline constexpr std::array kTests = {"title_only_readthrough", "per_scene_reinforcement",
                                      "reverse_storyboard",     "fresh_eye_simulation",
                                      "emphasis_alignment",     "chart_type_audit",
                                      "action_title_audit",     "assumption_surfacing"};

}  // namespace assay::stories
