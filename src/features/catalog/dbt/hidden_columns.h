#pragma once

#include <span>
#include <string>
#include <vector>

#include "features/catalog/dbt/manifest.h"
#include "query/policy/policy.h"

namespace assay::catalog::dbt {

// The columns that a manifest marks with `expose_to_mcp: false`, by their table.
class HiddenColumns {
 public:
  // `nodes` are all that have a table.
  explicit HiddenColumns(std::span<const Node* const> nodes);
  explicit HiddenColumns(std::string_view encoded);
  std::string encode() const;

  // Rules that deny them to everyone. On dbt's own source they hold in every database, as a private
  // model's name does, unless the manifest has another table of that name that shows the column.
  std::vector<policy::Rule> rules(const std::string& dbt_source,
                                  std::span<const std::string> sources) const;

 private:
  struct Table {
    sql::TableName name;
    std::vector<std::string> columns;
    bool is_in_any_database = false;
  };

  std::vector<Table> tables_;
};

}  // namespace assay::catalog::dbt
