#pragma once

#include "features/reports/trace.h"
#include "server/mcp/dispatcher.h"

namespace assay::reports {

// Audits each call, then adds to its caller's trace what the gates need to know of it.
class Recorder : public mcp::Auditor {
 public:
  // With no dbt project, a table's description is all the detail that there is.
  Recorder(mcp::Auditor& audit, Trace& trace, bool has_dbt)
      : audit_(audit), trace_(trace), has_dbt_(has_dbt) {}

  void record(const mcp::CallRecord& record) override;

 private:
  mcp::Auditor& audit_;
  Trace& trace_;
  bool has_dbt_;
};

}  // namespace assay::reports
