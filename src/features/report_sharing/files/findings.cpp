#include "features/report_sharing/files/findings.h"

#include <fmt/core.h>

#include "base/json_record.h"

namespace assay::report_sharing {

std::vector<Finding> findings_of(const reports::SavedReport& report) {
  std::vector<Finding> findings;
  for (const json::Value& each : report.outcome.at("unverified").as_array()) {
    const json::Record claim(each);
    const std::string expected = claim.text("expected");
    const bool adds_value =
        !expected.empty() && claim.text("reason").find(expected) == std::string::npos;
    findings.push_back(
        {claim["verdict"] == "contradicted",
         fmt::format("“{}” in “{}”: {}{}", claim.text("text"), claim.text("context"),
                     claim.text("reason"), adds_value ? " The data gives " + expected + "." : "")});
  }
  std::ranges::stable_partition(findings, &Finding::is_contradicted);
  return findings;
}

}  // namespace assay::report_sharing
