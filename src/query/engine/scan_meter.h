#pragma once

#include <cstdint>

#include "query/engine/engine.h"

// What the engines share in keeping to Query::max_scan_bytes.
//
// Engine::estimate_scan gives what a statement may be refused for. So an engine that stops a
// running statement at the limit gives only what it is sure to read, and any engine may give
// nothing for tables that are far below the limit.
namespace assay::engine {

// Whether tables of that size are not worth an estimate, though a statement may read them often.
bool is_far_below_limit(double table_bytes, const Query& query);

// Whether `error` says that a statement was stopped at Query::max_scan_bytes.
bool is_scan_stop(const Error& error);

// `bytes` as a whole number that sums of them do not overflow.
std::uint64_t whole_bytes(double bytes);

// Counts what one statement reads, and in the end adds that to Query::scanned_bytes.
class ScanMeter {
 public:
  // Each byte that the engine tells of counts `scale` times.
  explicit ScanMeter(const Query& query, double scale = 1);
  ScanMeter(const ScanMeter&) = delete;
  ScanMeter& operator=(const ScanMeter&) = delete;
  ~ScanMeter();

  std::uint64_t limit() const { return limit_; }
  std::uint64_t bytes() const { return bytes_; }
  double seconds() const { return age_.seconds(); }

  // The statement has read at least this much since it began.
  void note(std::uint64_t total);
  // Throws what is_scan_stop() knows, if that is beyond the limit.
  void check() const;
  // For a statement that the engine itself has stopped.
  [[noreturn]] void stop();
  // Whether it is time to ask the engine how much it has read. Never for a quick statement.
  bool is_due();

 private:
  const Query& query_;
  double scale_;
  std::uint64_t limit_;
  std::uint64_t bytes_ = 0;
  Stopwatch age_;
  double last_asked_ = 0;
};

}  // namespace assay::engine
