#include "audit/audit_log.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/file.h>
#include <unistd.h>

#include <cmath>

#include <sys/stat.h>
#include "audit/redaction.h"
#include "base/finally.h"
#include "base/hash.h"
#include "base/secrets.h"
#include "base/text.h"
#include "base/time.h"

namespace assay::audit {
namespace {

using mcp::Risk;

constexpr std::size_t kSummaryBytes = 200;
constexpr std::size_t kDateLength = 10;

json::Array suspicious_flags(const mcp::CallRecord& record) {
  json::Array flags;
  if (record.tool == nullptr) {
    flags.emplace_back("unknown_tool");
  } else if (record.tool->info.risk == Risk::kAppOnly) {
    flags.emplace_back("app_only_tool_called");
  } else if (record.tool->info.risk == Risk::kWorkspaceWrite &&
             !is_one_of(record.peer.transport, {"stdio", "cli"})) {
    flags.emplace_back("workspace_write_via_sse");
  }
  return flags;
}

json::Object entry_for(const mcp::CallRecord& record, const std::string& timestamp) {
  const Risk risk = record.tool == nullptr ? Risk::kReadOnly : record.tool->info.risk;
  const std::string arguments =
      record.arguments.is_null() ? "{}" : json::write(redacted(record.arguments));
  json::Object entry = {{"timestamp", timestamp},
                        {"transport", record.peer.transport},
                        {"auth_present", record.peer.caller.authenticated},
                        {"caller", record.peer.caller.id},
                        {"tool_name", abbreviate(record.tool_name, kSummaryBytes)},
                        {"risk_class", risk.name()},
                        {"visibility", risk == Risk::kAppOnly ? "app_only" : "public"},
                        {"redacted_arg_summary", utf8_prefix(arguments, kSummaryBytes)},
                        {"arg_hash", sha256(arguments)},
                        {"result_hash", sha256(redacted_text(record.result))},
                        {"duration_ms", std::round(record.seconds * 1e5) / 100},
                        {"success", record.error == nullptr},
                        {"suspicious_flags", suspicious_flags(record)},
                        {"sql", nullptr},
                        {"tables", json::Array()},
                        {"result_id", nullptr}};
  for (const auto& fact : record.trail) entry[fact.key()] = redacted(fact.value());
  if (!record.via.empty()) entry["via"] = record.via;
  if (record.error != nullptr) {
    entry["error"] =
        redact_urls(fmt::format("{}: {}", code_name(record.error->code()), record.error->what()));
  }
  return entry;
}

// A crash or a full disk can leave half a line, which must not spoil the next one.
bool ends_in_mid_line(const Descriptor& file, off_t size) {
  char last = '\n';
  return size > 0 && pread(file.get(), &last, 1, size - 1) == 1 && last != '\n';
}

}  // namespace

fs::path AuditLog::file_of(std::string_view timestamp) const {
  return folder_ / fmt::format("security_audit_{}.jsonl", timestamp.substr(0, kDateLength));
}

Descriptor AuditLog::open_day(const fs::path& file) const {
  make_private_folder(folder_);
  return open_file(file, O_RDWR | O_CREAT | O_APPEND);
}

void AuditLog::record(const mcp::CallRecord& record) {
  const std::string timestamp = format_instant(unix_milliseconds());
  std::string line = json::write(entry_for(record, timestamp)) + '\n';
  const fs::path path = file_of(timestamp);

  const std::scoped_lock lock(mutex_);
  // A log that is moved away is started again.
  struct stat status{};
  if (!file_ || stat(path.c_str(), &status) != 0 ||
      std::pair(status.st_dev, status.st_ino) != inode_) {
    file_ = open_day(path);
    fstat(file_.get(), &status);
    inode_ = {status.st_dev, status.st_ino};
    own_end_ = 0;
  }
  if (flock(file_.get(), LOCK_EX) != 0) throw system_failure("lock the audit log");
  const Finally unlock([this] { flock(file_.get(), LOCK_UN); });
  const off_t size = lseek(file_.get(), 0, SEEK_END);
  if (size != own_end_ && ends_in_mid_line(file_, size)) line.insert(0, 1, '\n');
  write_all(file_.get(), line, "the audit log");
  own_end_ = size + std::ssize(line);
}

void AuditLog::check() const {
  open_day(file_of(format_instant(unix_milliseconds())));
}

}  // namespace assay::audit
