#include "features/reports/charts/fields.h"

#include <fmt/core.h>

#include <cmath>
#include <numeric>

#include "base/text.h"
#include "base/time.h"
#include "query/warehouse/grouping.h"

namespace assay::reports {

Error unfit(const Chart& chart, const std::string& need, std::string hint) {
  return {ErrorCode::kInvalidArgument, fmt::format("A {} chart {}.", chart.type, need),
          std::move(hint)};
}

std::size_t field(const Chart& chart, const ResultTable& table, const std::string& name,
                  std::size_t fallback) {
  if (!trim(name).empty()) return table.column(trim(name));
  if (fallback < table.width()) return fallback;
  throw unfit(chart, fmt::format("needs at least {} columns", fallback + 1),
              "Select more, or choose another chart_type.");
}

std::size_t x_column(const Chart& chart, const ResultTable& table) {
  const bool is_taken =
      !trim(chart.y_field).empty() && equals_ignoring_case(trim(chart.y_field), table.name(0));
  return field(chart, table, chart.x_field, is_taken ? 1 : 0);
}

std::size_t value_column(const Chart& chart, const ResultTable& table, const std::string& name,
                         std::string_view argument, std::initializer_list<std::size_t> used) {
  if (!trim(name).empty()) return number_field(chart, table, name, 0);
  const std::vector<std::size_t> targets = target_columns(chart, table);
  std::vector<std::string> names;
  std::size_t found = 0;
  while (contains(used, found)) ++found;
  for (std::size_t at = 0; at < table.width(); ++at) {
    if (table.kind(at) != ResultTable::Kind::kNumber || contains(used, at) || contains(targets, at))
      continue;
    names.push_back(table.name(at));
    found = at;
  }
  if (names.size() > 1)
    throw unfit(chart, "shows one column of numbers",
                fmt::format("Name it in {}: {}.", argument, abbreviate(join(names, ", "), 1000)));
  return number_field(chart, table, "", found);
}

std::size_t number_field(const Chart& chart, const ResultTable& table, const std::string& name,
                         std::size_t fallback) {
  const std::size_t column = field(chart, table, name, fallback);
  if (table.kind(column) == ResultTable::Kind::kNumber) return column;
  std::vector<std::string> numbers;
  for (std::size_t at = 0; at < table.width(); ++at) {
    if (table.kind(at) == ResultTable::Kind::kNumber) numbers.push_back(table.name(at));
  }
  throw unfit(chart,
              fmt::format("needs numbers, and {} is {}", table.name(column),
                          table.receipt().columns[column].type),
              numbers.empty()
                  ? "Cast it to a number in the query."
                  : "The columns of numbers are " + abbreviate(join(numbers, ", "), 1000) + ".");
}

json::Value plotted(const ResultTable& table, std::size_t row, std::size_t column) {
  const json::Value& cell = table.cell(row, column);
  if (cell.is_number()) return cell;
  const auto number = parse_number<double>(json::text_of(cell));
  return number && std::isfinite(*number) ? json::Value(*number) : nullptr;
}

std::string label_of(const ResultTable& table, std::size_t row, std::size_t column) {
  const json::Value& cell = table.cell(row, column);
  return cell.is_null() ? "(no value)" : cell == "" ? "(empty)" : text_of_cell(cell);
}

std::optional<std::int64_t> milliseconds_of(const json::Value& cell) {
  const std::string_view text = json::text_of(cell);
  const auto part = [&](std::size_t at, std::size_t length) {
    return parse_number<int>(text.substr(at, length)).value_or(0);
  };
  const auto days =
      text.size() < 10 ? std::nullopt : days_from_civil(part(0, 4), part(5, 2), part(8, 2));
  if (!days) return std::nullopt;
  const auto time = text.size() > 11 ? parse_time_of_day(text.substr(11)) : std::nullopt;
  return (*days * kSecondsPerDay * 1000) + (time ? time->since_midnight.ticks(3) : 0);
}

std::int64_t offset_of(const json::Value& cell) {
  const std::string_view text = json::text_of(cell);
  const auto time = text.size() > 11 ? parse_time_of_day(text.substr(11)) : std::nullopt;
  return time ? std::int64_t{time->utc_offset.value_or(0)} * 1000 : 0;
}

Categories::Categories(const ResultTable& table, std::size_t column) : position_of(table.size()) {
  std::vector<std::size_t> rows(table.size());
  std::iota(rows.begin(), rows.end(), 0);
  std::vector<double> places(table.size());
  for (std::size_t row = 0; row < table.size() && table.kind(column) != ResultTable::Kind::kLabel;
       ++row) {
    const json::Value value =
        table.kind(column) == ResultTable::Kind::kNumber ? plotted(table, row, column) : nullptr;
    const auto time = milliseconds_of(table.cell(row, column));
    places[row] = value.is_number() ? value.to_number<double>()
                  : time ? static_cast<double>(*time - offset_of(table.cell(row, column)))
                         : HUGE_VAL;
  }
  std::ranges::stable_sort(rows, {}, [&](std::size_t row) { return places[row]; });
  const auto is_period = [&](std::size_t row) {
    const std::string_view text = json::text_of(table.cell(row, column));
    return text.size() >= 7 && text[4] == '-' && parse_number<int>(text.substr(0, 4)) &&
           is_digit(text[6]);
  };
  // Such as 2024-03 and 2024-Q1, as text.
  if (table.kind(column) == ResultTable::Kind::kLabel && std::ranges::all_of(rows, is_period))
    std::ranges::stable_sort(
        rows, {}, [&](std::size_t row) { return json::text_of(table.cell(row, column)); });
  std::map<std::string, std::size_t> known;
  for (const std::size_t row : rows) {
    const auto [entry, is_new] = known.try_emplace(label_of(table, row, column), labels.size());
    position_of[row] = entry->second;
    if (!is_new) continue;
    labels.emplace_back(entry->first);
    first_rows.push_back(row);
  }
}

std::vector<std::size_t> target_columns(const Chart& chart, const ResultTable& table) {
  std::vector<std::size_t> columns;
  for (const Target& target : chart.targets) {
    if (!target.field.empty()) columns.push_back(number_field(chart, table, target.field, 0));
  }
  return columns;
}

void require_whole(const ResultTable& table, std::string_view what) {
  warehouse::require_every_group(table.receipt(), fmt::format("the totals of {}", what));
  if (!table.receipt().truncated) return;
  throw Error(
      ErrorCode::kInvalidArgument,
      fmt::format("The result was truncated at {} rows, so the totals of {} would be wrong.",
                  table.size(), what),
      "Aggregate or filter it, or raise max_rows or limit.");
}

void refuse_repeat(const Chart& chart, const std::string& place) {
  throw unfit(chart,
              "has one value at each place, and several rows are at " + abbreviate(place, 120),
              is_one_of(chart.type, {"line", "area", "bar"})
                  ? "Aggregate them in the query, or tell them apart with series_field."
                  : "Aggregate them in the query.");
}

}  // namespace assay::reports
