#pragma once

#include "platform/journal/journal.h"
#include "server/mcp/dispatcher.h"

namespace assay::audit {

// Writes a line of JSON for each call, and for each event.
class AuditLog final : public mcp::Auditor {
 public:
  explicit AuditLog(journal::Journal& journal) : journal_(journal) {}

  void record(const mcp::CallRecord& record) override;
  // For what is no tool call, such as a download or a sign-in. The line has a call's fields, and
  // `facts`. `error` is null for a success.
  void record_event(std::string_view name, const mcp::Peer& peer, const json::Object& facts,
                    const Error* error = nullptr);

 private:
  journal::Journal& journal_;
};

// What about a call deserves a second look.
std::vector<std::string> suspicious_flags(const mcp::CallRecord& record);

}  // namespace assay::audit
