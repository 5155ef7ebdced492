#include <cmath>
#include <numeric>

#include "base/nearest.h"
#include "base/time.h"
#include "base/wording.h"
#include "features/marketing/budget.h"
#include "features/marketing/tools/tools.h"

namespace assay::marketing {
namespace {

constexpr std::size_t kLeastReasonBytes = 20;

struct ReconcilingArguments {
  std::string model_id;
  std::string attribution_id;
  std::string method;
  std::string grain_justification;
  std::string selection_bias;
  json::Object costs;
  std::optional<double> claimed_credit;
};

// The two analyses, over the days on which there were conversions.
struct Overlap {
  Overlap(const json::Record& model, const json::Record& attribution) {
    const double start = std::floor(number_at(attribution.value(), "first") / kSecondsPerDay) -
                         static_cast<double>(model.integer("first_day"));
    const double end = std::floor(number_at(attribution.value(), "last") / kSecondsPerDay) + 1 -
                       static_cast<double>(model.integer("first_day"));
    const auto weeks = model.list("lift");
    for (std::size_t week = 0; week < weeks.size(); ++week) {
      // A week at either end counts by its days.
      const double first = 7 * static_cast<double>(week);
      const double part = std::max(std::min(end, first + 7) - std::max(start, first), 0.0) / 7;
      lift += part * weeks[week].to_number<double>();
      kpi += part * model.list("kpi_values")[week].to_number<double>();
    }
    const json::Value& totals = attribution["totals"];
    is_of_value = std::abs(number_at(totals, "value") - kpi) <
                  std::abs(number_at(totals, "conversions") - kpi);
    converted = number_at(totals, is_of_value ? "value" : "conversions");
    coverage = number_at(totals, is_of_value ? "tracked_value" : "tracked_conversions") / converted;
  }

  double lift = 0;
  double kpi = 0;
  bool is_of_value = false;  // Whether the KPI is the conversions' value, and not their count.
  double converted = 0;
  double coverage = 0;
};

Series column_of(std::span<const json::Value> rows, std::string_view method) {
  Series credits;
  for (const json::Value& row : rows) credits.push_back(number_at(row, method));
  return credits;
}

// Each method is held against the chosen one, on that one's first five channels.
Check check_stability(std::span<const json::Value> rows, const std::vector<std::string>& methods,
                      const std::string& chosen) {
  const char* fix =
      "Group the channels more coarsely, gather more conversions, or test the doubtful ones by "
      "experiment.";
  const auto rank = [](const Series& credits, std::size_t at) {
    return std::ranges::count_if(credits, [&](double other) { return other > credits[at]; });
  };
  const auto share = [](const Series& credits, std::size_t at) {
    return credits[at] / std::reduce(credits.begin(), credits.end());
  };
  const Series own = column_of(rows, chosen);
  for (const std::string& method : methods) {
    const Series other = column_of(rows, method);
    for (std::size_t at = 0; at < own.size(); ++at) {
      const std::string_view channel = json::text_of(rows[at].at("channel"));
      if (rank(own, at) < 5 && std::abs(rank(own, at) - rank(other, at)) > 2)
        return {"method_stability", false,
                fmt::format("{} and {} rank {} more than 2 places apart.", chosen, method, channel),
                fix};
      if (rank(own, at) == 0 && std::abs(share(own, at) - share(other, at)) > 0.25)
        return {"method_stability", false,
                fmt::format("{} and {} differ by more than 25 points on the share of {}.", chosen,
                            method, channel),
                fix};
    }
  }
  return {"method_stability", true, "The methods agree on the leading channels."};
}

std::vector<Check> checks_of(const ReconcilingArguments& given, const json::Record& model,
                             const json::Record& attribution, const Overlap& overlap) {
  const auto stated = [](const char* name, const char* argument, const std::string& text,
                         const char* fix) {
    const std::string said = wording::prose(argument, text, 2000);
    return Check{name, said.size() >= kLeastReasonBytes,
                 said.empty() ? std::string(argument) + " is not given." : said, fix};
  };
  const double tracked = number_at(attribution["totals"], "tracked_conversions");
  const double simultaneous = number_at(attribution.value(), "simultaneous");
  return {
      {"mmm_review", ModelStore::has_passed(model),
       ModelStore::has_passed(model) ? "The model passed its causal review."
                                     : "The model has not passed its causal review.",
       "Call review_causal_dag with the model_id."},
      {"conversion_consistency",
       std::abs(overlap.converted - overlap.kpi) <= 0.1 * std::abs(overlap.kpi),
       fmt::format("On the conversions' days they come to {:.6g}, and the KPI to {:.6g}.",
                   overlap.converted, overlap.kpi),
       "Attribute the same outcome that the model explains, within its weeks: they may differ by a "
       "tenth."},
      {"incrementality_bound", overlap.lift > 0 && given.claimed_credit.value_or(0) <= overlap.lift,
       fmt::format("The media's lift on those days is {:.6g}.", overlap.lift),
       "Claim no more for the touchpoints than the media's lift."},
      {"coverage", overlap.coverage >= 0.1,
       fmt::format("Journeys cover {:.1f}% of the outcome.", 100 * overlap.coverage),
       "With under a tenth tracked, choose a grain that joins more conversions to touches, or a "
       "longer lookback."},
      {"leakage", simultaneous <= tracked / 2,
       fmt::format("No touch after its conversion is counted. {:.0f} of {:.0f} conversions have "
                   "one at their own instant.",
                   simultaneous, tracked),
       "Those touches are likely the conversions themselves. Leave them out, or give times of "
       "day."},
      stated("identity_grain", "grain_justification", given.grain_justification,
             "Say in grain_justification why one id is one person who decides."),
      stated("selection_bias", "selection_bias", given.selection_bias,
             "Say in selection_bias how those who are touched differ from the rest, and what "
             "follows from it.")};
}

// Adds each priced channel's ROI, and the split of their total that this favours within the bound.
void add_reallocation(const json::Object& costs, json::Array& rows) {
  std::vector<std::string> names;
  for (const json::Value& row : rows) names.emplace_back(json::text_of(row.at("channel")));
  std::vector<json::Object*> priced;
  std::vector<Channel> channels;
  double total = 0;
  for (json::Value& row : rows)
    row.as_object().insert({{"cost", nullptr}, {"roi_proxy", nullptr}, {"proposed_cost", nullptr}});
  for (const auto& entry : costs) {
    const auto known = std::ranges::find(names, std::string_view(entry.key()));
    const double cost = number_at(costs, entry.key());
    if (known == names.end())
      throw Error(ErrorCode::kNotFound, "There is no channel " + abbreviate(entry.key()) + ".",
                  nearest_hint(entry.key(), names));
    if (!(cost > 0) || !std::isfinite(cost))
      throw Error(ErrorCode::kInvalidArgument,
                  "The cost of " + *known + " must be a number above 0.",
                  "Leave out a free channel.");
    json::Object& row = *priced.emplace_back(&rows[known - names.begin()].as_object());
    const double roi = number_at(row, "calibrated_credit") / cost;
    row["cost"] = figure(cost);
    row["roi_proxy"] = figure(roi);
    channels.push_back({cost * (1 - kMaxShift), cost * (1 + kMaxShift),
                        [roi](double spend) { return roi * spend; }});
    total += cost;
  }
  const Series spends = allocate(channels, total);
  for (std::size_t at = 0; at < priced.size(); ++at)
    (*priced[at])["proposed_cost"] = figure(spends[at]);
}

json::Object calibrate(ModelStore& models, const ReconcilingArguments& given,
                       const json::Record& attribution, const Overlap& overlap,
                       const std::string& method, mcp::Call& call) {
  const auto channels = attribution.list(overlap.is_of_value ? "values" : "channels");
  Series raw = column_of(channels, method);
  for (double& credit : raw) credit = std::max(credit, 0.0);
  const double explained = overlap.lift * overlap.coverage;
  const double all = std::reduce(raw.begin(), raw.end());
  json::Array rows;
  json::Array slices;
  for (std::size_t at = 0; at < raw.size(); ++at) {
    const json::Value credit = figure(raw[at] / all * explained);
    rows.push_back(json::Object{{"channel", channels[at].at("channel")},
                                {"raw_credit", figure(raw[at])},
                                {"calibrated_credit", credit}});
    slices.push_back(json::Object{{"channel", channels[at].at("channel")}, {"lift", credit}});
  }
  slices.push_back(json::Object{{"channel", "(unexplained or untracked)"},
                                {"lift", figure(overlap.lift - explained)}});
  if (!given.costs.empty()) add_reallocation(given.costs, rows);

  CallOutputs outputs(models.reports(), given.model_id + "+" + given.attribution_id,
                      "reconcile_measurement", read_origin(attribution), call);
  const std::string table = outputs.table("channels", rows);
  outputs.chart("allocation", {.result_id = outputs.table("allocation", slices),
                               .type = "bar",
                               .x_field = "channel",
                               .y_field = "lift",
                               .title = "The media's lift, by touchpoint"});
  if (!given.costs.empty()) {
    outputs.chart("roi_proxy", {.result_id = table,
                                .type = "bar",
                                .x_field = "channel",
                                .y_field = "roi_proxy",
                                .title = "Calibrated credit for each unit of cost"});
    outputs.chart("reallocation",
                  {.result_id = table,
                   .type = "bar",
                   .x_field = "channel",
                   .y_field = "cost,proposed_cost",
                   .title = "Cost now and proposed, within the bound on any shift"});
  }
  json::Object reply = {{"lift", figure(overlap.lift)},
                        {"coverage", figure(overlap.coverage)},
                        {"unexplained_or_untracked", figure(overlap.lift - explained)}};
  outputs.table("totals", json::Array(1, reply));
  reply["channels"] = std::move(rows);
  outputs.add_to(reply);
  return reply;
}

json::Object reconcile(ModelStore& models, const ReconcilingArguments& given, mcp::Call& call) {
  const json::Record model = models.open(given.model_id, kModelPrefix, call);
  const json::Record attribution = models.open(given.attribution_id, kAttributionPrefix, call);
  const std::vector<std::string> methods = attribution.texts("methods");
  if (methods.empty())
    throw Error(ErrorCode::kGateUnmet,
                "The attribution has too few conversions to give any credit.",
                "Attribute a longer period.");
  const std::string method = !given.method.empty()         ? to_lower(trim(given.method))
                             : contains(methods, "markov") ? "markov"
                                                           : "linear";
  if (!contains(methods, method))
    throw Error(ErrorCode::kInvalidArgument,
                "The attribution has no method " + abbreviate(method) + ".",
                "Choose from " + join(methods, ", ") + ".");
  const Overlap overlap(model, attribution);
  std::vector<Check> checks = checks_of(given, model, attribution, overlap);
  checks.push_back(check_stability(attribution.list(overlap.is_of_value ? "values" : "channels"),
                                   methods, method));

  json::Object reply = verdict_of(checks);
  const bool has_passed = reply["verdict"] == "PASS";
  const json::Object calibrated = has_passed
                                      ? calibrate(models, given, attribution, overlap, method, call)
                                      : json::Object{{"channels", json::Array()}};
  reply.insert({{"method", method}, {"unit", overlap.is_of_value ? "value" : "conversions"}});
  reply.insert(calibrated.begin(), calibrated.end());
  models.record_review(given.attribution_id, given.model_id, has_passed, call.caller);
  return reply;
}

}  // namespace

void add_reconciling_tool(mcp::Registry& registry, ModelStore& models) {
  using ReconcilingArgument = mcp::Argument<ReconcilingArguments>;
  registry.add(mcp::make_tool<ReconcilingArguments>(
      {.name = "reconcile_measurement",
       .title = "Reconcile a mix model with attribution",
       .toolset = "measure",
       .role = Role::kAnalyst,
       .risk = mcp::Risk::kServerStateWrite,
       .description = "Run eight checks on a marketing-mix model and an attribution together. On "
                      "PASS, split the model's lift among the touchpoints, with what stays "
                      "unexplained. A report that cites both needs that PASS.",
       .example = R"({"model_id": "mmm_82c2a2a96e0eef80", "attribution_id": )"
                  R"("mta_c423e765fcccbbac", "grain_justification": "Each buyer has one )"
                  R"(account.", "selection_bias": "Searchers were keen already, so this is )"
                  R"(an upper bound."})"},
      {ReconcilingArgument("model_id", &ReconcilingArguments::model_id, "From fit_mmm.").required(),
       ReconcilingArgument("attribution_id", &ReconcilingArguments::attribution_id,
                           "From attribute_conversions.")
           .required(),
       ReconcilingArgument("grain_justification", &ReconcilingArguments::grain_justification,
                           "Why its identity grain is the right one."),
       ReconcilingArgument(
           "selection_bias", &ReconcilingArguments::selection_bias,
           "How the touched differ from the untouched, and what was done about it."),
       ReconcilingArgument("method", &ReconcilingArguments::method,
                           "Whose credit to calibrate. By default markov, or else linear."),
       ReconcilingArgument("costs", &ReconcilingArguments::costs,
                           "Each paid channel's cost on those days, by name, for ROI and a "
                           "reallocation within 30%."),
       ReconcilingArgument(
           "claimed_credit", &ReconcilingArguments::claimed_credit,
           "A total that someone claims for the touchpoints, to hold against the lift.")},
      std::bind_front(reconcile, std::ref(models))));
}

}  // namespace assay::marketing
