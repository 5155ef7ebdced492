#include "features/reports/table.h"

#include "base/text.h"

namespace assay::reports {
namespace {

constexpr std::size_t kMaxBytes = std::size_t{64} << 20U;

}  // namespace

std::string text_of_cell(const json::Value& cell) {
  if (!cell.is_string()) return json::write(cell);
  const std::string_view text = json::text_of(cell);
  constexpr std::size_t kDate = 10;
  const bool is_midnight = text.size() > kDate && is_digit(text.front()) &&
                           is_one_of(text.substr(kDate), {"T00:00:00", "T00:00:00Z"});
  return std::string(is_midnight ? text.substr(0, kDate) : text);
}

ColumnMeaning meaning_of(const ResultTable& table, std::size_t column) {
  const engine::Meaning& known = table.receipt().columns[column].meaning;
  ColumnMeaning meaning{known.title, known.synonyms};
  if (table.kind(column) != ResultTable::Kind::kNumber) return meaning;
  if (known.unit == "%") {
    meaning.scale = ColumnMeaning::Scale::kPercent;
  } else if (known.unit == "fraction") {
    meaning.scale = ColumnMeaning::Scale::kFraction;
  } else {
    meaning.currency = known.unit;
  }
  return meaning;
}

const ResultTable& Tables::get(const std::string& result_id) {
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

std::vector<ColumnMeaning> Tables::meanings(const ResultTable& table) const {
  std::vector<ColumnMeaning> all;
  all.reserve(table.width());
  for (std::size_t at = 0; at < table.width(); ++at) all.push_back(meaning_of(table, at));
  return all;
}

void Tables::cite() const {
  for (const auto& [id, table] : tables_) {
    warehouse_.receipts().cite(id, caller_);
    // A rerun needs the stored result of a metric that `using` read, to ask for it again.
    for (const auto& part : table.receipt().inputs) {
      const std::string part_id(json::text_of(json::member(part.value(), "result_id")));
      if (part_id.empty() || json::member(part.value(), "columns").is_null()) continue;
      try {
        warehouse_.receipts().cite(part_id, caller_);
      } catch (const Error& error) {
        if (error.code() != ErrorCode::kNotFound) throw;
      }
    }
  }
}

}  // namespace assay::reports
