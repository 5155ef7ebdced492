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

std::optional<std::string> within_scan_time(
    const Inspection& inspection, const std::function<std::string(const Inspection&)>& scan) {
  const CallContext limited = inspection.context.with_timeout(kScanSeconds);
  try {
    return scan({inspection.source, inspection.is_urgent, limited, inspection.database});
  } catch (const Error& error) {
    inspection.context.check();
    if (error.code() == ErrorCode::kUnavailable) throw;
    return std::nullopt;
  }
}

std::string summed_rows(const Inspection& inspection, std::string_view subject,
                        const std::string& hashes) {
  const auto rows =
      inspection.ask(fmt::format("SELECT count(*), sum(h) FROM ({}) AS hashes", hashes));
  return fmt::format("{}{}:{}", kRowsStart, condition_digest(subject), fmt::join(rows.at(0), ","));
}

std::set<std::string> keys_in(std::string_view list) {
  if (list.empty()) return {};
  const std::vector<std::string> keys = split(list, ',');
  return {keys.begin(), keys.end()};
}

}  // namespace

std::vector<std::vector<std::string>> Inspection::ask(std::string sql) const {
  return source.engine->fetch({.sql = std::move(sql),
                               .database = database,
                               .max_cell_bytes = std::size_t{64} << 20U,
                               .is_urgent = is_urgent},
                              context);
}

std::optional<std::string> visible_keys(const Inspection& inspection, std::string_view subject,
                                        const std::string& hashes) {
  return within_scan_time(inspection, [&](const Inspection& limited) {
    std::set<std::string> keys;
    const auto rows = limited.ask(fmt::format("{} LIMIT {}", hashes, kMostKeys + 1));
    if (rows.size() > kMostKeys) return summed_rows(limited, subject, hashes);
    for (const auto& row : rows) keys.insert(row.at(0));
    return fmt::format("{}{}:{}", kKeysStart, condition_digest(subject), fmt::join(keys, ","));
  });
}

std::optional<std::string> fixed_rows(const Inspection& inspection, std::string_view subject,
                                      const std::string& hashes) {
  return within_scan_time(
      inspection, [&](const Inspection& limited) { return summed_rows(limited, subject, hashes); });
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
