#include "features/rollups/cron.h"

#include "base/text.h"

namespace assay::rollups {
namespace {

// `names` has three letters for each value from `least` on.
struct CronRange {
  std::size_t least = 0;
  std::size_t most = 0;
  std::string_view names;
};

std::optional<std::size_t> cron_value(const std::string& text, CronRange range) {
  for (std::size_t at = 0; at * 3 < range.names.size(); ++at) {
    if (equals_ignoring_case(text, range.names.substr(at * 3, 3))) return range.least + at;
  }
  const auto value = parse_number<std::size_t>(text);
  return value && *value >= range.least && *value <= range.most ? value : std::nullopt;
}

// Such as "*/15" or "1-5,7". A field that cannot be read names no value.
std::bitset<60> cron_field(const std::string& text, CronRange range) {
  std::bitset<60> values;
  for (const std::string& item : split(text, ',')) {
    const std::vector<std::string> stepped = split(item, '/');
    if (stepped.empty() || stepped.size() > 2) return {};
    const std::vector<std::string> ends = split(stepped.front(), '-');
    if (ends.empty() || ends.size() > 2) return {};
    const bool is_any = is_one_of(stepped.front(), {"*", "?"});
    const bool has_step = stepped.size() == 2;
    const auto first = is_any ? range.least : cron_value(ends.front(), range);
    const auto last =
        is_any || (has_step && ends.size() == 1) ? range.most : cron_value(ends.back(), range);
    const auto step = has_step ? cron_value(stepped.back(), {1, 60}) : 1;
    if (!first || !last || !step || *first > *last) return {};
    for (std::size_t value = *first; value <= *last; value += *step) values.set(value);
  }
  return values;
}

// How many whole `unit`s of its `period` lie before `time`.
std::size_t units_into(Moment time, Grain period, Grain unit) {
  return static_cast<std::size_t>((time.microseconds - time.start_of(period).microseconds) /
                                  Interval::of(unit).microseconds);
}

}  // namespace

std::optional<Cron> Cron::parse(std::string_view text) {
  std::vector<std::string> fields = split(text, ' ');
  std::erase(fields, "");
  if (fields.size() == 6 && cron_value(fields.front(), {0, 59})) fields.erase(fields.begin());
  if (fields.size() != 5) return std::nullopt;
  Cron cron;
  cron.minutes_ = cron_field(fields[0], {0, 59});
  cron.hours_ = cron_field(fields[1], {0, 23});
  cron.days_ = cron_field(fields[2], {1, 31});
  cron.months_ = cron_field(fields[3], {1, 12, "janfebmaraprmayjunjulaugsepoctnovdec"});
  cron.weekdays_ = cron_field(fields[4], {0, 7, "sunmontuewedthufrisat"});
  // Both 0 and 7 are Sunday.
  if (cron.weekdays_[0]) cron.weekdays_.set(7);
  cron.takes_either_day_ = !is_one_of(fields[2], {"*", "?"}) && !is_one_of(fields[4], {"*", "?"});
  const bool is_readable =
      cron.minutes_.any() && cron.hours_.any() && cron.days_.any() && cron.weekdays_.any();
  return is_readable && cron.next_after({}) ? std::optional(cron) : std::nullopt;
}

bool Cron::has_day(Moment day) const {
  const bool by_date = days_[units_into(day, Grain::kMonth, Grain::kDay) + 1];
  const bool by_weekday = weekdays_[units_into(day, Grain::kWeek, Grain::kDay) + 1];
  return months_[static_cast<std::size_t>(day.months() % 12) + 1] &&
         (takes_either_day_ ? by_date || by_weekday : by_date && by_weekday);
}

std::optional<Moment> Cron::next_after(Moment time) const {
  // No two leap days are further apart.
  const Moment end = time + Interval::of(Grain::kYear, 9);
  for (time = time.start_of_next(Grain::kMinute); time < end;) {
    if (!has_day(time)) {
      time = time.start_of_next(Grain::kDay);
    } else if (!hours_[units_into(time, Grain::kDay, Grain::kHour)]) {
      time = time.start_of_next(Grain::kHour);
    } else if (!minutes_[units_into(time, Grain::kHour, Grain::kMinute)]) {
      time = time.start_of_next(Grain::kMinute);
    } else {
      return time;
    }
  }
  return std::nullopt;
}

}  // namespace assay::rollups
