#include <cmath>

#include "base/wording.h"
#include "features/marketing/budget.h"
#include "features/marketing/tools/tools.h"

namespace assay::marketing {
namespace {

struct BudgetArguments {
  std::string model_id;
  std::optional<double> weekly_budget;
  double max_shift = kMaxShift;
  std::int64_t weeks = 52;
};

// A medium's recent weeks, all scaled alike. That keeps its bursts, which a mean would smooth away.
struct Plan {
  Plan(const json::Value& medium, bool is_hill, std::span<const json::Value> weeks)
      : name(json::text_of(medium.at("name"))),
        curve{is_hill ? Family::kHill : Family::kConcave, number_at(medium, "decay"),
              number_at(medium, "shape"), number_at(medium, "scale"),
              number_at(medium, "amplitude")} {
    Series spend;
    for (const json::Value& week : medium.at("spend").as_array())
      spend.push_back(week.to_number<double>());
    const Series whole = adstock_of(spend, curve.decay);
    for (const json::Value& week : weeks) {
      current += spend.at(week.to_number<std::size_t>()) / static_cast<double>(weeks.size());
      adstock.push_back(whole.at(week.to_number<std::size_t>()));
    }
  }

  double response(double spend) const {
    double total = 0;
    for (const double week : adstock)
      total += curve.response(current > 0 ? week * spend / current : week);
    return total / static_cast<double>(adstock.size());
  }

  double marginal_roi(double spend) const {
    double total = 0;
    for (const double week : adstock) total += curve.slope(week * spend / current) * week / current;
    return current > 0 ? total / static_cast<double>(adstock.size()) : NAN;
  }

  std::string name;
  Curve curve;
  double current = 0;
  Series adstock;
};

json::Object simulate(ModelStore& models, const BudgetArguments& given, mcp::Call& call) {
  if (given.max_shift <= 0 || given.max_shift > kMaxShift)
    throw Error(ErrorCode::kInvalidArgument, "max_shift must be above 0, and at most 0.3.",
                "The curves say little far from what was spent.");
  const json::Record model = models.open(given.model_id, kModelPrefix, call);
  const auto observed = model.list("observed");
  std::vector<Plan> plans;
  for (const json::Value& medium : model.list("media"))
    plans.emplace_back(medium, model.truth("is_hill"),
                       observed.last(std::min<std::size_t>(given.weeks, observed.size())));
  std::vector<Channel> channels;
  double current = 0;
  for (const Plan& plan : plans) {
    channels.push_back({plan.current * (1 - given.max_shift), plan.current * (1 + given.max_shift),
                        std::bind_front(&Plan::response, &plan)});
    current += plan.current;
  }
  const double total = given.weekly_budget.value_or(current);
  if (current <= 0 || std::abs(total - current) > current * given.max_shift * (1 + 1e-9)) {
    throw Error(ErrorCode::kInvalidArgument,
                fmt::format("Within the bound, the weekly budget can be from {:.6g} to {:.6g}.",
                            current * (1 - given.max_shift), current * (1 + given.max_shift)),
                "Make a larger change in steps, and fit again after each.");
  }
  const Series spends = allocate(channels, total);
  json::Array rows;
  double before = 0;
  double after = 0;
  for (std::size_t at = 0; at < plans.size(); ++at) {
    const Plan& plan = plans[at];
    before += plan.response(plan.current);
    after += plan.response(spends[at]);
    rows.push_back(json::Object{{"medium", plan.name},
                                {"current_spend", figure(plan.current)},
                                {"proposed_spend", figure(spends[at])},
                                {"change", figure((spends[at] - plan.current) / plan.current)},
                                {"current_response", figure(plan.response(plan.current))},
                                {"proposed_response", figure(plan.response(spends[at]))},
                                {"current_marginal_roi", figure(plan.marginal_roi(plan.current))},
                                {"proposed_marginal_roi", figure(plan.marginal_roi(spends[at]))}});
  }
  CallOutputs outputs(models.reports(), given.model_id, "simulate_budget", read_origin(model),
                      call);
  const std::string table = outputs.table("allocation", rows);
  outputs.chart("reallocation", {.result_id = table,
                                 .type = "bar",
                                 .x_field = "medium",
                                 .y_field = "current_spend,proposed_spend",
                                 .title = "Weekly spend, now and proposed"});
  outputs.chart("marginal_roi", {.result_id = table,
                                 .type = "bar",
                                 .x_field = "medium",
                                 .y_field = "current_marginal_roi,proposed_marginal_roi",
                                 .title = "What one more unit of spend brings"});
  json::Object reply = {{"weekly_budget", figure(total)},
                        {"current_response", figure(before)},
                        {"proposed_response", figure(after)},
                        {"gain", figure(after - before)}};
  outputs.table("totals", json::Array(1, reply));
  std::vector<std::string> warnings = model.texts("limitations");
  if (!ModelStore::has_passed(model))
    warnings.emplace_back(
        "The model has not passed review_causal_dag, so no one should act on this yet.");
  reply.insert({{"model_id", given.model_id},
                {"media", std::move(rows)},
                {"warnings", json::strings(warnings)}});
  outputs.add_to(reply);
  return reply;
}

}  // namespace

void add_budget_tool(mcp::Registry& registry, ModelStore& models) {
  using BudgetArgument = mcp::Argument<BudgetArguments>;
  registry.add(mcp::make_tool<BudgetArguments>(
      {.name = "simulate_budget",
       .title = "Find the best split of a budget",
       .toolset = "measure",
       .role = Role::kAnalyst,
       .risk = mcp::Risk::kServerStateWrite,
       .description = "Get the split of a fixed weekly budget that a marketing-mix model expects "
                      "most from, moving no medium by more than 30%, with each one's marginal ROI.",
       .example = R"({"model_id": "mmm_82c2a2a96e0eef80", "max_shift": 0.2})"},
      {BudgetArgument("model_id", &BudgetArguments::model_id, "From fit_mmm.").required(),
       BudgetArgument("weekly_budget", &BudgetArguments::weekly_budget,
                      "By default what is spent now."),
       BudgetArgument("max_shift", &BudgetArguments::max_shift,
                      "The most that any spend may change, as a fraction."),
       BudgetArgument("weeks", &BudgetArguments::weeks,
                      "How many of the latest weeks stand for now.")
           .between(1, 1600)},
      std::bind_front(simulate, std::ref(models))));
}

}  // namespace assay::marketing
