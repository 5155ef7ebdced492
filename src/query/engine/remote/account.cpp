#include "query/engine/remote/account.h"

#include <fmt/core.h>

#include <cmath>

#include "base/text.h"
#include "query/sql/clickhouse_quoting.h"

namespace assay::engine::remote {
namespace {

// With any other value, a result can lack rows and still be a success.
struct TruncatingSetting {
  clickhouse::Setting harmless;
  std::array<std::string_view, 2> limits;  // If it has any, it does nothing until one is set.
};

constexpr auto kTruncatingSettings = std::to_array<TruncatingSetting>({
    {{"skip_unavailable_shards", "0"}},
    {{"limit", "0"}},
    {{"offset", "0"}},
    {{"read_overflow_mode", "throw"}, {"max_rows_to_read", "max_bytes_to_read"}},
    {{"read_overflow_mode_leaf", "throw"}, {"max_rows_to_read_leaf", "max_bytes_to_read_leaf"}},
    {{"group_by_overflow_mode", "throw"}, {"max_rows_to_group_by"}},
    {{"sort_overflow_mode", "throw"}, {"max_rows_to_sort", "max_bytes_to_sort"}},
    {{"result_overflow_mode", "throw"}, {"max_result_rows", "max_result_bytes"}},
    {{"timeout_overflow_mode", "throw"}, {"max_execution_time"}},
    {{"timeout_overflow_mode_leaf", "throw"}, {"max_execution_time_leaf"}},
    {{"set_overflow_mode", "throw"}, {"max_rows_in_set", "max_bytes_in_set"}},
    {{"join_overflow_mode", "throw"}, {"max_rows_in_join", "max_bytes_in_join"}},
    {{"transfer_overflow_mode", "throw"}, {"max_rows_to_transfer", "max_bytes_to_transfer"}},
    {{"distinct_overflow_mode", "throw"}, {"max_rows_in_distinct", "max_bytes_in_distinct"}},
});

// Set wherever the account allows it.
constexpr auto kPreferences = std::to_array<clickhouse::Setting>({
    {"cancel_http_readonly_queries_on_client_close", "1"},
    {"enable_http_compression", "1"},
    {"http_write_exception_in_output_format", "0"},
    {"output_format_binary_encode_types_in_binary_format", "0"},
    {"output_format_binary_write_json_as_string", "0"},
});

constexpr clickhouse::Setting kNoCacheReads{"enable_reads_from_query_cache", "0"};

// Without these, the query cache fails a query that it cannot keep.
constexpr auto kLenientCache = std::to_array<clickhouse::Setting>({
    {"query_cache_nondeterministic_function_handling", "ignore"},
    {"query_cache_system_table_handling", "ignore"},
});

}  // namespace

std::string Account::survey_sql() {
  std::vector<std::string> names = {"readonly",
                                    "use_query_cache",
                                    "max_execution_time",
                                    "max_memory_usage",
                                    std::string(kLatestRows.name),
                                    std::string(kNoCacheReads.name),
                                    std::string(kFinal.name)};
  for (const auto& [setting, limits] : kTruncatingSettings) {
    names.emplace_back(setting.name);
    names.insert(names.end(), limits.begin(), limits.end());
  }
  for (const std::span<const clickhouse::Setting> group :
       std::initializer_list<std::span<const clickhouse::Setting>>{
           kPreferences, kLenientCache, clickhouse::kStandardAnswers, clickhouse::kTuning}) {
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
  request_all(kPreferences, usual_);
  request_all(clickhouse::kTuning, usual_);
  const auto is_set = [&](std::string_view limit) {
    return parse_number<double>(value_of(std::string(limit))) > 0;
  };
  for (const auto& [setting, limits] : kTruncatingSettings) {
    request(setting, usual_);
    const std::string name(setting.name);
    if (settings_.contains(name) && !can_have(name, setting.value) &&
        (limits.front().empty() || std::ranges::any_of(limits, is_set)))
      cutters_.push_back(name);
  }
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

void Account::request(const clickhouse::Setting& wanted, Settings& chosen) const {
  const std::string name(wanted.name);
  if (value_of(name) != wanted.value && can_have(name, wanted.value))
    chosen.push_back({name, std::string(wanted.value)});
}

void Account::request_all(std::span<const clickhouse::Setting> group, Settings& chosen) const {
  for (const auto& setting : group) request(setting, chosen);
}

Settings Account::settings_for(const RequestedSettings& requested) const {
  Settings chosen = usual_;
  // A limit is only ever lowered. 0 means none.
  const auto limit = [&](const std::string& name, double most) {
    const double own = parse_number<double>(value_of(name)).value_or(0);
    if (std::isfinite(most) && most > 0 && (own == 0 || most < own))
      request({name, std::to_string(std::llround(most))}, chosen);
  };
  if (requested.wants_standard_answers) request_all(clickhouse::kStandardAnswers, chosen);
  if (requested.wants_final) request(kFinal, chosen);
  if (requested.wants_latest_rows) request(kLatestRows, chosen);
  request({"use_query_cache", requested.may_use_query_cache ? "1" : "0"}, chosen);
  if (requested.may_use_query_cache || !can_have("use_query_cache", "0"))
    request_all(kLenientCache, chosen);
  if (!requested.may_use_query_cache && !can_have("use_query_cache", "0"))
    request(kNoCacheReads, chosen);
  limit("max_memory_usage", static_cast<double>(requested.memory_bytes));
  if (requested.scan_bytes > 0 && can_limit_scan(requested.scan_bytes))
    limit(kScanLimit, static_cast<double>(requested.scan_bytes));
  // In case assay dies before it can kill the query. At this limit the server must fail it.
  if (can_have("timeout_overflow_mode", "throw"))
    limit("max_execution_time", requested.seconds + 2);
  if (!requested.may_write && !is_read_only()) request({"readonly", "1"}, chosen);
  return chosen;
}

bool Account::can_limit_scan(std::uint64_t bytes) const {
  return can_have("read_overflow_mode", "throw") && can_have(kScanLimit, std::to_string(bytes));
}

bool Account::is_locked_to_cache() const {
  return value_of("use_query_cache") == "1" && !can_have("use_query_cache", "0") &&
         !can_have(std::string(kNoCacheReads.name), kNoCacheReads.value);
}

std::string Account::hazard(const std::string& setting, std::string_view effect) const {
  return fmt::format("The account is locked to {}={}, so a result can be {} without any error.",
                     setting, value_of(setting), effect);
}

}  // namespace assay::engine::remote
