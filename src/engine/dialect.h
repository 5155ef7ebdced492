#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "base/json.h"
#include "sql/names.h"

namespace assay::engine {

// A value in the text form that its engine binds.
struct Parameter {
  std::string name;
  std::string text;
};

struct BoundSql {
  std::string sql;
  std::vector<Parameter> parameters;
};

// How one kind of SQL spells things. A `statement` has no trailing comment or semicolon.
class Dialect {
 public:
  virtual ~Dialect() = default;

  // Checks `values` against the placeholders in `sql`. Throws INVALID_ARGUMENT for one that is
  // missing or unused, or that its type would change.
  virtual BoundSql bind(std::string_view sql, const json::Object& values) const = 0;

  virtual std::string quote_table(const sql::TableName& table) const = 0;
  virtual std::string with_limit(std::string_view statement, std::size_t rows) const = 0;
  // Gives the plan, a line a row.
  virtual std::string explain(std::string_view statement) const = 0;
  // Resolves every name and type in a SELECT without giving its rows.
  virtual std::string dry_run(std::string_view statement) const = 0;
};

}  // namespace assay::engine
