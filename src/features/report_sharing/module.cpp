#include "features/report_sharing/module.h"

#include "features/report_sharing/reruns/question.h"
#include "features/report_sharing/tools/tools.h"

namespace assay::report_sharing {

void Module::open() {
  const toolkit::Services& all = services();
  schedules_ = &all.owner.make<Schedules>(all, reports_.context(), alerts_.alerts());
  reports_.context().reports.before_removal([this](const std::string& id, const Caller& owner) {
    schedules_->store().remove_of_report(id);
    remove_exports(services().exports, id, owner);
  });
}

void Module::extend_tool(mcp::Tool& tool) {
  keep_questions(tool, services().store);
  // The server delivers queued notices by calling this tool too.
  if (tool.info.name != "run_alert_worker") return;
  tool.handler = [this, run = std::move(tool.handler)](const json::Object& checked,
                                                       mcp::Call& call) {
    schedules_->drop_stale_posts(call.context);
    return run(checked, call);
  };
}

void Module::add_tools(mcp::Registry& registry) {
  add_export_tool(registry, services(), reports_.context(), dashboards_.context().screenshotter);
  add_rerun_tool(registry, reports_.context());
  add_schedule_tools(registry, reports_.context(), *schedules_, alerts_.alerts());
}

void Module::add_routes(const toolkit::Routes& routes) {
  schedules_->owners().serve_with(routes.authenticator);
}

std::vector<toolkit::ScheduledJob> Module::scheduled_jobs() {
  return {[this](const CallContext& context) {
    if (has_store(services().settings)) schedules_->run_due(context);
  }};
}

}  // namespace assay::report_sharing
