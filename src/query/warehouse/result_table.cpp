#include "query/warehouse/result_table.h"

#include <fmt/core.h>

#include "base/error.h"
#include "base/text.h"

namespace assay::warehouse {

namespace {

// `type` is any engine's name for a type.
ResultTable::Kind kind_of(const std::string& type) {
  const std::string lower = to_lower(type);
  std::string_view rest = lower;
  consume(rest, "lowcardinality(");
  consume(rest, "nullable(");
  if (rest.starts_with("simpleaggregatefunction(")) rest = trim(rest.substr(rest.find(',') + 1));
  consume(rest, "nullable(");
  if (rest.ends_with("[]") || rest.find("range") != std::string_view::npos ||
      rest.starts_with("interval"))
    return ResultTable::Kind::kLabel;
  if (rest.starts_with("date") || rest.starts_with("timestamp")) return ResultTable::Kind::kTime;
  for (const char* start : {"int", "uint", "float", "bfloat", "decimal", "numeric", "double",
                            "real", "bigint", "smallint", "money"}) {
    if (rest.starts_with(start)) return ResultTable::Kind::kNumber;
  }
  return ResultTable::Kind::kLabel;
}

}  // namespace

ResultTable::ResultTable(Result result)
    : result_(std::move(result)),
      names_(engine::distinct_names(result_.receipt.columns)),
      rows_(json::parse(rows_as_array(result_.rows)).as_array()) {
  for (const engine::Column& column : receipt().columns) kinds_.push_back(kind_of(column.type));
}

const json::Value& ResultTable::cell(std::size_t row, std::size_t column) const {
  static const json::Value null;
  return row < rows_.size() ? rows_[row].at(column) : null;
}

std::optional<Decimal> ResultTable::number(std::size_t row, std::size_t column) const {
  return kind(column) == Kind::kNumber ? number_in(cell(row, column)) : std::nullopt;
}

json::Object ResultTable::named(std::size_t row) const {
  json::Object cells;
  for (std::size_t column = 0; column < names_.size(); ++column)
    cells[names_[column]] = cell(row, column);
  return cells;
}

json::Array ResultTable::named_rows() const {
  json::Array all;
  for (std::size_t row = 0; row < size(); ++row) all.push_back(named(row));
  return all;
}

std::string ResultTable::key(std::size_t row, std::size_t first, std::size_t count) const {
  std::string key;
  for (std::size_t column = first; column < first + count; ++column) {
    json::write(key, cell(row, column));
    key += ',';
  }
  return key;
}

std::size_t ResultTable::column(std::string_view wanted) const {
  std::vector<std::string> names;
  for (const bool is_exact : {true, false}) {
    std::vector<std::size_t> found;
    for (std::size_t at = 0; at < width(); ++at) {
      if (is_exact) names.push_back(name(at));
      if (is_exact ? name(at) == wanted : equals_ignoring_case(name(at), wanted))
        found.push_back(at);
    }
    if (found.size() == 1) return found.front();
    if (found.size() > 1)
      throw Error(ErrorCode::kInvalidArgument,
                  fmt::format("Several columns are named {}.", abbreviate(wanted)),
                  "Give each its own alias.");
  }
  throw Error(ErrorCode::kNotFound,
              fmt::format("The result {} has no column {}.", receipt().id, abbreviate(wanted)),
              "Its columns are " + abbreviate(join(names, ", "), 1500) + ".");
}

std::optional<std::size_t> ResultTable::find_column(std::string_view wanted) const {
  return position_of(names_, wanted);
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
