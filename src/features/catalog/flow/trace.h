#pragma once

#include <functional>

#include "features/catalog/flow/relation.h"
#include "features/catalog/flow/syntax.h"

// Where a SELECT's columns come from. It reads the shape that SQL dialects share, and no engine's
// grammar, since a manifest may be in any of them. Nothing that guards a query may rest on it.
namespace assay::catalog::flow {

struct KnownColumns {
  std::vector<std::string> names;
  bool is_complete = false;
};

// A table is named by the last two parts of its name, and an ephemeral model by its name alone.
// Throws untraceable() rather than guess.
Relation trace(std::string_view sql, Syntax syntax,
               const std::function<KnownColumns(const sql::TableName&)>& columns_of);

// The tables that `sql` reads in any clause, and perhaps some names that are no tables. It never
// fails.
std::set<sql::TableName> tables_in(std::string_view sql, Syntax syntax);

}  // namespace assay::catalog::flow
