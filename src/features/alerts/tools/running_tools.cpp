#include "base/time.h"
#include "features/alerts/tools/access.h"
#include "features/alerts/tools/tools.h"
#include "toolkit/listing.h"
#include "toolkit/scheduler.h"

namespace assay::alerts {
namespace {

using mcp::Argument;
using mcp::Call;
using mcp::Risk;

// Whoever sweeps by hand has this long to look at the queue, or to mute, before it is sent.
constexpr std::int64_t kManualDelay = 15'000;

struct SwitchArguments {
  std::string name;
  bool enabled = false;
  std::string tier = "normal";
  std::optional<std::int64_t> minutes;
  std::int64_t max_items = 50;
};
using A = Argument<SwitchArguments>;

json::Object set_enabled(Alerts& alerts, const SwitchArguments& given, Call& call) {
  const std::string rule = alerts.rule(given.name, call.context).name;
  alerts.alert_store().set(rule, "enabled", given.enabled ? 1 : 0);
  return {{"alert", rule}, {"enabled", given.enabled}};
}

json::Object set_cadence(Alerts& alerts, const SwitchArguments& given, Call& call) {
  const Tier tier = tier_named(given.tier);
  const std::string rule = alerts.rule(given.name, call.context).name;
  alerts.alert_store().set(rule, "tier", static_cast<std::int64_t>(tier));
  return {{"alert", rule}, {"cadence_tier", name_of(tier)}};
}

json::Object mute(Alerts& alerts, const SwitchArguments& given, Call& call) {
  const std::string rule = alerts.rule(given.name, call.context).name;
  const std::int64_t until =
      given.minutes ? unix_milliseconds() + (*given.minutes * 60'000) : Switches::kForEver;
  alerts.alert_store().set(rule, "muted_until", until);
  return {{"alert", rule},
          {"muted", true},
          {"muted_until", given.minutes ? format_instant(until) : "infinity"}};
}

json::Object unmute(Alerts& alerts, const SwitchArguments& given, Call& call) {
  const std::string rule = alerts.rule(given.name, call.context).name;
  alerts.alert_store().set(rule, "muted_until", 0);
  return {{"alert", rule}, {"muted", false}};
}

json::Object set_all_enabled(Alerts& alerts, const SwitchArguments& given, Call& /*call*/) {
  alerts.alert_store().set("", "enabled", given.enabled ? 1 : 0);
  return {{"alerts_enabled", given.enabled}};
}

json::Object sweep(const warehouse::Warehouse& warehouse, Alerts& alerts,
                   const SwitchArguments& given, Call& call) {
  const Tier tier = tier_named(given.tier);
  const json::Object summary =
      alerts.sweep(tier, call.caller.id == toolkit::kScheduler ? 0 : kManualDelay, warehouse,
                   call.context, call.trail);
  std::vector<std::string> warnings = alerts.problems(call.context);
  if (summary.at("rules_evaluated") == 0U)
    warnings.push_back(std::string("No rule of the tier ") + name_of(tier) +
                       " is on and unmuted. list_alerts shows each rule's tier.");
  return {{"tier", name_of(tier)}, {"summary", summary}, {"warnings", json::strings(warnings)}};
}

json::Object work(Alerts& alerts, const SwitchArguments& given, Call& call) {
  const NotificationSender::Round round =
      alerts.sender().run(*alerts.rules(call.context), given.max_items,
                          call.caller.id == toolkit::kScheduler, call.context);
  return {
      {"max", given.max_items},
      {"summary",
       json::Object{{"done", round.done}, {"failed", round.failed}, {"retrying", round.retrying}}}};
}

}  // namespace

void add_alert_running_tools(mcp::Registry& registry, Alerts& alerts,
                             const warehouse::Warehouse& warehouse) {
  const auto guarded = [&alerts](auto handler) {
    return [&alerts, handler](const SwitchArguments& given, Call& call) {
      check_may_see_alerts(call);
      return handler(alerts, given, call);
    };
  };
  const A name = toolkit::name_argument<SwitchArguments>("The alert.");
  const A tier("tier", &SwitchArguments::tier, "fast, normal or slow: every 1, 15 or 60 minutes.");
  constexpr std::int64_t kTenYearsOfMinutes = 5'256'000;
  registry.add(mcp::make_tool<SwitchArguments>(
      {.name = "set_alert_enabled",
       .title = "Turn an alert on or off",
       .toolset = "alerts",
       .role = Role::kAdmin,
       .risk = Risk::kServerStateWrite,
       .description = "Turn one alert on or off, whatever its file says.",
       .example = R"({"name": "late_departures", "enabled": true})"},
      {name, A("enabled", &SwitchArguments::enabled, "Whether it is swept.").required()},
      guarded(set_enabled)));
  registry.add(
      mcp::make_tool<SwitchArguments>({.name = "set_alert_cadence",
                                       .title = "Set how often an alert is checked",
                                       .toolset = "alerts",
                                       .role = Role::kAdmin,
                                       .risk = Risk::kServerStateWrite,
                                       .description = "Move an alert to another cadence tier.",
                                       .example = R"({"name": "late_departures", "tier": "slow"})"},
                                      {name, A(tier).required()}, guarded(set_cadence)));
  registry.add(mcp::make_tool<SwitchArguments>(
      {.name = "mute_alert",
       .title = "Mute an alert",
       .toolset = "alerts",
       .role = Role::kAdmin,
       .risk = Risk::kServerStateWrite,
       .description = "Silence an alert for a time: it is not swept, and its queued notices wait.",
       .example = R"({"name": "late_departures", "minutes": 60})"},
      {name, A("minutes", &SwitchArguments::minutes, "Leave out to mute it until unmute_alert.")
                 .between(1, kTenYearsOfMinutes)},
      guarded(mute)));
  registry.add(mcp::make_tool<SwitchArguments>({.name = "unmute_alert",
                                                .title = "Unmute an alert",
                                                .toolset = "alerts",
                                                .role = Role::kAdmin,
                                                .risk = Risk::kServerStateWrite,
                                                .description = "End an alert's silence.",
                                                .example = R"({"name": "late_departures"})"},
                                               {name}, guarded(unmute)));
  registry.add(mcp::make_tool<SwitchArguments>(
      {.name = "set_alerts_enabled",
       .title = "Turn all alerts on or off",
       .toolset = "alerts",
       .role = Role::kAdmin,
       .risk = Risk::kServerStateWrite,
       .description = "Stop or resume every sweep and every delivery, on all replicas.",
       .example = R"({"on": true})"},
      {A("on", &SwitchArguments::enabled, "Whether alerts run.").required()},
      guarded(set_all_enabled)));
  registry.add(mcp::make_tool<SwitchArguments>(
      {.name = "run_alert_sweep",
       .title = "Check alerts now",
       .toolset = "alerts",
       .role = Role::kAdmin,
       .risk = Risk::kServerStateWrite,
       .description =
           "Evaluate the alert rules of a tier now, and queue a notice for each new episode.",
       .example = R"({"tier": "slow"})"},
      {tier}, guarded(std::bind_front(sweep, std::cref(warehouse)))));
  registry.add(mcp::make_tool<SwitchArguments>(
      {.name = "run_alert_worker",
       .title = "Send queued alerts now",
       .toolset = "alerts",
       .role = Role::kAdmin,
       .risk = Risk::kExternalWrite,
       .description = "Deliver the queued notices of alerts now, to their webhooks or the log.",
       .example = R"({})"},
      {A("max_items", &SwitchArguments::max_items, "Most notices to try.").between(1, 10'000)},
      guarded(work)));
}

}  // namespace assay::alerts
