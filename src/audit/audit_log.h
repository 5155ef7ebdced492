#pragma once

#include <mutex>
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
  Descriptor open_day(const fs::path& file) const;

  fs::path file_of(std::string_view timestamp) const;

  fs::path folder_;
  std::mutex mutex_;
  Descriptor file_;
  std::pair<std::uint64_t, std::uint64_t> inode_;
  std::int64_t own_end_ = 0;  // The file's size after this log's last line.
};

}  // namespace assay::audit
