#include "features/reports/table.h"

#include <fmt/core.h>

#include "base/text.h"

namespace assay::reports {
namespace {

constexpr std::size_t kMaxBytes = std::size_t{64} << 20U;

// From either engine's name for a type.
Table::Kind kind_of(const std::string& type) {
  const std::string lower = to_lower(type);
  std::string_view rest = lower;
  consume(rest, "lowcardinality(");
  consume(rest, "nullable(");
  if (rest.starts_with("simpleaggregatefunction(")) rest = trim(rest.substr(rest.find(',') + 1));
  consume(rest, "nullable(");
  if (rest.ends_with("[]") || rest.find("range") != std::string_view::npos ||
      rest.starts_with("interval"))
    return Table::Kind::kLabel;
  if (rest.starts_with("date") || rest.starts_with("timestamp")) return Table::Kind::kTime;
  for (const char* start : {"int", "uint", "float", "bfloat", "decimal", "numeric", "double",
                            "real", "bigint", "smallint", "money"}) {
    if (rest.starts_with(start)) return Table::Kind::kNumber;
  }
  return Table::Kind::kLabel;
}

}  // namespace

Table::Table(warehouse::Result result) : receipt_(std::move(result.receipt)) {
  for (const engine::Column& column : receipt_.columns) kinds_.push_back(kind_of(column.type));
  rows_ = json::parse(warehouse::rows_as_array(result.rows)).as_array();
}

std::optional<Decimal> Table::number(std::size_t row, std::size_t column) const {
  const json::Value& value = cell(row, column);
  if (kinds_[column] != Kind::kNumber || value.is_null()) return std::nullopt;
  return Decimal::parse(value.is_string() ? std::string(json::text_of(value)) : json::write(value));
}

std::size_t Table::column(std::string_view wanted) const {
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
              fmt::format("The result {} has no column {}.", receipt_.id, abbreviate(wanted)),
              "Its columns are " + abbreviate(join(names, ", "), 1500) + ".");
}

std::string text_of_cell(const json::Value& cell) {
  if (!cell.is_string()) return json::write(cell);
  const std::string_view text = json::text_of(cell);
  constexpr std::size_t kDate = 10;
  const bool is_midnight = text.size() > kDate && is_digit(text.front()) &&
                           is_one_of(text.substr(kDate), {"T00:00:00", "T00:00:00Z"});
  return std::string(is_midnight ? text.substr(0, kDate) : text);
}

const Table& Tables::get(const std::string& result_id) {
  if (const auto known = tables_.find(result_id); known != tables_.end()) return known->second;
  try {
    warehouse::Result result = warehouse_.recall(result_id, caller_, context_);
    bytes_ += result.rows.size();
    if (bytes_ > kMaxBytes)
      throw Error(ErrorCode::kTooLarge,
                  "The cited results hold more than " + readable_size(kMaxBytes) + ".",
                  "Cite aggregated results.");
    return tables_.emplace(result_id, std::move(result)).first->second;
  } catch (const Error& error) {
    const std::vector<std::string> recent = error.code() == ErrorCode::kNotFound
                                                ? warehouse_.receipts().recent_ids(caller_, 8)
                                                : std::vector<std::string>();
    if (recent.empty()) throw;
    throw Error(error.code(), error.what(),
                "Your latest are " + join(recent, ", ") + ". " + error.hint());
  }
}

void Tables::cite() const {
  for (const auto& [id, table] : tables_) warehouse_.receipts().cite(id, caller_);
}

}  // namespace assay::reports
