#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "base/json.h"
#include "query/sql/dialect.h"

namespace assay::warehouse {

// The SQL of a policy, as far as it differs between engines. A `type` is one that describe() gave.
class PolicySpelling {
 public:
  virtual ~PolicySpelling() = default;

  // The start of SHA-256 of the key and the value's text. Every engine writes the same text for
  // equal values. NULL stays NULL, here and in masked().
  virtual std::string hashed(std::string_view column, std::string_view type,
                             std::string_view key) const = 0;
  virtual std::string masked(std::string_view column) const = 0;
  // The type that both give, for a column of `type`.
  virtual std::string hidden_type(std::string_view type) const = 0;
  // Ends a subquery so that no condition outside it is tried on rows that it leaves out. The error
  // of such a condition could quote them.
  virtual std::string_view barrier() const = 0;
  // Whether comparing a value with a constant works whatever the value is.
  virtual bool compares_safely(std::string_view type) const = 0;
  // `sql` with a constant for each placeholder. Throws as Dialect::bind() does.
  virtual std::string with_constants(std::string_view sql, const json::Object& values,
                                     const sql::Dialect& dialect) const = 0;
  // What selects a list of columns but for some, and fails if one of either list is missing.
  virtual std::optional<std::string> all_but(std::string_view columns,
                                             std::string_view left_out) const = 0;
  // A SELECT of the distinct hashes of the rows of a table, or of a subquery in brackets.
  virtual std::string row_hashes(std::string_view table) const = 0;
  // Whether a table's name can stand for its whole row, as in to_json(t).
  virtual bool has_row_values() const = 0;
};

const PolicySpelling& clickhouse_policy_spelling();
const PolicySpelling& postgres_policy_spelling();

}  // namespace assay::warehouse
