#include <fmt/core.h>

#include "base/time.h"
#include "features/sql_metrics/arithmetic.h"
#include "features/sql_metrics/schedule.h"
#include "features/sql_metrics/tools/common.h"
#include "features/sql_metrics/tools/tools.h"
#include "toolkit/paging.h"
#include "toolkit/scheduler.h"

namespace assay::sql_metrics {
namespace {

json::Object materialize(MetricsContext& feature, const Question& given, Call& call) {
  warehouse::QuerySession session(feature.warehouse, call.context, call.trail);
  const Observation made = feature.observations.observe(
      given, call.caller.id == toolkit::kScheduler ? "schedule" : "manual", session);
  json::Object reply = observation_entry(made);
  reply.insert({{"metric", made.metric}, {"warnings", made.facts["warnings"]}});
  return reply;
}

struct HistoryArguments {
  std::string name;
  std::int64_t limit = 50;
  std::string page_token;
};

json::Object history(MetricsContext& feature, const HistoryArguments& given, Call& call) {
  const std::string name = feature.metrics.past_name_of(given.name, call.context);
  json::Array entries;
  for (const Observation& observation :
       feature.observations.history(name, given.limit, call.context))
    entries.push_back(observation_entry(observation));
  const Observations::Series defaults{name};
  return toolkit::with_list(
      {{"metric", name}}, "observations", entries, feature.warehouse,
      feature.observations.withheld({&defaults, 1}, feature.warehouse, call.context),
      &given.page_token);
}

json::Object breaching(MetricsContext& feature, const toolkit::PageArguments& given, Call& call) {
  json::Array entries;
  const std::vector<Observations::Series> all = feature.observations.series(call.context);
  std::vector<std::string> warnings =
      feature.observations.withheld(all, feature.warehouse, call.context);
  for (const Observations::Series& series : all) {
    const auto latest = feature.observations.latest(series, call.context);
    // Nothing may ever observe other params again, so a new version ends their series.
    if (latest && !series.variant.empty() &&
        feature.definitions.get(snapshots::Kind::kMetric, series.metric).number !=
            latest->facts.integer("version"))
      continue;
    if (latest && latest->is_breaching()) entries.push_back(observation_entry(*latest));
    if (!latest) continue;
    std::optional<std::string> doubt;
    if (!latest->facts["error"].is_null()) {
      doubt = latest->facts.text("error");
    } else if (latest->facts["ok"] == true) {
      doubt = failed_input(series.metric, call.caller.database_role, feature.definitions,
                           feature.cubes, feature.warehouse);
    }
    if (doubt)
      warnings.push_back(fmt::format("{} may be breaching too. {}", series.metric, *doubt));
  }
  return toolkit::with_list({}, "breaching", entries, feature.warehouse, warnings,
                            &given.page_token);
}

struct ScoreboardArguments {
  std::string category;
  std::string grain = "month";
  std::int64_t periods = 6;
  std::string as_of;
};

// The first instant of each, oldest first.
std::vector<std::int64_t> period_starts(const ScoreboardArguments& given, std::int64_t end) {
  const std::optional<Grain> grain = grain_named(trim(given.grain));
  if (!grain || *grain < Grain::kDay)
    throw Error(ErrorCode::kInvalidArgument, "grain must be day, week, month, quarter or year.")
        .about("grain");
  std::vector<std::int64_t> starts;
  for (std::int64_t back = given.periods - 1; back >= 0; --back)
    starts.push_back(
        (Moment{end * 1000}.start_of(*grain) + Interval::of(*grain, -back)).microseconds / 1000);
  return starts;
}

json::Value trend_of(std::span<const json::Value> newest_first) {
  const auto now = newest_first.size() < 2 ? std::nullopt : warehouse::number_in(newest_first[0]);
  const auto before = now ? warehouse::number_in(newest_first[1]) : std::nullopt;
  if (!now || !before) return nullptr;
  const std::strong_ordering order = order_of(*now, *before);
  return std::is_gt(order) ? "up" : std::is_lt(order) ? "down" : "flat";
}

// Nothing for a series that has no observation in these periods.
std::optional<json::Object> score_row(const MetricsContext& feature,
                                      const Observations::Series& series,
                                      std::span<const std::int64_t> starts, std::int64_t end,
                                      const CallContext& context) {
  json::Array cells(starts.size());
  json::Array receipts(starts.size());
  std::vector<json::Value> values;
  std::set<std::int64_t> versions;
  json::Object row = {{"name", series.metric}};
  for (auto last = feature.observations.last(series, end, context);
       last && last->data_time >= starts.front();) {
    const std::size_t at = std::ranges::upper_bound(starts, last->data_time) - starts.begin() - 1;
    const json::Record& facts = last->facts;
    if (values.empty())
      row.insert(
          {{"params", facts["params"]}, {"latest", facts["value"]}, {"status", facts["status"]}});
    cells[at] = values.emplace_back(facts["value"]);
    receipts[at] = facts["result_id"];
    versions.insert(facts.integer("version"));
    last = feature.observations.last(series, starts[at] - 1, context);
  }
  if (values.empty()) return std::nullopt;
  row.insert({{"cells", std::move(cells)},
              {"trend", trend_of(values)},
              {"was_redefined", versions.size() > 1},
              {"result_ids", std::move(receipts)}});
  return row;
}

json::Object scoreboard(MetricsContext& feature, const ScoreboardArguments& given, Call& call) {
  const std::int64_t end = read_instant("as_of", given.as_of).value_or(unix_milliseconds());
  const std::vector<std::int64_t> starts = period_starts(given, end);
  json::Array periods;
  for (const std::int64_t start : starts) periods.emplace_back(format_instant(start).substr(0, 10));
  json::Object reply = {
      {"grain", to_lower(trim(given.grain))},
      {"periods", std::move(periods)},
      {"groups", json::Array()},
      {"truncated", false},
      {"warnings", json::Array()},
      {"render", json::Object{{"as", "kpi_matrix"},
                              {"note",
                               "Show a row for each metric and a column for each period. A "
                               "cell is the period's last observation, not its sum."}}}};

  std::map<std::string, snapshots::Category> categories =
      feature.definitions.categories(snapshots::Kind::kMetric);
  std::vector<Observations::Series> chosen = feature.observations.series(call.context);
  std::erase_if(chosen, [&](const Observations::Series& series) {
    return !snapshots::is_in(categories[series.metric], given.category);
  });
  reply["warnings"] =
      json::strings(feature.observations.withheld(chosen, feature.warehouse, call.context));
  std::map<std::pair<std::string, std::string>, json::Value> groups;
  toolkit::ReplyBudget budget(feature.warehouse.limits().reply_bytes * 7 / 8, reply);
  for (const Observations::Series& series : chosen) {
    const snapshots::Category& category = categories[series.metric];
    auto row = score_row(feature, series, starts, end, call.context);
    if (!row) continue;
    const snapshots::Definition definition = snapshots::Definition::read(
        feature.definitions.find(snapshots::Kind::kMetric, series.metric)
            .value_or(snapshots::Version())
            .body);
    row->insert({{"description", brief(definition.description, 160)},
                 {"metric_grain", json::string_or_null(definition.grain)}});
    json::Value& rows =
        groups.try_emplace({category.category, category.subcategory}, json::Array()).first->second;
    if (budget.add(rows, std::move(*row))) continue;
    reply["truncated"] = true;
    reply["warnings"].as_array().emplace_back(
        "Not every metric fits this reply. Give a category, or fewer periods.");
    break;
  }
  for (auto& [names, rows] : groups) {
    json::Object group;
    snapshots::add_category(group, {names.first, names.second});
    group["metrics"] = std::move(rows);
    reply["groups"].as_array().push_back(std::move(group));
  }
  if (groups.empty() && reply["warnings"].as_array().empty())
    reply["warnings"] =
        json::Array(1, "No observation falls in these periods. materialize_metric records one.");
  return reply;
}

}  // namespace

void add_history_tools(mcp::Registry& registry, MetricsContext& feature) {
  registry.add(mcp::make_tool<Question>(
      {.name = "materialize_metric",
       .title = "Record a metric's value",
       .toolset = "metrics",
       .role = Role::kAnalyst,
       .risk = Risk::kServerStateWrite,
       .description = "Compute a metric and record its value and verdict for good, for "
                      "metric_history, breaching_kpis and scoreboard.",
       .example = R"({"name": "late_long_flights"})"},
      question_arguments<Question>(), std::bind_front(materialize, std::ref(feature))));
  registry.add(mcp::make_tool<HistoryArguments>(
      {.name = "metric_history",
       .title = "Read a metric's recorded values",
       .toolset = "metrics",
       .role = Role::kViewer,
       .risk = Risk::kReadOnly,
       .description = "Get the recorded values of a metric over time, newest first, each with its "
                      "version, verdict and result_id.",
       .example = R"({"name": "late_long_flights"})"},
      {toolkit::name_argument<HistoryArguments>("The metric."),
       Argument<HistoryArguments>("limit", &HistoryArguments::limit, "Most observations.")
           .between(1, 500),
       toolkit::page_token_argument<HistoryArguments>()},
      std::bind_front(history, std::ref(feature))));
  registry.add(mcp::make_tool<toolkit::PageArguments>(
      {.name = "breaching_kpis",
       .title = "List failing KPIs",
       .toolset = "metrics",
       .role = Role::kViewer,
       .risk = Risk::kReadOnly,
       .description = "List the KPIs whose latest recorded value failed its check.",
       .example = R"({})"},
      {toolkit::page_token_argument<toolkit::PageArguments>()},
      std::bind_front(breaching, std::ref(feature))));
  using S = Argument<ScoreboardArguments>;
  registry.add(mcp::make_tool<ScoreboardArguments>(
      {.name = "scoreboard",
       .title = "Show KPIs by period",
       .toolset = "metrics",
       .role = Role::kViewer,
       .risk = Risk::kReadOnly,
       .description = "Get each KPI's last recorded value in each recent period, with its status "
                      "and trend, by category.",
       .example = R"({"grain": "week", "periods": 4})"},
      {S("category", &ScoreboardArguments::category, "Only this category."),
       S("grain", &ScoreboardArguments::grain, "day, week, month, quarter or year, in UTC."),
       S("periods", &ScoreboardArguments::periods, "How many.").between(1, 36),
       S("as_of", &ScoreboardArguments::as_of, "End at this ISO 8601 instant.")},
      std::bind_front(scoreboard, std::ref(feature))));
}

}  // namespace assay::sql_metrics
