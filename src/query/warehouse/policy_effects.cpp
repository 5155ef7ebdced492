#include "query/warehouse/policy_effects.h"

#include <fmt/format.h>

#include <cstdlib>
#include <set>

#include "base/text.h"
#include "base/time.h"
#include "query/warehouse/row_policies.h"

namespace assay::warehouse {
namespace {

// Users' stores hold these shapes: "keys:<subject>:<hash>,...", "rows:<subject>:<count>,<sum>" and
// "unknown:<Unix milliseconds>".
constexpr std::string_view kKeysStart = "keys:";
constexpr std::string_view kRowsStart = "rows:";
constexpr std::string_view kUnknownStart = "unknown:";

constexpr std::size_t kMostKeys = 1000;
constexpr double kScanSeconds = 2;
// An answer is remembered for five seconds more, and a change must reach stored rows in a minute.
constexpr std::int64_t kUnknownMilliseconds = 55'000;

std::optional<std::string> within_scan_time(const Probe& probe,
                                            const std::function<std::string(const Probe&)>& scan) {
  const CallContext limited = probe.context.with_timeout(kScanSeconds);
  try {
    return scan({probe.ask, limited});
  } catch (const Error& error) {
    probe.context.check();
    if (error.code() == ErrorCode::kUnavailable) throw;
    return std::nullopt;
  }
}

std::string summed_rows(const Probe& probe, std::string_view subject, const std::string& hashes) {
  const auto rows =
      probe.ask(fmt::format("SELECT count(*), sum(h) FROM ({}) AS hashes", hashes), probe.context);
  return fmt::format("{}{}:{}", kRowsStart, condition_digest(subject), fmt::join(rows.at(0), ","));
}

std::set<std::string> keys_in(std::string_view list) {
  if (list.empty()) return {};
  const std::vector<std::string> keys = split(list, ',');
  return {keys.begin(), keys.end()};
}

}  // namespace

Rows Inspection::ask(std::string sql) const {
  return source.engine->fetch({.sql = std::move(sql),
                               .database = database,
                               .max_cell_bytes = std::size_t{64} << 20U,
                               .is_urgent = is_urgent},
                              context);
}

Probe Inspection::probe() const {
  return {[this](std::string sql, const CallContext& limited) {
            return Inspection{source, is_urgent, limited, database}.ask(std::move(sql));
          },
          context};
}

std::string postgres_row_hashes(std::string_view columns, std::string_view table) {
  return fmt::format(
      "SELECT DISTINCT pg_catalog.hashtextextended(ROW({})::text, 0) >> 24 AS h FROM {} AS t",
      columns, table);
}

std::string clickhouse_row_hashes(std::string_view columns, std::string_view table) {
  return fmt::format(
      "SELECT bitShiftRight(cityHash64(toString(tuple(*))), 24) AS h "
      "FROM (SELECT DISTINCT {} FROM {})",
      columns, table);
}

std::optional<std::string> visible_keys(const Probe& probe, std::string_view subject,
                                        const std::string& hashes) {
  return within_scan_time(probe, [&](const Probe& limited) {
    std::set<std::string> keys;
    const auto rows =
        limited.ask(fmt::format("{} LIMIT {}", hashes, kMostKeys + 1), limited.context);
    if (rows.size() > kMostKeys) return summed_rows(limited, subject, hashes);
    for (const auto& row : rows) keys.insert(row.at(0));
    return fmt::format("{}{}:{}", kKeysStart, condition_digest(subject), fmt::join(keys, ","));
  });
}

std::optional<std::string> fixed_rows(const Probe& probe, std::string_view subject,
                                      const std::string& hashes) {
  return within_scan_time(
      probe, [&](const Probe& limited) { return summed_rows(limited, subject, hashes); });
}

std::string unknown_effect() {
  return fmt::format("{}{}", kUnknownStart, unix_milliseconds());
}

bool is_effect(std::string_view condition) {
  return condition.starts_with(kKeysStart) || condition.starts_with(kRowsStart) ||
         condition.starts_with(kUnknownStart);
}

bool has_unknown_effect(const TableAccess& access) {
  return std::ranges::any_of(access.row_filter, [](const std::set<std::string>& conditions) {
    return conditions.size() == 1 && conditions.begin()->starts_with(kUnknownStart);
  });
}

bool is_same_effect(std::string_view earlier, std::string_view later) {
  if (consume(earlier, kUnknownStart)) {
    return std::abs(unix_milliseconds() - parse_number<std::int64_t>(earlier).value_or(0)) <
           kUnknownMilliseconds;
  }
  const std::size_t list = earlier.rfind(':') + 1;
  if (!earlier.starts_with(kKeysStart) || !later.starts_with(earlier.substr(0, list)))
    return earlier == later;
  return std::ranges::includes(keys_in(later.substr(list)), keys_in(earlier.substr(list)));
}

std::optional<std::string> why_short_lived(const Origin& origin) {
  for (const auto& [table, access] : origin.access) {
    if (!has_unknown_effect(access)) continue;
    return fmt::format(
        "assay cannot tell when a row policy of {} hides more rows, so stored rows of it answer "
        "for a minute only.",
        table.text());
  }
  return std::nullopt;
}

}  // namespace assay::warehouse
