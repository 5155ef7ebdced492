#pragma once

#include "base/json.h"
#include "features/reports/page/draft.h"

namespace assay::reports {

// What a report was made from, and so what its next version is made from.
struct Recipe {
  // The recipe as the store keeps it.
  json::Object encode() const;
  static Recipe decode(json::Value encoded);

  Draft draft;
  std::vector<std::string> limitations;  // What the gates and reviewers had against the draft.
  // For each result's id, the params that the text was written for. A first version has none.
  json::Object written_for;
  std::string first_id;  // Of the report's first version. Empty for that version itself.
};

}  // namespace assay::reports
