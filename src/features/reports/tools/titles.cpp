#include "features/reports/tools/titles.h"

#include "query/warehouse/kept_policy.h"
#include "query/warehouse/model_rules.h"

namespace assay::reports {

std::string title_to_list(ReportContext& feature, const SavedReport& report,
                          const CallContext& context) {
  if (warehouse::view_key_with_models(feature.warehouse, context).empty()) return report.title;
  const std::optional<SavedReport> whole = feature.reports.find(report.id);
  const bool is_shown = whole && !warehouse::policy_objection(feature.warehouse,
                                                              origins_of(feature, *whole), context);
  return is_shown ? report.title : "Withheld under the policy";
}

}  // namespace assay::reports
