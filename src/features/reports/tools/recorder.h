#pragma once

#include "features/reports/trace.h"
#include "server/mcp/dispatcher.h"

namespace assay::reports {

// Adds to a caller's trace what the gates need to know of each call. That comes from the call's
// mcp::Facts and its audit fields, never from the tool's name or its reply.
class Recorder {
 public:
  // Without a dbt project, a table's description is all the detail that there is.
  Recorder(Trace& trace, bool has_dbt) : trace_(trace), has_dbt_(has_dbt) {}

  void record(const mcp::CallRecord& record);

 private:
  Trace& trace_;
  bool has_dbt_;
};

}  // namespace assay::reports
