#include "base/calendar/calendar.h"

#include <cctz/civil_time.h>
#include <cctz/time_zone.h>

#include <algorithm>
#include <array>

#include "base/text.h"
#include "base/time.h"

namespace assay {
namespace {

constexpr std::int64_t kSecond = 1'000'000;
constexpr std::int64_t kDay = kSecondsPerDay * kSecond;
// Far beyond any calendar in use.
constexpr std::int64_t kMostUnits = 1'000'000;
// A sum stops here, some 55,000 years from 1970, and so cannot overflow into a plausible date.
constexpr std::int64_t kMostDays = 20'000'000;

struct Unit {
  std::string_view name;
  Interval length;
};

constexpr auto kUnits = std::to_array<Unit>({{"nanosecond", {0, 1}},
                                             {"microsecond", {0, 1}},
                                             {"millisecond", {0, 1000}},
                                             {"second", {0, kSecond}},
                                             {"minute", {0, 60 * kSecond}},
                                             {"hour", {0, 3600 * kSecond}},
                                             {"day", {0, kDay}},
                                             {"week", {0, 7 * kDay}},
                                             {"month", {1, 0}},
                                             {"quarter", {3, 0}},
                                             {"year", {12, 0}}});

std::int64_t remainder_of(std::int64_t value, std::int64_t step) {
  return ((value % step) + step) % step;
}

cctz::civil_second civil(Moment moment) {
  return cctz::civil_second(1970) +
         ((moment.microseconds - remainder_of(moment.microseconds, kSecond)) / kSecond);
}

Moment moment_of(cctz::civil_second time) {
  return {(time - cctz::civil_second(1970)) * kSecond};
}

cctz::time_zone load(const std::string& name) {
  cctz::time_zone zone;
  cctz::load_time_zone(name, &zone);
  return zone;
}

}  // namespace

std::string_view name_of(Grain grain) {
  return kUnits.at(static_cast<std::size_t>(grain)).name;
}

std::optional<Grain> grain_named(std::string_view name) {
  if (name.ends_with('s') || name.ends_with('S')) name.remove_suffix(1);
  for (std::size_t at = 0; at < kUnits.size(); ++at) {
    if (equals_ignoring_case(name, kUnits.at(at).name)) return static_cast<Grain>(at);
  }
  return std::nullopt;
}

std::vector<std::string> grain_names(Grain finest) {
  std::vector<std::string> names;
  for (auto at = static_cast<std::size_t>(finest); at < kUnits.size(); ++at)
    names.emplace_back(kUnits.at(at).name);
  return names;
}

Interval Interval::of(Grain grain, std::int64_t count) {
  const Interval one = kUnits.at(static_cast<std::size_t>(grain)).length;
  return {one.months * count, one.microseconds * count};
}

std::optional<Interval> Interval::parse(std::string_view text) {
  std::vector<std::string> words = split(text, ' ');
  std::erase(words, "");
  if (words.empty() || words.size() % 2 != 0 || words.size() > 2 * kUnits.size())
    return std::nullopt;
  Interval sum;
  for (std::size_t at = 0; at < words.size(); at += 2) {
    const auto count = parse_number<std::int64_t>(words[at]);
    const auto grain = grain_named(words[at + 1]);
    if (!count || !grain || *count > kMostUnits || *count < -kMostUnits) return std::nullopt;
    sum.months += of(*grain, *count).months;
    sum.microseconds += of(*grain, *count).microseconds;
  }
  return sum;
}

bool Interval::is_whole(Grain grain) const {
  const Interval one = of(grain);
  if (one.months != 0) return microseconds == 0 && months % one.months == 0;
  return microseconds % one.microseconds == 0 && (months == 0 || grain != Grain::kWeek);
}

Moment Moment::start_of(Grain grain) const {
  const Interval one = Interval::of(grain);
  if (one.months != 0)
    return moment_of(cctz::civil_month(0, 1) + (months() - remainder_of(months(), one.months)));
  // 1970 began on a Thursday.
  return {microseconds - remainder_of(microseconds + (3 * kDay), one.microseconds)};
}

Moment Moment::operator+(Interval interval) const {
  const cctz::civil_day day(civil(*this));
  const cctz::civil_month month = cctz::civil_month(day) + interval.months;
  const cctz::civil_day moved =
      std::min(cctz::civil_day(month) + (day.day() - 1), cctz::civil_day(month + 1) - 1);
  const auto bounded = [](std::int64_t value) {
    return std::clamp(value, -kMostDays * kDay, kMostDays * kDay);
  };
  return {bounded(microseconds +
                  (std::clamp<std::int64_t>(moved - day, -kMostDays, kMostDays) * kDay) +
                  bounded(interval.microseconds))};
}

std::int64_t Moment::months() const {
  return cctz::civil_month(civil(*this)) - cctz::civil_month(0, 1);
}

std::string Moment::text() const {
  std::string text;
  write_date_time(text, Seconds::from_ticks(microseconds, 6));
  return replace_all(text, "T", " ");
}

std::optional<Zone> Zone::named(std::string_view name) {
  if (is_one_of(to_upper(name), {"UTC", "GMT", "Z", "ETC/UTC"})) return Zone();
  // A name is also a path to cctz. PostgreSQL takes a bare CET or EST for a fixed offset.
  const auto is_allowed = [](char c) {
    return is_word_char(c) || c == '/' || c == '-' || c == '+';
  };
  if (name.empty() || !is_upper(name.front()) || name.starts_with("Fixed/") ||
      !contains(name, '/') || !std::ranges::all_of(name, is_allowed))
    return std::nullopt;
  Zone zone;
  zone.name_ = name;
  cctz::time_zone found;
  if (!cctz::load_time_zone(zone.name_, &found)) return std::nullopt;
  return zone;
}

Moment Zone::from_utc(Moment utc) const {
  const auto instant = cctz::convert(civil(utc), cctz::utc_time_zone());
  return {utc.microseconds + (load(name_).lookup(instant).offset * kSecond)};
}

Moment Zone::to_utc(Moment local) const {
  const auto instant = cctz::convert(civil(local), load(name_));
  return {moment_of(cctz::convert(instant, cctz::utc_time_zone())).microseconds +
          remainder_of(local.microseconds, kSecond)};
}

}  // namespace assay
