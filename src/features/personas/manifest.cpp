#include "features/personas/manifest.h"

#include <set>

#include "base/text.h"

namespace assay::personas {

bool is_reviewer(std::string_view role) {
  return role.ends_with("_reviewer") || role == "reality_checker" || role == kStoryCritic;
}

json::Object Manifest::required_reviews() const {
  constexpr std::size_t kManySectors = 3;
  json::Object reviews;
  const auto require = [&](bool holds, std::string_view role, const char* reason) {
    if (holds) reviews.emplace(role, reason);
  };
  const bool is_unified =
      intent == "unified_measurement" || contains(specialists, "unified_allocator");
  require(is_unified || intent == "mmm" || contains(specialists, "mmm_analyst"), kCausalReviewer,
          "It fits a mix model.");
  require(is_unified, kUnifiedReviewer, "It joins a mix model and an attribution.");
  require(intent == "research", kPeerReviewer, "It is research.");
  require(intent == "storyteller", kStoryCritic, "It is a story.");
  for (const std::string& role : specialists) {
    require(is_reviewer(role), role, "The plan names this reviewer.");
    require(role.ends_with("_forensics"), "forensic_reviewer", "It is a forensic investigation.");
  }
  if (reviews.contains("statistical_reviewer")) return reviews;
  std::set<std::string> distinct;
  for (const std::string& sector : sectors) distinct.insert(to_lower(trim(sector)));
  require(is_external || contains(specialists, "marketing_analyst"), "reality_checker",
          "Its figures are for outside readers.");
  require(parallelism == "parallel", "reality_checker", "It joins work that was done in parallel.");
  require(distinct.size() >= kManySectors, "reality_checker", "It spans three sectors or more.");
  return reviews;
}

}  // namespace assay::personas
