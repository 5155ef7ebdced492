#pragma once

#include <map>
#include <memory>
#include <string>

#include "query/guard/guard.h"
#include "query/warehouse/policy/governed_tables.h"

namespace assay::warehouse {

using GovernedByName = std::map<sql::TableName, std::shared_ptr<const GovernedTable>>;

// A statement with a subquery in each place where it named a governed table.
struct Replacement {
  std::string sql;
  // The same, but its subqueries read no table. So any governed table that a guard still finds in
  // it is one that was missed.
  std::string proof;
};

// Unqualified names are in `database`. Throws NOT_ALLOWED for a clause that only a table can take.
Replacement replace_tables(const guard::Admission& admission, const std::string& database,
                           const GovernedByName& governed, const GovernedTables& tables);

}  // namespace assay::warehouse
