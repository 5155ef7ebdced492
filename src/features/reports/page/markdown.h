#pragma once

#include "features/reports/page/blocks.h"

namespace assay::reports {

// Writes GitHub's Markdown with directives. HTML in the Markdown stays text. `notes` are further
// footnotes, by id.
void write_markdown(Sheet& sheet, Blocks& blocks, std::string_view markdown,
                    std::span<const std::pair<std::string, std::string>> notes);

}  // namespace assay::reports
