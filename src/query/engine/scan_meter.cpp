#include "query/engine/scan_meter.h"

#include <algorithm>

namespace assay::engine {
namespace {

constexpr const char* kScanStopped = "The statement was stopped at its scan limit.";
// ClickHouse counts a plan or a description as read. Beyond this, a subquery has run.
constexpr std::uint64_t kPlanBytes = 1 << 20;
constexpr double kAskingSeconds = 0.1;

}  // namespace

bool is_far_below_limit(double table_bytes, const Query& query) {
  constexpr double kMostReadings = 16;
  return table_bytes * kMostReadings < static_cast<double>(query.max_scan_bytes);
}

bool is_scan_stop(const Error& error) {
  return error.code() == ErrorCode::kTooLarge &&
         std::string_view(error.what()).starts_with(kScanStopped);
}

std::uint64_t whole_bytes(double bytes) {
  constexpr double kExabyte = 1e18;
  return bytes > 0 ? static_cast<std::uint64_t>(std::min(bytes + 0.5, kExabyte)) : 0;
}

ScanMeter::ScanMeter(const Query& query, double scale)
    : query_(query),
      scale_(scale),
      limit_(std::max(query.max_scan_bytes, query.is_select ? 0 : kPlanBytes)) {}

// At least one byte, since none would say that the engine cannot tell.
ScanMeter::~ScanMeter() {
  if (query_.scanned_bytes) *query_.scanned_bytes += std::max<std::uint64_t>(bytes_, 1);
}

void ScanMeter::note(std::uint64_t total) {
  if (query_.is_select || total > kPlanBytes)
    bytes_ = std::max(bytes_, whole_bytes(static_cast<double>(total) * scale_));
}

void ScanMeter::check() const {
  if (bytes_ > limit_) throw Error(ErrorCode::kTooLarge, kScanStopped);
}

void ScanMeter::stop() {
  bytes_ = std::max(bytes_, limit_);
  throw Error(ErrorCode::kTooLarge, kScanStopped);
}

bool ScanMeter::is_due() {
  if (seconds() < last_asked_ + kAskingSeconds) return false;
  last_asked_ = seconds();
  return true;
}

}  // namespace assay::engine
