#include "query/sql/translation/times.h"

#include <map>

#include "base/text.h"
#include "base/time.h"
#include "query/sql/clickhouse_quoting.h"
#include "query/sql/translation/conversion.h"
#include "query/sql/translation/intervals.h"

namespace assay::sql::translation {
namespace {

using clickhouse::quote_string;
using Patterns = std::map<std::string_view, std::string_view>;

constexpr std::int64_t kMicrosecondsPerSecond = 1'000'000;

std::string microseconds(const Value& time) {
  return "toUnixTimestamp64Micro(" + time.sql + ")";
}

Value at_microseconds(std::string_view count, Kind kind) {
  return {fmt::format("fromUnixTimestamp64Micro(toInt64({}), '{}')", count,
                      kind == Kind::kInstant ? "UTC" : kNoZone),
          {kind}};
}

// ClickHouse's calendar takes a later day for the last of 9999, and counts years BC otherwise.
Value in_calendar(Value time) {
  constexpr std::int64_t kFirstDay = -719'162;
  constexpr std::int64_t kEndDay = 2'932'897;
  const bool is_date = time.kind() == Kind::kDate;
  const std::int64_t unit = is_date ? 1 : kMicrosecondsPerDay;
  const std::string outside =
      fmt::format("{0}($1) < {1} OR {0}($1) >= {2}", is_date ? "toInt32" : "toUnixTimestamp64Micro",
                  kFirstDay * unit, kEndDay * unit);
  time.sql = fill(
      failing_if(outside, "Over a cube, a computed time must be from the year 1 to the year 9999",
                 "$1"),
      {time.sql});
  return time;
}

bool is_utc(std::string_view zone) {
  return is_one_of(to_lower(zone), {"utc", "etc/utc", "gmt"});
}

// A pattern for the seconds that `zone` is ahead of UTC at `instant`.
std::string offset_at(std::string_view instant, const std::string& zone) {
  // PostgreSQL also takes abbreviations and offsets, with meanings of its own.
  const auto is_of_name = [](char c) {
    return is_word_char(c) || c == '/' || c == '-' || c == '+';
  };
  if (!is_utc(zone) && (!contains(zone, '/') || !std::ranges::all_of(zone, is_of_name)))
    refuse(fmt::format("The time zone '{}'", abbreviate(zone)), "Name one like Europe/Berlin.");
  return fmt::format("timeZoneOffset(toTimeZone({}, '{}'))", instant, is_utc(zone) ? "UTC" : zone);
}

Value on_clock_of(const Value& instant, const std::string& zone) {
  const std::string moved =
      is_utc(zone) ? "$1" : fmt::format("addSeconds($1, {})", offset_at("$1", zone));
  return in_calendar({fill(fmt::format("toTimeZone({}, '{}')", moved, kNoZone), {instant.sql}),
                      {Kind::kTimestamp}});
}

// PostgreSQL reads a time that happens twice with the later offset, and one that is skipped with
// the earlier.
Value instant_in(const Value& timestamp, const std::string& zone) {
  if (is_utc(zone)) return {"toTimeZone(" + timestamp.sql + ", 'UTC')", {Kind::kInstant}};
  const std::string later = offset_at("addSeconds($1, 86400)", zone);
  return {fill(fmt::format("toTimeZone(subtractSeconds($1, if({0} = {1}, {1}, {2})), 'UTC')",
                           offset_at("subtractSeconds($1, " + later + ")", zone), later,
                           offset_at("addSeconds($1, -86400)", zone)),
               {timestamp.sql}),
          {Kind::kInstant}};
}

Value add_interval(Value time, std::string_view sign, const Value& interval, const Locale& locale) {
  const Kind kind = std::max(time.kind(), Kind::kTimestamp);
  time = to_time(time, kind, locale);
  const auto [months, days, rest] = parts_of(interval, "A time's sum");
  const auto step = [&](std::string_view unit, const std::string& count) {
    if (count == "0") return;
    const Value local = to_time({"$1", {kind}}, Kind::kTimestamp, locale);
    const std::string moved =
        fmt::format("{}{}({}, $2)", sign == "+" ? "add" : "subtract", unit, local.sql);
    // No step at all must not turn the first of an hour that happens twice into the second.
    const bool may_stay = kind == Kind::kInstant && !parse_number<std::int64_t>(count);
    const std::string sum = to_time({moved, {Kind::kTimestamp}}, kind, locale).sql;
    time = {fill(may_stay ? "if($2 = 0, $1, " + sum + ")" : sum, {time.sql, count}), {kind}};
  };
  step("Months", months);
  step("Days", days);
  if (rest == "0") return time;
  return in_calendar(
      at_microseconds(fmt::format("{} {} {}", microseconds(time), sign, rest), kind));
}

Value difference(const Value& left, const Value& right, const Locale& locale) {
  const Kind kind = std::max(left.kind(), right.kind());
  if (kind == Kind::kDate)
    return {fmt::format("(toInt32({}) - toInt32({}))", left.sql, right.sql), {Kind::kInteger}};
  return {fmt::format("({} - {})", microseconds(to_time(left, kind, locale)),
                      microseconds(to_time(right, kind, locale))),
          {.kind = Kind::kInterval, .interval = Type::Interval::kDifference}};
}

// The singular, as PostgreSQL also takes "days".
std::string unit_of(const Value& value, std::string_view function) {
  std::string unit = to_lower(constant_text(value, fmt::format("A unit of {}", function)));
  if (unit.ends_with('s')) unit.pop_back();
  return unit;
}

Value truncate(const std::string& unit, const Value& given, const Locale& locale) {
  // ClickHouse's own truncations go wrong before 1970.
  static const Patterns days_back = {{"day", "0"},
                                     {"week", "toDayOfWeek($1) - 1"},
                                     {"month", "toDayOfMonth($1) - 1"},
                                     {"year", "toDayOfMonth($1) - 1"},
                                     {"quarter", "toDayOfMonth($1) - 1"}};
  static const std::map<std::string_view, std::int64_t> lengths = {{"microsecond", 1},
                                                                   {"millisecond", 1000},
                                                                   {"second", 1'000'000},
                                                                   {"minute", 60'000'000},
                                                                   {"hour", 3'600'000'000}};
  const Kind kind = given.kind() == Kind::kTimestamp ? Kind::kTimestamp : Kind::kInstant;
  if (lengths.contains(unit)) {
    const Value time{"$1", {kind}};
    const std::string excess =
        fmt::format("positiveModulo({}, toInt64({}))",
                    microseconds(to_time(time, Kind::kTimestamp, locale)), lengths.at(unit));
    return {fill(at_microseconds(microseconds(time) + " - toInt64(" + excess + ")", kind).sql,
                 {to_time(given, kind, locale).sql}),
            {kind}};
  }
  if (!days_back.contains(unit)) refuse(fmt::format("date_trunc to '{}'", abbreviate(unit)));
  std::string first = fmt::format("subtractDays($1, {})", days_back.at(unit));
  if (unit == "quarter") first = fmt::format("subtractMonths({}, (toMonth($1) - 1) % 3)", first);
  if (unit == "year") first = fmt::format("subtractMonths({}, toMonth($1) - 1)", first);
  return to_time({fill(first, {to_time(given, Kind::kDate, locale).sql}), {Kind::kDate}}, kind,
                 locale);
}

Value whole_numeric(std::string_view sql) {
  return {fmt::format("toDecimal256({}, 0)", sql), {Kind::kNumeric}};
}

Value in_seconds(std::string_view count) {
  return {fmt::format("(toDecimal256({}, 0) * toDecimal256('0.000001', 6))", count),
          {Kind::kNumeric, 6}};
}

Value extract_from_interval(const std::string& unit, const Value& interval) {
  static const Patterns fields = {{"year", "intDiv($1, 12)"},
                                  {"month", "$1 % 12"},
                                  {"day", "$2"},
                                  {"hour", "intDiv($3, 3600000000)"},
                                  {"minute", "intDiv($3, 60000000) % 60"},
                                  {"second", "$3 % 60000000"}};
  const bool is_age = interval.kind() == Kind::kAge;
  if (unit == "epoch" && !is_age) return in_seconds(interval_epoch(interval));
  if (!fields.contains(unit) || (is_age && !is_one_of(unit, {"year", "month"})))
    refuse(fmt::format("The field '{}' of {}", abbreviate(unit), name_of(interval.type)));
  const auto parts =
      is_age ? std::array<std::string, 3>{interval.sql} : parts_of(interval, "A field");
  const std::string sql =
      fmt::format("if(isNull({}), NULL, {})", interval.sql, fill(fields.at(unit), parts));
  return unit == "second" ? in_seconds(sql) : whole_numeric(sql);
}

Value extract(const std::string& unit, const Value& given, const Locale& locale) {
  static const Patterns fields = {{"year", "toYear($1)"},
                                  {"isoyear", "toISOYear($1)"},
                                  {"quarter", "toQuarter($1)"},
                                  {"month", "toMonth($1)"},
                                  {"week", "toISOWeek($1)"},
                                  {"day", "toDayOfMonth($1)"},
                                  {"isodow", "toDayOfWeek($1)"},
                                  {"dow", "toDayOfWeek($1) % 7"},
                                  {"hour", "toHour($1)"},
                                  {"minute", "toMinute($1)"},
                                  {"decade", "intDiv(toYear($1), 10)"}};
  if (!is_time(given.kind())) return extract_from_interval(unit, given);
  if (unit == "epoch") {
    const Value seconds =
        in_seconds(microseconds(to_time(given, std::max(given.kind(), Kind::kTimestamp), locale)));
    return given.kind() == Kind::kDate ? rounded(seconds, 0) : seconds;
  }
  const Value local = to_time(given, Kind::kTimestamp, locale);
  if (unit == "second")
    return in_seconds(fmt::format("positiveModulo({}, 60000000)", microseconds(local)));
  // toDayOfYear is a day short on 2299-12-31.
  if (unit == "doy") {
    const Value first = to_time(truncate("year", local, locale), Kind::kDate, locale);
    return whole_numeric(difference(to_time(local, Kind::kDate, locale), first, locale).sql +
                         " + 1");
  }
  if (!fields.contains(unit)) refuse(fmt::format("The field '{}' of a time", abbreviate(unit)));
  return whole_numeric(fill(fields.at(unit), {local.sql}));
}

Value age(const Value& later, const Value& earlier, const Locale& locale) {
  const auto months = [](std::string_view end, std::string_view start) {
    const auto in_month = [](std::string_view time) {
      return fmt::format("(toDayOfMonth({0}), positiveModulo(toUnixTimestamp64Micro({0}), {1}))",
                         time, kMicrosecondsPerDay);
    };
    return fmt::format(
        "((toYear({0}) - toYear({1})) * 12 + toMonth({0}) - toMonth({1}) - ({2} < {3}))", end,
        start, in_month(end), in_month(start));
  };
  return {
      fill(fmt::format("toInt64(if($1 >= $2, {}, -{}))", months("$1", "$2"), months("$2", "$1")),
           {to_time(later, Kind::kTimestamp, locale).sql,
            to_time(earlier, Kind::kTimestamp, locale).sql}),
      {Kind::kAge}};
}

Value to_char(const Value& time, std::string_view format, const Locale& locale) {
  // A code comes before those that it starts with.
  constexpr auto kCodes = std::to_array<std::pair<std::string_view, std::string_view>>({
      {"YYYY", "formatDateTime($1, '%Y')"},
      {"IYYY", "toString(toISOYear($1))"},
      {"FMMonth", "monthName($1)"},
      {"FMDay", "dateName('weekday', $1)"},
      {"FMMM", "toString(toMonth($1))"},
      {"FMDD", "toString(toDayOfMonth($1))"},
      {"Month", "rightPad(monthName($1), 9)"},
      {"Mon", "formatDateTime($1, '%b')"},
      {"MON", "upper(formatDateTime($1, '%b'))"},
      {"Day", "rightPad(dateName('weekday', $1), 9)"},
      {"Dy", "formatDateTime($1, '%a')"},
      {"HH24", "formatDateTime($1, '%H')"},
      {"HH12", "formatDateTime($1, '%I')"},
      {"AM", "formatDateTime($1, '%p')"},
      {"MM", "formatDateTime($1, '%m')"},
      {"DD", "formatDateTime($1, '%d')"},
      {"MI", "formatDateTime($1, '%i')"},
      {"SS", "formatDateTime($1, '%S')"},
      {"YY", "formatDateTime($1, '%y')"},
      {"IW", "leftPad(toString(toISOWeek($1)), 2, '0')"},
      {"Q", "toString(toQuarter($1))"},
  });
  if (format.empty() ||
      std::ranges::any_of(std::array{"DDD", "SSS", "MONTH", "\\"},
                          [&](auto code) { return format.find(code) != std::string_view::npos; }))
    refuse(fmt::format("The to_char format '{}'", abbreviate(format)));
  std::string pattern = "concat(if(isNull($1), NULL, '')";
  for (std::string_view rest = format; !rest.empty();) {
    const auto* code =
        std::ranges::find_if(kCodes, [&](const auto& each) { return consume(rest, each.first); });
    if (code != kCodes.end()) {
      pattern.append(", ").append(code->second);
    } else if (consume(rest, "\"")) {
      const std::string_view quoted = rest.substr(0, rest.find('"'));
      pattern += ", " + quote_string(quoted);
      rest.remove_prefix(std::min(quoted.size() + 1, rest.size()));
    } else if (is_letter(rest.front()) || !is_ascii(rest.front())) {
      refuse(fmt::format("The to_char format '{}'", abbreviate(rest)));
    } else {
      pattern += ", " + quote_string(rest.substr(0, 1));
      rest.remove_prefix(1);
    }
  }
  // Before 1970, ClickHouse would round a fraction up.
  const Value second = truncate("second", to_time(time, Kind::kTimestamp, locale), locale);
  return {fill(pattern + ")", {second.sql}), {Kind::kText}};
}

// ClickHouse moves a day that the month lacks into the next, or to 1900.
Value checked_date(std::string_view reading, std::string_view check,
                   std::span<const std::string> arguments) {
  return {
      fill(failing_if(check, "A date is not valid, or not from 1900 to 2299 and like 2025-06-10",
                      reading),
           arguments),
      {Kind::kDate}};
}

std::optional<Value> of_unit_and_time(std::string_view name, std::span<const Value> arguments,
                                      const Locale& locale) {
  const Kind kind = arguments[1].kind();
  if (is_one_of(name, {"extract", "date_part"}) &&
      (is_time(kind) || kind == Kind::kInterval || kind == Kind::kAge)) {
    const Value field = extract(unit_of(arguments[0], name), arguments[1], locale);
    return name == "extract" ? field : convert(field, Kind::kFloat, locale);
  }
  if (!is_time(kind)) return std::nullopt;
  if (name == "date_trunc") return truncate(unit_of(arguments[0], name), arguments[1], locale);
  if (name != "timezone") return std::nullopt;
  const std::string& zone = constant_text(arguments[0], "A time zone");
  if (kind == Kind::kTimestamp) return instant_in(arguments[1], zone);
  return on_clock_of(to_time(arguments[1], Kind::kInstant, locale), zone);
}

std::optional<Value> of_two(std::string_view name, std::span<const Value> arguments,
                            const Locale& locale) {
  const Value& first = arguments[0];
  if (name == "age") {
    std::array times{first, arguments[1]};
    unify(times, "age", locale);
    if (is_time(times[0].kind())) return age(times[0], times[1], locale);
  }
  if (name == "to_char" && is_time(first.kind()))
    return to_char(first, constant_text(arguments[1], "A to_char format"), locale);
  if (name == "to_date" && arguments[1].literal == "YYYY-MM-DD" && is_text(resolved(first).kind()))
    return convert(first, Kind::kDate, locale);
  return of_unit_and_time(name, arguments, locale);
}

}  // namespace

Value time_constant(std::string_view text, Kind kind, const Locale& locale) {
  text = trim(text);
  const auto part = [&](std::size_t start, std::size_t length) {
    return parse_number<int>(text.substr(start, length)).value_or(-1);
  };
  constexpr std::size_t kDateBytes = 10;
  const bool has_date = text.size() >= kDateBytes && text[4] == '-' && text[7] == '-';
  const auto day = has_date ? days_from_civil(part(0, 4), part(5, 2), part(8, 2)) : std::nullopt;
  std::optional<TimeOfDay> time = TimeOfDay();
  if (text.size() > kDateBytes) {
    time = text[kDateBytes] == 'T' || text[kDateBytes] == ' '
               ? parse_time_of_day(text.substr(kDateBytes + 1))
               : std::nullopt;
  }
  if (!day || !time || time->since_midnight.scale() > 6) {
    refuse(fmt::format("The {} '{}'", name_of({kind}), abbreviate(text)),
           "Write it like 2025-06-10 or 2025-06-10 14:30:00+02:00.");
  }
  const std::int64_t count = (*day * kMicrosecondsPerDay) + time->since_midnight.ticks(6);
  Value value =
      kind == Kind::kInstant && time->utc_offset
          ? at_microseconds(std::to_string(count - (*time->utc_offset * kMicrosecondsPerSecond)),
                            kind)
          : to_time(at_microseconds(std::to_string(count), Kind::kTimestamp), kind, locale);
  // Older servers take any day outside these years for the nearest inside.
  if (text < "1900" || text >= "2300") {
    value.sql = failing_if(
        fmt::format("toYear({}) != {}",
                    at_microseconds(std::to_string(count), Kind::kTimestamp).sql, part(0, 4)),
        "Over a cube, this server takes only the years 1900 to 2299", value.sql);
  }
  return value;
}

Value now(const Locale& locale) {
  return at_microseconds(std::to_string(locale.now * 1000), Kind::kInstant);
}

Value to_time(const Value& value, Kind kind, const Locale& locale) {
  if (value.kind() == kind) return value;
  if (is_text(value.kind())) {
    if (kind != Kind::kDate) refuse(fmt::format("A cast from text to {}", name_of({kind})));
    // toDate32 would read a year outside 1900 to 2299 as the nearest inside.
    const std::string date = "toDate32(toDateTime64OrNull($1, 6, 'UTC'))";
    return checked_date(date, fmt::format("ifNull(toString({}), '?') != $1", date),
                        {&value.sql, 1});
  }
  if (value.kind() == Kind::kInstant) return to_time(on_clock_of(value, locale.zone), kind, locale);
  if (value.kind() == Kind::kDate) {
    const std::string count =
        fmt::format("toInt32({}) * toInt64({})", value.sql, kMicrosecondsPerDay);
    return to_time(at_microseconds(count, Kind::kTimestamp), kind, locale);
  }
  if (kind == Kind::kInstant) return instant_in(value, locale.zone);
  return {"toDate32(" + value.sql + ")", {kind}};
}

std::string time_text(const Value& time, const Locale& locale) {
  if (time.kind() == Kind::kDate) return "toString(" + time.sql + ")";
  std::string clock = fill("replaceRegexpOne(toString($1), '[.]0*$|([.][0-9]*[1-9])0*$', '\\\\1')",
                           {to_time(time, Kind::kTimestamp, locale).sql});
  if (time.kind() == Kind::kTimestamp) return clock;
  return fill(
      "concat($1, if($2 < 0, '-', '+'), "
      "replaceRegexpOne(formatDateTime(toDateTime(abs($2), 'UTC'), '%H:%i:%S'), '(:00)+$', ''))",
      {clock, offset_at(time.sql, locale.zone)});
}

std::optional<Value> time_arithmetic(Value left, std::string_view sign, Value right,
                                     const Locale& locale) {
  const auto is_interval = [](const Value& value) { return value.kind() == Kind::kInterval; };
  if ((sign == "+" && is_time(right.kind())) || (sign == "*" && is_interval(right)))
    std::swap(left, right);
  if (is_one_of(sign, {"*", "/"}) && is_interval(left) && is_number(right.kind()))
    return scale_interval(left, sign, right);
  if (!is_one_of(sign, {"+", "-"})) return std::nullopt;
  if (left.kind() == Kind::kUnknown && is_time(right.kind()))
    left = convert(left, right.type, locale);
  if (right.kind() == Kind::kUnknown && (is_time(left.kind()) || is_interval(left)))
    right = convert(right, sign == "-" ? left.kind() : Kind::kInterval, locale);
  if (is_interval(left) && is_interval(right)) return add_intervals(left, sign, right);
  if (!is_time(left.kind())) return std::nullopt;
  if (is_interval(right)) return add_interval(left, sign, right, locale);
  if (is_time(right.kind()) && sign == "-") return difference(left, right, locale);
  if (left.kind() != Kind::kDate || !is_whole(right.kind())) return std::nullopt;
  return in_calendar(
      {fmt::format("{}Days({}, {})", sign == "+" ? "add" : "subtract", left.sql, right.sql),
       {Kind::kDate}});
}

std::optional<Value> time_function(std::string_view name, std::span<const Value> arguments,
                                   const Locale& locale) {
  if (arguments.empty()) {
    if (!is_one_of(name, {"now", "transaction_timestamp", "statement_timestamp"}))
      return std::nullopt;
    return now(locale);
  }
  const Value& first = arguments.front();
  if (arguments.size() == 2) return of_two(name, arguments, locale);
  if (arguments.size() == 1 && name == "date") return convert(first, Kind::kDate, locale);
  if (arguments.size() == 1 && name == "age" && is_time(first.kind()))
    return age(to_time(now(locale), Kind::kDate, locale), first, locale);
  if (arguments.size() == 1 && name == "to_timestamp" && is_number(first.kind())) {
    const Value seconds = rounded(convert(first, Kind::kNumeric, locale), 6);
    return at_microseconds(seconds.sql + " * 1000000", Kind::kInstant);
  }
  if (arguments.size() != 3) return std::nullopt;
  if (name == "make_date" && std::ranges::all_of(arguments, is_whole, &Value::kind)) {
    const std::string date = "makeDate32($1, $2, $3)";
    return checked_date(date, fmt::format("toYYYYMMDD({}) != $1 * 10000 + $2 * 100 + $3", date),
                        sql_of(arguments));
  }
  if (name != "date_trunc" || !is_time(arguments[1].kind())) return std::nullopt;
  return truncate(unit_of(first, name), to_time(arguments[1], Kind::kInstant, locale),
                  {.zone = constant_text(arguments[2], "A time zone")});
}

}  // namespace assay::sql::translation
