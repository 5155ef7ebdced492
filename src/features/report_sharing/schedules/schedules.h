#pragma once

#include "features/alerts/alerts.h"
#include "features/report_sharing/schedules/owners.h"
#include "features/report_sharing/schedules/schedule_store.h"
#include "features/reports/tools/context.h"
#include "platform/store/job_locks.h"

namespace assay::report_sharing {

// Runs the schedules that are due, each as its owner and in one process. Thread-safe.
class Schedules {
 public:
  Schedules(const toolkit::Services& services, reports::ReportContext& reports,
            alerts::Alerts& alerts)
      : services_(services),
        reports_(reports),
        alerts_(alerts),
        store_(services.store),
        owners_(services),
        locks_(services.store) {}

  ScheduleStore& store() { return store_; }
  Owners& owners() { return owners_; }
  // Whether a server with these settings runs schedules at all.
  bool are_run() const { return services_.settings.schedule_seconds > 0; }

  void run_due(const CallContext& context);
  // Gives up each queued post of a report that could not be posted now. Call it before delivering.
  void drop_stale_posts(const CallContext& context);

 private:
  // Why the report may no longer be posted to that alert's webhook. Empty if it may.
  std::string objection_to_post(const std::string& report_id, const std::string& alert,
                                const CallContext& context);
  // False where it is another process's to run.
  bool is_own(const Schedule& schedule, const reports::SavedReport& report) const;
  void run(Schedule schedule, const reports::SavedReport& report, const CallContext& context);
  // Queues `notice` for the schedule's webhook, if it has one. Returns why it could not.
  std::string post(const Schedule& schedule, const Caller& poster, const alerts::Notice& notice,
                   const CallContext& context);

  const toolkit::Services& services_;
  reports::ReportContext& reports_;
  alerts::Alerts& alerts_;
  ScheduleStore store_;
  Owners owners_;
  store::JobLocks locks_;
};

}  // namespace assay::report_sharing
