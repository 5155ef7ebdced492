#include "base/calendar/dates.h"

#include <span>

#include "base/calendar/years.h"
#include "base/text.h"
#include "base/time.h"

namespace assay {
namespace {

using Words = std::span<const std::string>;

Span whole(Moment moment, Grain grain) {
  return {moment.start_of(grain), moment.start_of_next(grain)};
}

std::optional<Interval> counted(const std::string& count, const std::string& unit) {
  if (count.starts_with('-')) return std::nullopt;
  return Interval::parse((is_one_of(count, {"a", "an", "one"}) ? "1" : count) + " " + unit);
}

// Such as "3 days ago".
std::optional<Moment> relative_moment(Words words, Moment now) {
  if (words.size() == 1) {
    if (is_one_of(words[0], {"now", "today"})) return now;
    if (words[0] == "yesterday") return now + Interval::of(Grain::kDay, -1);
    if (words[0] == "tomorrow") return now + Interval::of(Grain::kDay);
  }
  if (words.size() < 3) return std::nullopt;
  const bool is_past = words.size() == 3 && words[2] == "ago";
  const bool leads_with_in = words.size() == 3 && words[0] == "in";
  const bool is_ahead = leads_with_in || join(words.subspan(2), " ") == "from now";
  const auto length = leads_with_in ? counted(words[1], words[2]) : counted(words[0], words[1]);
  if (!length || (!is_past && !is_ahead)) return std::nullopt;
  return now + (is_past ? -*length : *length);
}

// Such as "this month" or "last 7 days".
std::optional<Span> whole_units(Words words, Moment now) {
  if (words.size() < 2 || words.size() > 3) return std::nullopt;
  const auto grain = grain_named(words.back());
  const auto length = counted(words.size() == 3 ? words[1] : "1", words.back());
  if (!grain || !length || length->is_zero()) return std::nullopt;
  const Span current = whole(now, *grain);
  if (words[0] == "this" && words.size() == 2) return current;
  if (words[0] == "last") return Span{*current.start + -*length, current.start};
  if (words[0] == "next") return Span{current.end, *current.end + *length};
  return std::nullopt;
}

// Whole days, unless a finer unit is named.
Grain finest_named(Words words) {
  Grain finest = Grain::kDay;
  for (const std::string& word : words)
    finest = std::min(finest, grain_named(word).value_or(finest));
  return finest;
}

std::optional<Span> one_period(Words words, Grain precision, const Clock& clock) {
  const Moment now = clock.zone.from_utc(clock.utc_now);
  if (const auto moment = relative_moment(words, now)) return whole(*moment, precision);
  if (const auto units = whole_units(words, now)) return units;
  return parse_date(to_upper(join(words, " ")), clock.zone);
}

bool is_in_reach(Moment moment) {
  return moment.months() >= kFirstYear * 12 && moment.months() <= (kLastYear + 1) * 12;
}

}  // namespace

Clock Clock::now_in(Zone zone) {
  return {std::move(zone), {unix_milliseconds() * 1000}};
}

std::optional<Span> parse_date(std::string_view text, const Zone& zone) {
  text = trim(text);
  const auto take = [&](std::size_t digits) {
    const std::string_view taken = consume_digits(text);
    return taken.size() == digits ? parse_number<int>(taken).value_or(0) : 0;
  };
  const int year = take(4);
  const int month = consume(text, "-") ? take(2) : 0;
  const bool has_day = consume(text, "-");
  const auto days = days_from_civil(year, month, has_day ? take(2) : 1);
  if (!days || year < kFirstYear || year > kLastYear) return std::nullopt;
  const Moment midnight = Moment() + Interval::of(Grain::kDay, *days);
  if (text.empty()) return whole(midnight, has_day ? Grain::kDay : Grain::kMonth);
  if (!has_day || !(consume(text, "T") || consume(text, " "))) return std::nullopt;
  const auto time = parse_time_of_day(text);
  if (!time) return std::nullopt;
  Moment moment = midnight + Interval{0, time->since_midnight.ticks(6)};
  if (time->utc_offset)
    moment = zone.from_utc(moment + Interval::of(Grain::kSecond, -*time->utc_offset));
  return whole(moment,
               time->since_midnight.scale() > 3 ? Grain::kMicrosecond : Grain::kMillisecond);
}

std::optional<Span> parse_period(std::string_view text, const Clock& clock) {
  std::vector<std::string> all = split(to_lower(trim(text)), ' ');
  std::erase(all, "");
  const Words words = Words(all).subspan(!all.empty() && all[0] == "from" ? 1 : 0);
  const auto to = std::ranges::find(words, "to");
  const Grain precision = finest_named(words);
  const auto first = one_period({words.begin(), to}, precision, clock);
  if (to == words.end() && words.size() < all.size()) return std::nullopt;
  const auto last = to == words.end() ? first : one_period({to + 1, words.end()}, precision, clock);
  if (!first || !last || !is_in_reach(*first->start) || !is_in_reach(*last->end))
    return std::nullopt;
  return Span{first->start, last->end};
}

}  // namespace assay
