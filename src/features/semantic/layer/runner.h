#pragma once

#include "features/semantic/layer/planning.h"
#include "features/semantic/layer/quick_plans.h"
#include "features/semantic/layer/time_types.h"
#include "query/warehouse/warehouse.h"

namespace assay::semantic {

// A query as one source's SQL.
struct Compilation {
  // What the warehouse is to admit.
  warehouse::QueryRequest request() const;
  // As request(), for the number of its rows.
  warehouse::QueryRequest count_request() const;
  // Marks a result that has as many rows as the project allows, if the caller `asked` for more.
  void note_cut(const Query& asked, warehouse::Receipt& receipt) const;
  // The plan that joins all its tables before it aggregates, whether or not that one is to run.
  const Plan& plain_plan() const { return plain ? *plain : plan; }

  Models models;  // Keeps `model` alive.
  const Model* model = nullptr;
  Plan plan;
  std::string source;
  const sql::Dialect* dialect = nullptr;
  std::string sql;
  std::vector<std::string> where;  // The caller's own conditions in it.
  json::Object view;               // As warehouse::Compiled has it.
  Query query;                     // As it was planned, with what the project's rules add.
  std::optional<Plan> plain;       // If `plan` is a quicker one with the same rows.
};

struct Answered {
  struct Repair {
    std::string failed_sql;
    std::string error;
  };

  Compilation compilation;
  warehouse::Result result;
  std::optional<warehouse::Result> total;  // One row with one count.
  std::optional<Repair> repair;
  json::Object rollup;  // Its `name` and `as_of`, if one answered.
};

class Shortcut;

// Compiles queries and sends them down the warehouse's road. Thread-safe.
class Runner {
 public:
  Runner(Layer& layer, const warehouse::Warehouse& warehouse)
      : layer_(layer), warehouse_(warehouse) {}

  Layer& layer() const { return layer_; }
  const warehouse::Warehouse& warehouse() const { return warehouse_; }
  // Null if there is none. Set it before the first query.
  Shortcut* shortcut() const { return shortcut_; }
  void take_shortcut(Shortcut& shortcut) { shortcut_ = &shortcut; }

  // Both throw a Rejection, which also holds the `faults` found so far. They need no database.
  Compilation compile(const Query& query, Faults faults, const CallContext& context) const;
  Compilation compile(Models models, const Model& model, const Query& query, Faults faults,
                      bool quotes_names = false) const;

  struct Caps {
    std::size_t rows = 0;
    bool is_limit = false;  // Whether the SQL that is shown ends in a LIMIT of them.
  };
  // `on_admit` sees each statement before the guard does.
  Answered run(const Query& query, Faults faults, Caps caps, const Caller& caller,
               const CallContext& context,
               const std::function<void(const warehouse::QueryRequest&)>& on_admit) const;

 private:
  Compilation made_quick(Compilation compilation, const CallContext& context) const;

  Layer& layer_;
  const warehouse::Warehouse& warehouse_;
  QuickPlans quick_plans_;
  TimeTypes time_types_;
  Shortcut* shortcut_ = nullptr;
};

// Another way to a query's rows than its source. Thread-safe.
class Shortcut {
 public:
  virtual ~Shortcut() = default;

  // Fills in `answered`, which has its compilation. False leaves the query to the source.
  virtual bool answer(Answered& answered, Runner::Caps caps, const Caller& caller,
                      const CallContext& context) = 0;
  // Fields for explain_metric_query, on whether it would.
  virtual json::Object explain(const Compilation& compilation, const CallContext& context) = 0;
};

// What does not compile, or what the warehouse refuses, each with its file and line. It leaves out
// what Model::faults has.
std::vector<std::string> check_against_warehouse(const Runner& runner, const Models& models,
                                                 const Model& model);

}  // namespace assay::semantic
