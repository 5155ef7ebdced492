#include "features/alerts/alerts.h"

#include <fmt/core.h>

#include <future>
#include <numeric>

#include "base/hash.h"
#include "base/log.h"
#include "base/nearest.h"
#include "base/time.h"
#include "base/worker_pool.h"
#include "features/alerts/delivery.h"
#include "features/alerts/rule_file.h"
#include "features/snapshots/snapshots.h"
#include "features/snapshots/timeline.h"
#include "features/sql_metrics/dependents.h"
#include "query/warehouse/kept_policy.h"

namespace assay::alerts {
namespace {

// The last time at which a scheduled cube behind `inputs` got its first snapshot since `swept_at`,
// or 0. A cube's later snapshots do not count, or a slow tier would keep the pace of its cubes.
std::int64_t renewed_at(std::set<sql_metrics::Name> inputs, std::int64_t swept_at,
                        const snapshots::Definitions& definitions,
                        const warehouse::Warehouse& warehouse) {
  const snapshots::Snapshots snapshots(warehouse.receipts().store(), definitions);
  std::int64_t latest = 0;
  for (const auto& [kind, name] :
       sql_metrics::with_inputs(std::move(inputs), definitions, warehouse)) {
    const auto cube = kind == snapshots::Kind::kCube ? definitions.find(kind, name) : std::nullopt;
    if (!cube || cube->body.integer("every_minutes") == 0) continue;
    const std::int64_t taken_at = snapshots.at(name, "").value_or(snapshots::Snapshot()).taken_at;
    if (taken_at <= swept_at || taken_at > unix_milliseconds()) continue;
    const auto before = snapshots.at(name, "", taken_at - 1);
    if (before && before->taken_at <= swept_at) latest = std::max(latest, taken_at);
  }
  return latest;
}

constexpr std::size_t kAtOnce = 4;

warehouse::Origins origins_of(const AlertState& state) {
  return warehouse::without_maker(warehouse::decode_origins(state.origins));
}

// The rows that a notice tells of are kept for ever, for all who may read the alert.
void keep_receipt(ConditionResult& evaluated, warehouse::QuerySession& session) {
  warehouse::Receipts& receipts = session.warehouse().receipts();
  if (!std::exchange(evaluated.is_stored, true)) {
    receipts.save(evaluated.rows.result(), session.caller());
    session.note(evaluated.rows.receipt());
  }
  receipts.share(evaluated.rows.receipt().id, session.caller());
}

std::vector<std::string> troubles_of(const Rule& rule, const AlertState& state) {
  std::vector<std::string> found;
  if (!state.error.empty())
    found.push_back(fmt::format("The alert {} cannot be checked. {}", rule.name, state.error));
  if (!state.undelivered.empty())
    found.push_back(
        fmt::format("A notice of the alert {} was given up. {}", rule.name, state.undelivered));
  if (!state.pending.empty() && !state.pending.front().last_error.empty())
    found.push_back(fmt::format("A notice of the alert {} has not got through yet. {}", rule.name,
                                state.pending.front().last_error));
  return found;
}

}  // namespace

Alerts::Alerts(store::Store& store, snapshots::Definitions& definitions,
               const sql_metrics::Metrics& metrics, const std::vector<fs::path>& paths,
               const std::string& default_webhook)
    : definitions_(definitions),
      metrics_(metrics),
      is_configured_(!paths.empty()),
      alert_store_(store, definitions),
      sender_(store, alert_store_),
      attempts_(store),
      watched_(
          [paths, default_webhook](watched_files::LoadPass& pass) {
            return read_rules(pass, paths, default_webhook);
          },
          /*refresh_seconds=*/0) {
  watched_files::LoadPass pass;
  read_rules(pass, paths, default_webhook);
}

Alerts::Rules Alerts::rules(const CallContext& context) {
  Rules rules = watched_.current(context);
  const std::scoped_lock lock(mutex_);
  if (rules == recorded_) return rules;
  std::set<std::string> ids;
  for (const Rule& rule : *rules) {
    const snapshots::Version latest =
        definitions_.find(snapshots::Kind::kAlert, rule.name).value_or(snapshots::Version());
    const json::Object body = rule.describe();
    const bool is_new = json::write(latest.body.value()) != json::write(body);
    const std::string own = is_new ? source_ids_of(rule) : latest.source_ids;
    if (is_new)
      definitions_.append(snapshots::Kind::kAlert, rule.name, latest.number, body, "file", own);
    ids.insert(own);
  }
  recorded_source_ids_ =
      std::accumulate(ids.begin(), ids.end(), std::string(), store::SourceIds::joined);
  return recorded_ = rules;
}

std::string Alerts::source_ids_of(const Rule& rule) const {
  const Condition& condition = rule.condition;
  // A rule whose source is not there is still listed, with its error.
  const std::string ids = sql_metrics::source_ids_of(
      {condition.sql, condition.source, condition.database}, definitions_, metrics_.warehouse());
  return store::SourceIds::joined(ids.empty() ? definitions_.source_ids().id_of({}) : ids,
                                  definitions_.find(snapshots::Kind::kMetric, condition.metric)
                                      .value_or(snapshots::Version())
                                      .source_ids);
}

std::string Alerts::source_ids() {
  const std::scoped_lock lock(mutex_);
  return recorded_source_ids_;
}

// Another set-up's sweep is no sweep of these rules.
std::string Alerts::job_of(Tier tier) {
  return fmt::format("sweep {} {}", name_of(tier), source_ids());
}

Rule Alerts::rule(std::string_view name, const CallContext& context) {
  std::vector<std::string> names;
  const Rules all = rules(context);
  for (const Rule& rule : *all) {
    if (equals_ignoring_case(rule.name, trim(name))) return rule;
    names.push_back(rule.name);
  }
  throw Error(ErrorCode::kNotFound, fmt::format("There is no alert {}.", abbreviate(name)),
              names.empty() ? "People write them in the YAML files of ASSAY_ALERTS."
                            : nearest_hint(abbreviate(name, 200), names))
      .about("alert");
}

AlertState Alerts::state_to_show(const Rule& rule, const CallContext& context) const {
  AlertState state = alert_store_.state(rule.name).state;
  if (!metrics_.warehouse().may_still_read(origins_of(state), context)) state.entities.clear();
  state.error = warehouse::stored_error(metrics_.warehouse(), std::move(state.error), context);
  return state;
}

std::optional<std::string> Alerts::withheld(const AlertState& state,
                                            const CallContext& context) const {
  return warehouse::policy_objection(metrics_.warehouse(), origins_of(state), context);
}

Alerts::Swept Alerts::sweep_rule(const Rule& rule, AlertStore::Stored stored, std::int64_t delay,
                                 warehouse::QuerySession& session) {
  Swept swept;
  std::optional<ConditionResult> evaluated;
  try {
    evaluated = evaluate(rule.condition, rule.is_aggregate, metrics_, session);
  } catch (const Error& error) {
    if (error.code() == ErrorCode::kCancelled) throw;
    swept.error = abbreviate(error.with_hint(), 1000);
  }

  // Where another sweep has come between, its reading may be the newer, and stands.
  const std::int64_t changes = stored.state.changes;
  for (; stored.state.changes == changes; stored = alert_store_.state(rule.name)) {
    const std::int64_t now = unix_milliseconds();
    AlertState next = stored.state;
    // An entity that a new rule hides has not recovered, and its key must not be told.
    if (evaluated &&
        warehouse::policy_objection(session.warehouse(), origins_of(next), session.context()))
      next.entities.clear();
    const AlertState::Step step =
        evaluated ? next.advance(rule, evaluated->results, now) : next.fail(rule, swept.error, now);
    if (evaluated)
      next.origins = encode_origins(warehouse::without_maker(evaluated->rows.receipt().origins));
    if (evaluated && step.enqueued > 0) keep_receipt(*evaluated, session);
    for (Notice& notice : std::span(next.pending).last(step.enqueued)) {
      notice.next_at = now + delay;
      if (evaluated) notice.result_id = evaluated->rows.receipt().id;
      notice.text = text_of(rule, notice);
    }
    if (next != stored.state) {
      ++next.changes;
      if (!alert_store_.replace(rule.name, stored.revision, next, step.enqueued > 0)) continue;
    }
    if (next.errors == 1) {
      log::warn(fmt::format("The alert {} cannot be checked. {}", rule.name, swept.error));
      alert_store_.add_event(
          rule.name,
          {.key = random_id("error_"), .transition = "error", .at = now, .detail = swept.error},
          "error", "");
    }
    swept.step = step;
    break;
  }
  return swept;
}

json::Object Alerts::sweep(Tier tier, std::int64_t delay, const warehouse::Warehouse& warehouse,
                           const CallContext& context, json::Object& trail) {
  if (!warehouse::has_common_view(warehouse, context)) {
    throw Error(ErrorCode::kNotAllowed,
                "Alerts are for everyone, and the policy gives you a view of your own.",
                "Ask an admin who has only the rules that all admins have.");
  }
  const std::int64_t started_at = unix_milliseconds();
  const Rules all = rules(context);
  const Switches switches = alert_store_.switches();
  std::map<std::string, AlertStore::Stored> states = alert_store_.states();
  std::vector<const Rule*> due;
  for (const Rule& rule : *all) {
    if (switches.is_active(rule) && switches.tier_of(rule) == tier) due.push_back(&rule);
  }

  std::vector<json::Object> trails(due.size());
  std::vector<std::future<Swept>> running;
  WorkerPool workers(kAtOnce);
  for (const Rule* rule : due) {
    auto task = std::make_shared<std::packaged_task<Swept()>>(
        [&, rule, &own = trails[running.size()], &stored = states[rule->name]] {
          warehouse::QuerySession session(warehouse, context.without_heartbeat(), own);
          return sweep_rule(*rule, std::move(stored), delay, session);
        });
    running.push_back(task->get_future());
    workers.submit([task] { (*task)(); });
  }

  AlertState::Step total;
  json::Array failures;
  json::Array& statements = trail["statements"].emplace_array();
  for (std::size_t at = 0; at < due.size(); ++at) {
    while (running[at].wait_for(CallContext::kPollInterval) != std::future_status::ready)
      context.check();
    const Swept swept = running[at].get();
    trails[at]["alert"] = due[at]->name;
    statements.push_back(std::move(trails[at]));
    total.transitions += swept.step.transitions;
    total.enqueued += swept.step.enqueued;
    total.deferred += swept.step.deferred;
    if (!swept.error.empty())
      failures.push_back(
          json::Object{{"rule", due[at]->name}, {"error", abbreviate(swept.error, 300)}});
  }
  // Users' stores hold this shape: add to it, and never rename.
  json::Object record = {{"tier", name_of(tier)},
                         {"started_at", format_instant(started_at)},
                         {"finished_at", format_instant(unix_milliseconds())},
                         {"rules_evaluated", due.size()},
                         {"transitions", total.transitions},
                         {"enqueued", total.enqueued},
                         {"deferred", total.deferred},
                         {"errors", failures.size()}};
  constexpr std::size_t kShownFailures = 5;
  failures.resize(std::min(failures.size(), kShownFailures));
  record["first_errors"] = std::move(failures);
  const std::int64_t id = alert_store_.add_sweep(record, source_ids());
  attempts_.record(job_of(tier));
  record["sweep_id"] = id;
  return record;
}

void Alerts::sweep_if_due(Tier tier, const CallContext& context,
                          const std::function<void()>& sweep) {
  const Rules all = rules(context);
  const Switches switches = alert_store_.switches();
  const auto is_swept = [&](const Rule& rule) {
    return switches.is_active(rule) && switches.tier_of(rule) == tier;
  };
  if (std::ranges::none_of(*all, is_swept)) return;
  const warehouse::Warehouse& warehouse = metrics_.warehouse();
  // A set-up that may read less must not use up the period of one that may read more.
  std::string job = job_of(tier);
  for (const warehouse::Source& source : warehouse.sources()) {
    for (const std::string& database : source.scope.databases)
      job += fmt::format(" {}.{}", source.name, database);
  }
  attempts_.run_if_due("scheduled " + job, minutes_of(tier) * snapshots::kMinute,
                       unix_milliseconds(), sweep);

  // A sweep waits for no refresh, since a slow cube would hold up all the rules. It is repeated.
  std::set<sql_metrics::Name> inputs;
  for (const Rule& rule : *all) {
    if (!is_swept(rule)) continue;
    const Condition& condition = rule.condition;
    inputs.merge(
        condition.metric.empty()
            ? sql_metrics::read_by({condition.sql, condition.source, condition.database}, warehouse)
            : std::set<sql_metrics::Name>{{snapshots::Kind::kMetric, condition.metric}});
  }
  const std::int64_t renewed =
      renewed_at(std::move(inputs), attempts_.last("scheduled " + job).at, definitions_, warehouse);
  const std::int64_t now = unix_milliseconds();
  if (renewed > 0 &&
      snapshots::has_passed(now - renewed, attempts_.last("repeated " + job).at, now))
    attempts_.run_if_due("repeated " + job, now - renewed, /*since=*/1, sweep);
}

std::vector<std::string> Alerts::warnings(const CallContext& context, std::string_view only) {
  std::vector<std::string> found = problems(context);
  const Rules all = rules(context);
  const Switches switches = alert_store_.switches();
  if (!switches.are_all_enabled())
    found.emplace_back("All alerts are off. See set_alerts_enabled.");
  std::map<std::string, AlertStore::Stored> states = alert_store_.states();
  std::map<std::string, std::string> stored;
  for (const snapshots::Version& version : definitions_.all(snapshots::Kind::kAlert))
    stored[version.name] = json::write(version.body.value());
  std::set<Tier> tiers;
  for (const Rule& rule : *all) {
    AlertState state = std::move(states[rule.name].state);
    states.erase(rule.name);
    if ((!only.empty() && rule.name != only) || !switches.is_active(rule)) continue;
    tiers.insert(switches.tier_of(rule));
    state.error = warehouse::stored_error(metrics_.warehouse(), std::move(state.error), context);
    if (const auto objection = withheld(state, context))
      found.push_back(
          fmt::format("The state of the alert {} is withheld. {}", rule.name, *objection));
    std::ranges::move(troubles_of(rule, state), std::back_inserter(found));
    if (stored[rule.name] != json::write(rule.describe()))
      found.push_back(fmt::format(
          "Another process has a different rule {}. While both sweep, it may fire twice.",
          rule.name));
  }
  for (const Tier tier : tiers) {
    const std::int64_t last = attempts_.last(job_of(tier)).at;
    if (snapshots::has_passed((2 * minutes_of(tier) + 1) * snapshots::kMinute, last,
                              unix_milliseconds()))
      found.push_back(fmt::format("The tier {} has not been swept {}.", name_of(tier),
                                  last == 0 ? "yet" : "since " + format_instant(last)));
  }
  for (const auto& [name, orphan] : states) {
    if (only.empty() && !orphan.state.pending.empty())
      found.push_back(
          fmt::format("The alert {} has queued notices, and is no longer among the rules.", name));
  }
  return found;
}

}  // namespace assay::alerts
