#include "query/warehouse/row_policies.h"

#include <fmt/format.h>

#include <algorithm>
#include <cstdint>
#include <cstdlib>
#include <vector>

#include "base/hash.h"
#include "base/json.h"
#include "base/text.h"

namespace assay::warehouse {
namespace {

using Seconds = std::vector<std::int64_t>;

constexpr std::int64_t kSecondsOfDay = 86'400;

// The server's clock in seconds, at each grain from which a policy may count. A Date counts as
// midnight in UTC.
constexpr const char* kClockSql =
    "SELECT toJSONString(arrayMap(each -> toUInt32(each), [now(), toStartOfMinute(now()), "
    "toStartOfHour(now()), toStartOfDay(now())]) || arrayMap(day -> toUInt32(toUInt32(day) * "
    "86400), "
    "[today(), toMonday(today()), toStartOfMonth(today()), toStartOfQuarter(today()), "
    "toStartOfYear(today())]))";
// The clock is read a moment after the plan was made.
constexpr std::int64_t kClockSlackSeconds = 10;

// A plan has the dates that functions make as constants, such as _CAST(20820_Date, 'Date'_String)
// or _CAST('1798908307.125'_DateTime64(3), ...). Returns the condition without them.
std::string take_times(std::string_view condition, Seconds& times) {
  constexpr std::string_view kStart = "_CAST(";
  std::string kept;
  for (std::size_t at = 0; (at = condition.find(kStart)) != std::string_view::npos;) {
    kept += condition.substr(0, at + kStart.size());
    condition.remove_prefix(at + kStart.size());
    std::string_view rest = condition;
    consume(rest, "'");
    const std::int64_t sign = consume(rest, "-") ? -1 : 1;
    const auto number = parse_number<std::int64_t>(consume_digits(rest));
    if (consume(rest, ".")) consume_digits(rest);
    consume(rest, "'");
    if (!number || !rest.starts_with("_Date")) continue;
    times.push_back(sign * *number * (rest.starts_with("_DateTime") ? 1 : kSecondsOfDay));
    condition = rest;
  }
  return kept.append(condition);
}

struct PlanFindings {
  std::set<std::string> conditions;
  bool reads_table = false;  // The plan for an empty MergeTree table does not.
  bool reads_shards = false;
};

void read_plan(const json::Value& step, PlanFindings& found) {
  const auto add = [&](const json::Value& condition) {
    if (condition.is_string()) found.conditions.emplace(json::text_of(condition));
  };
  const std::string_view description = json::text_of(json::member(step, "Description"));
  if (description.starts_with("Row-level security filter"))
    add(json::member(step, "Filter Column"));
  const json::Value& early = json::member(step, "Prewhere info");
  add(json::member(json::member(early, "Row level filter"), "Row level filter column"));
  // A Merge table applies its tables' policies in this form.
  add(json::member(json::member(early, "Prewhere filter"), "Prewhere filter column"));
  if (json::text_of(json::member(step, "Node Type")) == "ReadFromRemote") found.reads_shards = true;
  if (const json::Array* inputs = json::member(step, "Plans").if_array()) {
    for (const json::Value& input : *inputs) read_plan(input, found);
  } else if (description != "Read from NullSource") {
    found.reads_table = true;
  }
}

// The plans of other shards come only as text.
void read_shard_plans(const std::vector<std::vector<std::string>>& lines, PlanFindings& found) {
  std::string_view previous;
  for (const auto& row : lines) {
    std::string_view line = trim(row.at(0));
    const bool is_policy = previous.starts_with("Filter (Row-level security filter");
    previous = line;
    if (!consume(line, "Row level filter column: ") && !consume(line, "Prewhere filter column: ") &&
        !(is_policy && consume(line, "Filter column: ")))
      continue;
    constexpr std::string_view kRemoved = " (removed)";
    if (line.ends_with(kRemoved)) line.remove_suffix(kRemoved.size());
    found.conditions.emplace(line);
  }
}

Seconds seconds_in(const json::Value& list) {
  Seconds seconds;
  for (const json::Value& each : list.as_array()) seconds.push_back(each.to_number<std::int64_t>());
  return seconds;
}

// Whether a time has stood still, or has moved just as the clock has at some grain.
bool keeps_pace(std::int64_t moved, const Seconds& earlier_clock, const Seconds& later_clock) {
  if (moved == 0) return true;
  for (std::size_t at = 0; at < std::min(earlier_clock.size(), later_clock.size()); ++at) {
    const std::int64_t passed = later_clock[at] - earlier_clock[at];
    if (std::abs(moved - passed) <= (at == 0 ? kClockSlackSeconds : 0)) return true;
  }
  return false;
}

}  // namespace

std::string condition_digest(std::string_view condition) {
  constexpr std::size_t kDigits = 16;
  return sha256(condition).substr(0, kDigits);
}

// system.row_policies needs a grant of its own, while any reader may see a plan.
std::optional<std::set<std::string>> clickhouse_policies(engine::Engine& engine,
                                                         const sql::TableName& table,
                                                         bool is_urgent,
                                                         const CallContext& context) {
  const auto ask = [&](std::string sql) {
    return engine.fetch(
        {.sql = std::move(sql), .max_cell_bytes = std::size_t{64} << 20U, .is_urgent = is_urgent},
        context);
  };
  const std::string read =
      "actions = 1, optimize = 0 SELECT 1 FROM " + engine.dialect().quote_table(table);
  std::string plan;
  for (const auto& row : ask("EXPLAIN json = 1, " + read)) plan += row.at(0);
  const json::Value plans = json::parse(plan);
  PlanFindings found;
  read_plan(json::member(plans.at(0), "Plan"), found);
  if (!found.reads_table) return std::nullopt;
  try {
    if (found.reads_shards) read_shard_plans(ask("EXPLAIN distributed = 1, " + read), found);
  } catch (const Error& error) {
    // An older server cannot show them.
    if (std::string_view(error.what()).find("Unknown setting") == std::string_view::npos) throw;
  }

  // Users' stores hold this shape: a digest, and for a condition with times, [times, clock].
  std::set<std::string> conditions;
  std::string clock;
  for (const std::string& condition : found.conditions) {
    Seconds times;
    const std::string digest = condition_digest(take_times(condition, times));
    if (!times.empty() && clock.empty()) clock = ask(kClockSql).at(0).at(0);
    conditions.insert(
        times.empty() ? digest : fmt::format("{}[[{}],{}]", digest, fmt::join(times, ","), clock));
  }
  return conditions;
}

bool is_same_condition(std::string_view earlier, std::string_view later) {
  const std::size_t end = earlier.find('[');
  if (end == std::string_view::npos || !later.starts_with(earlier.substr(0, end + 1)))
    return earlier == later;
  const json::Value before = json::parse(earlier.substr(end));
  const json::Value after = json::parse(later.substr(end));
  return std::ranges::equal(
      seconds_in(before.at(0)), seconds_in(after.at(0)), [&](std::int64_t from, std::int64_t to) {
        return keeps_pace(to - from, seconds_in(before.at(1)), seconds_in(after.at(1)));
      });
}

}  // namespace assay::warehouse
