#include "compat/cerebro/metrics.h"

#include <prometheus/counter.h>
#include <prometheus/histogram.h>
#include <prometheus/registry.h>
#include <prometheus/text_serializer.h>

#include "base/log.h"
#include "base/worker_pool.h"

namespace assay::compat::cerebro {
namespace {

using telemetry::kUnknown;
using telemetry::status_of;

bool is_admin(http::RequestContext& call, http::RequestGate& gate) {
  try {
    const Caller caller = gate.admit(call, http::RequestGate::Query::kIgnored);
    return caller.authenticated && caller.role == Role::kAdmin;
  } catch (const std::exception&) {
    // A monitor is answered even if its token is wrong, or the store is down.
    return false;
  }
}

}  // namespace

// The series whose names or labels are Cerebro's own.
struct Metrics::Families {
  explicit Families(bool shows) : shows_names(shows) {
    // A series that starts at 1 shows no increase.
    query_errors.Add({{"database", kUnknown}, {"audience", "tool"}});
  }

  template <class Metric>
  prometheus::Family<Metric>& add(prometheus::detail::Builder<Metric> builder, const char* name,
                                  const char* help) {
    return builder.Name(name).Help(help).Register(registry);
  }

  std::string label(std::string_view name) const {
    return std::string(shows_names ? name : "withheld");
  }

  void note_query(const telemetry::QueryRecord& record) {
    // Only a query that ran proves that its names exist.
    prometheus::Labels labels = {{"database", record.rows ? label(record.database) : kUnknown},
                                 {"audience", "tool"}};
    if (record.rows) {
      rows.Add(labels, telemetry::row_buckets()).Observe(static_cast<double>(*record.rows));
      for (const std::string& table : record.tables) note_table(table);
    } else {
      query_errors.Add(labels).Increment();
    }
    labels.insert({{"status", status_of(record.rows.has_value())}, {"fetch_mode", "rows"}});
    query_times.Add(labels, telemetry::second_buckets()).Observe(record.seconds);
  }

  void note_table(std::string_view table) {
    const std::size_t dot = table.find('.');
    table_reads
        .Add({{"database", label(table.substr(0, dot))},
              {"table_name", label(table.substr(dot + 1))}})
        .Increment();
  }

  std::string text() const { return prometheus::TextSerializer().Serialize(registry.Collect()); }

  bool shows_names;
  prometheus::Registry registry;
  prometheus::Family<prometheus::Histogram>& query_times =
      add(prometheus::BuildHistogram(), "cerebro_clickhouse_query_duration_seconds",
          "Time from the guard to the last row.");
  prometheus::Family<prometheus::Counter>& query_errors =
      add(prometheus::BuildCounter(), "cerebro_clickhouse_query_errors_total",
          "Queries that passed the guard, and failed.");
  prometheus::Family<prometheus::Histogram>& rows =
      add(prometheus::BuildHistogram(), "cerebro_clickhouse_rows_returned", "Rows in a result.");
  prometheus::Family<prometheus::Counter>& table_reads =
      add(prometheus::BuildCounter(), "cerebro_clickhouse_table_access_total",
          "Queries that read a table.");
  prometheus::Family<prometheus::Counter>& semantic_calls =
      add(prometheus::BuildCounter(), "semantic_tool_calls_total", "Calls of the metric tools.");
};

Metrics::Metrics(std::string_view version)
    : telemetry::Metrics("cerebro_", version, /*sources=*/{}),
      named_(std::make_unique<Families>(true)),
      withheld_(std::make_unique<Families>(false)) {}

Metrics::~Metrics() = default;

void Metrics::note_call(const mcp::CallRecord& record) {
  telemetry::Metrics::note_call(record);
  if (record.tool == nullptr || record.tool->info.toolset != "semantic") return;
  for (Families* families : {named_.get(), withheld_.get()}) {
    families->semantic_calls
        .Add({{"tool_name", record.tool->info.name},
              {"status", status_of(record.error == nullptr)},
              {"agent_role", kUnknown},
              {"entrypoint", "semantic"}})
        .Increment();
  }
}

void Metrics::note_query(const telemetry::QueryRecord& record) {
  named_->note_query(record);
  withheld_->note_query(record);
}

std::string Metrics::scrape() {
  return telemetry::Metrics::scrape() + withheld_->text();
}

void Metrics::show_names_to_admins(std::vector<http::Route>& routes, http::RequestGate& gate) {
  http::Route& route = *std::ranges::find(routes, "/metrics", &http::Route::path);
  // A probe runs on the listener's thread, which must not wait for a sign-in.
  route.handle = [this, &gate, for_anyone = route.handle,
                  workers = std::make_shared<WorkerPool>(1)](const auto& call) {
    if (call->request().header("authorization").empty()) return for_anyone(call);
    return workers->submit([this, &gate, call] {
      try {
        const Families& shown = is_admin(*call, gate) ? *named_ : *withheld_;
        call->reply({200, telemetry::kContentType, telemetry::Metrics::scrape() + shown.text()});
      } catch (const std::exception& exception) {
        log::error(exception.what());
        call->reply({500});
      }
    });
  };
}

}  // namespace assay::compat::cerebro
