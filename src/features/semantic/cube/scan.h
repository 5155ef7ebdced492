#pragma once

#include "features/semantic/cube/binding.h"
#include "features/semantic/cube/costs.h"
#include "features/semantic/cube/expansion.h"
#include "features/semantic/cube/join_tree.h"

namespace assay::semantic::cube {

// What every part of planning one query needs.
struct Context {
  const Model& model;
  const Clock& clock;
  Planner& planner;
  Faults& faults;
  std::size_t depth = 0;         // How many sub-queries deep the planner is.
  const Costs* costs = nullptr;  // Null for the plain plan.
};

// The joined and filtered rows that a query's metrics are computed from.
class Scan {
 public:
  // `hints` has the tables of what is selected; those of the groups and filters are added.
  Scan(Context context, const Binding& binding, Hints hints);

  const Context& context() const { return context_; }
  const Binding& binding() const { return binding_; }
  const JoinTree& tree() const { return tree_; }
  const Hints& hints() const { return hints_; }

  Expansion expansion(std::vector<Shift> shifts = {}) const;
  Names key_names() const;
  // The groups, of the rows that pass the segments and the filters. `periods` are filtered too.
  Select select(const Expansion& expansion, bool applies_periods = true) const;
  // The columns that tell a table's rows apart.
  std::vector<Output> identity(const Expansion& expansion, std::size_t table) const;
  // The tables of `tree`, with the sub-queries that hang from them, after `select`'s own.
  void add_joins(const Expansion& sources, const JoinTree& tree, const Hints& hints,
                 Select& select) const;

 private:
  Relation plan_sub_query(std::size_t table, const Dimension& dimension) const;
  void join_sub_queries(std::size_t table, const Hints& hints, Select& select) const;

  Context context_;
  const Binding& binding_;
  Hints hints_;
  JoinTree tree_;
  std::map<const Dimension*, Relation> sub_queries_;
};

// The metrics that a query asks for, each computed so that no join multiplies it.
class Measurement {
 public:
  explicit Measurement(const Scan& scan) : scan_(scan) {}

  // Call it for each metric before compute(). After that it gives the value, over that relation.
  Expr value_of(const Metric& metric, std::vector<Shift> shifts = {});
  // The query's filters on metrics. Call it as value_of().
  std::vector<Expr> conditions();
  // A row for each group.
  Relation compute();

 private:
  struct Leaf {
    const Metric* metric = nullptr;
    std::vector<Shift> shifts;
    std::string column;
  };

  void check_shift(const Metric& metric, const Shift& shift) const;

  const Scan& scan_;
  std::vector<Leaf> leaves_;
  Totals totals_;
};

// Rejects a metric whose own joins repeat its rows. Returns those joins.
JoinTree own_tree(const Context& context, Hints& hints, const Metric& metric);

}  // namespace assay::semantic::cube
