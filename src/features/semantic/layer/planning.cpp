#include "features/semantic/layer/planning.h"

#include <fmt/core.h>

#include "base/nearest.h"
#include "base/text.h"
#include "features/semantic/cube/cube.h"
#include "features/semantic/dbt/dbt.h"
#include "features/semantic/registry/registry.h"
#include "query/sql/builder/renderer.h"

namespace assay::semantic {
namespace {

bool knows_metric(const Model& model, const std::string& name) {
  if (model.format == Model::Format::kRegistry)
    return !registry::metrics_called(model, name).empty();
  return model.member(name) != nullptr || model.member(to_lower(name)) != nullptr;
}

// So that the suggestions come from the model that was most likely meant.
const Loaded& likeliest(const Models& models, const Query& query) {
  const std::string wanted = abbreviate(!query.metrics.empty()  ? query.metrics.front()
                                        : !query.groups.empty() ? query.groups.front().member
                                                                : "",
                                        200);
  const Loaded* best = models.all.front().get();
  std::size_t least = SIZE_MAX;
  for (const auto& loaded : models.all) {
    if (query.metrics.empty() &&
        loaded->model.format ==
            (contains(wanted, '.') ? Model::Format::kCube : Model::Format::kDbt))
      return *loaded;
    for (const std::string& name : nearest(wanted, loaded->model.member_names(std::nullopt), 1)) {
      if (edit_distance(wanted, name) >= least) continue;
      least = edit_distance(wanted, name);
      best = loaded.get();
    }
  }
  return *best;
}

}  // namespace

const Loaded& choose_model(const Models& models, const Query& query, Faults& faults) {
  if (models.all.size() == 1) return *models.all.front();
  std::vector<const Loaded*> owners;
  for (const std::string& name : query.metrics) {
    std::vector<const Loaded*> own;
    for (const bool takes_synonyms : {false, true}) {
      for (const auto& loaded : models.all) {
        const bool fits = takes_synonyms ? knows_metric(loaded->model, name)
                                         : loaded->model.member(name) != nullptr;
        if (fits) own.push_back(loaded.get());
      }
      if (!own.empty()) break;
    }
    if (own.size() > 1) {
      faults.reject(fmt::format("Both {} and {} define {}. Rename one.", own[0]->model.origin,
                                own[1]->model.origin, name));
    }
    if (!own.empty() && !contains(owners, own.front())) owners.push_back(own.front());
  }
  if (owners.size() > 1) {
    faults.reject(
        fmt::format("These metrics are of different models, {} and {}. Ask for each model's in a "
                    "query of its own.",
                    owners[0]->model.origin, owners[1]->model.origin));
  }
  return owners.empty() ? likeliest(models, query) : *owners.front();
}

Plan plan(const Model& model, const Query& query, Faults& faults, bool quotes_names) {
  if (model.format == Model::Format::kCube) return cube::plan(model, query, faults);
  Plan made = model.format == Model::Format::kDbt
                  ? dbt::plan(model, query, faults)
                  : registry::plan(model, query, faults, quotes_names);
  if (!model.tables.empty()) made.source = model.tables.front().source;
  if (query.names_zone)
    made.warnings.emplace_back(
        "timezone applies to Cube models only. These periods are cut on the warehouse's own "
        "clock.");
  return made;
}

std::string sql_of(const Plan& plan, const sql::Dialect& dialect) {
  std::string sql = render(plan.steps, plan.result, dialect);
  return plan.is_in_utc ? dialect.renderer().in_utc(std::move(sql)) : sql;
}

std::string count_sql_of(Plan plan, const sql::Dialect& dialect) {
  plan.steps.push_back({"_answer", "", std::move(plan.result)});
  for (Step& step : plan.steps) {
    step.select.order.clear();
    step.select.limit.reset();
    step.select.offset = 0;
  }
  plan.result = {{{"total", verbatim("count(*)")}}, {.alias = "_answer"}};
  return sql_of(plan, dialect);
}

std::string_view mode_of(const Plan& plan) {
  const auto is_stacked = [](const Step& step) { return !step.select.appended.empty(); };
  const auto joins = [](const Step& step) { return !step.select.joins.empty(); };
  if (plan.roots.size() > 1 || std::ranges::any_of(plan.steps, is_stacked))
    return "multi_branch_aggregate_join";
  return std::ranges::any_of(plan.steps, joins) ? "enriched_single_model" : "single_model";
}

}  // namespace assay::semantic
