#include "features/report_sharing/schedules/schedule_store.h"

#include <fmt/core.h>

#include "base/calendar/instant.h"
#include "base/caller_id.h"
#include "base/error.h"
#include "base/json_record.h"
#include "base/time.h"

namespace assay::report_sharing {
namespace {

constexpr std::int64_t kMaxSchedules = 100;
constexpr std::string_view kSelectSchedules =
    "SELECT id, owner, report_id, next_at, body FROM report_schedules ";

// Users' stores hold this shape: add to it, and never rename.
std::string body_of(const Schedule& schedule) {
  return json::write(json::Object{{"every", schedule.every},
                                  {"day", schedule.day},
                                  {"at", schedule.at},
                                  {"timezone", schedule.timezone},
                                  {"params", schedule.params},
                                  {"alert", schedule.alert},
                                  {"base_url", schedule.base_url},
                                  {"last_run_at", schedule.last_run_at},
                                  {"last_report_id", schedule.last_report_id},
                                  {"last_error", schedule.last_error},
                                  {"retries", schedule.retries}});
}

Schedule schedule_of(const store::Record& record) {
  const auto body = json::Record::parse(record.text(4));
  return {.id = record.text(0),
          .owner = record.text(1),
          .report_id = record.text(2),
          .next_at = record.integer(3),
          .every = body.text("every"),
          .day = body.integer("day"),
          .at = body.text("at"),
          .timezone = body.text("timezone"),
          .params = body.object("params"),
          .alert = body.text("alert"),
          .base_url = body.text("base_url"),
          .last_run_at = body.integer("last_run_at"),
          .last_report_id = body.text("last_report_id"),
          .last_error = body.text("last_error"),
          .retries = body.integer("retries")};
}

}  // namespace

json::Object Schedule::describe() const {
  return {{"schedule_id", id},
          {"report_id", report_id},
          {"owner", caller_name(owner)},
          {"every", every},
          {"day", day},
          {"at", at},
          {"timezone", timezone},
          {"params", params},
          {"alert", json::string_or_null(alert)},
          {"next_run_at", format_instant(next_at)},
          {"last_run_at", instant_or_null(last_run_at)},
          {"last_report_id", json::string_or_null(last_report_id)},
          {"last_error", json::string_or_null(last_error)}};
}

void ScheduleStore::add(const Schedule& schedule) {
  if (store_.run("SELECT count(*) FROM report_schedules WHERE owner = $1", {schedule.owner})
          .at(0)
          .integer(0) >= kMaxSchedules) {
    throw Error(ErrorCode::kTooLarge, fmt::format("You have {} schedules already.", kMaxSchedules),
                "stop_report_schedule makes room.");
  }
  store_.run_durably(
      "INSERT INTO report_schedules (id, owner, report_id, next_at, body) VALUES ($1, $2, $3, $4, "
      "$5)",
      {schedule.id, schedule.owner, schedule.report_id, schedule.next_at, body_of(schedule)});
}

void ScheduleStore::update(const Schedule& schedule) {
  store_.run_durably("UPDATE report_schedules SET next_at = $2, body = $3 WHERE id = $1",
                     {schedule.id, schedule.next_at, body_of(schedule)});
}

std::optional<Schedule> ScheduleStore::find(const std::string& id) {
  const auto found = store_.run(fmt::format("{}WHERE id = $1", kSelectSchedules), {id});
  return found.empty() ? std::nullopt : std::optional(schedule_of(found.front()));
}

std::vector<Schedule> ScheduleStore::list(const Caller& caller) {
  std::vector<Schedule> schedules;
  for (const store::Record& record : store_.run(
           fmt::format("{}WHERE owner = $1 OR $2 = 1 ORDER BY next_at, id", kSelectSchedules),
           {caller.id, std::int64_t{caller.role == Role::kAdmin}}))
    schedules.push_back(schedule_of(record));
  return schedules;
}

// A time further off than a quarter was set by a clock that was ahead.
std::vector<std::string> ScheduleStore::due(std::int64_t now) {
  constexpr std::int64_t kLongestWait = 100 * kSecondsPerDay * 1000;
  std::vector<std::string> ids;
  for (const store::Record& record : store_.run(
           "SELECT id FROM report_schedules WHERE next_at <= $1 OR next_at > $2 ORDER BY next_at",
           {now, now + kLongestWait}))
    ids.push_back(record.text(0));
  return ids;
}

void ScheduleStore::remove(const std::string& id) {
  store_.run_durably("DELETE FROM report_schedules WHERE id = $1", {id});
}

void ScheduleStore::remove_of_report(const std::string& report_id) {
  store_.run("DELETE FROM report_schedules WHERE report_id = $1", {report_id});
}

}  // namespace assay::report_sharing
