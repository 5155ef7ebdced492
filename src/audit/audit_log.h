#pragma once

#include "base/file.h"
#include "mcp/dispatcher.h"

namespace assay::audit {

// Appends a line a call to `folder`/security_audit_<UTC date>.jsonl. Any number of threads and
// processes may share the folder.
class AuditLog final : public mcp::Auditor {
 public:
  explicit AuditLog(fs::path folder) : folder_(std::move(folder)) {}

  void record(const mcp::CallRecord& record) override;

  // Throws UNAVAILABLE when today's file cannot be written.
  void check() const;

 private:
  Descriptor open_day(std::string_view timestamp) const;

  fs::path folder_;
};

}  // namespace assay::audit
