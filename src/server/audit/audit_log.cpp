#include "server/audit/audit_log.h"

#include <fmt/core.h>

#include <cmath>

#include "base/caller_id.h"
#include "base/hash.h"
#include "base/secrets.h"
#include "base/text.h"
#include "base/time.h"
#include "server/audit/redaction.h"

namespace assay::audit {
namespace {

using mcp::Risk;

constexpr std::size_t kSummaryBytes = 200;

// Those who read the log need not be among a document's readers.
std::string summary_of(const mcp::CallRecord& record, const std::string& arguments) {
  if (record.tool_name != "brain_ingest") return std::string(utf8_prefix(arguments, kSummaryBytes));
  json::Object shown;
  for (const char* key : {"source", "roles"}) shown[key] = json::member(record.arguments, key);
  return std::string(utf8_prefix(json::write(redacted(shown)), kSummaryBytes));
}

// A statement's tables include those behind the cubes, scratch tables and sandboxes that it read.
void add_copied_tables(json::Object& entry) {
  if (const json::Array* copied = json::member(entry, "copied_from").if_array()) {
    json::Array& tables = entry.at("tables").as_array();
    tables.insert(tables.end(), copied->begin(), copied->end());
  }
  if (!json::member(entry, "statements").is_array()) return;
  for (json::Value& statement : entry.at("statements").get_array()) {
    if (statement.is_object()) add_copied_tables(statement.get_object());
  }
}

json::Object entry_for(const mcp::CallRecord& record, const std::string& timestamp) {
  const Risk risk = record.tool == nullptr ? Risk::kReadOnly : record.tool->info.risk;
  const std::string arguments =
      record.arguments.is_null() ? "{}" : json::write(redacted(record.arguments));
  json::Object entry = {{"timestamp", timestamp},
                        {"transport", record.peer.transport},
                        {"auth_present", record.peer.caller.authenticated},
                        {"caller", caller_name(record.peer.caller.id)},
                        {"role", role_name(record.peer.caller.role)},
                        {"tool_name", abbreviate(record.tool_name, kSummaryBytes)},
                        {"risk_class", risk.name()},
                        {"visibility", risk == Risk::kAppOnly ? "app_only" : "public"},
                        {"redacted_arg_summary", summary_of(record, arguments)},
                        {"arg_hash", sha256(arguments)},
                        {"result_hash", redacted_hash(record.result)},
                        {"duration_ms", std::round(record.seconds * 1e5) / 100},
                        {"success", record.error == nullptr},
                        {"suspicious_flags", json::strings(suspicious_flags(record))},
                        {"sql", nullptr},
                        {"tables", json::Array()},
                        {"result_id", nullptr}};
  for (const auto& fact : record.trail) entry[fact.key()] = redacted(fact.value());
  add_copied_tables(entry);
  const auto note = [&](std::string_view key, std::string_view text) {
    if (!text.empty()) entry[key] = text;
  };
  if (entry["caller"].get_string() != record.peer.caller.id)
    note("caller_id", record.peer.caller.id);
  note("via", record.via);
  note("label", record.peer.caller.label);
  note("database_role", record.peer.caller.database_role);
  note("address", record.peer.address);
  note("request_id", record.peer.request_id);
  note("trace_id", record.peer.trace_id);
  if (record.error != nullptr) {
    entry["error"] =
        redact_urls(fmt::format("{}: {}", code_name(record.error->code()), record.error->what()));
  }
  return entry;
}

}  // namespace

std::vector<std::string> suspicious_flags(const mcp::CallRecord& record) {
  std::vector<std::string> flags;
  if (record.tool == nullptr) {
    flags.emplace_back("unknown_tool");
  } else if (record.tool->info.risk == Risk::kAppOnly && record.via != mcp::kAppGateway) {
    flags.emplace_back("app_only_tool_called");
  } else if (record.tool->info.risk == Risk::kWorkspaceWrite &&
             !is_one_of(record.peer.transport, {"stdio", "cli"})) {
    flags.emplace_back("workspace_write_via_sse");
  }
  return flags;
}

void AuditLog::record(const mcp::CallRecord& record) {
  const std::int64_t now = unix_milliseconds();
  journal_.append(now, json::write(entry_for(record, format_instant(now))));
}

void AuditLog::record_event(std::string_view name, const mcp::Peer& peer, const json::Object& facts,
                            const Error* error) {
  const std::int64_t now = unix_milliseconds();
  json::Object entry = entry_for(
      {peer, name, nullptr, {}, json::Value(facts), facts, {}, {}, error, 0}, format_instant(now));
  entry["event"] = name;
  entry["suspicious_flags"] = json::Array();
  journal_.append(now, json::write(entry));
}

}  // namespace assay::audit
