#pragma once

#include <optional>
#include <set>
#include <span>
#include <string>
#include <vector>

#include "query/engine/engine.h"
#include "query/policy/access.h"
#include "query/warehouse/policy/hash_key.h"
#include "query/warehouse/policy/spelling.h"

namespace assay::warehouse {

struct GovernedColumn {
  std::string name;
  std::string type;
  std::optional<policy::Treatment> treatment;
  bool is_in_star = true;  // Whether SELECT * gives it.
};

// `columns` with what `view` does to each. A column that is computed from a hidden one is denied,
// unless a rule names it.
std::vector<GovernedColumn> treat_columns(std::span<const engine::ColumnDescription> columns,
                                          const policy::TableView& view,
                                          const sql::Dialect& dialect);

// A table of which a caller may see a part.
struct GovernedTable {
  // How one place in a statement reads it.
  struct Reading {
    std::string before;  // Such as "ONLY ".
    std::string after;   // Such as " FINAL".
    // The statement's names, in lower case. A column outside SELECT * is given only if named.
    const std::set<std::string>* names = nullptr;
    bool needs_all = true;                // Whether it may use columns that it does not name.
    std::vector<std::string> conditions;  // The statement's own, which may be applied early.
    bool needs_barrier = true;  // False if none of the statement's conditions can fail on a row.
  };

  sql::TableName name;
  std::vector<GovernedColumn> columns;
  bool are_columns_sure = false;     // False if the table may have changed since they were read.
  std::string condition;             // Of all row rules, with constants. Empty for every row.
  std::set<sql::TableName> lookups;  // The tables that `condition` reads.
  std::set<std::string> effects;     // What it finds in them.
  std::set<std::string> own_names;   // Those whose meaning a statement must not change.

  // A SELECT of what the caller may see.
  std::string subquery(const Reading& reading, const sql::Dialect& dialect,
                       const PolicySpelling& spelling, const HashKey& key) const;
};

}  // namespace assay::warehouse
