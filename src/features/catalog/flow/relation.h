#pragma once

#include <optional>
#include <set>
#include <string>
#include <vector>

#include "query/sql/names.h"

namespace assay::catalog::flow {

struct Origin {
  sql::TableName table;
  std::string column;
  bool is_certain = true;  // Else it is one of several tables that may have the column.

  auto operator<=>(const Origin&) const = default;
};

using Origins = std::set<Origin>;

struct Output {
  std::string name;
  Origins origins;
};

// What a query or a table gives. Names match in any letter case.
struct Relation {
  struct OpenTable {
    sql::TableName table;
    bool is_certain = true;
    std::vector<std::string> without;  // In lower case.
  };

  const Output* output(std::string_view name) const;
  // A column's origins. Nothing when the relation has no such column.
  std::optional<Origins> origins_of(std::string_view name) const;
  void remove(const std::string& name);

  std::vector<Output> outputs;
  // The tables whose columns are not all known, and pass through a *.
  std::vector<OpenTable> open_tables;
};

}  // namespace assay::catalog::flow
