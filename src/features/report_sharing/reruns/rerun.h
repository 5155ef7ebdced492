#pragma once

#include <set>

#include "features/report_sharing/reruns/old_values.h"
#include "features/report_sharing/reruns/requery.h"
#include "features/report_sharing/reruns/row_labels.h"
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
  // An empty `title` keeps the report's own.
  Rerun(reports::ReportContext& feature, reports::SavedReport report, const json::Object& params,
        mcp::Call& call, const std::string& title = {});

  Made run(const mcp::Registry& registry) &&;

 private:
  void check_names(const json::Object& params);
  void set_params(const json::Object& params);
  void note_change(ParamChange change);
  void check_text(const std::string& title);
  // The results that `change` did not reach, each with the literal that its SQL has instead.
  std::map<std::string, std::string> left_behind(const ParamChange& change,
                                                 const Successions& results);
  void check_calcs(const Successions& results);
  std::vector<std::string> notes_on_params(const Successions& results);

  reports::ReportContext& feature_;
  mcp::Call& call_;
  reports::SavedReport report_;
  reports::Recipe recipe_;
  reports::Tables before_;
  std::map<std::string, Requery> queries_;  // By the id of the result that each made.
  std::vector<ParamChange> changes_;
  std::set<std::string> named_results_;  // Those that params has an entry for.
};

}  // namespace assay::report_sharing
