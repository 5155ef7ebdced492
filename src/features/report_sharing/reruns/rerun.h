#pragma once

#include <set>

#include "features/report_sharing/reruns/requery.h"
#include "features/reports/tools/context.h"

namespace assay::report_sharing {

// The making of a report's next version. Construction checks all that needs no query, and throws
// for a report that cannot be run again, or for params that do not fit it.
class Rerun {
 public:
  struct Made {
    reports::SavedReport report;
    json::Array results;  // Each {result_id, previous_result_id, changed, params}.
  };

  // `params` holds values by name. Under the id of a result, it holds values for that one alone.
  Rerun(reports::ReportContext& feature, reports::SavedReport report, const json::Object& params,
        mcp::Call& call);

  Made run(const mcp::Registry& registry) &&;

 private:
  void check_names(const json::Object& params);
  void set_params(const json::Object& params);
  void note_change(const std::string& result_id, std::string_view name, const json::Value& was);
  std::vector<std::string> notes_on_params();

  reports::ReportContext& feature_;
  mcp::Call& call_;
  reports::SavedReport report_;
  reports::Recipe recipe_;
  reports::Tables before_;
  std::map<std::string, Requery> queries_;  // By the id of the result that each made.
  std::set<std::string> with_other_params_;
};

}  // namespace assay::report_sharing
