#pragma once

#include <map>

#include "features/reports/page/draft.h"
#include "features/reports/table.h"

namespace assay::report_sharing {

// A result, and the one that takes its place.
struct Succession {
  const reports::ResultTable* before = nullptr;
  const reports::ResultTable* after = nullptr;
  std::vector<std::string> new_params;  // The values of those that this rerun has changed.
};
using Successions = std::map<std::string, Succession>;  // By the earlier result's id.

// Looks at each citation of `draft` that picks its row by position, where that position now holds a
// row with another label. It passes if the text around it cites the label too. A row that has only
// moved on in time passes with a note for the reader, and those notes are returned. Any other
// throws INVALID_ARGUMENT, since its sentence would show another row's figure.
std::vector<std::string> check_row_labels(const reports::Draft& draft, reports::Tables& before,
                                          const Successions& results);

}  // namespace assay::report_sharing
