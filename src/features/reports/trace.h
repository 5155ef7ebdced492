#pragma once

#include <atomic>
#include <functional>

#include "base/caller.h"
#include "base/json.h"
#include "platform/store/store.h"
#include "server/mcp/facts.h"

namespace assay::reports {

// One call, or one note of an assistant's.
struct Step {
  std::string analysis;  // Empty for the caller's latest.
  std::int64_t at = 0;   // Unix microseconds.
  std::string tool;
  std::int64_t microseconds = 0;
  bool succeeded = true;
  json::Object facts;
  mcp::Activity activity = mcp::Activity::kOther;  // Not stored: the tool declares it.
};

// What each caller has done, by analysis. A longer trace makes no call slower. Thread-safe.
class Trace {
 public:
  // An analysis is read from its latest steps.
  static constexpr std::int64_t kMaxSteps = 2000;
  static constexpr std::size_t kMaxNameBytes = 200;

  Trace(store::Store& store, double kept_days) : store_(store), kept_days_(kept_days) {}

  // Tells steps() what each tool declares. Call it before serving.
  using ActivityOf = std::function<mcp::Activity(std::string_view tool)>;
  void use_activities(ActivityOf activity_of) { activity_of_ = std::move(activity_of); }

  void add(const Caller& caller, const Step& step);
  // The name of the analysis: `given`, or else the caller's latest.
  std::string analysis(const Caller& caller, const std::string& given);
  // The steps of an analysis, oldest first. An empty name means the latest analysis.
  std::vector<Step> steps(const Caller& caller, const std::string& analysis);
  // The caller's steps in any analysis, newest first, without their facts and activity.
  std::vector<Step> recent(const Caller& caller);

  void keep_notes(const Caller& caller, bool keeps);
  bool keeps_notes(const Caller& caller);

 private:
  store::Store& store_;
  double kept_days_;
  ActivityOf activity_of_;
  std::atomic<std::int64_t> last_time_ = 0;
  std::atomic<std::int64_t> last_expiry_ = 0;
};

}  // namespace assay::reports
