#include "query/warehouse/sandbox/pitfall_tracker.h"

#include <fmt/core.h>

#include "base/text.h"
#include "query/engine/carried_pitfalls.h"
#include "query/sql/clickhouse_lexer.h"
#include "query/sql/clickhouse_quoting.h"

namespace assay::warehouse {
namespace {

using engine::Pitfall;

std::string plain_name_of(std::string_view table) {
  return sql::clickhouse::tokenize(table).back().value();
}

// Takes the columns that are `gone` out of `pitfalls`, and drops those that were only of these.
void remove_columns(std::vector<Pitfall>& pitfalls,
                    const std::function<bool(const std::string&)>& is_gone) {
  std::vector<Pitfall> kept;
  for (Pitfall& pitfall : pitfalls) {
    const auto is_removed = [&](const std::string& name) { return name != "*" && is_gone(name); };
    if (std::erase_if(pitfall.columns, is_removed) == 0 || !pitfall.columns.empty())
      kept.push_back(std::move(pitfall));
  }
  pitfalls = std::move(kept);
}

}  // namespace

PitfallTracker::PitfallTracker(const Snapshot& before, ColumnsOf columns_of)
    : columns_of_(std::move(columns_of)) {
  for (const Snapshot::Table& table : before.tables) {
    if (!table.pitfalls.empty()) tables_[table.name] = table.pitfalls;
  }
}

std::vector<engine::Column> PitfallTracker::trace(std::string_view select) const {
  const auto has_pitfalls = [this](const std::string& name) { return tables_.contains(name); };
  if (tables_.empty() || std::ranges::none_of(sql::clickhouse::names_in(select), has_pitfalls))
    return {};
  return columns_of_(std::string(select));
}

void PitfallTracker::fill(std::string_view table, std::vector<engine::Column> columns,
                          std::span<const std::string> names) {
  for (std::size_t at = 0; at < std::min(columns.size(), names.size()); ++at)
    columns[at].name = names[at];
  for (Pitfall& pitfall : engine::marked_pitfalls(columns))
    add(plain_name_of(table), std::move(pitfall));
}

void PitfallTracker::assign(std::string_view table, std::span<const std::string> names,
                            std::span<const std::string> values, std::string_view condition) {
  const auto own = tables_.find(plain_name_of(table));
  // With the keys beside them, the values' pitfalls keep those.
  std::set<std::string> keys;
  for (const Pitfall& pitfall :
       own == tables_.end() ? std::span<Pitfall>() : std::span(own->second)) {
    if (!pitfall.key.empty()) keys.insert(pitfall.key);
    keys.insert(pitfall.stand_ins.begin(), pitfall.stand_ins.end());
  }
  std::vector<std::string> items(values.begin(), values.end());
  for (const std::string& key : keys) items.push_back(sql::clickhouse::quote_name(key));
  if (items.empty()) items.emplace_back("1");
  std::vector<engine::Column> columns =
      trace(fmt::format("SELECT {} FROM {} WHERE {}", join(items, ", "), table, condition));
  const auto is_assigned = [&](const std::string& name) { return contains(names, name); };
  if (own != tables_.end() && is_one_of(to_lower(condition), {"1", "true"}))
    remove_columns(own->second, is_assigned);
  if (!names.empty()) fill(table, std::move(columns), names);
  if (own == tables_.end()) return;
  // A changed column no longer tells which rows had the same key.
  for (Pitfall& pitfall : own->second) {
    if (pitfall.kind != Pitfall::Kind::kLostColumn) std::erase_if(pitfall.stand_ins, is_assigned);
  }
}

void PitfallTracker::empty(std::string_view table) {
  tables_.erase(plain_name_of(table));
}

void PitfallTracker::rename_column(std::string_view table, const std::string& from,
                                   const std::string& to) {
  const auto own = tables_.find(plain_name_of(table));
  if (own == tables_.end()) return;
  for (Pitfall& pitfall : own->second) {
    if (pitfall.key == from) pitfall.key = to;
    std::ranges::replace(pitfall.stand_ins, from, to);
    if (pitfall.columns.erase(from) > 0) pitfall.columns.insert(to);
  }
}

void PitfallTracker::share_among(std::string_view sql) {
  const std::set<std::string> names = sql::clickhouse::names_in(sql);
  for (const auto& [table, pitfalls] : std::map(tables_)) {
    if (!names.contains(table)) continue;
    for (const std::string& other : names) {
      for (const Pitfall& pitfall : pitfalls) add(other, pitfall);
    }
  }
}

void PitfallTracker::add(const std::string& table, Pitfall pitfall) {
  std::vector<Pitfall>& known = tables_[table];
  const auto same = std::ranges::find_if(known, [&](const Pitfall& each) {
    return each.kind == pitfall.kind && each.cause == pitfall.cause && each.key == pitfall.key &&
           each.stand_ins == pitfall.stand_ins && each.columns.empty() == pitfall.columns.empty();
  });
  if (same == known.end()) {
    known.push_back(std::move(pitfall));
  } else {
    same->columns.merge(pitfall.columns);
  }
}

void PitfallTracker::settle(Snapshot& after, engine::embedded::TemporaryEngine& temporary,
                            const CallContext& context) const {
  for (Snapshot::Table& table : after.tables) table.pitfalls.clear();
  if (tables_.empty()) return;
  std::map<std::string, std::set<std::string>> columns;
  for (const auto& row : temporary.administer(
           "SELECT table, name FROM system.columns WHERE database = 'default'", context))
    columns[row.at(0)].insert(row.at(1));
  for (Snapshot::Table& table : after.tables) {
    if (!tables_.contains(table.name)) continue;
    const auto is_gone = [&](const std::string& name) {
      return !columns[table.name].contains(name);
    };
    table.pitfalls = tables_.at(table.name);
    remove_columns(table.pitfalls, is_gone);
    for (Pitfall& pitfall : table.pitfalls) {
      std::erase_if(pitfall.stand_ins, is_gone);
      if (pitfall.key.empty() || !is_gone(pitfall.key)) continue;
      pitfall.remedy = engine::remedy_without_key(pitfall);
      pitfall.key.clear();
    }
  }
}

}  // namespace assay::warehouse
