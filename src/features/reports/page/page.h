#pragma once

#include <functional>

#include "features/reports/page/draft.h"
#include "features/reports/page/sheet.h"

namespace assay::reports {

// The built browser code.
struct Assets {
  // Not string_views, whose lengths would have start-up read them all.
  const char* page_script = "";
  const char* app_script = "";
  const char* style = "";
};

struct Page {
  // All that the browser needs: title, timestamp, presentation_mode, body_html, charts, queries,
  // tables, results and figures. Users' stores and files hold this shape: add to it, and never
  // rename.
  json::Object data;
  json::Array unverified;
  json::Object figure_counts;
  std::vector<std::string> warnings;
  std::vector<std::string> limitations;  // The review's, and the warnings of the results.
};

// Returns a page's known limitations, given its charts and whether it has a grid. It may throw.
using Review = std::function<std::vector<std::string>(const std::vector<Chart>&, bool has_grid)>;

// `claims` are those that verify_numbers has passed.
Page make_page(const Draft& draft, Sheet sheet, const Tables& tables, const json::Array& claims,
               const Review& review);

// A report as one HTML file that works offline.
std::string page_file(json::Object data, const Assets& assets);
// As page_file(), but it loads its browser code from two files beside it: `runtime`.js, which holds
// the page's script, and `runtime`.css, which holds linked_style().
std::string linked_page_file(json::Object data, std::string_view runtime);
std::string linked_style(const Assets& assets);
bool is_linked_page_file(std::string_view html);
// The HTML of the MCP App, which asks the server for a report's data.
std::string app_file(const Assets& assets);
// Reads the data back from a page_file(). Throws INVALID_ARGUMENT.
json::Object data_of_file(std::string_view html);

}  // namespace assay::reports
