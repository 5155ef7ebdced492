#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include <functional>
#include "base/error.h"
#include "base/json.h"
#include "query/sql/names.h"

namespace assay::engine {

// A value in the text form that its engine binds.
struct Parameter {
  std::string name;
  std::string text;
  bool is_null = false;  // Only for an engine that has no text for NULL.
};

struct Placeholder {
  std::string name;
  std::string_view type;
  std::string_view text;  // All of "{name:Type}", pointing into the SQL.
};

// Checks that `values` has one for each placeholder, and no others. Throws INVALID_ARGUMENT.
void match_values(std::span<const Placeholder> placeholders, const json::Object& values);
// `sql` with each of its `placeholders` replaced by what `spell` gives for it.
std::string replace_placeholders(std::string_view sql, std::span<const Placeholder> placeholders,
                                 const std::function<std::string(const Placeholder&)>& spell);

// Says that a value is not what its placeholder's type must be, as `cause` words it.
Error bad_value(const Placeholder& placeholder, const Error& cause);

struct BoundSql {
  std::string sql;
  std::vector<Parameter> parameters;
};

// How one kind of SQL spells things. A `statement` has no trailing comment or semicolon.
class Dialect {
 public:
  virtual ~Dialect() = default;

  virtual std::string_view name() const = 0;

  // Those outside quotes and comments, in order.
  virtual std::vector<Placeholder> placeholders(std::string_view sql) const = 0;
  // Checks `values` against the placeholders in `sql`. Throws INVALID_ARGUMENT for one that is
  // missing or unused, or that its type would change.
  virtual BoundSql bind(std::string_view sql, const json::Object& values) const = 0;

  // False for a placeholder's type that no value could be bound to.
  virtual bool may_know_type(std::string_view type) const = 0;

  // `sql` as a guard can judge it before its placeholders have values.
  virtual std::string outline(std::string_view sql) const = 0;

  virtual std::string quote_name(std::string_view name) const = 0;
  virtual std::string quote_table(const sql::TableName& table) const = 0;
  // An expression of any type as text.
  virtual std::string as_text(std::string_view expression) const = 0;
  virtual std::string with_limit(std::string_view statement, std::size_t rows) const = 0;
  // Gives the plan, a line a row.
  virtual std::string explain(std::string_view statement) const = 0;
  // Resolves every name and type in a SELECT without giving its rows.
  virtual std::string dry_run(std::string_view statement) const = 0;
};

}  // namespace assay::engine
