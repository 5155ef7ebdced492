#pragma once

#include <atomic>

#include "base/caller.h"
#include "base/json.h"
#include "platform/store/store.h"

namespace assay::reports {

// One call, or one note of an assistant's.
struct Step {
  std::string analysis;  // Empty for the caller's latest.
  std::int64_t at = 0;   // Unix microseconds.
  std::string tool;
  std::int64_t microseconds = 0;
  bool succeeded = true;
  json::Object facts;
};

// What each caller has done, by analysis. No call's cost grows with its length. Thread-safe.
class Trace {
 public:
  // An analysis is read from its latest steps.
  static constexpr std::int64_t kMaxSteps = 2000;
  static constexpr std::size_t kMaxNameBytes = 200;

  Trace(store::Store& store, double kept_days) : store_(store), kept_days_(kept_days) {}

  void add(const Caller& caller, const Step& step);
  // `given`, else the caller's latest.
  std::string analysis(const Caller& caller, const std::string& given);
  // Oldest first. With an empty name, the latest analysis.
  std::vector<Step> steps(const Caller& caller, const std::string& analysis);
  // Of any analysis, newest first, without their facts.
  std::vector<Step> recent(const Caller& caller);

  void keep_notes(const Caller& caller, bool keeps);
  bool keeps_notes(const Caller& caller);

 private:
  store::Store& store_;
  double kept_days_;
  std::atomic<std::int64_t> last_time_ = 0;
  std::atomic<std::int64_t> last_expiry_ = 0;
};

}  // namespace assay::reports
