#pragma once

#include <span>

#include "features/reports/table.h"

// Where a param's old value lives on: typed in a report's text, or written into SQL.
namespace assay::report_sharing {

// A param of one result that has another value now.
struct ParamChange {
  std::string result_id;
  std::string name;
  json::Value was;
  json::Value is;
};

// Throws INVALID_ARGUMENT if one of `texts` names the old value of a param, and not its new one.
void check_typed_values(std::span<const std::string> texts, std::span<const ParamChange> changes);

// A literal in the SQL of `table` that cannot follow `change`: any date if a period has changed,
// and otherwise the old label. Empty if there is none.
std::string fixed_literal(const reports::ResultTable& table, const ParamChange& change);

}  // namespace assay::report_sharing
