#include "query/files/text/total_groups.h"

#include <algorithm>
#include <map>

#include "query/files/text/total_rows.h"

namespace assay::files {
namespace {

constexpr std::size_t kMostGroupLevels = 4;
// Bounds the memory. Groups whose rows stand together are found however many there are.
constexpr std::size_t kMostOpenGroupAmounts = 100'000;

std::size_t first_blank_column(const TableLayout& layout,
                               std::span<const std::string_view> fields) {
  std::size_t column = layout.first_column;
  while (column < fields.size() && !is_blank_label(fields[column])) ++column;
  return column;
}

void write_group_key(std::span<const std::string_view> labels, std::string& key) {
  key.clear();
  for (const std::string_view label : labels) key.append(label).push_back('\0');
}

bool divides_groups(const TableLayout& layout, Records rows, std::size_t column) {
  std::map<std::string, std::array<int, 2>> counts;  // Of the filled fields, and of the blank ones.
  std::vector<std::string_view> fields;
  std::string key;
  for (const CsvRecord& row : rows) {
    fields.assign(row.fields.begin(), row.fields.end());
    const std::size_t blank = first_blank_column(layout, fields);
    if (fields.size() != layout.header.size() || blank < column || candidate_label(layout, fields))
      continue;
    write_group_key(std::span(fields).first(column), key);
    if (++counts[key].at(blank == column ? 1 : 0) > 1 && blank == column) return false;
  }
  return std::ranges::any_of(counts, [](const auto& group) { return group.second[0] > 1; });
}

}  // namespace

std::vector<std::size_t> find_subgroup_columns(const TableLayout& layout, Records rows) {
  std::size_t end = layout.shapes.size();
  while (end > 0 && layout.shapes[end - 1].look != Look::kNumber) --end;
  std::vector<std::size_t> columns;
  for (std::size_t column = layout.first_column + 1;
       column + 1 < end && column <= layout.first_column + kMostGroupLevels; ++column) {
    if (divides_groups(layout, rows, column)) columns.push_back(column);
  }
  return columns;
}

bool lacks_subgroup(const TableLayout& layout, std::span<const std::string_view> fields) {
  return std::ranges::any_of(layout.subgroup_columns, [&](std::size_t column) {
    return column < fields.size() && is_blank_label(fields[column]) &&
           first_blank_column(layout, fields) == column;
  });
}

SubtotalFinder::SubtotalFinder(const TableLayout& layout,
                               std::span<const std::size_t> amount_columns)
    : layout_(layout) {
  for (const std::size_t column : layout.subgroup_columns) {
    const auto first = std::ranges::upper_bound(amount_columns, column) - amount_columns.begin();
    levels_.push_back({.column = column, .first_amount = static_cast<std::size_t>(first)});
  }
}

void SubtotalFinder::add(std::span<const std::string_view> fields,
                         std::span<const RowAmount> amounts, const CsvRecord* record) {
  if (levels_.empty()) return;
  const std::size_t blank = first_blank_column(layout_, fields);
  for (Level& level : levels_) {
    if (level.column > blank || level.column >= fields.size()) break;
    write_group_key(fields.first(level.column), key_);
    if (level.open.size() * amounts.size() > kMostOpenGroupAmounts && !level.open.contains(key_))
      level.close_all();
    Group& group = level.open[key_];
    const auto own = amounts.subspan(level.first_amount);
    if (record != nullptr && level.column == blank) {
      ++group.blanks;
      group.blank_row = {{record->begin, record->end, record->line}, record->last_line};
      group.stated.assign(own.begin(), own.end());
      break;
    }
    if (record == nullptr) group.sums[0].add(own);
    group.sums[1].add(own);
  }
}

void SubtotalFinder::Level::close(Group& group) {
  ++groups;
  blanks += group.blanks;
  if (group.blanks != 1) return;
  for (const RowSums& parts : group.sums) {
    const SumAgreement agreement(group.stated, parts.amounts, kExactSumTolerance);
    // An average may stand beside a sum.
    const bool is_half = agreement.is_unlikely && agreement.equal * 2 == agreement.numbers;
    if (!agreement.are_most() && !is_half) continue;
    matches.push_back(std::move(group.blank_row));
    sums += parts.rows > 1 ? 1 : 0;
    has_unlikely_sum = has_unlikely_sum || (parts.rows > 1 && agreement.is_unlikely);
    return;
  }
}

void SubtotalFinder::Level::close_all() {
  for (auto& [key, group] : open) close(group);
  open.clear();
}

void SubtotalFinder::finish(std::vector<LeftOutRow>& found) {
  for (Level& level : levels_) {
    level.close_all();
    const std::size_t matches = level.matches.size();
    const bool is_habit = level.sums > 0 && matches * 2 > level.groups;
    // Where most blank rows are no sums, the others are sums by chance.
    if (matches * 2 <= level.blanks || (!is_habit && !level.has_unlikely_sum)) continue;
    const bool is_plain = is_habit && matches > 1 && matches == level.blanks &&
                          (level.has_unlikely_sum || level.sums > 1);
    for (LeftOutRow& row : level.matches) {
      row.is_doubtful = !is_plain;
      found.push_back(std::move(row));
    }
  }
}

}  // namespace assay::files
