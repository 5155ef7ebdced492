#pragma once

#include <optional>
#include <span>

#include "query/sql/builder/expr.h"
#include "query/sql/dialect.h"

namespace assay::sql::builder {

struct Output {
  std::string name;
  Expr value;

  bool operator==(const Output&) const = default;
};

struct From {
  enum class Kind : std::uint8_t {
    kStep,    // The step named `alias`, or `step` if that is not empty.
    kTable,   // `sql` names it.
    kSelect,  // `sql` is an author's SELECT.
    kCount,   // The numbers from 0 to below `sql`, in the column `number`.
  };

  Kind kind = Kind::kStep;
  std::string alias;
  Expr sql;
  std::string step;
};

struct JoinClause {
  enum class Kind : std::uint8_t { kInner, kLeft, kFull, kCross };

  Kind kind = Kind::kInner;
  From from;
  Expr condition;
};

struct Select {
  struct Order {
    std::string output;
    bool descends = false;
    bool has_nulls_first = false;
  };

  std::vector<Output> outputs;
  From from;
  std::vector<JoinClause> joins;
  std::vector<Expr> conditions;
  std::size_t grouped_outputs = 0;  // How many outputs, from the first on, it groups by.
  Expr group_condition;
  bool is_partial = false;  // Its groups' sums are only added up again, so need not be Nullable.
  bool is_distinct = false;
  std::vector<Order> order;
  std::optional<std::int64_t> limit;
  std::int64_t offset = 0;
  std::vector<Select> appended;  // UNION ALL.
  // With `is_distinct`: its last output has many values, and its `order` is only advice.
  bool ends_in_key = false;
};

// A SELECT that later ones read by its name.
struct Step {
  std::string name;
  std::string purpose;
  Select select;
};

// One statement, of `result` and the steps that it reads. Its columns' names may be shortened.
// On ClickHouse an outer join in it gives NULL whatever join_use_nulls is.
std::string render(std::span<const Step> steps, const Select& result, const Dialect& dialect);
std::string render(const Expr& expr, const Dialect& dialect);

}  // namespace assay::sql::builder
