#pragma once

#include <functional>

#include "base/json_record.h"
#include "features/alerts/state.h"
#include "features/snapshots/definitions.h"

namespace assay::alerts {

// What people have set over the rules' files.
struct Switches {
  static constexpr std::int64_t kForEver = INT64_MAX;

  bool are_all_enabled() const { return value("", "enabled").value_or(1) != 0; }
  bool is_enabled(const Rule& rule) const;
  Tier tier_of(const Rule& rule) const;
  // 0 when the rule is not muted.
  std::int64_t muted_until(const Rule& rule) const;
  // Whether the rule is swept, and its notices are sent.
  bool is_active(const Rule& rule) const;

  std::optional<std::int64_t> value(const std::string& rule, const std::string& name) const;

  std::map<std::pair<std::string, std::string>, std::int64_t> values;
};

// The stored side of alerts, which replicas share. It holds only the rules of this process's
// sources. Thread-safe.
class AlertStore {
 public:
  struct Stored {
    std::int64_t revision = 0;
    AlertState state;
  };

  AlertStore(store::Store& store, const snapshots::Definitions& definitions)
      : store_(store), definitions_(definitions) {}

  Switches switches() const;
  // An empty rule stands for all.
  void set(const std::string& rule, const char* name, std::int64_t value);

  Stored state(const std::string& rule) const;
  std::map<std::string, Stored> states() const;
  std::vector<std::string> rules_with_pending() const;
  // False when the stored state is no longer at `revision`.
  bool replace(const std::string& rule, std::int64_t revision, const AlertState& state,
               bool is_durable);

  // Records the end of a notice, or a condition's failure, unless its key is there already.
  void add_event(const std::string& rule, const Notice& notice, const char* status,
                 const std::string& output);
  bool has_event(const std::string& key) const;
  // A rule's events, newest first. An empty rule stands for all.
  std::vector<json::Object> events(const std::string& rule, std::int64_t limit) const;

  // Returns the sweep's id.
  std::int64_t add_sweep(const json::Object& sweep, const std::string& source_ids);
  std::vector<json::Object> sweeps(std::int64_t limit) const;

  // The name that the store knows a rule by.
  std::string key_of(const std::string& rule) const;

 private:
  store::Store& store_;
  const snapshots::Definitions& definitions_;
};

// An event as alert_events shows it.
json::Object event_of(const std::string& rule, const Notice& notice, const char* status,
                      const std::string& output, std::int64_t time);

}  // namespace assay::alerts
