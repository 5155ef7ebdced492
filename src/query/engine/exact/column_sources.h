#pragma once

#include <map>
#include <optional>

#include "query/engine/exact/query_tree_line.h"

namespace assay::engine::exact {

// Tells where the columns in an analysed tree come from.
class ColumnSources {
 public:
  // A table's column, or else one that a query or a union gives.
  struct Source {
    std::string_view table;  // As database.table.
    std::string_view column;
    const Line* query = nullptr;
    std::size_t position = 0;
  };

  // The lines must outlive this.
  explicit ColumnSources(std::span<const Line> lines);

  // Nothing for any other source, such as a lambda or an ARRAY JOIN.
  std::optional<Source> of(const Line& column) const;

 private:
  std::map<std::string_view, const Line*> sources_;  // Tables, queries and unions, by id.
};

// The expression of a query's column. Null if there is none, or if WITH FILL makes up values.
const Line* result_expression(const Line& query, std::size_t position);

}  // namespace assay::engine::exact
