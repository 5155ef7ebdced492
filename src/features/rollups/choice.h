#pragma once

#include "features/rollups/rollups.h"

namespace assay::rollups {

// A query's plan over the rollup that answers it.
struct Choice {
  std::string name;
  Plan plan;
  std::vector<snapshots::Snapshot> snapshots;
  std::int64_t as_of = INT64_MAX;  // When the oldest of its rows were read.
  std::string newer;               // A sentence on those that were read later, if any were.
  std::int64_t row_count = 0;
};

struct Choices {
  std::vector<Choice> usable;                                 // The smallest first.
  std::vector<std::pair<std::string, std::string>> rejected;  // Each name, with a sentence on why.
};

// Judges the fresh rollups of the caller's database role by the query's plan. Whether the caller
// may read them is left to the warehouse. `database` has their tables.
Choices choose(Rollups& rollups, const semantic::Compilation& compilation,
               const std::string& database, const CallContext& context);

}  // namespace assay::rollups
