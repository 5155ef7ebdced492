#include <cmath>
#include <numeric>

#include "base/hash.h"
#include "base/time.h"
#include "base/wording.h"
#include "features/marketing/data/journeys.h"
#include "features/marketing/tools/tools.h"
#include "toolkit/queries.h"

namespace assay::marketing {
namespace {

constexpr std::array kGrains = {"wallet", "app_user", "safe",   "owner", "session",
                                "user",   "account",  "device", "other"};
constexpr std::array<std::int64_t, 4> kSweptDays = {7, 14, 30, 60};
constexpr double kLeastForRules = 30;
constexpr double kLeastForModels = 500;

struct AttributionArguments {
  std::string touches_sql;
  std::string conversions_sql;
  std::string identity_grain;
  std::int64_t lookback_days = 30;
  double half_life_days = 7;
  bool sweep = true;
  std::string source;
  std::string database;
};

// Each method's shares of the tracked conversions and of their value, as far as the volume bears.
struct Credits {
  explicit Credits(const Tally& tally) {
    const std::size_t count = tally.channels.size();
    for (std::size_t rule = 0; rule < kRules.size() && tally.all.conversions >= kLeastForRules;
         ++rule) {
      Method& method = methods.emplace_back(kRules.at(rule));
      for (const Tally::Channel& channel : tally.channels) {
        method.conversions.push_back(channel.conversions.at(rule));
        method.value.push_back(channel.value.at(rule));
      }
    }
    if (tally.all.conversions < kLeastForModels) return;
    removal_effects = tally.transitions.removal_effects();
    add_scaled("markov", removal_effects, tally);
    if (count <= kMaxShapleyChannels)
      methods.push_back({"shapley", shapley_credit(tally.by_set, count, &Outcomes::conversions),
                         shapley_credit(tally.by_set, count, &Outcomes::value)});
  }

  void add_scaled(const char* name, const Series& weights, const Tally& tally) {
    const double total = std::reduce(weights.begin(), weights.end());
    Method& method = methods.emplace_back(name);
    for (const double weight : weights) {
      method.conversions.push_back(weight / total * tally.all.conversions);
      method.value.push_back(weight / total * tally.value);
    }
  }

  struct Method {
    std::string name;
    Series conversions;
    Series value;
  };

  std::vector<Method> methods;
  Series removal_effects;
};

json::Array channel_rows(const Journeys& journeys, const Tally& tally, const Credits& credits,
                         bool of_value) {
  json::Array rows;
  for (std::size_t at = 0; at < tally.channels.size(); ++at) {
    json::Object row = {{"channel", journeys.channels()[at]},
                        {"touches", figure(tally.channels[at].touches)}};
    for (const Credits::Method& method : credits.methods)
      row[method.name] = figure((of_value ? method.value : method.conversions)[at]);
    if (!credits.removal_effects.empty() && !of_value)
      row["removal_effect"] = figure(credits.removal_effects[at]);
    rows.push_back(std::move(row));
  }
  return rows;
}

// Returns each lookback's coverage.
json::Array sweep(const Journeys& journeys, const Tally& own, const AttributionArguments& given,
                  CallOutputs& outputs) {
  json::Array shares;
  json::Array coverage;
  for (const std::int64_t days : kSweptDays) {
    warehouse::Receipt ignored;
    const Tally tally =
        days == given.lookback_days ? own : journeys.tally(days, given.half_life_days, ignored);
    coverage.push_back(
        json::Object{{"lookback_days", days},
                     {"tracked_conversions", figure(tally.all.conversions)},
                     {"coverage", figure(tally.all.conversions / journeys.conversions().count)}});
    for (std::size_t at = 0; at < tally.channels.size(); ++at) {
      json::Object row = {{"lookback_days", days}, {"channel", journeys.channels()[at]}};
      for (std::size_t rule = 0; rule < kRules.size(); ++rule)
        row[std::string(kRules.at(rule)) + "_share"] =
            figure(tally.all.conversions < kLeastForRules
                       ? NAN
                       : tally.channels[at].conversions.at(rule) / tally.all.conversions);
      shares.push_back(std::move(row));
    }
  }
  const std::string table = outputs.table("lookback_sweep", shares);
  constexpr std::size_t kMostSeries = 50;
  if (own.channels.size() <= kMostSeries)
    outputs.chart("lookback_sweep", {.result_id = table,
                                     .type = "line",
                                     .x_field = "lookback_days",
                                     .y_field = "linear_share",
                                     .series_field = "channel",
                                     .title = "Linear share by lookback"});
  return coverage;
}

std::vector<std::string> warnings_of(const Tally& tally) {
  std::vector<std::string> found;
  const double tracked = tally.all.conversions;
  if (tracked < kLeastForRules) {
    found.emplace_back(
        "With fewer than 30 tracked conversions, the touches are only described, and given no "
        "credit.");
  } else if (tracked < kLeastForModels) {
    found.emplace_back("With fewer than 500 tracked conversions, Markov and Shapley are left out.");
  } else if (tally.channels.size() > kMaxShapleyChannels) {
    found.push_back(fmt::format(
        "Shapley is left out, since there are more than {} channels. Group the small ones.",
        kMaxShapleyChannels));
  }
  if (tally.ties > 0)
    found.push_back(
        fmt::format("{:.0f} touches share their instant with one of another channel, so they were "
                    "put in an arbitrary order that favours none.",
                    tally.ties));
  if (tracked > 0 && tally.all.journeys == tracked)
    found.emplace_back(
        "Every journey converts. Give the touches of those who did not convert too, or Markov and "
        "Shapley say little.");
  return found;
}

json::Object attribute(ModelStore& models, const AttributionArguments& given, mcp::Call& call) {
  const std::string grain = wording::one_of("identity_grain", given.identity_grain, kGrains);
  if (given.half_life_days < 0.01 || given.half_life_days > 3650)
    throw Error(ErrorCode::kInvalidArgument, "half_life_days must be from 0.01 to 3650.");
  warehouse::QuerySession session(models.reports().warehouse, call.context, call.trail);
  const Journeys journeys({given.touches_sql, given.source, given.database},
                          {given.conversions_sql, given.source, given.database}, session);
  const Journeys::Conversions& all = journeys.conversions();
  if (all.count == 0)
    throw Error(ErrorCode::kInvalidArgument, "conversions_sql gives no rows.",
                "Check its filters.");
  warehouse::Receipt origin;
  const Tally tally = journeys.tally(given.lookback_days, given.half_life_days, origin);
  const Credits credits(tally);
  std::vector<std::string> methods;
  methods.reserve(credits.methods.size());
  for (const Credits::Method& method : credits.methods) methods.push_back(method.name);

  const std::string id = random_id(kAttributionPrefix);
  const json::Array channels = channel_rows(journeys, tally, credits, /*of_value=*/false);
  const json::Array values = channel_rows(journeys, tally, credits, /*of_value=*/true);
  json::Object totals = {{"conversions", figure(all.count)},
                         {"tracked_conversions", figure(tally.all.conversions)},
                         {"coverage", figure(tally.all.conversions / all.count)},
                         {"journeys", figure(tally.all.journeys)},
                         {"value", figure(all.has_value ? all.value : NAN)},
                         {"tracked_value", figure(all.has_value ? tally.value : NAN)},
                         {"lookback_days", given.lookback_days}};
  const std::string limitation = fmt::format(
      "Attribution is observational, and shows no cause. At the grain {}, it covers {:.0f} of "
      "{:.0f} conversions.",
      grain, tally.all.conversions, all.count);
  // Users' stores hold this shape: add to it, and never rename.
  models.keep(id,
              {{"origin", write_origin(origin)},
               {"totals", totals},
               {"created_at", unix_milliseconds()},
               {"channels", channels},
               {"values", values},
               {"methods", json::strings(methods)},
               {"grain", grain},
               {"first", all.first},
               {"last", all.last},
               {"simultaneous", tally.simultaneous},
               {"limitations", json::strings({&limitation, 1})}},
              call.caller);

  CallOutputs outputs(models.reports(), id, "attribute_conversions", origin, call);
  outputs.chart("credit", {.result_id = outputs.table("channels", channels),
                           .type = "bar",
                           .x_field = "channel",
                           .y_field = methods.empty() ? "touches" : join(methods, ","),
                           .title = methods.empty() ? "Touches by channel"
                                                    : "Conversions credited, by method"});
  if (all.has_value && !methods.empty()) outputs.table("values", values);
  outputs.table("totals", json::Array(1, totals));
  std::vector<std::string> warnings = warnings_of(tally);
  warnings.insert(warnings.end(), journeys.warnings().begin(), journeys.warnings().end());
  warnings.insert(warnings.end(), origin.warnings.begin(), origin.warnings.end());
  json::Object reply = {
      {"attribution_id", id},
      {"identity_grain", grain},
      {"methods", json::strings(methods)},
      {"channels", channels},
      {"sweep",
       given.sweep && !methods.empty() ? sweep(journeys, tally, given, outputs) : json::Array()},
      {"note", limitation},
      {"warnings", json::strings(warnings)}};
  reply.insert(totals.begin(), totals.end());
  outputs.add_to(reply);
  return reply;
}

}  // namespace

void add_attribution_tool(mcp::Registry& registry, ModelStore& models) {
  using AttributionArgument = mcp::Argument<AttributionArguments>;
  registry.add(mcp::make_tool<AttributionArguments>(
      {.name = "attribute_conversions",
       .title = "Credit conversions to touchpoints",
       .toolset = "measure",
       .role = Role::kAnalyst,
       .risk = mcp::Risk::kServerStateWrite,
       .description = "Multi-touch attribution (MTA): split conversions among the channels that "
                      "came before them, by first, last, linear, time decay, Markov and Shapley, "
                      "with coverage, receipts and charts.",
       .example = R"({"touches_sql": "SELECT user_id, touched_at, channel FROM touches", )"
                  R"("conversions_sql": "SELECT user_id, converted_at FROM conversions", )"
                  R"("identity_grain": "user"})"},
      {AttributionArgument(
           "touches_sql", &AttributionArguments::touches_sql,
           "A SELECT of user_id, touched_at and channel, also of those who never converted.")
           .required(),
       AttributionArgument("conversions_sql", &AttributionArguments::conversions_sql,
                           "A SELECT of user_id, converted_at and optionally value.")
           .required(),
       AttributionArgument(
           "identity_grain", &AttributionArguments::identity_grain,
           "What a user_id is: user, account, device, session, app_user, wallet, safe, owner or "
           "other.")
           .required(),
       AttributionArgument("lookback_days", &AttributionArguments::lookback_days,
                           "How long before a conversion a touch counts.")
           .between(1, 3650),
       AttributionArgument("half_life_days", &AttributionArguments::half_life_days,
                           "After which a touch has half its weight, in time_decay."),
       AttributionArgument("sweep", &AttributionArguments::sweep,
                           "Also try 7, 14, 30 and 60 days. Each reads all the touches again."),
       toolkit::source_argument<AttributionArguments>(),
       toolkit::database_argument<AttributionArguments>()},
      std::bind_front(attribute, std::ref(models))));
}

}  // namespace assay::marketing
