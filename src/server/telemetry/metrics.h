#pragma once

#include <memory>
#include <optional>
#include <span>

#include "server/mcp/dispatcher.h"

namespace assay::telemetry {

inline constexpr const char* kContentType = "text/plain; version=0.0.4; charset=utf-8";
// The label for a name that only a caller vouches for.
inline constexpr const char* kUnknown = "unknown";

const char* status_of(bool succeeded);
// The upper bounds of the histograms' buckets.
const std::vector<double>& second_buckets();
const std::vector<double>& row_buckets();

// A query whose result was to be stored.
struct QueryRecord {
  std::string_view source;
  std::string_view database;
  std::vector<std::string> tables;
  double seconds = 0;
  std::optional<std::size_t> rows;  // Nothing for a failure.
};

// What Prometheus scrapes. Anyone may read it, so no label holds text that a caller chose, or names
// a database or a table. A profile may derive from it. Thread-safe.
class Metrics {
 public:
  // `prefix` starts each metric's name.
  Metrics(std::string prefix, std::string_view version, std::span<const std::string> sources);
  Metrics(const Metrics&) = delete;
  Metrics& operator=(const Metrics&) = delete;
  virtual ~Metrics();

  // `method` and `route` must each be one of a fixed few.
  void begin_request(const std::string& method, const std::string& route);
  void end_request(const std::string& method, const std::string& route, int status, double seconds);
  // Counts as one open stream until the last copy of the result goes. This object must outlive it.
  std::shared_ptr<void> open_stream();
  void note_message(const std::string& method, bool succeeded, double seconds);
  virtual void note_call(const mcp::CallRecord& record);
  virtual void note_query(const QueryRecord& record);
  void note_report_access(const std::string& status);

  // In Prometheus' text format.
  virtual std::string scrape();

 private:
  struct Families;
  std::unique_ptr<Families> families_;
};

}  // namespace assay::telemetry
