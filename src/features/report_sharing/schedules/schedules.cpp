#include "features/report_sharing/schedules/schedules.h"

#include <fmt/core.h>

#include "base/hash.h"
#include "base/log.h"
#include "base/text.h"
#include "base/time.h"
#include "features/report_sharing/reruns/relative_dates.h"
#include "features/report_sharing/schedules/posts.h"
#include "server/auth/known_callers.h"

namespace assay::report_sharing {
namespace {

constexpr std::int64_t kMaxRetries = 3;
constexpr std::int64_t kRetryMilliseconds = 300'000;

bool may_pass(const Error& error) {
  return error.code() == ErrorCode::kUnavailable || error.code() == ErrorCode::kTimeout;
}

}  // namespace

void Schedules::run_due(const CallContext& context) {
  for (const std::string& id : store_.due(unix_milliseconds())) {
    try {
      const std::optional<Schedule> seen = store_.find(id);
      const auto report = seen ? reports_.reports.find(seen->report_id) : std::nullopt;
      if (seen && !report) store_.remove(id);
      if (!report || !is_own(*seen, *report)) continue;
      const store::JobLocks::Lock lock = locks_.try_take("report schedule " + id);
      // Another process may have run it just now.
      if (!lock || !contains(store_.due(unix_milliseconds()), id)) continue;
      if (std::optional<Schedule> schedule = store_.find(id))
        run(std::move(*schedule), *report, context);
    } catch (const Error& error) {
      // One schedule must not hold up the others.
      context.check();
      log::warn(fmt::format("The schedule {} is held up. {}", id, error.what()));
    }
  }
}

void Schedules::drop_stale_posts(const CallContext& context) {
  alerts::AlertStore& queues = alerts_.alert_store();
  for (const std::string& alert : queues.rules_with_pending()) {
    for (alerts::Notice& notice : queues.state(alert).state.pending) {
      if (notice.report.is_null() || queues.has_event(notice.key)) continue;
      notice.last_error = objection_to_post(
          std::string(json::text_of(notice.report.at("report_id"))), alert, context);
      // A notice that has an event is taken off its queue unsent.
      if (!notice.last_error.empty()) queues.add_event(alert, notice, "failed", "");
    }
  }
}

std::string Schedules::objection_to_post(const std::string& report_id, const std::string& alert,
                                         const CallContext& context) {
  const std::optional<reports::SavedReport> report = reports_.reports.find(report_id);
  if (!report) return "Its report was deleted.";
  try {
    const std::string id = reports_.reports.owner_of(report_id);
    Caller reader = Caller::local();
    if (Owners::is_lasting(id) && owners_.knows(id)) {
      const std::optional<Caller> owner = owners_.find(id);
      if (!owner) return "Its report's owner can no longer sign in.";
      channel_named(alerts_, alert, *owner, context);
      reader = *owner;
    } else if (auto known = auth::KnownCallers(services_.store).find(id)) {
      reader = std::move(*known);
    }
    reports::check_still_public(reports_, *report, context.on_behalf_of(reader));
    return {};
  } catch (const Error& error) {
    context.check();
    return fmt::format("Its report may no longer be posted ({}).", code_name(error.code()));
  }
}

bool Schedules::is_own(const Schedule& schedule, const reports::SavedReport& report) const {
  return owners_.knows(schedule.owner) && (schedule.alert.empty() || alerts_.is_configured()) &&
         services_.warehouse.are_own(reports::origins_of(reports_, report));
}

void Schedules::run(Schedule schedule, const reports::SavedReport& report,
                    const CallContext& context) {
  const Cadence cadence = schedule.cadence();
  const std::int64_t began_at = unix_milliseconds();
  const std::int64_t due = cadence.last_due(began_at);
  // If this process dies before it has stored the outcome, the next one posts nothing twice.
  const std::string key =
      "report_" + sha256(fmt::format("{} {}", schedule.id, schedule.next_at)).substr(0, 32);
  const std::optional<Caller> owner = owners_.find(schedule.owner);
  if (!owner) {
    const std::string text = fmt::format(
        "The schedule of the report {} has ended, because its owner can no longer sign in.",
        report.id);
    log::warn(text);
    post(schedule, Caller::local(), notice_of_failure(report.first_id, text, key), context);
    store_.remove(schedule.id);
    return;
  }

  const mcp::Linker link = owners_.linker(owner->id, schedule.base_url);
  // A late run is still for the period that it was due for.
  const json::Object arguments = {
      {"report_ref", report.id},
      {"params", with_dates(schedule.params, {cadence.zone(), {due * 1000}})}};
  const mcp::Outcome outcome = services_.dispatcher.call(
      "rerun_report", arguments, {.caller = *owner, .transport = "schedule"}, context);
  context.check();
  schedule.last_run_at = began_at;
  schedule.next_at = cadence.next_due(began_at);
  if (outcome.error) {
    schedule.last_error = abbreviate(outcome.error->with_hint(), 1000);
    log::warn(fmt::format("The scheduled report {} failed with {}.", report.id,
                          code_name(outcome.error->code())));
    if (may_pass(*outcome.error) && schedule.retries++ < kMaxRetries) {
      schedule.next_at = std::min(schedule.next_at, unix_milliseconds() + kRetryMilliseconds);
      store_.update(schedule);
      return;
    }
    // An error or a title may hold data that the channel must not see.
    const std::string text = fmt::format(
        "The scheduled report {} could not be made ({}). list_report_schedules tells its owner "
        "why.",
        report.id, code_name(outcome.error->code()));
    post(schedule, *owner, notice_of_failure(report.first_id, text, key), context);
  } else {
    schedule.last_report_id = json::Record::parse(outcome.json).text("report_id");
    const reports::SavedReport made = reports_.reports.load(schedule.last_report_id, *owner);
    schedule.last_error = post(schedule, *owner, notice_of_report(made, link, key), context);
  }
  schedule.retries = 0;
  store_.update(schedule);
}

std::string Schedules::post(const Schedule& schedule, const Caller& poster,
                            const alerts::Notice& notice, const CallContext& context) {
  // It may have been stopped while it ran.
  if (schedule.alert.empty() || !store_.find(schedule.id)) return {};
  try {
    alerts_.sender().queue(channel_named(alerts_, schedule.alert, poster, context), notice);
    return {};
  } catch (const Error& error) {
    context.check();
    log::warn(fmt::format("The schedule {} could not post. {}", schedule.id, error.what()));
    return std::string("The report was made, and not posted. ") + error.what();
  }
}

}  // namespace assay::report_sharing
