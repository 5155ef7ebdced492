#pragma once

#include <set>
#include <string>

#include "query/guard/clickhouse/probe.h"
#include "query/guard/clickhouse/tree.h"
#include "query/sql/names.h"

namespace assay::guard::clickhouse {

// All that a statement names. It depends on the text alone; an empty database is the current one.
struct ReferencedObjects {
  std::set<sql::TableName> tables;
  // Each is a table if one of that name exists, and else a column or a common table expression.
  std::set<sql::TableName> possible_tables;
  std::set<std::string> listed_databases;
  bool lists_all_databases = false;
  std::set<std::string> functions;
  // Each is a function that is passed by name, or else a column.
  std::set<std::string> possible_functions;
  std::set<std::string> further_table_functions;  // Those that only the operator has allowed.
  std::set<std::string> with_names;               // Of the expressions in WITH clauses.
  std::set<std::string> aliases;
};

// Adds what a query names to `referenced`, and throws for whatever no scope would permit.
void walk_query(const Node& root, const Probe& probe,
                std::span<const std::string> further_table_functions,
                ReferencedObjects& referenced);
// The tree of SHOW and EXISTS leaves out their names, so those come from the tokens.
void read_show(const Statement& statement, const Node& root, ReferencedObjects& referenced);

}  // namespace assay::guard::clickhouse
