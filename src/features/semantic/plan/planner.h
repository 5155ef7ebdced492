#pragma once

#include <set>

#include "features/semantic/plan/plan.h"

namespace assay::semantic {

using Names = std::vector<std::string>;

// The rows of a step.
struct Relation {
  Expr operator[](const std::string& name) const { return column(step, name); }
  bool has(const std::string& name) const;
  From from() const { return {.alias = step}; }
  // Outputs that pass the named columns on unchanged.
  std::vector<Output> outputs(const Names& names) const;
  std::vector<Output> outputs_except(const Names& names) const;

  std::string step;
  Names columns;
};

// Values over a relation that has a row for each combination of some keys.
struct Totals {
  Relation relation;
  std::vector<Output> values;
};

// A column of the answer.
struct Answer {
  Plan::Column column;
  Expr value;
};

// What the planner calls the column for a member. No table's own column is likely to have that
// name, which matters since ClickHouse prefers an alias to a column.
std::string column_name(std::string_view member);

// Builds a plan from steps that all three kinds of model share.
class Planner {
 public:
  static constexpr std::size_t kMaxSteps = 400;

  // Throws TOO_LARGE beyond kMaxSteps. `subject` goes into the step's name.
  Relation add(std::string_view subject, std::string purpose, Select select);

  // A row for each combination of `keys`, with `totals`.
  Relation aggregate(std::string_view subject, const Relation& rows, const Names& keys,
                     std::vector<Output> totals, std::vector<Expr> conditions = {});

  // The parts side by side, matched on `keys`, with NULL equal to NULL. No part multiplies another.
  Totals merge(std::vector<Totals> parts, const Names& keys);

  enum class Ties : std::uint8_t { kKeep, kBreak };
  // The rows that sort first in their partition, among the rows that pass `conditions`.
  Relation first_of_each(std::string purpose, const Relation& rows, const Names& partition,
                         const std::vector<SortKey>& order, Ties ties,
                         std::vector<Expr> conditions = {});

  // Each of `rows` once for every period that `condition` pairs it with. The periods' columns
  // replace those of the same name.
  Relation pair_up(std::string purpose, const Relation& periods, const Relation& rows,
                   JoinClause::Kind kind, Expr condition);

  // The last SELECT, not yet sorted. It also notes the columns.
  Select answer(const Relation& rows, std::vector<Answer> answers, std::vector<Expr> conditions);
  // Sorts by the columns at these positions, then by the other dimensions so that pages are stable.
  void sort(Select& select, const std::vector<std::pair<std::size_t, bool>>& descends_by_position,
            bool has_nulls_greatest) const;

  // These fill Plan::Grouping. The first two return their step.
  Relation note_totals(Relation step, std::vector<Expr> counts = {});
  Relation note_calendar(Relation step);
  void note_answer(const Relation& step) { plan_.grouping.answers.insert(step.step); }
  void note_overlap(const std::string& metric);
  void note_objection(std::string clause) { plan_.grouping.objection = std::move(clause); }

  void warn(std::string warning);
  void note_root(const std::string& table);
  void note_path(Plan::Path path);
  void note_rejected(Plan::RejectedPath path);
  // `name`, with a number if it has been given out before.
  std::string fresh(const std::string& name);

  Plan finish(Select result) &&;

 private:
  Plan plan_;
  std::set<std::string> names_;
};

}  // namespace assay::semantic
