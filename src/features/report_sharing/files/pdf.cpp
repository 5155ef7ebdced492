#include "features/report_sharing/files/pdf.h"

#include <fmt/core.h>

#include "base/html.h"
#include "features/report_sharing/files/findings.h"

namespace assay::report_sharing {
namespace {

json::Object with_findings(const reports::SavedReport& report) {
  std::string items;
  for (const Finding& finding : findings_of(report)) {
    items +=
        fmt::format("<li><strong>{}.</strong> {}</li>",
                    finding.is_contradicted ? "Contradicted" : "Unverified", escaped(finding.text));
  }
  json::Object data = report.data;
  if (items.empty()) return data;
  std::string body(json::text_of(data.at("body_html")));
  body.insert(
      std::min(body.rfind("</main>"), body.size()),
      R"(<section class="limitations"><h2>Marked claims</h2><ul>)" + items + "</ul></section>");
  data["body_html"] = body;
  return data;
}

}  // namespace

std::string print_report(const reports::SavedReport& report, const reports::Assets& assets,
                         Paper paper, dashboards::Screenshotter& browser,
                         const CallContext& context) {
  // In CSS pixels, of which an inch has 96.
  const auto [width, height] = paper == Paper::kA4 ? std::pair(794, 1123) : std::pair(816, 1056);
  dashboards::Screenshotter::Shot shot;
  try {
    shot = browser.take({.document = reports::page_file(with_findings(report), assets),
                         .width = width,
                         .height = height,
                         .is_pdf = true,
                         .bridge = [](const std::string&, const json::Object&) -> json::Object {
                           throw Error(ErrorCode::kNotAllowed, "A report's page calls no tool.");
                         }},
                        context);
  } catch (const Error& error) {
    if (error.code() != ErrorCode::kTimeout) throw;
    throw Error(error.code(), error.what(), "Chart fewer rows, split the report, or export html.");
  }
  for (const auto* faults : {&shot.page_errors, &shot.console_errors, &shot.warnings}) {
    if (!faults->empty())
      throw Error(ErrorCode::kQueryFailed,
                  "The report could not be drawn whole, so no PDF was made. " + faults->front(),
                  "Export html or xlsx, which hold each chart's data.");
  }
  return std::move(shot.bytes);
}

}  // namespace assay::report_sharing
