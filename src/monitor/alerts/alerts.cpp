#include "monitor/alerts/alerts.h"

#include <fmt/core.h>

#include <future>

#include "base/hash.h"
#include "base/log.h"
#include "base/nearest.h"
#include "base/time.h"
#include "base/worker_pool.h"
#include "monitor/alerts/rule_file.h"

namespace assay::monitor {
namespace {

constexpr std::size_t kAtOnce = 4;

std::string job_of(Tier tier) {
  return std::string("sweep ") + name_of(tier);
}

// The rows that a notice tells of are kept for ever, for all who may read the alert.
void keep_receipt(Looked& looked, Asker& asker) {
  warehouse::Receipts& receipts = asker.warehouse().receipts();
  if (!std::exchange(looked.is_stored, true)) {
    receipts.save(looked.rows.result(), asker.caller());
    asker.note(looked.rows.receipt());
  }
  receipts.share(looked.rows.receipt().id, asker.caller());
}

}  // namespace

Alerts::Alerts(store::Store& store, Definitions& definitions, const Metrics& metrics,
               const std::vector<fs::path>& paths, const std::string& default_webhook)
    : definitions_(definitions),
      metrics_(metrics),
      is_configured_(!paths.empty()),
      ledger_(store),
      courier_(store, ledger_),
      attempts_(store),
      watched_(
          [paths, default_webhook](artifacts::Reading& reading) {
            return read_rules(reading, paths, default_webhook);
          },
          /*refresh_seconds=*/0) {
  artifacts::Reading reading;
  read_rules(reading, paths, default_webhook);
}

Alerts::Rules Alerts::rules(const Control& control) {
  Rules rules = watched_.current(control);
  const std::scoped_lock lock(mutex_);
  if (rules == recorded_) return rules;
  for (const Rule& rule : *rules) {
    const std::optional<Version> latest = definitions_.find(Kind::kAlert, rule.name);
    const json::Object body = rule.describe();
    if (!latest || json::write(latest->body.value()) != json::write(body))
      definitions_.append(Kind::kAlert, rule.name, latest ? latest->number : 0, body, "file");
  }
  return recorded_ = rules;
}

Rule Alerts::rule(std::string_view name, const Control& control) {
  std::vector<std::string> names;
  const Rules all = rules(control);
  for (const Rule& rule : *all) {
    if (equals_ignoring_case(rule.name, trim(name))) return rule;
    names.push_back(rule.name);
  }
  throw Error(ErrorCode::kNotFound, fmt::format("There is no alert {}.", abbreviate(name)),
              names.empty() ? "People write them in the YAML files of ASSAY_ALERTS."
                            : nearest_hint(abbreviate(name, 200), names))
      .about("alert");
}

Alerts::Swept Alerts::sweep_rule(const Rule& rule, Ledger::Stored stored, std::int64_t delay,
                                 Asker& asker) {
  Swept swept;
  std::optional<Looked> looked;
  try {
    looked = look(rule.condition, rule.is_aggregate, metrics_, asker);
  } catch (const Error& error) {
    if (error.code() == ErrorCode::kCancelled) throw;
    swept.error = abbreviate(error.with_hint(), 1000);
  }

  // Where another sweep has come between, its reading may be the newer, and stands.
  const std::int64_t changes = stored.state.changes;
  for (; stored.state.changes == changes; stored = ledger_.state(rule.name)) {
    const std::int64_t now = unix_milliseconds();
    AlertState next = stored.state;
    const AlertState::Step step =
        looked ? next.advance(rule, looked->readings, now) : next.fail(rule, swept.error, now);
    if (looked && step.enqueued > 0) keep_receipt(*looked, asker);
    for (Notice& notice : std::span(next.pending).last(step.enqueued)) {
      notice.next_at = now + delay;
      if (looked) notice.result_id = looked->rows.receipt().id;
    }
    if (next != stored.state) {
      ++next.changes;
      if (!ledger_.replace(rule.name, stored.revision, next, step.enqueued > 0)) continue;
    }
    if (next.errors == 1) {
      log::warn(fmt::format("The alert {} cannot be checked. {}", rule.name, swept.error));
      ledger_.add_event(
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
                           const Control& control, json::Object& trail) {
  const std::int64_t started_at = unix_milliseconds();
  const Rules all = rules(control);
  const Switches switches = ledger_.switches();
  std::map<std::string, Ledger::Stored> states = ledger_.states();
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
          Asker asker(warehouse, control.without_heartbeat(), own);
          return sweep_rule(*rule, std::move(stored), delay, asker);
        });
    running.push_back(task->get_future());
    workers.submit([task] { (*task)(); });
  }

  AlertState::Step total;
  json::Array failures;
  json::Array& statements = trail["statements"].emplace_array();
  for (std::size_t at = 0; at < due.size(); ++at) {
    while (running[at].wait_for(Control::kPollInterval) != std::future_status::ready)
      control.check();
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
  const std::int64_t id = ledger_.add_sweep(record);
  record["sweep_id"] = id;
  return record;
}

std::vector<Tier> Alerts::claim_due(const Control& control) {
  const Rules all = rules(control);
  const Switches switches = ledger_.switches();
  std::vector<Tier> due;
  for (const Tier tier : kTiers) {
    const bool is_needed = std::ranges::any_of(*all, [&](const Rule& rule) {
      return switches.is_active(rule) && switches.tier_of(rule) == tier;
    });
    if (is_needed && attempts_.claim(job_of(tier), minutes_of(tier) * 60'000, unix_milliseconds()))
      due.push_back(tier);
  }
  return due;
}

}  // namespace assay::monitor
