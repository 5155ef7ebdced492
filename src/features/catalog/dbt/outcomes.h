#pragma once

#include <map>
#include <optional>
#include <string>

#include "platform/watched_files/load_pass.h"

namespace assay::catalog::dbt {

// How a node's run, test or freshness check ended. Times are as dbt wrote them.
struct Outcome {
  std::string status;  // In lower case.
  std::string at;
  std::string max_loaded_at;
  std::optional<std::int64_t> failures;
};

using Outcomes = std::map<std::string, Outcome, std::less<>>;

// Reads run_results.json, sources.json or freshness.json, by the nodes' ids. Throws UNAVAILABLE.
Outcomes read_outcomes(watched_files::Artifact artifact);

}  // namespace assay::catalog::dbt
