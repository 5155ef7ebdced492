#include "features/reports/figures/drift.h"

#include <fmt/core.h>

#include <cmath>
#include <map>
#include <numeric>

#include "base/text.h"
#include "features/reports/figures/calculator.h"
#include "features/reports/figures/formula.h"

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

std::size_t place_of(const json::Array& columns, const json::Value& name) {
  return static_cast<std::size_t>(std::ranges::find(columns, name) - columns.begin());
}

// Finds a row again by its labels and dates, or where it has none, by a first column such as a
// year.
class Rows {
 public:
  // `rows` have the cells of `table` in `columns`, and must outlive this.
  Rows(const json::Array& rows, const ResultTable& table, std::span<const std::size_t> columns)
      : rows_(rows) {
    for (std::size_t place = 0; place < columns.size(); ++place) {
      if (table.kind(columns[place]) != ResultTable::Kind::kNumber) keys_.push_back(place);
    }
    if (keys_.empty() && rows.size() > 1) keys_.push_back(0);
    for (std::size_t row = 0; row < rows.size(); ++row) by_key_[key(at(row))].push_back(row);
  }

  std::string key(const json::Array& row) const {
    std::vector<std::string> labels;
    labels.reserve(keys_.size());
    for (const std::size_t column : keys_) labels.push_back(text_of_cell(row.at(column)));
    return join(labels, ", ");
  }

  // Among rows with the same key: an equal one, else a lone one. Its old place is tried first.
  const json::Array* find(const json::Array& row, std::size_t place) const {
    if (place < rows_.size() && is_same_row(row, at(place))) return &at(place);
    const auto found = by_key_.find(key(row));
    if (found == by_key_.end()) return nullptr;
    for (const std::size_t other : found->second) {
      if (is_same_row(row, at(other))) return &at(other);
    }
    return found->second.size() == 1 ? &at(found->second.front()) : nullptr;
  }

 private:
  const json::Array& at(std::size_t row) const { return rows_[row].get_array(); }

  const json::Array& rows_;
  std::vector<std::size_t> keys_;
  std::map<std::string, std::vector<std::size_t>> by_key_;
};

// Compares what a page shows of one result with that result as it is now.
class PageComparison {
 public:
  PageComparison(const json::Object& page, const std::string& result_id, const ResultTable& now,
                 const Rows& rows, std::vector<std::string>& moved)
      : page_(page),
        result_id_(result_id),
        columns_(page.at("results").at(result_id).at("columns").as_array()),
        now_(now),
        rows_(rows),
        moved_(moved) {}

  void run() {
    for (const json::Value& figure : page_.at("figures").as_array()) {
      if (is_ours(figure) && !json::member(figure, "cells").is_null()) compare_cell(figure);
      if (json::member(figure, "operands").is_array()) compare_derived(figure);
    }
    if (const json::Array* tables = json::member(page_, "tables").if_array()) {
      for (const json::Value& table : *tables) {
        if (is_ours(table)) compare_table(table);
      }
    }
  }

  // Figures over many rows, of which the page does not say how to work them out again.
  const std::vector<std::string>& untested() const { return untested_; }

 private:
  bool is_ours(const json::Value& part) const {
    return json::text_of(json::member(part, "result_id")) == result_id_;
  }

  // A metric's columns may be named otherwise in its SQL.
  Directive renamed(std::string_view citation) const {
    Directive directive = Directive::parse(citation);
    const auto rename = [&](std::string& name) {
      const std::size_t column = place_of(columns_, json::Value(name));
      if (column < columns_.size()) name = now_.name(column);
    };
    if (!directive.words.empty()) rename(directive.words.back());
    for (auto& [key, wanted] : directive.options) {
      if (key != "row" && key != "format") rename(key);
    }
    return directive;
  }

  // Null when its row is gone. A citation chooses its row again, since row=1 may now be another's.
  const json::Value* cell_now(const json::Value& cell) const {
    const std::string_view citation = json::text_of(json::member(cell, "citation"));
    const json::Array* row = nullptr;
    try {
      row = citation.empty()
                ? rows_.find(cell.at("cells").as_array(), cell.at("row").to_number<std::size_t>())
                : &now_.rows()[choose_row(renamed(citation), now_)].get_array();
    } catch (const Error&) {
      return nullptr;
    }
    return row == nullptr ? nullptr : &row->at(place_of(columns_, cell.at("column")));
  }

  const json::Value& cell_then(const json::Value& cell) const {
    return cell.at("cells").at(place_of(columns_, cell.at("column")));
  }

  void compare_cell(const json::Value& figure) {
    const json::Value* cell = cell_now(figure);
    if (cell != nullptr && is_same(cell_then(figure), *cell)) return;
    moved_.push_back(
        fmt::format("The figure {} ({}) was {} and is now {}.", json::text_of(figure.at("text")),
                    json::text_of(figure.at("column")), text_of_cell(cell_then(figure)),
                    cell == nullptr ? "changed or gone" : text_of_cell(*cell)));
  }

  // Null when it has no value any more.
  json::Value operand_now(const json::Value& operand) const {
    if (!json::member(operand, "cells").is_null()) {
      const json::Value* cell = cell_now(operand);
      if (cell != nullptr && is_same(cell_then(operand), *cell)) return operand.at("value");
      return cell == nullptr ? json::Value() : *cell;
    }
    try {
      const Directive citation = renamed(json::text_of(operand.at("citation")));
      const Decimal value = operand_value(citation, now_);
      // An exact sum of floats has all their last digits, and so may be held as text.
      const std::size_t column = now_.column(citation.words.back());
      const bool has_floats = std::ranges::any_of(
          now_.rows(), [&](const json::Value& row) { return row.at(column).is_double(); });
      const Decimal then = warehouse::number_in(operand.at("value")).value_or(Decimal());
      if (has_floats && is_same(then.to_double().value_or(0), value.to_double().value_or(0)))
        return operand.at("value");
      return number_for_page(value);
    } catch (const Error&) {
      return {};
    }
  }

  // What a calc comes to now, if all its operands are among `values`.
  static std::string outcome(const json::Value& figure, const json::Object& values) {
    if (figure.at("kind") != "cited" || figure.at("formula") == "a") return {};
    try {
      const Computed computed =
          compute(json::text_of(figure.at("formula")), [&](const std::string& name) {
            if (const auto number = warehouse::number_in(json::member(values, name)))
              return *number;
            throw Error(ErrorCode::kNotFound, "An operand is of another result, or gone.");
          });
      return fmt::format(" Its formula gave {} and now gives {}.",
                         text_of_cell(figure.at("computed")),
                         text_of_cell(number_for_page(computed.value)));
    } catch (const Error&) {
      return {};
    }
  }

  void compare_derived(const json::Value& figure) {
    const std::string text(json::text_of(figure.at("text")));
    json::Object values;
    std::vector<std::string> changes;
    for (const json::Value& operand : figure.at("operands").as_array()) {
      if (!is_ours(operand)) continue;
      if (json::member(operand, "cells").is_null() && json::member(operand, "citation").is_null()) {
        if (!contains(untested_, text)) untested_.push_back(text);
        continue;
      }
      const json::Value value = operand_now(operand);
      values[json::text_of(operand.at("name"))] = value;
      if (is_same(operand.at("value"), value)) continue;
      changes.push_back(fmt::format("{} was {} and is now {}", json::text_of(operand.at("label")),
                                    text_of_cell(operand.at("value")),
                                    value.is_null() ? "changed or gone" : text_of_cell(value)));
    }
    if (!changes.empty())
      moved_.push_back(fmt::format("The figure {} has moved: {}.{}", text, join(changes, "; "),
                                   outcome(figure, values)));
  }

  // The page has only the columns that a table shows, so its rows are found again by those.
  void compare_table(const json::Value& table) {
    std::vector<std::size_t> shown;
    for (const json::Value& column : table.at("columns").as_array())
      shown.push_back(place_of(columns_, column.at("name")));
    const json::Array& before = table.at("rows").as_array();
    json::Array after;
    const std::size_t count = std::min(now_.size(), rows_to_search(before));
    for (std::size_t row = 0; row < count; ++row) {
      json::Array& cells = after.emplace_back(json::Array()).as_array();
      for (const std::size_t column : shown) cells.push_back(now_.cell(row, column));
    }
    const Rows rows(after, now_, shown);
    std::vector<std::string> lines;
    for (std::size_t place = 0; place < before.size(); ++place) {
      const json::Array& was = before[place].as_array();
      const json::Array* row = rows.find(was, place);
      const std::string key = abbreviate(rows.key(was));
      const std::string name = key.empty() ? std::to_string(place + 1) : key;
      if (row == nullptr)
        lines.push_back(fmt::format("A table's row {} is changed or gone.", name));
      for (std::size_t at = 0; row != nullptr && at < was.size(); ++at) {
        if (is_same(was[at], row->at(at))) continue;
        lines.push_back(fmt::format("A table's cell ({} in the row {}) was {} and is now {}.",
                                    json::text_of(columns_.at(shown[at])), name,
                                    text_of_cell(was[at]), text_of_cell(row->at(at))));
      }
    }
    if (lines.size() > kMaxRowsTold) {
      const std::size_t more = lines.size() - kMaxRowsTold;
      lines.resize(kMaxRowsTold);
      lines.push_back(fmt::format("The table has {} more changes.", more));
    }
    std::ranges::move(lines, std::back_inserter(moved_));
  }

  // A table of only the first rows has moved when others come first.
  std::size_t rows_to_search(const json::Array& shown) const {
    const auto count = page_.at("results").at(result_id_).at("row_count").to_number<std::size_t>();
    return shown.size() < count ? shown.size() : now_.size();
  }

  const json::Object& page_;
  const std::string& result_id_;
  const json::Array& columns_;  // Their names in the page.
  const ResultTable& now_;
  const Rows& rows_;
  std::vector<std::string>& moved_;
  std::vector<std::string> untested_;
};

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
  std::vector<std::size_t> columns(now.width());
  std::iota(columns.begin(), columns.end(), 0);
  const Rows rows(now.rows(), now, columns);
  PageComparison comparison(page, result_id, now, rows, moved);
  comparison.run();
  if (before != nullptr) {
    compare_rows(*before, now, rows, moved);
  } else if (moved.empty()) {
    moved.emplace_back("Its cited figures stand, but other cells or the order of its rows differ.");
  }
  if (!moved.empty() && !comparison.untested().empty())
    moved.push_back(fmt::format("These were worked out over its rows, and may have moved: {}.",
                                abbreviate(join(comparison.untested(), "; "), 500)));
  return moved;
}

}  // namespace assay::reports
