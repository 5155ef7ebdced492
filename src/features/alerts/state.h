#pragma once

#include <map>
#include <optional>

#include "features/alerts/rule.h"

namespace assay::alerts {

// What a condition said of one entity.
struct EntityResult {
  std::optional<bool> is_failing;  // Nothing for NULL, which neither fails nor recovers.
  json::Value score;
};
using EntityResults = std::map<std::string, EntityResult>;

// A notification of an alert. Its key stays the same however often it is sent.
struct Notice {
  std::string key;
  std::string entity;
  std::string transition;  // enter_fail, exit_fail, error, report or report_error.
  json::Value score;
  std::int64_t at = 0;
  std::string result_id;
  std::string detail;
  std::int64_t attempts = 0;
  std::int64_t next_at = 0;
  std::string last_error;
  std::string text;  // As its rule worded it when it was queued.
  std::int64_t first_tried_at = 0;
  json::Value report;  // What is told of a posted report. Null in an alert's own notice.

  bool operator==(const Notice&) const = default;
};

// All that is remembered of a rule. It is stored as one value, so an episode is marked as told in
// the same write that queues its notice.
struct AlertState {
  static constexpr std::size_t kMaxPending = 10'000;

  struct Entity {
    bool is_failing = false;
    json::Value score;
    std::int64_t consecutive = 0;
    std::int64_t changed_at = 0;
    std::int64_t fired_at = 0;
    bool is_told = false;  // Whether a notice was queued for its current episode.

    bool operator==(const Entity&) const = default;
  };

  struct Step {
    std::int64_t transitions = 0;
    std::int64_t enqueued = 0;  // New notices, which are the last of `pending`.
    std::int64_t deferred = 0;  // Held back by a cooldown or a cap, for a later sweep.
  };

  // An entity that `results` lacks has recovered.
  Step advance(const Rule& rule, const EntityResults& results, std::int64_t now);
  // Notes that the condition could not be read. The entities stay as they were.
  Step fail(const Rule& rule, const std::string& cause, std::int64_t now);

  std::int64_t breaching() const;

  std::string encode() const;
  static AlertState decode(std::string_view encoded);
  bool operator==(const AlertState&) const = default;

  std::map<std::string, Entity> entities;
  std::vector<Notice> pending;
  std::int64_t fired_at = 0;
  std::string error;
  std::int64_t errors = 0;   // Failures of the condition in a row.
  std::int64_t changes = 0;  // How many sweeps have changed it.
  std::string subject;       // Rule::subject() when the entities were read.
  std::string undelivered;   // Why a notice was given up, until another gets through.
  json::Value origins;       // Of the rows that the entities were read from.
};

}  // namespace assay::alerts
