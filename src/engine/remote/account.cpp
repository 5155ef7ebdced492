#include "engine/remote/account.h"

#include <fmt/core.h>

#include <cmath>

#include "base/text.h"
#include "sql/clickhouse_quoting.h"

namespace assay::engine::remote {
namespace {

// With any other value, a result can lack rows and still be a success.
constexpr auto kWholeResults = std::to_array<clickhouse::Setting>({
    {"skip_unavailable_shards", "0"},
    {"limit", "0"},
    {"offset", "0"},
    {"read_overflow_mode", "throw"},
    {"read_overflow_mode_leaf", "throw"},
    {"group_by_overflow_mode", "throw"},
    {"sort_overflow_mode", "throw"},
    {"result_overflow_mode", "throw"},
    {"timeout_overflow_mode", "throw"},
    {"timeout_overflow_mode_leaf", "throw"},
    {"set_overflow_mode", "throw"},
    {"join_overflow_mode", "throw"},
    {"transfer_overflow_mode", "throw"},
    {"distinct_overflow_mode", "throw"},
});

// Set wherever the account allows it.
constexpr auto kPreferences = std::to_array<clickhouse::Setting>({
    {"cancel_http_readonly_queries_on_client_close", "1"},
    {"enable_http_compression", "1"},
    {"http_write_exception_in_output_format", "0"},
    {"output_format_binary_encode_types_in_binary_format", "0"},
    {"output_format_binary_write_json_as_string", "0"},
});

// Without these, the query cache fails a query that it cannot keep.
constexpr auto kLenientCache = std::to_array<clickhouse::Setting>({
    {"query_cache_nondeterministic_function_handling", "ignore"},
    {"query_cache_system_table_handling", "ignore"},
});

}  // namespace

std::string Account::survey_sql() {
  std::vector<std::string> names = {"readonly", "use_query_cache", "max_execution_time",
                                    "max_memory_usage"};
  for (const std::span<const clickhouse::Setting> group :
       std::initializer_list<std::span<const clickhouse::Setting>>{
           kWholeResults, kPreferences, kLenientCache, clickhouse::kStandardAnswers,
           clickhouse::kTuning}) {
    for (const auto& setting : group) names.emplace_back(setting.name);
  }
  // One row, so that an account's own limit on rows cannot hide a setting.
  return "SELECT version(), timezone(), currentDatabase(), "
         "toJSONString(groupArray([name, value, toString(readonly), min, max])) "
         "FROM system.settings WHERE name IN " +
         sql::clickhouse::quote_list(names);
}

Account::Account(const std::vector<std::vector<std::string>>& survey) {
  if (survey.empty()) {
    throw Error(ErrorCode::kUnavailable, "ClickHouse did not tell the account's settings.",
                "Remove any offset setting from the account's profile.");
  }
  version_ = survey[0].at(0);
  time_zone_ = survey[0].at(1);
  database_ = survey[0].at(2);
  const json::Value rows = json::parse(survey[0].at(3));
  for (const json::Value& row : rows.as_array()) {
    const auto text = [&](std::size_t index) { return std::string(json::text_of(row.at(index))); };
    settings_[text(0)] = {text(1), text(2) != "0", parse_number<double>(text(3)),
                          parse_number<double>(text(4))};
  }
  wish_all(kWholeResults, usual_);
  wish_all(kPreferences, usual_);
  wish_all(clickhouse::kTuning, usual_);
  for (const auto& setting : kWholeResults) note_hazard(setting, "partial", partial_results_);
}

std::string Account::value_of(const std::string& name) const {
  const auto found = settings_.find(name);
  return found == settings_.end() ? "" : found->second.value;
}

bool Account::can_have(const std::string& name, std::string_view value) const {
  const auto found = settings_.find(name);
  if (found == settings_.end()) return false;
  const auto& [current, is_locked, least, most] = found->second;
  const auto number = parse_number<double>(value);
  const bool is_in_range =
      !number || (*number >= least.value_or(*number) && *number <= most.value_or(*number));
  return current == value || (!is_locked && is_in_range);
}

void Account::wish(const clickhouse::Setting& wanted, Settings& chosen) const {
  const std::string name(wanted.name);
  if (value_of(name) != wanted.value && can_have(name, wanted.value))
    chosen.push_back({name, std::string(wanted.value)});
}

void Account::wish_all(std::span<const clickhouse::Setting> group, Settings& chosen) const {
  for (const auto& setting : group) wish(setting, chosen);
}

Settings Account::settings_for(const Wishes& wishes) const {
  Settings chosen = usual_;
  // A limit is only ever lowered. 0 means none.
  const auto limit = [&](const std::string& name, double most) {
    const double own = parse_number<double>(value_of(name)).value_or(0);
    if (std::isfinite(most) && most > 0 && (own == 0 || most < own))
      wish({name, std::to_string(std::llround(most))}, chosen);
  };
  if (wishes.wants_standard_answers) wish_all(clickhouse::kStandardAnswers, chosen);
  wish({"use_query_cache", wishes.may_use_query_cache ? "1" : "0"}, chosen);
  if (wishes.may_use_query_cache || !can_have("use_query_cache", "0"))
    wish_all(kLenientCache, chosen);
  limit("max_memory_usage", static_cast<double>(wishes.memory_bytes));
  // In case assay dies before it can kill the query. At this limit the server must fail it.
  if (can_have("timeout_overflow_mode", "throw")) limit("max_execution_time", wishes.seconds + 2);
  if (!wishes.may_write && !is_read_only()) wish({"readonly", "1"}, chosen);
  return chosen;
}

void Account::note_hazard(const clickhouse::Setting& wanted, std::string_view effect,
                          std::vector<std::string>& warnings) const {
  const std::string name(wanted.name);
  if (!settings_.contains(name) || can_have(name, wanted.value)) return;
  warnings.push_back(
      fmt::format("The account is locked to {}={}, so a result can be {} without any error.", name,
                  value_of(name), effect));
}

std::vector<std::string> Account::hazards(bool may_use_query_cache) const {
  std::vector<std::string> warnings = partial_results_;
  if (!may_use_query_cache) note_hazard({"use_query_cache", "0"}, "out of date", warnings);
  return warnings;
}

}  // namespace assay::engine::remote
