#include "features/catalog/tools/replies.h"

#include <cmath>

#include "base/text.h"

namespace assay::catalog {
namespace {

bool is_date(const Column& column) {
  const std::string type = to_lower(column.type);
  const std::string name = to_lower(column.name);
  return type.find("date") != std::string::npos || type.starts_with("timestamp") ||
         name.ends_with("_at") || name.ends_with("_date") ||
         is_one_of(name, {"date", "day", "week", "month", "timestamp"});
}

bool is_key(const Entry& entry, const Column& column) {
  const std::string name = "_" + to_lower(column.name);
  return name.ends_with("_id") || name.ends_with("_key") ||
         std::ranges::any_of(entry.tests, [&](const Test& test) {
           return test.column == column.name && is_one_of(test.name, {"unique", "relationships"});
         });
}

}  // namespace

double rounded(float score) {
  return std::round(double{score} * 1000) / 1000;
}

std::string_view module_of(const Entry& entry) {
  return entry.folders.empty() ? std::string_view() : entry.folders.front();
}

json::Object identify(const Entry& entry) {
  return {{"name", entry.name},
          {"kind", entry.kind_name()},
          {"table", json::string_or_null(entry.table.text())},
          {"source", entry.source}};
}

json::Object describe(const Column& column, std::size_t reply_bytes) {
  return {{"name", column.name},
          {"type", abbreviate(column.type, reply_bytes / 20)},
          {"description", abbreviate(column.description, reply_bytes / 20)}};
}

json::Array matched_columns(const Ranking& ranking, const Hit& hit) {
  const auto columns = ranking.columns_of(hit);
  json::Array names;
  for (const auto& [column, score] : columns) {
    if (names.size() < 3 && score >= columns.front().second / 2) names.emplace_back(column->name);
  }
  return names;
}

std::vector<const Column*> relevant_columns(
    const Entry& entry, std::span<const std::pair<const Column*, float>> matched, std::size_t limit,
    bool fills_up) {
  constexpr std::size_t kMaxKeys = 8;
  std::vector<const Column*> chosen;
  for (const auto& [column, score] : matched.first(std::min(limit, matched.size())))
    chosen.push_back(column);
  const auto add = [&](std::size_t most, const auto& accepts) {
    for (const Column& column : entry.columns) {
      if (chosen.size() < most && accepts(column) && !contains(chosen, &column))
        chosen.push_back(&column);
    }
  };
  const std::size_t with_keys = chosen.size() + kMaxKeys;
  add(with_keys - (kMaxKeys / 2), is_date);
  add(with_keys, [&](const Column& column) { return is_key(entry, column); });
  if (fills_up) add(limit, [](const Column& /*column*/) { return true; });
  return chosen;
}

std::vector<std::string> warnings_of(const Found& found, std::span<const Relative> relatives) {
  std::vector<std::string> warnings = cycle_warnings(*found.catalog, *found.entry, relatives);
  warnings.insert(warnings.end(), found.warnings.begin(), found.warnings.end());
  return warnings;
}

}  // namespace assay::catalog
