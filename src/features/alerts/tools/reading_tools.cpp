#include "base/calendar/instant.h"
#include "base/time.h"
#include "features/alerts/tools/access.h"
#include "features/alerts/tools/tools.h"
#include "features/snapshots/tools/replies.h"
#include "features/sql_metrics/tools/common.h"
#include "query/warehouse/kept_policy.h"
#include "toolkit/listing.h"
#include "toolkit/paging.h"
#include "toolkit/queries.h"

namespace assay::alerts {
namespace {

using mcp::Argument;
using mcp::Call;
using mcp::Risk;

json::Object rule_entry(const Alerts& alerts, const Rule& rule, const Switches& switches,
                        const CallContext& context) {
  const AlertState state = alerts.state_to_show(rule, context);
  const std::int64_t muted_until = switches.muted_until(rule);
  json::Object entry = rule.describe();
  entry.insert(
      {{"enabled", switches.is_enabled(rule)},
       {"muted", muted_until != 0},
       {"muted_until", instant_or_null(muted_until == Switches::kForEver ? 0 : muted_until)},
       {"cadence_tier", name_of(switches.tier_of(rule))},
       {"breaching", state.breaching()},
       {"entities", state.entities.size()},
       {"pending", state.pending.size()},
       {"last_fired", instant_or_null(state.fired_at)},
       {"last_error", json::string_or_null(state.error)}});
  if (alerts.withheld(state, context)) entry["breaching"] = entry["entities"] = nullptr;
  return entry;
}

// A webhook's host stands in its rule, and in what came of each delivery.
void hide_hosts(json::Object& object) {
  for (auto& member : object) {
    json::Value& value = member.value();
    if (is_one_of(member.key(), {"host", "action_output"})) value = nullptr;
    for (json::Value& item :
         value.is_array() ? std::span(value.get_array()) : std::span(&value, 1)) {
      if (item.is_object()) hide_hosts(item.get_object());
    }
  }
}

struct ListArguments {
  std::string category;
  std::optional<bool> enabled;
  std::optional<bool> muted;
  std::string tier;
  std::string search;
  std::int64_t limit = 50;
  std::string page_token;
};

json::Object list_alerts(sql_metrics::MetricsContext& metrics, Alerts& alerts,
                         const ListArguments& given, Call& call) {
  const auto tier = given.tier.empty() ? std::nullopt : std::optional(tier_named(given.tier));
  const Switches switches = alerts.alert_store().switches();
  const Alerts::Rules rules = alerts.rules(call.context);
  std::vector<const Rule*> chosen;
  for (const Rule& rule : *rules) {
    const bool is_muted = switches.muted_until(rule) != 0;
    if (snapshots::is_in({rule.category}, given.category) &&
        toolkit::has_words(rule.name + " " + rule.description, given.search) &&
        given.enabled != !switches.is_enabled(rule) && given.muted != !is_muted &&
        tier.value_or(switches.tier_of(rule)) == switches.tier_of(rule))
      chosen.push_back(&rule);
  }
  const auto item = [&](std::size_t at) {
    return rule_entry(alerts, *chosen[at], switches, call.context);
  };
  return toolkit::with_page({{"alerts_enabled", switches.are_all_enabled()}},
                            {"alerts", chosen.size(), item, static_cast<std::size_t>(given.limit),
                             "alerts", given.page_token, "count"},
                            alerts.warnings(call.context), metrics.warehouse.limits().reply_bytes);
}

void screen_error(const warehouse::Warehouse& warehouse, json::Value& failure,
                  const CallContext& context) {
  json::Value& error = failure.at("error");
  error = json::string_or_null(
      warehouse::stored_error(warehouse, std::string(json::text_of(error)), context));
}

// The notices that wait come first, and then the events.
json::Array events_of(const warehouse::Warehouse& warehouse, Alerts& alerts,
                      const std::string& rule, std::int64_t limit, const CallContext& context) {
  AlertStore& alert_store = alerts.alert_store();
  json::Array events;
  for (const std::string& name : alert_store.rules_with_pending()) {
    if (!rule.empty() && name != rule) continue;
    std::vector<Notice> pending = alert_store.state(name).state.pending;
    std::ranges::reverse(pending);
    for (const Notice& notice : pending) {
      if (std::ssize(events) < limit && !alert_store.has_event(notice.key))
        events.push_back(
            event_of(name, notice, notice.attempts == 0 ? "queued" : "retrying", "", notice.at));
    }
  }
  for (json::Object& event : alert_store.events(rule, limit - std::ssize(events)))
    events.push_back(std::move(event));
  const auto is_barred = [&](const json::Value& event) {
    const std::string id(json::text_of(event.at("result_id")));
    return !id.empty() && !warehouse.may_still_read(
                              warehouse::without_maker(warehouse.receipts().origins(id)), context);
  };
  events.erase(std::ranges::remove_if(events, is_barred).begin(), events.end());
  for (json::Value& event : events) {
    if (event.at("transition") == "error") screen_error(warehouse, event, context);
  }
  return events;
}

json::Object get_alert(sql_metrics::MetricsContext& metrics, Alerts& alerts,
                       const toolkit::NameArguments& given, Call& call) {
  constexpr std::int64_t kRecentEvents = 10;
  const Rule rule = alerts.rule(given.name, call.context);
  json::Object reply = rule_entry(alerts, rule, alerts.alert_store().switches(), call.context);
  const std::vector<snapshots::Version> history =
      metrics.definitions.history(snapshots::Kind::kAlert, rule.name);
  const json::Object state = {{"breaching", reply["breaching"]},
                              {"entities", reply["entities"]},
                              {"last_fired", reply["last_fired"]}};
  reply.insert({{"rule", rule.describe()},
                {"warnings", json::strings(alerts.warnings(call.context, rule.name))},
                {"state", state},
                {"version", history.empty() ? 0 : history.front().number},
                {"versions", snapshots::version_entries(history)},
                {"recent_events",
                 events_of(metrics.warehouse, alerts, rule.name, kRecentEvents, call.context)}});
  return reply;
}

struct StateArguments {
  std::string name;
  std::int64_t limit = 200;
  std::string page_token;
};

json::Object alert_state(sql_metrics::MetricsContext& metrics, Alerts& alerts,
                         const StateArguments& given, Call& call) {
  const Rule rule = alerts.rule(given.name, call.context);
  const AlertState state = alerts.state_to_show(rule, call.context);
  std::vector<std::pair<std::string, AlertState::Entity>> entities(state.entities.begin(),
                                                                   state.entities.end());
  std::ranges::stable_partition(entities, [](const auto& each) { return each.second.is_failing; });
  const auto item = [&](std::size_t at) {
    const auto& [key, entity] = entities[at];
    return json::Object{{"entity_key", key},
                        {"last_status", entity.is_failing ? "fail" : "pass"},
                        {"score", entity.score},
                        {"consecutive", entity.consecutive},
                        {"last_changed_at", instant_or_null(entity.changed_at)},
                        {"last_fired_at", instant_or_null(entity.fired_at)}};
  };
  const std::vector<std::string> warnings = alerts.warnings(call.context, rule.name);
  return toolkit::with_page(
      {{"alert", rule.name}},
      {"entities", entities.size(), item, static_cast<std::size_t>(given.limit), rule.name,
       given.page_token, "count"},
      warnings, metrics.warehouse.limits().reply_bytes);
}

struct EventArguments {
  std::string name;
  std::int64_t limit = 50;
};

json::Object alert_events(sql_metrics::MetricsContext& metrics, Alerts& alerts,
                          const EventArguments& given, Call& call) {
  const std::string rule = given.name.empty() ? "" : alerts.rule(given.name, call.context).name;
  return toolkit::with_list({}, "events",
                            events_of(metrics.warehouse, alerts, rule, given.limit, call.context),
                            metrics.warehouse);
}

struct SweepArguments {
  std::int64_t limit = 40;
};

json::Object sweep_runs(sql_metrics::MetricsContext& metrics, Alerts& alerts,
                        const SweepArguments& given, Call& call) {
  std::vector<json::Object> sweeps = alerts.alert_store().sweeps(given.limit);
  for (json::Object& sweep : sweeps) {
    if (!json::member(sweep, "first_errors").is_array()) continue;
    for (json::Value& failure : sweep["first_errors"].get_array())
      screen_error(metrics.warehouse, failure, call.context);
  }
  return toolkit::with_list({}, "sweeps", json::Array(sweeps.begin(), sweeps.end()),
                            metrics.warehouse);
}

json::Object breaching_alerts(sql_metrics::MetricsContext& metrics, Alerts& alerts,
                              const toolkit::PageArguments& given, Call& call) {
  const Switches switches = alerts.alert_store().switches();
  const Alerts::Rules rules = alerts.rules(call.context);
  const std::vector<std::string> warnings = alerts.warnings(call.context);
  json::Array entries;
  for (const Rule& rule : *rules) {
    const AlertState state = alerts.state_to_show(rule, call.context);
    if (!switches.is_enabled(rule) || state.breaching() == 0) continue;
    json::Value worst;
    for (const auto& [key, entity] : state.entities) {
      if (entity.is_failing && is_worse(rule.condition, entity.score, worst)) worst = entity.score;
    }
    entries.push_back(json::Object{{"name", rule.name},
                                   {"description", brief(rule.description, 160)},
                                   {"breaching_entities", state.breaching()},
                                   {"worst_score", worst},
                                   {"muted", switches.muted_until(rule) != 0},
                                   {"last_fired", instant_or_null(state.fired_at)}});
  }
  return toolkit::with_list({}, "breaching", entries, metrics.warehouse, warnings,
                            &given.page_token);
}

struct ConditionArguments {
  std::string query;
  std::string expr;
  std::optional<double> threshold;
  std::string compare = "gte";
  std::string source;
  std::string database;
};

json::Object preview_condition(sql_metrics::MetricsContext& metrics,
                               const ConditionArguments& given, Call& call) {
  Condition condition{.sql = given.query,
                      .source = given.source,
                      .database = given.database,
                      .expr = std::string(trim(given.expr)),
                      .compare = to_lower(trim(given.compare))};
  if (!contains(kComparisons, condition.compare))
    throw Error(ErrorCode::kInvalidArgument, "compare must be gte, gt, lte or lt.");
  if (given.threshold) condition.threshold = warehouse::number_in(*given.threshold);
  condition.may_lack_test = true;
  warehouse::QuerySession session(metrics.warehouse, call.context, call.trail);
  ConditionResult evaluated;
  try {
    evaluated = evaluate(condition, /*is_aggregate=*/false, metrics.metrics, session);
  } catch (const Error& error) {
    using enum ErrorCode;
    if (contains(
            std::array{kTimeout, kCancelled, kUnavailable, kInternal, kNotReadOnly, kNotAllowed},
            error.code()))
      throw;
    return {
        {"valid", false}, {"error", error.with_hint()}, {"rows", json::Array()}, {"breaching", 0}};
  }
  metrics.warehouse.receipts().save(evaluated.rows.result(), call.caller);
  session.note(evaluated.rows.receipt());
  json::Array failing;
  json::Array others;
  for (const auto& [key, result] : evaluated.results) {
    const char* status = !result.is_failing ? "" : *result.is_failing ? "fail" : "pass";
    (result.is_failing == true ? failing : others)
        .push_back(json::Object{{"entity_key", key},
                                {"score", result.score},
                                {"status", json::string_or_null(status)}});
  }
  json::Object reply = {{"valid", true},
                        {"breaching", failing.size()},
                        {"columns", json::strings(evaluated.rows.names())},
                        {"result_id", evaluated.rows.receipt().id}};
  failing.insert(failing.end(), others.begin(), others.end());
  return toolkit::with_list(std::move(reply), "rows", failing, metrics.warehouse,
                            evaluated.rows.receipt().warnings);
}

struct PreviewArguments {
  std::string metric;
};

json::Object preview_metric(sql_metrics::MetricsContext& metrics, const PreviewArguments& given,
                            Call& call) {
  warehouse::QuerySession session(metrics.warehouse, call.context, call.trail);
  const std::int64_t now = unix_milliseconds();
  const auto evaluation = metrics.metrics.open({given.metric}, session, now);
  json::Object observation = {{"value", evaluation->value()},
                              {"metric_version", sql_metrics::or_null(evaluation->facts().version)},
                              {"data_as_of", format_instant(now)},
                              {"snapshot_at", instant_or_null(evaluation->facts().snapshot_time)},
                              {"result_id", evaluation->total().receipt().id}};
  sql_metrics::add_verdict(observation, evaluation->check());
  return {{"metric", evaluation->facts().name}, {"observation", std::move(observation)}};
}

}  // namespace

void add_alert_reading_tools(mcp::Registry& registry, sql_metrics::MetricsContext& metrics,
                             Alerts& alerts) {
  const auto viewing = [&](auto handler) {
    return [&metrics, &alerts, handler](const auto& given, Call& call) {
      check_may_see_alerts(call);
      json::Object reply = handler(metrics, alerts, given, call);
      if (call.caller.role < Role::kAnalyst) hide_hosts(reply);
      return reply;
    };
  };
  using L = Argument<ListArguments>;
  registry.add(mcp::make_tool<ListArguments>(
      {.name = "list_alerts",
       .title = "List alert rules",
       .toolset = "alerts",
       .role = Role::kViewer,
       .risk = Risk::kReadOnly,
       .description = "List the alert rules, with how many entities of each are failing.",
       .example = R"({})"},
      {L("category", &ListArguments::category, "Only this category."),
       L("enabled", &ListArguments::enabled, "Only those that are, or are not."),
       L("muted", &ListArguments::muted, "Only those that are, or are not."),
       L("tier", &ListArguments::tier, "fast, normal or slow."),
       L("search", &ListArguments::search, "Only those whose name or description has these words."),
       L("limit", &ListArguments::limit, "Most rules a page.").between(1, 500),
       toolkit::page_token_argument<ListArguments>()},
      viewing(list_alerts)));
  registry.add(mcp::make_tool<toolkit::NameArguments>(
      {.name = "get_alert",
       .title = "Read an alert rule",
       .toolset = "alerts",
       .role = Role::kViewer,
       .risk = Risk::kReadOnly,
       .description = "Get an alert's rule, its state, its recent events and its versions.",
       .example = R"({"name": "late_departures"})"},
      {toolkit::name_argument<toolkit::NameArguments>("The alert.")}, viewing(get_alert)));
  registry.add(mcp::make_tool<StateArguments>(
      {.name = "alert_state",
       .title = "Read an alert's entities",
       .toolset = "alerts",
       .role = Role::kViewer,
       .risk = Risk::kReadOnly,
       .description =
           "Get each entity of an alert with its status and score, the failing ones first.",
       .example = R"({"name": "late_departures"})"},
      {toolkit::name_argument<StateArguments>("The alert."),
       Argument<StateArguments>("limit", &StateArguments::limit, "Most entities a page.")
           .between(1, 1000),
       toolkit::page_token_argument<StateArguments>()},
      viewing(alert_state)));
  registry.add(mcp::make_tool<EventArguments>(
      {.name = "alert_events",
       .title = "List alert notifications",
       .toolset = "alerts",
       .role = Role::kViewer,
       .risk = Risk::kReadOnly,
       .description = "List the notices of alerts: those that are queued, then those sent or given "
                      "up, newest first.",
       .example = R"({"name": "late_departures"})"},
      {{"name", &EventArguments::name, "Only this alert's."},
       Argument<EventArguments>("limit", &EventArguments::limit, "Most events.").between(1, 500)},
      viewing(alert_events)));
  registry.add(mcp::make_tool<SweepArguments>(
      {.name = "alert_sweep_runs",
       .title = "List alert sweeps",
       .toolset = "alerts",
       .role = Role::kViewer,
       .risk = Risk::kReadOnly,
       .description =
           "List the latest sweeps of the alert rules, to see that they are being checked.",
       .example = R"({})"},
      {Argument<SweepArguments>("limit", &SweepArguments::limit, "Most sweeps.").between(1, 200)},
      viewing(sweep_runs)));
  registry.add(mcp::make_tool<toolkit::PageArguments>(
      {.name = "breaching_alerts",
       .title = "List failing alerts",
       .toolset = "alerts",
       .role = Role::kViewer,
       .risk = Risk::kReadOnly,
       .description = "List the alerts that were failing at their last sweep.",
       .example = R"({})"},
      {toolkit::page_token_argument<toolkit::PageArguments>()}, viewing(breaching_alerts)));

  using C = Argument<ConditionArguments>;
  registry.add(mcp::make_tool<ConditionArguments>(
      {.name = "preview_alert_condition",
       .title = "Try an alert condition",
       .toolset = "alerts",
       .role = Role::kAnalyst,
       .risk = Risk::kReadOnly,
       .description =
           "Run the SQL of an alert rule, and see which entities would fail. Nothing is queued.",
       .example = R"({"query": "SELECT origin AS entity_key, avg(delay) AS score FROM )"
                  R"(flights GROUP BY origin", "threshold": 15})"},
      {C("query", &ConditionArguments::query, "A SELECT with entity_key, and score or status.")
           .required(),
       C("expr", &ConditionArguments::expr, "SQL over its columns that is true for a failure."),
       C("threshold", &ConditionArguments::threshold, "In place of expr: the score that fails."),
       C("compare", &ConditionArguments::compare, "gte, gt, lte or lt."),
       toolkit::source_argument<ConditionArguments>(),
       toolkit::database_argument<ConditionArguments>()},
      std::bind_front(preview_condition, std::ref(metrics))));
  registry.add(mcp::make_tool<PreviewArguments>(
      {.name = "preview_metric_observation",
       .title = "Try an alert on a metric",
       .toolset = "alerts",
       .role = Role::kViewer,
       .risk = Risk::kReadOnly,
       .description = "Get the value and verdict that an alert on a metric would see now. Nothing "
                      "is recorded.",
       .example = R"({"metric": "late_long_flights"})"},
      {Argument<PreviewArguments>("metric", &PreviewArguments::metric, "The metric.").required()},
      std::bind_front(preview_metric, std::ref(metrics))));
}

}  // namespace assay::alerts
