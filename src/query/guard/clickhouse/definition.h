#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "query/sql/names.h"

namespace assay::guard::clickhouse {

// The tables that a CREATE statement of ClickHouse names. Where a name may be a table's, it counts.
struct References {
  // Regular expressions, as a Merge table has.
  struct Pattern {
    std::string database;
    std::string table;
    bool is_database_exact = true;

    // On system.tables. Only the server knows its syntax of regular expressions.
    std::string condition() const;
  };

  std::vector<sql::TableName> tables;
  // Those of `tables` that a view reads with its definer's rights, which the reader need not have.
  std::vector<sql::TableName> borrowed;
  std::vector<Pattern> patterns;
  std::optional<sql::TableName> target;  // What a materialized view or a Buffer fills.
  bool has_computed_names = false;
};

// `statement` is as system.tables shows it, and `database` the one that holds its table.
References references_in(std::string_view statement, const std::string& database);

}  // namespace assay::guard::clickhouse
