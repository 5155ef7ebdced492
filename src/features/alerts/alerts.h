#pragma once

#include "features/alerts/condition.h"
#include "features/alerts/notification_sender.h"
#include "features/snapshots/attempts.h"
#include "platform/watched_files/watched.h"

namespace assay::alerts {

// The rules in service, and their sweeps. Making it reads the rules' files, and throws for a fault
// in one. A fault that comes later leaves the last good rules in service. Thread-safe.
class Alerts {
 public:
  using Rules = std::shared_ptr<const std::vector<Rule>>;

  Alerts(store::Store& store, snapshots::Definitions& definitions,
         const sql_metrics::Metrics& metrics, const std::vector<fs::path>& paths,
         const std::string& default_webhook);

  bool is_configured() const { return is_configured_; }

  // The rules in service. Each rule that has changed becomes a new version.
  Rules rules(const CallContext& context);
  std::vector<std::string> problems(const CallContext& context) {
    return watched_.problems(context);
  }
  // Throws NOT_FOUND.
  Rule rule(std::string_view name, const CallContext& context);

  // A rule's state, without its entities if what they were read from may no longer be read.
  AlertState state_to_show(const Rule& rule, const CallContext& context) const;
  // Why the policy keeps a state's entities from the caller, if it does.
  std::optional<std::string> withheld(const AlertState& state, const CallContext& context) const;

  AlertStore& alert_store() { return alert_store_; }
  NotificationSender& sender() { return sender_; }

  // Checks the active rules of a tier, and queues their notices. Returns the sweep's record.
  // Its notices are due after `delay` milliseconds.
  json::Object sweep(Tier tier, std::int64_t delay, const warehouse::Warehouse& warehouse,
                     const CallContext& context, json::Object& trail);

  // Calls `sweep` when the tier has a rule and is due, in one process.
  void sweep_if_due(Tier tier, const CallContext& context, const std::function<void()>& sweep);

  // Each reason why silence may not mean that all is well: of one rule, or of all.
  std::vector<std::string> warnings(const CallContext& context, std::string_view only = {});

 private:
  struct Swept {
    AlertState::Step step;
    std::string error;
  };

  std::string source_ids_of(const Rule& rule) const;
  // The ids of the sources of all the rules.
  std::string source_ids();
  std::string job_of(Tier tier);
  Swept sweep_rule(const Rule& rule, AlertStore::Stored stored, std::int64_t delay,
                   warehouse::QuerySession& session);

  snapshots::Definitions& definitions_;
  const sql_metrics::Metrics& metrics_;
  bool is_configured_;
  AlertStore alert_store_;
  NotificationSender sender_;
  snapshots::Attempts attempts_;
  watched_files::Watched<std::vector<Rule>> watched_;
  std::mutex mutex_;
  Rules recorded_;
  std::string recorded_source_ids_;
};

}  // namespace assay::alerts
