#include "features/sql_metrics/model_evaluation.h"

#include <fmt/core.h>

#include "base/time.h"
#include "features/semantic/layer/facts.h"

namespace assay::sql_metrics {
namespace {

class ModelEvaluation final : public Evaluation {
 public:
  ModelEvaluation(const semantic::Runner& runner, const std::string& name, Conditions conditions,
                  warehouse::QuerySession& session)
      : runner_(runner), conditions_(std::move(conditions)), session_(session) {
    facts_.name = name;
  }

  warehouse::ResultTable slice(std::span<const std::string> by, std::size_t max_rows) override {
    warehouse::ResultTable rows = session_.run(admit(by), max_rows);
    if (project_limit_ && !by.empty() && std::cmp_greater_equal(rows.size(), *project_limit_)) {
      throw Error(ErrorCode::kNotAllowed,
                  fmt::format("The Cube project's queryRewrite allows only {} rows, so this "
                              "breakdown may lack some.",
                              *project_limit_),
                  "Choose dimensions with fewer values.");
    }
    return rows;
  }

  std::vector<snapshots::Dimension> dimensions() override {
    const semantic::Models models = runner_.layer().required(session_.context());
    const auto [loaded, member] = models.find(facts_.name);
    std::vector<snapshots::Dimension> dimensions;
    if (member == nullptr) return dimensions;
    const semantic::MetricFacts facts(loaded->model, *member);
    for (const std::string& name : facts.dimensions)
      dimensions.push_back({name, "", name == facts.time ? "time" : "dimension"});
    return dimensions;
  }

  std::optional<Verdict> check() override { return std::nullopt; }
  std::vector<std::string> tables() override { return admit({}).tables(); }

 private:
  warehouse::ResultTable compute() override { return session_.run(admit({}), 2); }

  semantic::Compilation compile(std::span<const std::string> by) const {
    const std::vector<std::string> names(by.begin(), by.end());
    semantic::Faults faults;
    semantic::Query query = read_metric_query(
        {.metrics = {facts_.name}, .dimensions = names, .order_by = names}, faults);
    query.joined = breakdown_;
    try {
      return runner_.compile(query, std::move(faults), session_.context());
    } catch (const semantic::Rejection& rejection) {
      if (by.size() >= breakdown_.size()) throw;
      compile(breakdown_);
      throw Error(
          rejection.code(),
          fmt::format("The totals of this breakdown cannot be computed. {}", rejection.what()),
          "query_metrics gives its cells without totals.");
    }
  }

  warehouse::Admitted admit(std::span<const std::string> by) {
    const semantic::Compilation compilation = compile(by);
    project_limit_ = compilation.query.limit;
    warehouse::QueryRequest request = compilation.request();
    request.as_of = conditions_.as_of ? format_instant(*conditions_.as_of) : "";
    request.cubes_at = conditions_.now;
    request.lifts_row_ceiling = true;
    warehouse::Admitted admitted = session_.admit(std::move(request));
    note_snapshots(admitted);
    return admitted;
  }

  const semantic::Runner& runner_;
  Conditions conditions_;
  warehouse::QuerySession& session_;
  std::optional<std::int64_t> project_limit_;  // On the rows of the last query.
};

}  // namespace

std::unique_ptr<Evaluation> evaluate_model_metric(const semantic::Runner& runner,
                                                  const std::string& name, Conditions conditions,
                                                  warehouse::QuerySession& session) {
  if (conditions.def_as_of) {
    throw Error(ErrorCode::kInvalidArgument,
                fmt::format("{} is defined in a model file, whose past versions assay does not "
                            "keep, so def_as_of cannot be answered.",
                            name),
                "Leave def_as_of out.");
  }
  if (!conditions.params.empty()) {
    throw Error(ErrorCode::kInvalidArgument, fmt::format("The metric {} takes no params.", name),
                "query_metrics can filter it.");
  }
  return std::make_unique<ModelEvaluation>(runner, name, std::move(conditions), session);
}

}  // namespace assay::sql_metrics
