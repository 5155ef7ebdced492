#pragma once

#include <map>
#include <string>

#include "query/warehouse/result_table.h"
#include "query/warehouse/warehouse.h"

namespace assay::reports {

using warehouse::ResultTable;

// A cell as people read it: a string without its quotes, and a midnight as its date.
std::string text_of_cell(const json::Value& cell);

// What is known of a result's column besides its name. Each field may be empty.
struct ColumnMeaning {
  std::string title;                  // From the model that the column came from.
  std::vector<std::string> synonyms;  // Other words for the column, from that model.
  std::string currency;               // An ISO code such as "EUR", or a sign such as "$".
  // Whether the values are percentages (12.5 for 12.5%), or fractions (0.125 for 12.5%).
  enum class Scale : std::uint8_t { kUnknown, kPercent, kFraction } scale = Scale::kUnknown;
};

ColumnMeaning meaning_of(const ResultTable& table, std::size_t column);

// The results that one call uses, each loaded once.
class Tables {
 public:
  Tables(const warehouse::Warehouse& warehouse, Caller caller, CallContext context)
      : warehouse_(warehouse), caller_(std::move(caller)), context_(std::move(context)) {}

  // The table lives as long as this object. Throws NOT_FOUND with the caller's latest ids,
  // NOT_ALLOWED or TOO_LARGE.
  const ResultTable& get(const std::string& result_id);
  const std::map<std::string, ResultTable>& all() const { return tables_; }
  const CallContext& context() const { return context_; }
  // The meaning of each column of a table that get() gave.
  std::vector<ColumnMeaning> meanings(const ResultTable& table) const;
  // Keeps all the loaded results for ever.
  void cite() const;

 private:
  const warehouse::Warehouse& warehouse_;
  Caller caller_;
  CallContext context_;
  std::map<std::string, ResultTable> tables_;
  std::size_t bytes_ = 0;
};

}  // namespace assay::reports
