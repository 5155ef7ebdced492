#include "features/reports/figures/drift.h"

#include <fmt/core.h>

#include <cmath>
#include <map>

#include "base/text.h"
#include "features/reports/figures/citation.h"

namespace assay::reports {
namespace {

constexpr std::size_t kMaxRowsTold = 10;

bool is_same(const json::Value& a, const json::Value& b) {
  if (!a.is_number() || !b.is_number() || (!a.is_double() && !b.is_double())) return a == b;
  const auto first = a.to_number<double>();
  return std::abs(first - b.to_number<double>()) <= std::abs(first) * 1e-11;
}

bool is_same_row(const json::Array& a, const json::Array& b) {
  return std::ranges::equal(a, b, is_same);
}

// Finds a row again by its labels and dates, or where it has none, by a first column such as a
// year.
class Rows {
 public:
  explicit Rows(const ResultTable& table) : table_(table) {
    for (std::size_t column = 0; column < table.width(); ++column) {
      if (table.kind(column) != ResultTable::Kind::kNumber) keys_.push_back(column);
    }
    if (keys_.empty() && table.size() > 1) keys_.push_back(0);
    for (std::size_t row = 0; row < table.size(); ++row) by_key_[key(at(row))].push_back(row);
  }

  std::string key(const json::Array& row) const {
    std::vector<std::string> labels;
    labels.reserve(keys_.size());
    for (const std::size_t column : keys_) labels.push_back(text_of_cell(row.at(column)));
    return join(labels, ", ");
  }

  // Among rows with the same key: an equal one, else a lone one. Its old place is tried first.
  const json::Array* find(const json::Array& row, std::size_t place) const {
    if (place < table_.size() && is_same_row(row, at(place))) return &at(place);
    const auto found = by_key_.find(key(row));
    if (found == by_key_.end()) return nullptr;
    for (const std::size_t other : found->second) {
      if (is_same_row(row, at(other))) return &at(other);
    }
    return found->second.size() == 1 ? &at(found->second.front()) : nullptr;
  }

 private:
  const json::Array& at(std::size_t row) const { return table_.rows()[row].get_array(); }

  const ResultTable& table_;
  std::vector<std::size_t> keys_;
  std::map<std::string, std::vector<std::size_t>> by_key_;
};

// A citation chooses its row again, since row=1 may now be another's.
const json::Array* row_now(const json::Value& figure, const json::Array& columns,
                           const ResultTable& now, const Rows& rows) {
  const std::string_view citation = json::text_of(json::member(figure, "citation"));
  if (citation.empty())
    return rows.find(figure.at("cells").as_array(), figure.at("row").to_number<std::size_t>());
  Directive value = Directive::parse(citation);
  // A metric's columns may be named otherwise in its SQL.
  for (auto& [key, wanted] : value.options) {
    const auto column =
        static_cast<std::size_t>(std::ranges::find(columns, json::Value(key)) - columns.begin());
    if (column < columns.size() && key != "row" && key != "format") key = now.name(column);
  }
  try {
    return &now.rows()[choose_row(value, now)].get_array();
  } catch (const Error&) {
    return nullptr;
  }
}

void compare_figures(const json::Object& page, const std::string& result_id, const ResultTable& now,
                     const Rows& rows, std::vector<std::string>& moved) {
  const json::Array& columns = page.at("results").at(result_id).at("columns").as_array();
  for (const json::Value& figure : page.at("figures").as_array()) {
    if (json::text_of(json::member(figure, "result_id")) != result_id ||
        json::member(figure, "cells").is_null())
      continue;
    const json::Array& cells = figure.at("cells").as_array();
    const auto column =
        static_cast<std::size_t>(std::ranges::find(columns, figure.at("column")) - columns.begin());
    const json::Array* row = row_now(figure, columns, now, rows);
    if (row != nullptr && is_same(cells.at(column), row->at(column))) continue;
    moved.push_back(
        fmt::format("The figure {} ({}) was {} and is now {}.", json::text_of(figure.at("text")),
                    json::text_of(figure.at("column")), text_of_cell(cells.at(column)),
                    row == nullptr ? "changed or gone" : text_of_cell(row->at(column))));
  }
}

void compare_rows(const json::Array& before, const ResultTable& now, const Rows& rows,
                  std::vector<std::string>& moved) {
  std::size_t count = 0;
  for (std::size_t place = 0; place < before.size(); ++place) {
    const json::Array* row = rows.find(before[place].as_array(), place);
    if ((row != nullptr && is_same_row(before[place].as_array(), *row)) || ++count > kMaxRowsTold)
      continue;
    moved.push_back(
        fmt::format("The row {} is now {}.", abbreviate(json::write(before[place]), 200),
                    row == nullptr ? "changed or gone" : abbreviate(json::write(*row), 200)));
  }
  if (count > kMaxRowsTold)
    moved.push_back(fmt::format("{} more rows moved.", count - kMaxRowsTold));
  if (!moved.empty()) return;
  // Equal rows may have changed in number, as when [a, a, b] becomes [a, b, c].
  std::map<std::string, std::int64_t> surplus;
  for (const json::Value& row : before) ++surplus[rows.key(row.as_array())];
  for (const json::Value& row : now.rows()) --surplus[rows.key(row.as_array())];
  if (std::ranges::any_of(surplus, [](const auto& entry) { return entry.second != 0; }))
    moved.emplace_back("It has other rows.");
}

}  // namespace

std::vector<std::string> what_moved(const json::Object& page, const std::string& result_id,
                                    const json::Array* before, const ResultTable& now) {
  const json::Value& then = page.at("results").at(result_id);
  if (json::text_of(then.at("sha256")) == now.receipt().sha256 &&
      then.at("truncated") == now.receipt().truncated)
    return {};
  if (then.at("columns").as_array().size() != now.width()) return {"It has other columns."};
  std::vector<std::string> moved;
  const auto count = then.at("row_count").to_number<std::size_t>();
  if (count != now.size())
    moved.push_back(fmt::format("It had {} rows and now has {}.", count, now.size()));
  if (now.receipt().truncated && then.at("truncated") == false)
    moved.emplace_back("It was whole and is now cut short.");
  const Rows rows(now);
  compare_figures(page, result_id, now, rows, moved);
  if (before != nullptr) {
    compare_rows(*before, now, rows, moved);
  } else if (moved.empty()) {
    moved.emplace_back("Its cited figures stand, but other cells or the order of its rows differ.");
  }
  return moved;
}

}  // namespace assay::reports
