#include <cmath>
#include <numeric>

#include "base/hash.h"
#include "base/time.h"
#include "base/wording.h"
#include "features/marketing/data/spine.h"
#include "features/marketing/tools/tools.h"
#include "query/warehouse/computed.h"
#include "toolkit/queries.h"

namespace assay::marketing {
namespace {

using mcp::Call;

constexpr std::array kFamilies = {"concave", "hill"};
constexpr std::size_t kSureWeeks = 60;

struct FitArguments {
  std::string sql;
  std::string result_id;
  std::string source;
  std::string database;
  json::Object params;
  std::string week_column = "week";
  std::string kpi;
  std::vector<std::string> media;
  std::vector<std::string> controls;
  std::string curve = "auto";
  std::optional<std::int64_t> harmonics;
  bool missing_kpi_is_zero = false;
  std::int64_t resamples = 200;
  std::int64_t seed = 1;
};

std::string date_of(const Spine& spine, std::size_t week) {
  return date_text(spine.first_day + (7 * static_cast<std::int64_t>(week)));
}

warehouse::ResultTable rows_of(const warehouse::Warehouse& warehouse, const FitArguments& given,
                               Call& call) {
  if (given.sql.empty() == given.result_id.empty())
    throw Error(ErrorCode::kInvalidArgument, "A model needs either sql or result_id.",
                "Give one of them.");
  warehouse::QueryRequest request = toolkit::request_of(given);
  request.lifts_row_ceiling = true;
  warehouse::ResultTable rows(given.sql.empty()
                                  ? warehouse.recall(given.result_id, call.caller, call.context)
                                  : warehouse.execute(toolkit::admit(warehouse, request, call),
                                                      2 * Spine::kMaxWeeks, call.caller));
  toolkit::note_receipt(rows.receipt(), call);
  return rows;
}

json::Array media_rows(const Spine& spine, const MixFit& fit) {
  double spent = 0;
  double lift = 0;
  for (std::size_t at = 0; at < fit.media.size(); ++at) {
    spent += spine.data.observed_total(spine.data.media[at].values);
    lift += fit.media[at].total;
  }
  json::Array rows;
  for (std::size_t at = 0; at < fit.media.size(); ++at) {
    const MixFit::Medium& medium = fit.media[at];
    const double spend = spine.data.observed_total(spine.data.media[at].values);
    rows.push_back(json::Object{
        {"medium", spine.data.media[at].name},
        {"spend", figure(spend)},
        {"contribution", figure(medium.total)},
        {"contribution_low", figure(medium.low)},
        {"contribution_high", figure(medium.high)},
        {"roi", figure(medium.total / spend)},
        {"roi_low", figure(medium.low / spend)},
        {"roi_high", figure(medium.high / spend)},
        {"spend_share", figure(spend / spent)},
        {"effect_share", figure(medium.total / lift)},
        {"decay", figure(medium.curve.decay)},
        {"shape", figure(medium.curve.shape)},
        {"half_saturation", figure(fit.family == Family::kHill ? medium.curve.scale : NAN)}});
  }
  return rows;
}

void add_outputs(const Spine& spine, const MixFit& fit, CallOutputs& outputs) {
  constexpr int kCurvePoints = 24;
  constexpr int kLags = 9;
  const std::string summary = outputs.table("media", media_rows(spine, fit));
  json::Array weekly;
  json::Array responses;
  json::Array decays;
  const auto add_weeks = [&](const std::string& name, const Series& values) {
    for (const std::size_t week : spine.data.observed)
      weekly.push_back(json::Object{{"week", date_of(spine, week)},
                                    {"medium", name},
                                    {"contribution", figure(values[week])}});
  };
  add_weeks("(baseline)", fit.baseline);
  for (std::size_t at = 0; at < fit.media.size(); ++at) {
    const Curve& curve = fit.media[at].curve;
    const Variable& medium = spine.data.media[at];
    add_weeks(medium.name, fit.media[at].contribution);
    const double peak = std::ranges::max(adstock_of(medium.values, curve.decay));
    for (int point = 0; point <= kCurvePoints; ++point) {
      const double spend = peak * point / kCurvePoints;
      responses.push_back(json::Object{{"medium", medium.name},
                                       {"weekly_spend", figure(spend)},
                                       {"response", figure(curve.response(spend))}});
    }
    for (int lag = 0; lag < kLags; ++lag)
      decays.push_back(json::Object{{"medium", medium.name},
                                    {"weeks_later", lag},
                                    {"remaining", figure(std::pow(curve.decay, lag))}});
  }
  outputs.chart("contributions", {.result_id = outputs.table("contributions", weekly),
                                  .type = "area",
                                  .x_field = "week",
                                  .y_field = "contribution",
                                  .series_field = "medium",
                                  .title = "Modelled " + abbreviate(spine.kpi) + " by week"});
  outputs.chart("shares", {.result_id = summary,
                           .type = "bar",
                           .x_field = "medium",
                           .y_field = "spend_share,effect_share",
                           .title = "Share of spend and of effect"});
  outputs.chart("response_curves", {.result_id = outputs.table("response_curves", responses),
                                    .type = "scatter",
                                    .x_field = "weekly_spend",
                                    .y_field = "response",
                                    .series_field = "medium",
                                    .title = "Response to a steady weekly spend"});
  outputs.chart("adstock", {.result_id = outputs.table("adstock", decays),
                            .type = "line",
                            .x_field = "weeks_later",
                            .y_field = "remaining",
                            .series_field = "medium",
                            .title = "What remains of a week's spend"});
}

// The weeks that the model misses by far more than it does the others.
std::vector<std::string> odd_weeks(const Spine& spine, const MixFit& fit) {
  constexpr double kTimesTheMedian = 7.5;  // Five standard deviations.
  Series misses;
  for (const std::size_t week : spine.data.observed) {
    double miss = spine.data.kpi[week] - fit.baseline[week];
    for (const MixFit::Medium& medium : fit.media) miss -= medium.contribution[week];
    misses.push_back(std::abs(miss));
  }
  Series sorted = misses;
  std::ranges::sort(sorted);
  std::vector<std::string> dates;
  for (std::size_t at = 0; at < misses.size(); ++at) {
    if (misses[at] > kTimesTheMedian * sorted[sorted.size() / 2] && fit.r_squared < 0.999)
      dates.push_back(date_of(spine, spine.data.observed[at]));
  }
  return dates;
}

std::vector<std::string> limitations_of(const Spine& spine, const MixFit& fit) {
  std::vector<std::string> found = spine.warnings;
  if (const std::vector<std::string> odd = odd_weeks(spine, fit); !odd.empty())
    found.push_back(
        "These weeks are far from the model, and can bend it: " + abbreviate(join(odd, ", "), 200) +
        ". Leave out one that is not over, and give a holiday a control.");
  if (fit.r_squared < 0.7)
    found.emplace_back(
        "The model explains little of the outcome, so an important cause is missing from it.");
  if (spine.data.observed.size() < kSureWeeks)
    found.push_back(fmt::format(
        "Directional only: the marketing-mix model has fewer than {} weeks.", kSureWeeks));
  for (const MixFit::Pair& pair : fit.collinear)
    found.push_back(
        fmt::format("{} moves closely with {}, so their shares are doubtful. Merge them, drop one, "
                    "or split by segment.",
                    pair.second, pair.first));
  for (std::size_t at = 0; at < fit.media.size(); ++at) {
    const Variable& medium = spine.data.media[at];
    const Series adstock = adstock_of(medium.values, fit.media[at].curve.decay);
    // Its first weeks start from nothing, whatever was spent before.
    const auto settled = std::span(adstock).subspan(adstock.size() / 10);
    if (fit.media[at].low <= 0) {
      found.push_back(medium.name + " may have no effect at all.");
    } else if (fit.media[at].high > 2 * fit.media[at].low) {
      found.push_back(
          medium.name +
          "'s contribution is known only to within a factor of two or worse. Quote its interval.");
    } else if (std::ranges::min(settled) > mean_of(settled) / 3) {
      found.push_back(medium.name +
                      " was never near zero, so its total rests on the curve's shape more than its "
                      "marginal effect does.");
    }
  }
  return found;
}

// Users' stores hold this shape: add to it, and never rename.
json::Object analysis_of(const Spine& spine, const MixFit& fit) {
  const auto numbers = [](const Series& values) {
    return json::Array(values.begin(), values.end());
  };
  json::Array media;
  for (std::size_t at = 0; at < fit.media.size(); ++at) {
    const Curve& curve = fit.media[at].curve;
    media.push_back(json::Object{{"name", spine.data.media[at].name},
                                 {"spend", numbers(spine.data.media[at].values)},
                                 {"decay", curve.decay},
                                 {"shape", curve.shape},
                                 {"scale", curve.scale},
                                 {"amplitude", curve.amplitude}});
  }
  json::Array controls;
  for (const Variable& context : spine.data.controls) controls.emplace_back(context.name);
  Series lift(spine.data.kpi.size());
  for (const MixFit::Medium& medium : fit.media)
    std::ranges::transform(lift, medium.contribution, lift.begin(), std::plus());
  return {{"kpi", spine.kpi},
          {"first_day", spine.first_day},
          {"created_at", unix_milliseconds()},
          {"observed", json::Array(spine.data.observed.begin(), spine.data.observed.end())},
          {"kpi_values", numbers(spine.data.kpi)},
          {"lift", numbers(lift)},
          {"is_hill", fit.family == Family::kHill},
          {"media", std::move(media)},
          {"controls", std::move(controls)},
          {"has_season", fit.harmonics > 0},
          {"limitations", json::strings(limitations_of(spine, fit))}};
}

json::Object fit_mmm(ModelStore& models, const FitArguments& given, Call& call) {
  const warehouse::Warehouse& warehouse = models.reports().warehouse;
  MixOptions options{.harmonics = given.harmonics,
                     .resamples = static_cast<int>(given.resamples),
                     .seed = static_cast<std::uint64_t>(given.seed)};
  if (const std::size_t curve =
          wording::choice("curve", given.curve, std::array{"concave", "hill", "auto"});
      curve < kFamilies.size())
    options.family = static_cast<Family>(curve);
  const warehouse::ResultTable rows = rows_of(warehouse, given, call);
  const Spine spine = make_spine(
      rows, {given.week_column, given.kpi, given.media, given.controls, given.missing_kpi_is_zero});
  const MixFit fit = fit_mix(spine.data, options, warehouse.timed_for_background(call.context));

  const std::string id = random_id(kModelPrefix);
  warehouse.receipts().cite(rows.receipt().id, call.caller);
  json::Object analysis = analysis_of(spine, fit);
  analysis["origin"] = write_origin(rows.receipt());
  models.keep(id, analysis, call.caller);
  CallOutputs outputs(models.reports(), id, "fit_mmm", rows.receipt(), call);
  add_outputs(spine, fit, outputs);

  json::Array collinear;
  for (const MixFit::Pair& pair : fit.collinear)
    collinear.push_back(json::Object{
        {"first", pair.first}, {"second", pair.second}, {"correlation", figure(pair.correlation)}});
  double lift = 0;
  for (const MixFit::Medium& medium : fit.media) lift += medium.total;
  const json::Object totals = {{"weeks", spine.data.observed.size()},
                               {"kpi_total", figure(spine.data.observed_total(spine.data.kpi))},
                               {"baseline", figure(spine.data.observed_total(fit.baseline))},
                               {"lift", figure(lift)},
                               {"r_squared", figure(fit.r_squared)}};
  outputs.table("totals", json::Array(1, totals));
  std::vector<std::string> warnings = limitations_of(spine, fit);

  warnings.insert(warnings.end(), rows.receipt().warnings.begin(), rows.receipt().warnings.end());
  json::Object reply = {
      {"model_id", id},
      {"directional", spine.data.observed.size() < kSureWeeks},
      {"curve", kFamilies.at(static_cast<std::size_t>(fit.family))},
      {"holdout", json::Object{{"weeks", fit.holdout_weeks},
                               {"concave_mae", figure(fit.holdout_errors[0])},
                               {"hill_mae", figure(fit.holdout_errors[1])}}},
      {"media", media_rows(spine, fit)},
      {"collinear", std::move(collinear)},
      {"input_result_id", rows.receipt().id},
      {"next_step", "No report can cite this until review_causal_dag has passed its model_id."},
      {"warnings", json::strings(warnings)}};
  reply.insert(totals.begin(), totals.end());
  outputs.add_to(reply);
  return reply;
}

}  // namespace

void add_fit_tool(mcp::Registry& registry, ModelStore& models) {
  using FitArgument = mcp::Argument<FitArguments>;
  registry.add(mcp::make_tool<FitArguments>(
      {.name = "fit_mmm",
       .title = "Fit a marketing-mix model",
       .toolset = "measure",
       .role = Role::kAnalyst,
       .risk = mcp::Risk::kServerStateWrite,
       .description = "Estimate what each medium's spend added to a weekly KPI (MMM), with "
                      "adstock, saturation, trend, season and controls fitted jointly. Gives "
                      "contributions with 90% intervals, ROI, receipts and charts.",
       .example = R"({"sql": "SELECT * FROM weekly_sales", "kpi": "sales", "media": ["tv", )"
                  R"("search"], "controls": ["price"]})"},
      {FitArgument("sql", &FitArguments::sql, "A SELECT with a row for each week."),
       FitArgument("result_id", &FitArguments::result_id, "In place of sql."),
       FitArgument("kpi", &FitArguments::kpi, "The outcome's column.").required(),
       FitArgument("media", &FitArguments::media, "The columns of spend.").required(),
       FitArgument("controls", &FitArguments::controls, "Columns of other causes, such as price."),
       FitArgument("week_column", &FitArguments::week_column, "That of the week's date."),
       FitArgument("curve", &FitArguments::curve,
                   "concave, hill, or auto for the one that predicts the last fifth best."),
       FitArgument("harmonics", &FitArguments::harmonics,
                   "Yearly waves in the baseline. By default one for each year of data, up to 2.")
           .between(0, 6),
       FitArgument("missing_kpi_is_zero", &FitArguments::missing_kpi_is_zero,
                   "Otherwise a week without a KPI is not fitted."),
       FitArgument("resamples", &FitArguments::resamples, "For the intervals.").between(20, 2000),
       FitArgument("seed", &FitArguments::seed, "The same seed gives the same intervals."),
       toolkit::source_argument<FitArguments>(), toolkit::database_argument<FitArguments>(),
       FitArgument("params", &FitArguments::params, "Values for {name:Type} placeholders.")},
      std::bind_front(fit_mmm, std::ref(models))));
}

}  // namespace assay::marketing
