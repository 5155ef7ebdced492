#include "query/warehouse/copy_age.h"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "base/text.h"
#include "base/time.h"
#include "query/warehouse/kept_policy.h"

namespace assay::warehouse {

Origins as_copied_now(const Warehouse& warehouse, Origins origins) {
  const std::int64_t now = unix_milliseconds();
  for (Origin& origin : origins) {
    const Source* source = warehouse.find_source(origin.source);
    if (origin.copied_at != 0 || source == nullptr) continue;
    origin.copied_at = now;
    for (const sql::TableName& table : origin.tables) {
      if (std::string version = source->engine->table_version(table); !version.empty())
        origin.versions[table] = std::move(version);
    }
  }
  return without_maker(std::move(origins));
}

std::string changes_since_copy(const Warehouse& warehouse, std::span<const Origin> origins) {
  constexpr std::size_t kMaxNamesBytes = 300;
  std::set<std::string> changed;
  for (const Origin& origin : origins) {
    const Source* source = warehouse.find_source(origin.source);
    for (const auto& [table, version] : origin.versions) {
      if (source != nullptr && source->engine->table_version(table) != version)
        changed.insert(table.text());
    }
  }
  if (changed.empty()) return {};
  return fmt::format("The files of {} have changed since.",
                     abbreviate(fmt::format("{}", fmt::join(changed, ", ")), kMaxNamesBytes));
}

bool has_unwatched_copy(std::span<const Origin> origins) {
  return std::ranges::any_of(origins, [](const Origin& origin) {
    return origin.copied_at != 0 &&
           std::ranges::any_of(origin.tables, [&](const sql::TableName& table) {
             return !origin.versions.contains(table) && !sql::is_constant_table(table);
           });
  });
}

std::string describe_copy_age(const Warehouse& warehouse, std::string_view name,
                              std::int64_t taken_at, std::span<const Origin> origins,
                              std::string_view remedy) {
  std::string told = fmt::format("{} is a copy, taken at {}.", name, format_instant(taken_at));
  const std::string changes = changes_since_copy(warehouse, origins);
  if (!changes.empty()) told += fmt::format(" {} {}", changes, remedy);
  return std::string(trim(told));
}

}  // namespace assay::warehouse
