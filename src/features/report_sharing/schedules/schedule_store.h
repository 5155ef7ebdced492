#pragma once

#include "base/caller.h"
#include "base/json.h"
#include "features/report_sharing/schedules/cadence.h"
#include "platform/store/store.h"

namespace assay::report_sharing {

// The order to rerun a report at regular times.
struct Schedule {
  Cadence cadence() const { return {every, day, at, timezone}; }
  // As replies show it.
  json::Object describe() const;

  std::string id;
  std::string owner;      // A Caller::id.
  std::string report_id;  // The version that each run starts from.
  std::int64_t next_at = 0;

  std::string every;
  std::int64_t day = 1;
  std::string at;
  std::string timezone;
  json::Object params;
  std::string alert;     // Whose webhook is told of each run. It may be empty.
  std::string base_url;  // Where its owner reached the server. Empty on stdio.

  std::int64_t last_run_at = 0;
  std::string last_report_id;
  std::string last_error;
  std::int64_t retries = 0;  // Of the run that is due.
};

// Thread-safe.
class ScheduleStore {
 public:
  explicit ScheduleStore(store::Store& store) : store_(store) {}

  // Throws TOO_LARGE when the owner has too many.
  void add(const Schedule& schedule);
  // Stores the outcome of a run. It does nothing to a schedule that has been stopped.
  void update(const Schedule& schedule);
  std::optional<Schedule> find(const std::string& id);
  // The caller's, or for an admin everyone's, the next due first.
  std::vector<Schedule> list(const Caller& caller);
  // The ids of those that are due at `now`.
  std::vector<std::string> due(std::int64_t now);
  void remove(const std::string& id);
  void remove_of_report(const std::string& report_id);

 private:
  store::Store& store_;
};

}  // namespace assay::report_sharing
