#pragma once

#include <optional>
#include <string>
#include <vector>

#include "base/decimal.h"
#include "base/http/address.h"
#include "base/json.h"

namespace assay::alerts {

// How often a rule is checked.
enum class Tier : std::uint8_t { kFast, kNormal, kSlow };
inline constexpr std::array kTiers = {Tier::kFast, Tier::kNormal, Tier::kSlow};

const char* name_of(Tier tier);
std::int64_t minutes_of(Tier tier);
// Reads fast, normal or slow, in any letter case. Throws INVALID_ARGUMENT.
Tier tier_named(std::string_view name);

// The first comparison is the default.
inline constexpr std::array kComparisons = {"gte", "gt", "lte", "lt"};
inline constexpr std::array kMessagePlaceholders = {"rule",  "entity",      "transition",
                                                    "score", "description", "result_id"};

// What fails: the rows of `sql`, or a metric.
struct Condition {
  std::string sql;
  std::string source;
  std::string database;
  std::string expr;
  std::string metric;
  std::vector<std::string> by;  // Of a metric: each value is an entity.
  json::Object params;
  std::optional<Decimal> threshold;
  std::string compare = "gte";  // How a score that fails stands to the threshold.
  bool may_lack_test = false;   // A preview may show scores alone.
};

struct Rule {
  // The rule in RVBBIT's shape. It holds no secret.
  json::Object describe() const;
  // A text that changes when the entities may have another meaning, but not with the threshold.
  std::string subject() const;

  std::string name;  // In lower case.
  std::string description;
  std::string category;
  Condition condition;
  std::int64_t consecutive = 1;
  std::int64_t cooldown_seconds = 0;
  bool is_aggregate = false;
  std::int64_t fan_out_cap = 100;
  Tier tier = Tier::kNormal;
  bool is_enabled = true;
  std::optional<http::Address> webhook;  // Without one, a notice goes to the log.
  std::string message;
  bool notifies_recovery = false;
  bool notifies_errors = false;
};

}  // namespace assay::alerts
