#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

namespace assay::documents {

inline constexpr std::size_t kMaxPassageBytes = 1200;

// One passage of a document. Its string views point into the document.
struct Passage {
  std::string_view text;
  std::string_view heading;  // The last heading at or before its start.
  std::size_t page = 1;      // Form feeds part the pages.
};

// Splits a document into whole paragraphs where they fit, and never across a heading or a page.
// Only white space is left out between passages. It takes linear time.
std::vector<Passage> split_passages(std::string_view body);

// The text of a line such as "## Refunds", or nothing.
std::string_view heading_in(std::string_view line);

}  // namespace assay::documents
