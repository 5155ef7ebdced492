#include "query/warehouse/result_table.h"

#include "base/text.h"

namespace assay::warehouse {

ResultTable::ResultTable(warehouse::Result result)
    : result_(std::move(result)),
      names_(engine::distinct_names(result_.receipt.columns)),
      rows_(json::parse(warehouse::rows_as_array(result_.rows)).as_array()) {}

json::Value ResultTable::cell(std::size_t row, std::size_t column) const {
  return row < rows_.size() ? rows_[row].at(column) : json::Value();
}

json::Object ResultTable::named(std::size_t row) const {
  json::Object cells;
  for (std::size_t column = 0; column < names_.size(); ++column)
    cells[names_[column]] = cell(row, column);
  return cells;
}

std::string ResultTable::key(std::size_t row, std::size_t first, std::size_t count) const {
  std::string key;
  for (std::size_t column = first; column < first + count; ++column) {
    json::write(key, cell(row, column));
    key += ',';
  }
  return key;
}

std::optional<std::size_t> ResultTable::column(std::string_view name) const {
  return position_of(names_, name);
}

std::optional<Decimal> number_in(const json::Value& cell) {
  if (!cell.is_number() && !cell.is_string()) return std::nullopt;
  return Decimal::parse(label_of(cell));
}

std::optional<bool> truth_in(const json::Value& cell) {
  if (cell.is_bool()) return cell.get_bool();
  if (cell.is_int64() && (cell.get_int64() == 0 || cell.get_int64() == 1))
    return cell.get_int64() == 1;
  return std::nullopt;
}

std::string label_of(const json::Value& cell) {
  return cell.is_string() ? std::string(json::text_of(cell)) : json::write(cell);
}

std::optional<std::size_t> position_of(std::span<const std::string> names,
                                       std::string_view wanted) {
  auto found = std::ranges::find(names, wanted);
  if (found == names.end()) {
    found = std::ranges::find_if(
        names, [&](const std::string& name) { return equals_ignoring_case(name, wanted); });
  }
  if (found == names.end()) return std::nullopt;
  return found - names.begin();
}

}  // namespace assay::warehouse
