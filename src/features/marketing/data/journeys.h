#pragma once

#include <array>

#include "features/marketing/credit.h"
#include "query/warehouse/query_session.h"

namespace assay::marketing {

inline constexpr std::array kRules = {"first_touch", "last_touch", "linear", "time_decay"};

// The journeys of one lookback, as the warehouse has added them up.
struct Tally {
  struct Channel {
    double touches = 0;
    std::array<double, kRules.size()> conversions{};
    std::array<double, kRules.size()> value{};
  };

  explicit Tally(std::size_t count) : channels(count), transitions(count) {}

  std::vector<Channel> channels;
  Transitions transitions;
  std::map<std::uint32_t, Outcomes> by_set;  // Empty beyond kMaxShapleyChannels.
  Outcomes all;
  double value = 0;
  double ties = 0;          // Touches at the instant of the one before, from another channel.
  double simultaneous = 0;  // Conversions whose last touch has their own instant.
};

// A user's touches up to each conversion are one journey, and those after their last are one that
// does not convert. Only the touches within the lookback of its end count.
class Journeys {
 public:
  static constexpr std::size_t kMaxChannels = 100;

  struct Conversions {
    double count = 0;
    double value = 0;
    bool has_value = false;
    double first = 0;  // Unix seconds.
    double last = 0;
  };

  // Both requests must be for one source. Throws INVALID_ARGUMENT for a column that is missing.
  Journeys(const warehouse::QueryRequest& touches, const warehouse::QueryRequest& conversions,
           warehouse::QuerySession& session);

  const std::vector<std::string>& channels() const { return channels_; }
  const Conversions& conversions() const { return conversions_; }
  const std::vector<std::string>& warnings() const { return warnings_; }

  // Adds up the journeys, in memory that does not grow with the touches. `origin` becomes the query
  // that was run.
  Tally tally(std::int64_t lookback_days, double half_life_days, warehouse::Receipt& origin) const;

 private:
  warehouse::QueryRequest request_for(std::string sql) const;
  std::string converted_at() const;
  std::string statement(std::int64_t lookback_days, double half_life_days) const;

  warehouse::QuerySession& session_;
  std::string source_;
  std::string database_;
  const engine::Dialect* dialect_ = nullptr;
  std::string touches_sql_;
  std::string conversions_sql_;
  std::vector<std::string> channels_;
  Conversions conversions_;
  bool converts_at_day_end_ = false;
  std::vector<std::string> warnings_;
};

}  // namespace assay::marketing
