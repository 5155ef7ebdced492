#include "features/alerts/module.h"

#include "features/alerts/tools/tools.h"

namespace assay::alerts {

config::Settings Module::settings() {
  return {
      {.name = "alerts",
       .type = config::existing_paths(paths_),
       .help = "YAML files of alert rules, or folders of them.",
       .is_own_data = true},
      {.name = "alert_webhook_url",
       .type = config::secret(webhook_url_),
       .help = "Where an alert with `action: webhook` goes, unless it names a URL of its own."},
  };
}

void Module::open() {
  sql_metrics::MetricsContext& metrics = metrics_.context();
  alerts_ = &services().owner.make<Alerts>(services().store, metrics.definitions, metrics.metrics,
                                           paths_, webhook_url_);
}

void Module::add_tools(mcp::Registry& registry) {
  add_alert_reading_tools(registry, metrics_.context(), *alerts_);
  add_alert_running_tools(registry, *alerts_, services().warehouse);
}

std::vector<toolkit::ScheduledJob> Module::scheduled_jobs() {
  if (!alerts_->is_configured()) return {};
  const auto call = std::bind_front(toolkit::call_as_scheduler, std::cref(services().dispatcher));
  std::vector<toolkit::ScheduledJob> jobs = {[this, call](const CallContext& context) {
    constexpr int kNotices = 500;
    if (alerts_->sender().has_due(*alerts_->rules(context)))
      call("run_alert_worker", json::Object{{"max_items", kNotices}}, context);
  }};
  for (const Tier tier : kTiers) {
    jobs.emplace_back([this, call, tier](const CallContext& context) {
      alerts_->sweep_if_due(tier, context, [&] {
        call("run_alert_sweep", json::Object{{"tier", name_of(tier)}}, context);
      });
    });
  }
  return jobs;
}

void Module::diagnose(toolkit::Findings& findings) {
  const CallContext context = CallContext().on_behalf_of(Caller::local());
  const Alerts::Rules rules = alerts_->rules(context);
  if (rules->empty()) return;
  findings.section("Alerts");
  for (const Rule& rule : *rules) {
    json::Object trail;
    warehouse::QuerySession session(services().warehouse, context, trail);
    findings.check("The alert " + rule.name, [&] {
      evaluate(rule.condition, rule.is_aggregate, metrics_.context().metrics, session);
    });
  }
  for (const std::string& warning : alerts_->warnings(context)) findings.warn(warning);
}

}  // namespace assay::alerts
