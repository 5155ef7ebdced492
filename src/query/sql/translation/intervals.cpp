#include "query/sql/translation/intervals.h"

#include <cmath>
#include <map>

#include "base/text.h"
#include "base/time.h"

namespace assay::sql::translation {
namespace {

using Form = Type::Interval;

enum Part : std::uint8_t { kMonths, kDays, kMicroseconds };

struct Unit {
  Part part = kMonths;
  double size = 0;
};

std::optional<Unit> unit_named(std::string_view word) {
  static const std::map<std::string_view, Unit> units = {{"year", {kMonths, 12}},
                                                         {"yr", {kMonths, 12}},
                                                         {"y", {kMonths, 12}},
                                                         {"month", {kMonths, 1}},
                                                         {"mon", {kMonths, 1}},
                                                         {"week", {kDays, 7}},
                                                         {"w", {kDays, 7}},
                                                         {"day", {kDays, 1}},
                                                         {"d", {kDays, 1}},
                                                         {"hour", {kMicroseconds, 3600e6}},
                                                         {"hr", {kMicroseconds, 3600e6}},
                                                         {"h", {kMicroseconds, 3600e6}},
                                                         {"minute", {kMicroseconds, 60e6}},
                                                         {"min", {kMicroseconds, 60e6}},
                                                         {"m", {kMicroseconds, 60e6}},
                                                         {"second", {kMicroseconds, 1e6}},
                                                         {"sec", {kMicroseconds, 1e6}},
                                                         {"s", {kMicroseconds, 1e6}},
                                                         {"ms", {kMicroseconds, 1e3}},
                                                         {"millisecond", {kMicroseconds, 1e3}},
                                                         {"microsecond", {kMicroseconds, 1}}};
  auto found = units.find(word);
  if (found == units.end() && word.size() > 2 && word.ends_with('s'))
    found = units.find(word.substr(0, word.size() - 1));
  return found == units.end() ? std::nullopt : std::optional(found->second);
}

std::string_view consume_while(std::string_view& text, bool (*test)(char)) {
  const std::string_view taken(text.begin(), std::ranges::find_if_not(text, test));
  text = trim(text.substr(taken.size()));
  return taken;
}

Value of_parts(std::array<std::string, 3> parts) {
  std::string length = fmt::format("toInt64(({} * 30 + {}) * toInt64({}) + {})", parts[kMonths],
                                   parts[kDays], kMicrosecondsPerDay, parts[kMicroseconds]);
  const Form form = parts[kMonths] == "0" ? Form::kWithoutMonths : Form::kAny;
  return {std::move(length), {.kind = Kind::kInterval, .interval = form}, {}, std::move(parts)};
}

}  // namespace

Value interval_constant(std::string_view text) {
  const auto unreadable = [&] {
    refuse(fmt::format("The interval '{}'", abbreviate(text)),
           "Write whole units, such as '1 month 12 hours'.");
  };
  const std::string lower = replace_all(replace_all(to_lower(text), " - ", " -"), " + ", " ");
  std::array<std::int64_t, 3> sums{};
  std::string_view rest = trim(lower);
  if (rest.empty()) unreadable();
  while (!rest.empty()) {
    const std::string_view digits =
        consume_while(rest, [](char c) { return is_digit(c) || c == '-' || c == '.' || c == ':'; });
    const std::string_view word = consume_while(rest, is_letter);
    if (const auto clock = parse_time_of_day(digits); clock && word.empty() && !clock->utc_offset) {
      sums[kMicroseconds] += clock->since_midnight.ticks(6);
      continue;
    }
    const Unit unit = unit_named(word.empty() && rest.empty() ? "s" : word).value_or(Unit());
    const double count = parse_number<double>(digits).value_or(NAN) * unit.size;
    const double most = unit.part == kMicroseconds ? 1e15 : 1e6;
    // PostgreSQL spreads a fraction of a day or a month over the smaller units.
    if (unit.size == 0 || !(std::abs(count) < most) ||
        (unit.part != kMicroseconds && contains(digits, '.')))
      unreadable();
    sums.at(unit.part) += std::llround(count);
  }
  return of_parts({std::to_string(sums[0]), std::to_string(sums[1]), std::to_string(sums[2])});
}

Value interval_of_field(std::string_view text, std::int64_t field) {
  // The bits are those of PostgreSQL's datetime.h.
  static const std::map<std::int64_t, std::string_view> units = {
      {2, "month"}, {4, "year"}, {8, "day"}, {1024, "hour"}, {2048, "minute"}, {4096, "second"}};
  if (!units.contains(field) || !parse_number<int>(text))
    refuse("That form of INTERVAL", "Write it like INTERVAL '3 days'.");
  return interval_constant(fmt::format("{} {}", text, units.at(field)));
}

std::array<std::string, 3> parts_of(const Value& interval, std::string_view construct) {
  if (interval.parts) return *interval.parts;
  if (interval.type.interval != Form::kDifference) {
    refuse(fmt::format("{} of a computed interval", construct),
           "Take extract(epoch FROM ...) of it.");
  }
  return {"0", fmt::format("intDiv({}, toInt64({}))", interval.sql, kMicrosecondsPerDay),
          fmt::format("({} % toInt64({}))", interval.sql, kMicrosecondsPerDay)};
}

Value add_intervals(const Value& left, std::string_view sign, const Value& right) {
  const auto add = [&](const std::string& one, const std::string& other) {
    return other == "0" ? one : fmt::format("({} {} {})", one, sign, other);
  };
  if (left.parts && right.parts) {
    const auto& [one, other] = std::tie(*left.parts, *right.parts);
    return of_parts({add(one[0], other[0]), add(one[1], other[1]), add(one[2], other[2])});
  }
  return {add(left.sql, right.sql),
          {.kind = Kind::kInterval,
           .interval = std::min({left.type.interval, right.type.interval, Form::kWithoutMonths})}};
}

Value scale_interval(const Value& interval, std::string_view sign, const Value& number) {
  if (interval.parts && sign == "*" && is_whole(number.kind())) {
    std::array<std::string, 3> parts = *interval.parts;
    const bool is_zero = std::ranges::count(parts, "0") == std::ssize(parts);
    for (std::string& part : parts) {
      if (part != "0" || is_zero) part = fmt::format("({} * {})", part, number.sql);
    }
    return of_parts(std::move(parts));
  }
  if (interval.type.interval == Form::kAny) refuse("A fraction of an interval with months");
  const std::string scaled = fmt::format("toInt64(round($1 {} toFloat64($2)))", sign);
  return {fill(sign == "/" ? failing_if("$2 = 0", "division by zero", scaled) : scaled,
               {interval.sql, number.sql}),
          {.kind = Kind::kInterval, .interval = Form::kWithoutMonths}};
}

std::string interval_epoch(const Value& interval) {
  if (interval.type.interval != Form::kAny) return interval.sql;
  // A whole year counts 365.25 days, which is 5.25 more than 12 months.
  return fmt::format("({} + intDiv({}, 12) * toInt64({}))", interval.sql,
                     parts_of(interval, "The epoch")[kMonths], kMicrosecondsPerDay * 21 / 4);
}

std::string interval_text(const Value& interval) {
  const auto field = [](std::string_view count, char letter) {
    return fmt::format("if({0} = 0, '', concat(toString({0}), '{1}'))", count, letter);
  };
  return fill(
      fmt::format("if($1 = 0 AND $2 = 0 AND $3 = 0, 'PT0S', "
                  "concat('P', {}, {}, {}, if($3 = 0, '', 'T'), {}, {}, {}))",
                  field("intDiv($1, 12)", 'Y'), field("$1 % 12", 'M'), field("$2", 'D'),
                  field("intDiv($3, 3600000000)", 'H'), field("intDiv($3, 60000000) % 60", 'M'),
                  field("toDecimal64($3 % 60000000, 0) * toDecimal64('0.000001', 6)", 'S')),
      parts_of(interval, "The showing"));
}

}  // namespace assay::sql::translation
