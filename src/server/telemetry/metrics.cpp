#include "server/telemetry/metrics.h"

#include <prometheus/counter.h>
#include <prometheus/gauge.h>
#include <prometheus/histogram.h>
#include <prometheus/registry.h>
#include <prometheus/text_serializer.h>
#include <unistd.h>

#include "base/text.h"
#include "server/audit/audit_log.h"

namespace assay::telemetry {
namespace {

using prometheus::Labels;
using Counters = prometheus::Family<prometheus::Counter>;
using Gauges = prometheus::Family<prometheus::Gauge>;
using Histograms = prometheus::Family<prometheus::Histogram>;

double resident_bytes() {
  const std::vector<std::string> pages = split(read_file("/proc/self/statm"), ' ');
  return parse_number<double>(pages.at(1)).value_or(0) * static_cast<double>(getpagesize());
}

}  // namespace

const char* status_of(bool succeeded) {
  return succeeded ? "success" : "error";
}

const std::vector<double>& second_buckets() {
  static const std::vector<double> bounds = {.005, .01, .025, .05, .1, .25, .5,
                                             1,    2.5, 5,    10,  30, 60};
  return bounds;
}

const std::vector<double>& row_buckets() {
  static const std::vector<double> bounds = {1, 10, 50, 100, 500, 1000, 5000, 10'000};
  return bounds;
}

struct Metrics::Families {
  explicit Families(std::string name_prefix) : prefix(std::move(name_prefix)) {}

  template <class Builder>
  auto& add(Builder builder, const char* name, const char* help) {
    return builder.Name(prefix + name).Help(help).Register(registry);
  }
  Counters& counters(const char* name, const char* help) {
    return add(prometheus::BuildCounter(), name, help);
  }
  Gauges& gauges(const char* name, const char* help) {
    return add(prometheus::BuildGauge(), name, help);
  }
  Histograms& histograms(const char* name, const char* help) {
    return add(prometheus::BuildHistogram(), name, help);
  }

  std::string prefix;
  prometheus::Registry registry;

  Gauges& build = gauges("build_info", "Always 1, with the version as a label.");
  prometheus::Gauge& memory =
      gauges("resident_memory_bytes", "Memory in use, without the embedded engine's.").Add({});
  Counters& requests = counters("http_requests_total", "HTTP requests that were answered.");
  Histograms& request_times =
      histograms("http_request_duration_seconds", "Time to answer an HTTP request.");
  Gauges& in_progress =
      gauges("http_requests_in_progress", "HTTP requests that are being worked on.");
  prometheus::Gauge& streams =
      gauges("http_open_streams", "Open subscriptions and SSE sessions.").Add({});
  Counters& messages = counters("mcp_requests_total", "MCP requests that were answered.");
  Histograms& message_times =
      histograms("mcp_request_duration_seconds", "Time to answer an MCP request.");
  Counters& calls = counters("mcp_tool_calls_total", "Tool calls that ended.");
  Histograms& call_times = histograms("mcp_tool_duration_seconds", "Time that a tool call took.");
  Counters& call_errors =
      counters("mcp_tool_errors_total", "Failed tool calls, by their error's code.");
  Histograms& query_times =
      histograms("query_duration_seconds", "Time from the guard to the last row.");
  Counters& query_errors =
      counters("query_errors_total", "Queries that passed the guard, and failed.");
  Histograms& rows = histograms("query_rows_returned", "Rows in a result.");
  Counters& risky_calls = counters("security_high_risk_tool_calls_total",
                                   "Calls of tools that can write outside the store.");
  Counters& suspicious_calls =
      counters("security_suspicious_calls_total", "Calls that the audit log flagged.");
  Counters& app_calls =
      counters("security_app_only_calls_total", "Calls of tools that are meant for pages.");
  Counters& report_accesses =
      counters("report_token_auth_total", "Requests for a report, by how their credential fared.");
  Counters& reports = counters("quality_report_generations_total", "Attempts to write a report.");
};

Metrics::Metrics(std::string prefix, std::string_view version, std::span<const std::string> sources)
    : families_(std::make_unique<Families>(std::move(prefix))) {
  Families& all = *families_;
  all.build.Add({{"version", std::string(version)}}).Set(1);
  // A series that starts at 1 shows no increase, so the rare ones start at 0.
  for (const std::string& source : sources) all.query_errors.Add({{"source", source}});
  for (const char* status : {"success", "denied"}) all.report_accesses.Add({{"status", status}});
  for (const char* code : {"NOT_READ_ONLY", "NOT_ALLOWED", "TIMEOUT", "UNAVAILABLE", "INTERNAL"})
    all.call_errors.Add({{"code", code}});
  all.suspicious_calls.Add({{"tool_name", kUnknown}, {"flag_type", "unknown_tool"}});
}

Metrics::~Metrics() = default;

void Metrics::begin_request(const std::string& method, const std::string& route) {
  families_->in_progress.Add({{"method", method}, {"path", route}}).Increment();
}

void Metrics::end_request(const std::string& method, const std::string& route, int status,
                          double seconds) {
  Families& all = *families_;
  Labels labels = {{"method", method}, {"path", route}};
  all.in_progress.Add(labels).Decrement();
  all.request_times.Add(labels, second_buckets()).Observe(seconds);
  labels.emplace("status", std::to_string(status));
  all.requests.Add(labels).Increment();
}

std::shared_ptr<void> Metrics::open_stream() {
  families_->streams.Increment();
  return {&families_->streams, [](prometheus::Gauge* streams) { streams->Decrement(); }};
}

void Metrics::note_message(const std::string& method, bool succeeded, double seconds) {
  Families& all = *families_;
  all.message_times.Add({{"method", method}}, second_buckets()).Observe(seconds);
  all.messages.Add({{"method", method}, {"status", status_of(succeeded)}}).Increment();
}

void Metrics::note_call(const mcp::CallRecord& record) {
  using mcp::Risk;
  Families& all = *families_;
  const std::string name = record.tool == nullptr ? kUnknown : record.tool->info.name;
  const char* status = status_of(record.error == nullptr);
  all.call_times.Add({{"tool_name", name}}, second_buckets()).Observe(record.seconds);
  all.calls.Add({{"tool_name", name}, {"status", status}}).Increment();
  if (record.error != nullptr)
    all.call_errors.Add({{"code", std::string(code_name(record.error->code()))}}).Increment();
  for (const std::string& flag : audit::suspicious_flags(record))
    all.suspicious_calls.Add({{"tool_name", name}, {"flag_type", flag}}).Increment();
  if (record.tool == nullptr) return;

  const mcp::ToolInfo& info = record.tool->info;
  const std::string& transport = record.peer.transport;
  if (info.risk == Risk::kAppOnly) {
    all.app_calls.Add({{"tool_name", name}, {"transport", transport}}).Increment();
  } else if (info.risk != Risk::kReadOnly && info.risk != Risk::kServerStateWrite) {
    all.risky_calls
        .Add({{"tool_name", name},
              {"risk_class", std::string(info.risk.name())},
              {"transport", transport}})
        .Increment();
  }
  if (name.starts_with("generate_") && name.ends_with("report"))
    all.reports.Add({{"report_type", name.substr(name.find('_') + 1)}, {"outcome", status}})
        .Increment();
}

void Metrics::note_query(const QueryRecord& record) {
  Families& all = *families_;
  Labels labels = {{"source", std::string(record.source)}};
  if (record.rows) {
    all.rows.Add(labels, row_buckets()).Observe(static_cast<double>(*record.rows));
  } else {
    all.query_errors.Add(labels).Increment();
  }
  labels.emplace("status", status_of(record.rows.has_value()));
  all.query_times.Add(labels, second_buckets()).Observe(record.seconds);
}

void Metrics::note_report_access(const std::string& status) {
  families_->report_accesses.Add({{"status", status}}).Increment();
}

std::string Metrics::scrape() {
  families_->memory.Set(resident_bytes());
  return prometheus::TextSerializer().Serialize(families_->registry.Collect());
}

}  // namespace assay::telemetry
