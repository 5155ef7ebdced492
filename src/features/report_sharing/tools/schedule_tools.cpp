#include "base/hash.h"
#include "base/text.h"
#include "base/time.h"
#include "features/report_sharing/reruns/relative_dates.h"
#include "features/report_sharing/reruns/rerun.h"
#include "features/report_sharing/schedules/posts.h"
#include "features/report_sharing/tools/tools.h"
#include "features/reports/tools/listing.h"

namespace assay::report_sharing {
namespace {

using mcp::Call;

struct ScheduleArguments {
  std::string report_ref;
  std::string report_id;
  std::string every;
  std::int64_t day = 1;
  std::string at = "06:00";
  std::string timezone = "UTC";
  json::Object params;
  std::string alert;
  std::string schedule_id;
  std::int64_t limit = 100;
};

struct ScheduleTools {
  json::Object start(const ScheduleArguments& given, Call& call) const {
    Owners::check_lasting(call.caller);
    reports::SavedReport report = named_report(feature, given, call);
    Schedule schedule{.id = random_id("sched_"),
                      .owner = call.caller.id,
                      .report_id = report.id,
                      .every = to_lower(trim(given.every)),
                      .day = given.day,
                      .at = given.at,
                      .timezone = given.timezone,
                      .params = given.params,
                      .base_url = call.link ? call.link("") : ""};
    const Cadence cadence = schedule.cadence();
    schedule.next_at = cadence.next_due(unix_milliseconds());
    if (!given.alert.empty())
      schedule.alert = channel_named(alerts, given.alert, call.caller, call.context).name;
    const json::Object params =
        with_dates(given.params, {cadence.zone(), {schedule.next_at * 1000}});
    // What would fail at every run fails now.
    const Rerun first_run(feature, std::move(report), params, call);
    schedules.store().add(schedule);
    call.trail["schedule_id"] = schedule.id;
    json::Object reply = schedule.describe();
    reply["next_params"] = params;
    json::Array& warnings = reply["warnings"].emplace_array();
    if (!schedules.are_run())
      warnings.emplace_back("ASSAY_SCHEDULE_SECONDS is 0 here, so only another server can run it.");
    return reply;
  }

  json::Object list(const ScheduleArguments& given, Call& call) const {
    return reports::listing("schedules", schedules.store().list(call.caller), given.limit,
                            feature.warehouse.limits().reply_bytes, [&](const Schedule& schedule) {
                              json::Object entry = schedule.describe();
                              // An admin may stop another's schedule, but not read its data.
                              if (schedule.owner == call.caller.id) return entry;
                              entry["params"] = nullptr;
                              if (!schedule.last_error.empty()) entry["last_error"] = "It failed.";
                              return entry;
                            });
  }

  json::Object stop(const ScheduleArguments& given, Call& call) const {
    const std::optional<Schedule> schedule = schedules.store().find(given.schedule_id);
    if (!schedule || (schedule->owner != call.caller.id && call.caller.role != Role::kAdmin))
      throw Error(ErrorCode::kNotFound,
                  "There is no schedule " + abbreviate(given.schedule_id) + ".",
                  "list_report_schedules shows yours.");
    schedules.store().remove(schedule->id);
    call.trail["schedule_id"] = schedule->id;
    return {{"schedule_id", schedule->id}, {"stopped", true}};
  }

  json::Object post(const ScheduleArguments& given, Call& call) const {
    constexpr std::int64_t kMostNotices = 20;
    const alerts::Rule rule = channel_named(alerts, given.alert, call.caller, call.context);
    const reports::SavedReport report = named_report(feature, given, call);
    const std::string key = random_id("report_");
    alerts.sender().queue(rule, notice_of_report(report, call.link, key));
    call.trail["alert"] = rule.name;
    schedules.drop_stale_posts(call.context);
    alerts.sender().run(*alerts.rules(call.context), kMostNotices, /*waits_for_backoff=*/true,
                        call.context);
    std::string status = "queued";
    for (const json::Object& event : alerts.alert_store().events(rule.name, 2 * kMostNotices)) {
      if (event.at("idempotency_key") != json::Value(key)) continue;
      if (event.at("status") != "fired")
        throw Error(
            ErrorCode::kUnavailable,
            "The webhook refused the post. " + std::string(json::text_of(event.at("error"))),
            "Ask an admin to check the alert's webhook.");
      status = "delivered";
    }
    return {{"report_id", report.id},
            {"alert", rule.name},
            {"status", status},
            {"idempotency_key", key}};
  }

  reports::ReportContext& feature;
  Schedules& schedules;
  alerts::Alerts& alerts;
};

}  // namespace

void add_schedule_tools(mcp::Registry& registry, reports::ReportContext& feature,
                        Schedules& schedules, alerts::Alerts& alerts) {
  using S = ScheduleArguments;
  using Argument = mcp::Argument<S>;
  const ScheduleTools tools{feature, schedules, alerts};
  const Argument alert("alert", &S::alert, "The name of an alert, whose webhook gets the post.");
  registry.add(mcp::make_tool<S>(
      {.name = "schedule_report",
       .title = "Schedule a report",
       .toolset = "reports",
       .role = Role::kViewer,
       .risk = mcp::Risk::kExternalWrite,
       .description = "Run rerun_report at regular times, with your rights, and perhaps post each "
                      "new version to an alert's webhook.",
       .example = R"({"report_ref": "rep_3f6a1c9e0b7d4825", "every": "month", "day": 3, )"
                  R"("at": "07:30", "timezone": "Europe/Paris"})"},
      {reports::report_argument<S>(), reports::report_id_argument<S>(),
       Argument("every", &S::every, "hour, day, week, month or quarter.").required(),
       Argument("day", &S::day, "Of the week, from 1 for Monday, or of the month. 31 is the last."),
       Argument("at", &S::at, "The time of day. Every hour, only its minutes count."),
       Argument("timezone", &S::timezone, "Of that time, and of relative dates."),
       Argument("params", &S::params, kParamsHelp), alert},
      std::bind_front(&ScheduleTools::start, tools)));
  registry.add(mcp::make_tool<S>(
      {.name = "list_report_schedules",
       .title = "List scheduled reports",
       .toolset = "reports",
       .role = Role::kViewer,
       .risk = mcp::Risk::kReadOnly,
       .description = "List your reports' schedules, with the next run and the outcome of the "
                      "last. An admin gets everyone's.",
       .example = R"({})"},
      {Argument("limit", &S::limit, "Most schedules.").between(1, 1000)},
      std::bind_front(&ScheduleTools::list, tools)));
  registry.add(mcp::make_tool<S>(
      {.name = "stop_report_schedule",
       .title = "Stop a scheduled report",
       .toolset = "reports",
       .role = Role::kViewer,
       .risk = mcp::Risk::kServerStateWrite,
       .description = "End one of your schedules. The versions that it made stay. An admin may end "
                      "anyone's.",
       .example = R"({"schedule_id": "sched_7c1e5a90d3b2f846"})"},
      {Argument("schedule_id", &S::schedule_id, "From list_report_schedules.").required()},
      std::bind_front(&ScheduleTools::stop, tools)));
  registry.add(mcp::make_tool<S>(
      {.name = "post_report",
       .title = "Post a report to a webhook",
       .toolset = "reports",
       .role = Role::kAnalyst,
       .risk = mcp::Risk::kExternalWrite,
       .description = "Post a report's title and link to an alert's webhook, such as a Slack "
                      "channel's. The post names any claim that the data contradicts.",
       .example = R"({"report_ref": "rep_3f6a1c9e0b7d4825", "alert": "finance"})"},
      {reports::report_argument<S>(), reports::report_id_argument<S>(), Argument(alert).required()},
      std::bind_front(&ScheduleTools::post, tools)));
}

}  // namespace assay::report_sharing
