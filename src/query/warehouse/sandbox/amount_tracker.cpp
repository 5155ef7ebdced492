#include "query/warehouse/sandbox/amount_tracker.h"

#include <fmt/core.h>

#include "base/text.h"
#include "query/engine/declared_amounts.h"
#include "query/sql/clickhouse_lexer.h"
#include "query/sql/clickhouse_quoting.h"

namespace assay::warehouse {
namespace {

using sql::clickhouse::quote_name;

// A quotient fills a float's digits, and stands for no decimal.
constexpr int kMostScale = 10;

constexpr const char* kFloatColumnsSql = R"sql(
  SELECT table, name FROM system.columns
  WHERE database = 'default' AND type IN ('Float64', 'Nullable(Float64)')
    AND default_kind != 'EPHEMERAL'
    AND table NOT IN (SELECT name FROM system.tables WHERE database = 'default' AND engine = 'View'))sql";

// The fewest digits after the point that write every value of `column`, or -1.
std::string scale_sql(const std::string& column) {
  std::vector<std::string> trials;
  for (int scale = 0; scale <= kMostScale; ++scale) {
    trials.push_back(fmt::format("countIf(round({0}, {1}) != {0} OR abs({0}) >= 1e{2}) = 0, {1}",
                                 quote_name(column), scale, engine::kFloatDigits - scale));
  }
  return fmt::format("multiIf({}, -1)", join(trials, ", "));
}

}  // namespace

AmountTracker::AmountTracker(const Snapshot& before) {
  for (const Snapshot::Table& table : before.tables) {
    if (table.amounts) scales_[table.name] = *table.amounts;
  }
  is_active_ = !scales_.empty();
}

std::vector<engine::Parameter> AmountTracker::declarations() const {
  std::vector<engine::Parameter> parameters;
  parameters.reserve(scales_.size());
  for (const auto& [table, scales] : scales_)
    parameters.push_back(engine::declare_amounts({"default", table}, scales));
  return parameters;
}

void AmountTracker::measure(std::string_view sql, engine::embedded::TemporaryEngine& temporary,
                            const CallContext& context) {
  if (!is_active_) return;
  const std::set<std::string> named = sql::clickhouse::names_in(sql);
  for (const std::string& name : named) scales_.erase(name);
  std::map<std::string, std::vector<std::string>> floats;
  for (const auto& row : temporary.administer(kFloatColumnsSql, context)) {
    if (named.contains(row.at(0))) floats[row.at(0)].push_back(row.at(1));
  }
  for (const auto& [table, columns] : floats) {
    std::vector<std::string> items;
    std::ranges::transform(columns, std::back_inserter(items), scale_sql);
    const auto found = temporary.administer(
        fmt::format("SELECT {} FROM {}", join(items, ", "), quote_name(table)), context);
    for (std::size_t at = 0; at < columns.size(); ++at) {
      if (const auto scale = parse_number<unsigned>(found.at(0).at(at)))
        scales_[table][columns[at]] = *scale;
    }
  }
}

bool AmountTracker::note_view(const std::string& view, const json::Object& scales) {
  return std::exchange(scales_[view], scales) != scales;
}

void AmountTracker::settle(Snapshot& after) const {
  if (!is_active_) return;
  for (Snapshot::Table& table : after.tables) {
    const auto found = scales_.find(table.name);
    table.amounts = found == scales_.end() ? json::Object() : found->second;
  }
}

}  // namespace assay::warehouse
