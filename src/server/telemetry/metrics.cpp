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

constexpr const char* kUnknown = "unknown";

const char* status_of(bool succeeded) {
  return succeeded ? "success" : "error";
}

double resident_bytes() {
  const std::vector<std::string> pages = split(read_file("/proc/self/statm"), ' ');
  return parse_number<double>(pages.at(1)).value_or(0) * static_cast<double>(getpagesize());
}

}  // namespace

struct Metrics::Families {
  explicit Families(bool has_cerebro_names) : is_cerebro(has_cerebro_names) {}

  // Cerebro's name is assay's under its own prefix, unless it is given.
  template <class Builder>
  auto& add(Builder builder, const std::string& name, const char* help,
            const char* cerebro = nullptr) {
    const std::string theirs = cerebro == nullptr ? "cerebro_" + name : cerebro;
    return builder.Name(is_cerebro ? theirs : "assay_" + name).Help(help).Register(registry);
  }
  Counters& counters(const std::string& name, const char* help, const char* cerebro = nullptr) {
    return add(prometheus::BuildCounter(), name, help, cerebro);
  }
  Gauges& gauges(const std::string& name, const char* help) {
    return add(prometheus::BuildGauge(), name, help);
  }
  Histograms& histograms(const std::string& name, const char* help, const char* cerebro = nullptr) {
    return add(prometheus::BuildHistogram(), name, help, cerebro);
  }

  Labels place_of(std::string_view source, std::string_view database) const {
    if (!is_cerebro) return {{"source", std::string(source)}};
    return {{"database", std::string(database)}, {"audience", "tool"}};
  }

  bool is_cerebro;
  prometheus::Registry registry;
  std::vector<double> seconds = {.005, .01, .025, .05, .1, .25, .5, 1, 2.5, 5, 10, 30, 60};
  std::vector<double> row_counts = {1, 10, 50, 100, 500, 1000, 5000, 10'000};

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
      histograms("query_duration_seconds", "Time from the guard to the last row.",
                 "cerebro_clickhouse_query_duration_seconds");
  Counters& query_errors =
      counters("query_errors_total", "Queries that passed the guard, and failed.",
               "cerebro_clickhouse_query_errors_total");
  Histograms& rows =
      histograms("query_rows_returned", "Rows in a result.", "cerebro_clickhouse_rows_returned");
  Counters& table_reads = counters("clickhouse_table_access_total", "Queries that read a table.");
  Counters& risky_calls = counters("security_high_risk_tool_calls_total",
                                   "Calls of tools that can write outside the store.");
  Counters& suspicious_calls =
      counters("security_suspicious_calls_total", "Calls that the audit log flagged.");
  Counters& app_calls =
      counters("security_app_only_calls_total", "Calls of tools that are meant for pages.");
  Counters& report_accesses =
      counters("report_token_auth_total", "Requests for a report, by how their credential fared.");
  Counters& reports = counters("quality_report_generations_total", "Attempts to write a report.");
  Counters& semantic_calls = counters("semantic_tool_calls_total", "Calls of the metric tools.",
                                      "semantic_tool_calls_total");
};

Metrics::Metrics(bool has_cerebro_names, std::string_view version,
                 std::span<const std::string> sources)
    : families_(std::make_unique<Families>(has_cerebro_names)) {
  Families& all = *families_;
  all.build.Add({{"version", std::string(version)}}).Set(1);
  // A series that starts at 1 shows no increase, so the rare ones start at 0.
  for (const std::string& source : sources) all.query_errors.Add(all.place_of(source, kUnknown));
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
  all.request_times.Add(labels, all.seconds).Observe(seconds);
  labels.emplace("status", std::to_string(status));
  all.requests.Add(labels).Increment();
}

std::shared_ptr<void> Metrics::open_stream() {
  families_->streams.Increment();
  return {&families_->streams, [](prometheus::Gauge* streams) { streams->Decrement(); }};
}

void Metrics::note_message(const std::string& method, bool succeeded, double seconds) {
  Families& all = *families_;
  all.message_times.Add({{"method", method}}, all.seconds).Observe(seconds);
  all.messages.Add({{"method", method}, {"status", status_of(succeeded)}}).Increment();
}

void Metrics::note_call(const mcp::CallRecord& record) {
  using mcp::Risk;
  Families& all = *families_;
  const std::string name = record.tool == nullptr ? kUnknown : record.tool->info.name;
  const char* status = status_of(record.error == nullptr);
  all.call_times.Add({{"tool_name", name}}, all.seconds).Observe(record.seconds);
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
  if (all.is_cerebro && info.toolset == "semantic") {
    all.semantic_calls
        .Add({{"tool_name", name},
              {"status", status},
              {"agent_role", kUnknown},
              {"entrypoint", "semantic"}})
        .Increment();
  }
}

void Metrics::note_query(const QueryRecord& record) {
  Families& all = *families_;
  // Only a query that ran proves that its names exist.
  Labels labels = all.place_of(record.source, record.rows ? record.database : kUnknown);
  if (record.rows) {
    all.rows.Add(labels, all.row_counts).Observe(static_cast<double>(*record.rows));
  } else {
    all.query_errors.Add(labels).Increment();
  }
  labels.emplace("status", status_of(record.rows.has_value()));
  if (all.is_cerebro) labels.emplace("fetch_mode", "rows");
  all.query_times.Add(labels, all.seconds).Observe(record.seconds);
  if (!all.is_cerebro || !record.rows) return;
  for (const std::string& table : record.tables) {
    const std::size_t dot = table.find('.');
    all.table_reads.Add({{"database", table.substr(0, dot)}, {"table_name", table.substr(dot + 1)}})
        .Increment();
  }
}

void Metrics::note_report_access(const std::string& status) {
  families_->report_accesses.Add({{"status", status}}).Increment();
}

std::string Metrics::scrape() {
  families_->memory.Set(resident_bytes());
  return prometheus::TextSerializer().Serialize(families_->registry.Collect());
}

}  // namespace assay::telemetry
