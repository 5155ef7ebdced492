#pragma once

#include "audit/journal.h"
#include "mcp/dispatcher.h"

namespace assay::audit {

// Writes a line of JSON a call.
class AuditLog final : public mcp::Auditor {
 public:
  explicit AuditLog(Journal& journal) : journal_(journal) {}

  void record(const mcp::CallRecord& record) override;

 private:
  Journal& journal_;
};

// What about a call deserves a second look.
std::vector<std::string> suspicious_flags(const mcp::CallRecord& record);

}  // namespace assay::audit
