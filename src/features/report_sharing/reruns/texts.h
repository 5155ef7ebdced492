#pragma once

#include "features/reports/page/draft.h"
#include "features/reports/table.h"

namespace assay::report_sharing {

// Each paragraph, item of a list, table's row, card and title of a draft.
std::vector<std::string> texts_of(const reports::Draft& draft);

struct TextParts {
  std::string prose;                    // Without its directives.
  std::vector<std::string> directives;  // What stands in each pair of double braces.
};
TextParts parts_of(std::string_view text);

// The operands of a directive. None unless it is a calc that can be worked out.
json::Array calc_operands(std::string_view directive, reports::Tables& tables);

bool has_word(std::string_view prose, std::string_view word);

}  // namespace assay::report_sharing
