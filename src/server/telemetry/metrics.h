#pragma once

#include <memory>
#include <optional>
#include <span>

#include "server/mcp/dispatcher.h"

namespace assay::telemetry {

// One query whose result was to be stored.
struct QueryRecord {
  std::string_view source;
  std::string_view database;
  std::vector<std::string> tables;
  double seconds = 0;
  std::optional<std::size_t> rows;  // Nothing for a failure.
};

// What Prometheus scrapes. Anyone may read it, so no label holds text that a caller chose, and
// only Cerebro's name a database or a table. Thread-safe.
class Metrics {
 public:
  Metrics(bool has_cerebro_names, std::string_view version, std::span<const std::string> sources);
  ~Metrics();

  // `method` and `route` must each be one of a fixed few.
  void begin_request(const std::string& method, const std::string& route);
  void end_request(const std::string& method, const std::string& route, int status, double seconds);
  // Counts as one open stream until the last copy goes. This must outlive it.
  std::shared_ptr<void> open_stream();
  void note_message(const std::string& method, bool succeeded, double seconds);
  void note_call(const mcp::CallRecord& record);
  void note_query(const QueryRecord& record);
  void note_report_access(const std::string& status);

  // In the text format.
  std::string scrape();

 private:
  struct Families;
  std::unique_ptr<Families> families_;
};

}  // namespace assay::telemetry
