#pragma once

#include <optional>

#include "features/semantic/plan/plan.h"

namespace assay::rollups {

using semantic::Expr;
using semantic::Plan;
using semantic::Select;

// A step of a plan that aggregates tables' rows, with the steps before it written in. Its
// expressions are only for comparing: equal ones of two plans have equal values for a row.
struct GroupBy {
  struct Input {
    std::string alias;
    Expr table;
    semantic::JoinClause::Kind kind = semantic::JoinClause::Kind::kInner;
    Expr condition;

    bool operator==(const Input&) const = default;
  };

  std::string step;
  std::vector<Input> inputs;     // The first is what the others are joined to.
  std::vector<Expr> conditions;  // All must hold.
  std::vector<Expr> keys;
  std::vector<Expr> totals;
};

// The steps through which `plan` reads tables. Nothing if it reads one in any other way.
std::optional<std::vector<GroupBy>> group_bys_of(const Plan& plan, const sql::Dialect& dialect);

// Whether an author's text has only constants, comparisons and logic, and so reads no row.
bool is_plain_logic(std::string_view sql);

// The step that `from` names. Null for a table.
Select* step_of(Plan& plan, const semantic::From& from);
// `result` as a statement, with just the steps of `plan` that it reads.
std::string statement_of(const Plan& plan, const Select& result, const sql::Dialect& dialect);
void drop_unread_steps(Plan& plan);

}  // namespace assay::rollups
