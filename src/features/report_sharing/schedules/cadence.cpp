#include "features/report_sharing/schedules/cadence.h"

#include <fmt/core.h>

#include "base/time.h"
#include "base/wording.h"
#include "features/report_sharing/reruns/relative_dates.h"

namespace assay::report_sharing {

Cadence::Cadence(std::string_view every, std::int64_t day, std::string_view at,
                 std::string_view zone)
    : grain_(grain_named(wording::one_of("every", every,
                                         std::array{"hour", "day", "week", "month", "quarter"}))
                 .value()),
      day_(day),
      zone_(zone_named(zone)) {
  const std::int64_t days = grain_ < Grain::kWeek ? 1 : grain_ == Grain::kWeek ? 7 : 31;
  if (day < 1 || day > days)
    throw Error(ErrorCode::kInvalidArgument,
                days == 1 ? fmt::format("With every = {}, there is no day to choose.", every)
                          : fmt::format("With every = {}, day must be from 1 to {}.", every, days));
  const std::optional<TimeOfDay> time = parse_time_of_day(trim(at));
  if (!time || time->utc_offset || time->since_midnight.whole >= kSecondsPerDay)
    throw Error(ErrorCode::kInvalidArgument, "at must be a time of day, such as 08:00.",
                "Give its zone in timezone.");
  seconds_ = time->since_midnight.whole % (grain_ == Grain::kHour ? 3600 : kSecondsPerDay);
}

std::int64_t Cadence::due_in(std::int64_t now, std::int64_t periods) const {
  const Moment local = zone_.from_utc({now * 1000});
  const Moment start = local.start_of(grain_) + Interval::of(grain_, periods);
  Moment day = start + Interval::of(Grain::kDay, day_ - 1);
  // The 31st stands for the last day of a shorter month.
  if (grain_ >= Grain::kMonth)
    day = std::min(day, start.start_of_next(Grain::kMonth) + Interval::of(Grain::kDay, -1));
  return zone_.to_utc(day + Interval::of(Grain::kSecond, seconds_)).microseconds / 1000;
}

std::int64_t Cadence::last_due(std::int64_t now) const {
  std::int64_t periods = 1;
  while (due_in(now, periods) > now) --periods;
  return due_in(now, periods);
}

std::int64_t Cadence::next_due(std::int64_t now) const {
  std::int64_t periods = 0;
  while (due_in(now, periods) <= now) ++periods;
  return due_in(now, periods);
}

}  // namespace assay::report_sharing
