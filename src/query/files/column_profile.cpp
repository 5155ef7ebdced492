#include "query/files/column_profile.h"

#include <fmt/core.h>

#include <cmath>

#include "base/text.h"

namespace assay::files {
namespace {

using Kind = ColumnPlan::Kind;

// 1900-01-01 and 2300-01-01: ClickHouse moves a Date32 outside them to the nearer one.
constexpr std::int64_t kEarliestSecond = -2'208'988'800;
constexpr std::int64_t kLatestSecond = 10'413'792'000;
// 2262-01-01: nanoseconds overflow soon after.
constexpr std::int64_t kLatestNanosecondSecond = 9'214'646'400;

ColumnVerdict stays_text(const std::string& reason) {
  return {.warning = "stays text: " + reason + "."};
}

// Such as "u" and a combining diaeresis, which looks like "ü" and does not equal it.
bool has_split_accents(std::string_view text) {
  return !std::ranges::all_of(text, is_ascii) && compose_accents(text) != text;
}

// The reading that fails on fewer values; the first when they tie.
template <class Tally>
std::size_t better_of(const std::array<Tally, 2>& readings) {
  return readings[1].misses.count < readings[0].misses.count ? 1 : 0;
}

}  // namespace

void ColumnProfile::Tally::add(std::string_view value, std::uint64_t where) {
  if (count++ > 0) return;
  text = abbreviate(value, 40);
  place = where;
}

std::string ColumnProfile::Tally::describe(std::string_view place_word) const {
  return fmt::format("'{}' ({} {})", text, place_word, place);
}

void ColumnProfile::Numbers::add(const SpelledNumber& number) {
  const Decimal& value = number.value;
  integer_digits = std::max(integer_digits, value.integer_digits());
  scale = std::max(scale, value.scale());
  all_whole = all_whole && number.is_whole;
  all_doubles = all_doubles && value.is_printed_double();
  // 90071992547409.94 happens to be a double, but adding a cent to it as one goes wrong.
  has_long_amount = has_long_amount || (value.digits.size() > 15 && value.scale() <= 4);
  const double approximate = value.to_double().value_or(0);
  sum += approximate;
  magnitude += std::abs(approximate);
}

std::optional<ColumnPlan> ColumnProfile::Numbers::plan(DecimalMark mark) const {
  const int digits = integer_digits + scale;
  const bool fits_exactly = digits <= 76 && !has_infinity;
  if (all_whole && fits_exactly) {
    // ClickHouse lets a sum wrap round, so the type must hold the column's sum too.
    const std::size_t width = magnitude < 1e38 ? 16 : 32;
    return ColumnPlan{.kind = Kind::kInteger, .width = magnitude < 9e18 ? 8 : width, .mark = mark};
  }
  // Floats come first because ClickHouse cuts a decimal's quotient to its scale: 1.00 / 3 = 0.33.
  if (all_doubles && !(has_long_amount && fits_exactly)) {
    return ColumnPlan{.kind = Kind::kFloat, .width = 8, .mark = mark};
  }
  if (!fits_exactly) return std::nullopt;
  return ColumnPlan{
      .kind = Kind::kDecimal, .width = digits <= 28 ? 16U : 32U, .scale = scale, .mark = mark};
}

void ColumnProfile::Dates::add(const SpelledDate& date, std::string_view text,
                               std::uint64_t place) {
  has_time = has_time || date.has_time;
  scale = std::max(scale, date.since_epoch.scale());
  (date.is_zoned ? zoned : unzoned).add(text, place);
  const std::int64_t second = date.since_epoch.whole;
  if (second < kEarliestSecond || second >= kLatestSecond) out_of_range.add(text, place);
  if (second >= kLatestNanosecondSecond) beyond_nanoseconds.add(text, place);
}

void ColumnProfile::observe(std::string_view text, std::uint64_t place) {
  text = trim(text);
  if (text.empty()) return;
  if (is_missing_marker(text)) {
    markers_.add(text, place);
    return;
  }
  ++values_;
  if (observe_number(text, place)) {
    ++number_like_;
    for (Dates& dates : dates_) dates.misses.add(text, place);
  } else if (observe_date(text, place)) {
    ++date_like_;
  } else if (equals_ignoring_case(text, "true") || equals_ignoring_case(text, "false")) {
    ++booleans_;
  } else if (is_code(text)) {
    codes_.add(text, place);
  } else if (!is_letter(text.front()) && is_decorated_number(text)) {
    ++number_like_;
  } else if (split_accents_.count == 0 && has_split_accents(text)) {
    split_accents_.add(text, place);
  }
}

bool ColumnProfile::observe_number(std::string_view text, std::uint64_t place) {
  if (read_infinity(text)) {
    for (Numbers& numbers : numbers_) numbers.has_infinity = true;
    return true;
  }
  const auto with_point = read_number(text, DecimalMark::kPoint);
  const bool has_mark = std::ranges::any_of(text, [](char c) { return c == '.' || c == ','; });
  const auto with_comma = has_mark ? read_number(text, DecimalMark::kComma) : with_point;
  const auto tally = [&](Numbers& numbers, const std::optional<SpelledNumber>& number) {
    number ? numbers.add(*number) : numbers.misses.add(text, place);
  };
  tally(numbers_[0], with_point);
  tally(numbers_[1], with_comma);
  if (has_mark && with_point && with_comma) two_way_numbers_.add(text, place);
  return with_point || with_comma;
}

bool ColumnProfile::observe_date(std::string_view text, std::uint64_t place) {
  const bool has_shape = has_date_shape(text);
  const auto day_first = has_shape ? read_date(text, DateOrder::kDayFirst) : std::nullopt;
  const bool has_one_reading = !has_shape || std::ranges::all_of(text.substr(0, 4), is_digit);
  const auto month_first = has_one_reading ? day_first : read_date(text, DateOrder::kMonthFirst);
  const auto tally = [&](Dates& dates, const std::optional<SpelledDate>& date) {
    date ? dates.add(*date, text, place) : dates.misses.add(text, place);
  };
  tally(dates_[0], day_first);
  tally(dates_[1], month_first);
  const bool is_two_way =
      day_first && month_first && day_first->since_epoch.whole != month_first->since_epoch.whole;
  if (is_two_way) two_way_dates_.add(text, place);
  if (is_two_way || day_first.has_value() != month_first.has_value()) {
    order_separators_.insert(*std::ranges::find_if_not(text, is_digit));
  }
  return has_shape;
}

std::optional<DecimalMark> ColumnProfile::proven_mark() const {
  const bool with_point = numbers_[0].misses.count == 0;
  if (with_point == (numbers_[1].misses.count == 0)) return std::nullopt;
  return with_point ? DecimalMark::kPoint : DecimalMark::kComma;
}

bool ColumnProfile::adds_up_to(std::string_view text) const {
  return std::ranges::any_of(std::array{DecimalMark::kPoint, DecimalMark::kComma}, [&](auto mark) {
    const Numbers& numbers = numbers_.at(static_cast<std::size_t>(mark));
    const auto total = read_number(trim(text), mark);
    return total && numbers.misses.count == 0 && numbers.magnitude > 0 &&
           std::abs(total->value.to_double().value_or(0) - numbers.sum) <= numbers.magnitude * 1e-6;
  });
}

ColumnVerdict ColumnProfile::decide(const NumberLocale& locale, std::string_view place_word) const {
  if (values_ == 0) return {};
  ColumnVerdict verdict;
  if (booleans_ == values_) {
    verdict.plan = {.kind = Kind::kBool, .width = 1};
  } else if (numbers_[better_of(numbers_)].misses.count == 0) {
    verdict = decide_number(locale, place_word);
  } else if (dates_[better_of(dates_)].misses.count == 0) {
    verdict = decide_date(place_word);
  } else {
    verdict = decide_text(place_word);
  }
  if (verdict.plan.kind != Kind::kText && markers_.count > 0) {
    verdict.warning += fmt::format("{}has {} value(s) read as NULL, such as {}.",
                                   verdict.warning.empty() ? "" : " It ", markers_.count,
                                   markers_.describe(place_word));
  }
  return verdict;
}

// Whether the file leaves no fair doubt about numbers that read two ways.
bool ColumnProfile::is_plain_reading(const NumberLocale& locale, DecimalMark mark,
                                     bool is_decimal) const {
  if (locale.of_separator.value_or(mark) != mark) return false;
  // Three digits after a mark in every value are as likely to be fixed decimals, and in only some
  // values as likely to be thousands.
  const bool always_marked = two_way_numbers_.count == values_;
  if (locale.of_other_columns) return is_decimal || !always_marked;
  return is_decimal && mark == DecimalMark::kPoint && (locale.of_separator || always_marked);
}

ColumnVerdict ColumnProfile::decide_number(const NumberLocale& locale,
                                           std::string_view place_word) const {
  ColumnVerdict verdict;
  DecimalMark mark = proven_mark().value_or(DecimalMark::kPoint);
  if (!proven_mark() && two_way_numbers_.count > 0) {
    const bool shows_point = two_way_numbers_.text.find('.') != std::string::npos;
    const std::string example = two_way_numbers_.describe(place_word);
    std::optional<DecimalMark> likely = locale.of_other_columns;
    if (!likely && !(shows_point && locale.of_separator == DecimalMark::kComma)) {
      likely = shows_point ? DecimalMark::kPoint : locale.of_separator;
    }
    if (!likely) {
      return stays_text(
          fmt::format("in {} the mark could be a decimal mark or group thousands", example));
    }
    mark = *likely;
    const bool is_decimal = shows_point == (mark == DecimalMark::kPoint);
    if (!is_plain_reading(locale, mark, is_decimal)) {
      verdict.warning = fmt::format("reads two ways: in {} the mark was taken {}.", example,
                                    is_decimal ? "as a decimal mark" : "to group thousands");
    }
  } else if (mark == DecimalMark::kComma && locale.of_separator == DecimalMark::kPoint) {
    // Here "1,2" may be a list, and 192.168.100.200 an address.
    verdict.warning = fmt::format(
        "is read with a decimal comma and points between thousands, as {} suggests. That is "
        "unusual in a comma-separated file.",
        numbers_[0].misses.describe(place_word));
  }
  const std::optional<ColumnPlan> plan = numbers_.at(static_cast<std::size_t>(mark)).plan(mark);
  if (!plan) return stays_text("no numeric type holds all its digits");
  verdict.plan = *plan;
  if (mark == DecimalMark::kComma) verdict.note = "is read with a decimal comma.";
  if (plan->kind == Kind::kDecimal) {
    verdict.note =
        "is an exact decimal. Dividing it keeps only its scale: use toFloat64 for ratios.";
  }
  return verdict;
}

ColumnVerdict ColumnProfile::decide_date(std::string_view place_word) const {
  // 31.01.2024 says nothing of 03/04/2024, which another program wrote.
  const bool is_order_proven =
      dates_[0].misses.count != dates_[1].misses.count && order_separators_.size() == 1;
  if (!is_order_proven && two_way_dates_.count > 0) {
    return stays_text(fmt::format(
        "the date {} is ambiguous, as it could be day-first or month-first. Ask which, then "
        "convert it with parseDateTime and a format, or save the dates as YYYY-MM-DD",
        two_way_dates_.describe(place_word)));
  }
  const std::size_t order = better_of(dates_);
  const Dates& dates = dates_.at(order);
  const int scale = (dates.scale + 2) / 3 * 3;
  const Tally& outlier =
      scale == 9 && dates.out_of_range.count == 0 ? dates.beyond_nanoseconds : dates.out_of_range;
  if (outlier.count > 0) {
    return stays_text(
        fmt::format("{} is outside the engine's range of dates", outlier.describe(place_word)));
  }
  if (dates.zoned.count > 0 && dates.unzoned.count > 0) {
    return stays_text(fmt::format("{} has a time zone and {} has none",
                                  dates.zoned.describe(place_word),
                                  dates.unzoned.describe(place_word)));
  }
  ColumnVerdict verdict{.plan = {.kind = dates.has_time ? Kind::kTimestamp : Kind::kDate,
                                 .width = dates.has_time ? 8U : 4U,
                                 .scale = scale,
                                 .order = static_cast<DateOrder>(order),
                                 .is_zoned = dates.zoned.count > 0}};
  if (const Tally& proof = dates_.at(1 - order).misses; proof.count > 0) {
    verdict.note = fmt::format("is read {}-first, as {} shows.", order == 0 ? "day" : "month",
                               proof.describe(place_word));
  }
  return verdict;
}

ColumnVerdict ColumnProfile::decide_text(std::string_view place_word) const {
  if (codes_.count > 0 && codes_.count + number_like_ == values_) {
    return {.note =
                fmt::format("stays text to keep codes such as {}.", codes_.describe(place_word))};
  }
  if (number_like_ * 2 >= values_) {
    return stays_text(fmt::format("{} cannot be read as a plain number",
                                  numbers_[better_of(numbers_)].misses.describe(place_word)));
  }
  if (date_like_ * 2 >= values_) {
    return stays_text(
        fmt::format("{} is not a real date with a four-digit year, in the same order as the others",
                    dates_[better_of(dates_)].misses.describe(place_word)));
  }
  if (split_accents_.count == 0) return {};
  return {.warning = fmt::format("has text such as {} that is not in Unicode's composed form, so "
                                 "it differs from the same text typed. Compare it through "
                                 "normalizeUTF8NFC.",
                                 split_accents_.describe(place_word))};
}

}  // namespace assay::files
