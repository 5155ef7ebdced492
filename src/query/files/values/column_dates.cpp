#include "query/files/values/column_dates.h"

#include <fmt/core.h>

#include "base/text.h"

namespace assay::files {
namespace {

// 1.2.25 and 10.13.14 are versions. A date with points and a short year is written 31.01.25.
bool looks_like_version(const SpelledDate& date, std::string_view text, DateOrder order) {
  if (!date.has_short_year || date.separator != '.' || date.has_time) return false;
  return order == DateOrder::kMonthFirst || text.size() != std::string_view("31.01.25").size();
}

std::optional<SpelledDate> read_as_asked(std::string_view text, DateOrder order,
                                         const ColumnOptions& options) {
  std::optional<SpelledDate> date = read_date(text, order);
  if (!options.type) {
    const bool is_version = date && !options.date_order && looks_like_version(*date, text, order);
    return is_version ? std::nullopt : date;
  }
  if (!date) date = read_compact_date(text);
  if (!date) date = read_serial_date(text);
  if (!date) return std::nullopt;
  const bool is_midnight = date->since_epoch.whole % kSecondsPerDay == 0 &&
                           date->since_epoch.nanoseconds == 0 && date->utc_offset.value_or(0) == 0;
  return is_midnight || options.type->kind != ColumnPlan::Kind::kDate ? date : std::nullopt;
}

std::string_view name_of_order(DateOrder order) {
  return order == DateOrder::kDayFirst ? "day-first" : "month-first";
}

}  // namespace

void DateProfile::observe(const SpelledDate& date, std::string_view text, std::uint64_t place) {
  seen_.add(text, place);
  (date.utc_offset ? zoned_ : unzoned_).add(text, place);
  if (date.has_short_year) {
    note_short_year(date, text, place);
  } else {
    years_.add(date.year);
  }
  if (!fits_nanoseconds(date.since_epoch)) beyond_nanoseconds_.add(text, place);
  if (!date.has_time) return;
  has_time_ = true;
  if (date.since_epoch.nanoseconds != 0) scale_ = std::max(scale_, date.since_epoch.scale());
  if (date.utc_offset) offsets_.add(*date.utc_offset, date.since_epoch.whole);
}

void DateProfile::note_short_year(const SpelledDate& date, std::string_view text,
                                  std::uint64_t place) {
  short_years_.add(text, place);
  if (date.year + 100 <= kLastPossibleShortYear) {
    doubtful_centuries_.add(text, place);
    doubtful_years_.add(date.year);
  } else {
    years_.add(date.year);
  }
  if (date.separator == 0 || date.separator == '.') return;
  const std::string_view first = consume_digits(text);
  text.remove_prefix(1);
  const int month = parse_number<int>(consume_digits(text)).value_or(0);
  const int year = parse_number<int>(first).value_or(0);
  if (first.size() != 2 || !days_from_civil(2000 + year, month, date.year % 100)) return;
  ++year_first_count_;
  first_parts_.add(year);
  last_parts_.add(date.year % 100);
}

bool DateProfile::observe(std::string_view text, std::uint64_t place,
                          const ColumnOptions& options) {
  if (!options.type && !has_date_shape(text)) return false;
  const std::array dates = {read_as_asked(text, DateOrder::kDayFirst, options),
                            read_as_asked(text, DateOrder::kMonthFirst, options)};
  const auto& [day_first, month_first] = dates;
  for (std::size_t i = 0; i < dates.size(); ++i) {
    if (!dates.at(i)) misses_.at(i).add(text, place);
  }
  if (!day_first && !month_first) {
    seen_.add(text, place);
    return true;
  }
  const bool is_two_way =
      day_first && month_first && day_first->since_epoch.whole != month_first->since_epoch.whole;
  const bool is_month_first =
      !day_first || (month_first && options.date_order == DateOrder::kMonthFirst);
  const SpelledDate& date = is_month_first ? *month_first : *day_first;
  observe(date, text, place);
  if (is_two_way) {
    two_way_.add(text, place);
    std::string_view rest = text;
    two_way_months_[1].add(parse_number<int>(consume_digits(rest)).value_or(0));
    rest.remove_prefix(1);
    two_way_months_[0].add(parse_number<int>(consume_digits(rest)).value_or(0));
    // A zone must show the time as it is written on whichever day it turns out to be.
    if (date.utc_offset) offsets_.add(*date.utc_offset, month_first->since_epoch.whole);
  }
  if ((is_two_way || !day_first || !month_first) && !contains(separators_, date.separator))
    separators_ += date.separator;
  return true;
}

void DateProfile::settle(DateOrder order) {
  misses_.fill(Tally(misses_.at(static_cast<std::size_t>(order))));
  two_way_ = {};
  separators_.clear();
  year_first_count_ = 0;
}

void DateProfile::merge(const DateProfile& later, std::uint64_t place_offset) {
  seen_.merge(later.seen_, place_offset);
  for (std::size_t i = 0; i < misses_.size(); ++i) {
    misses_.at(i).merge(later.misses_.at(i), place_offset);
    two_way_months_.at(i).merge(later.two_way_months_.at(i));
  }
  for (Tally DateProfile::* tally : {&DateProfile::two_way_, &DateProfile::zoned_,
                                     &DateProfile::unzoned_, &DateProfile::beyond_nanoseconds_,
                                     &DateProfile::short_years_, &DateProfile::doubtful_centuries_})
    (this->*tally).merge(later.*tally, place_offset);
  for (Range DateProfile::* range : {&DateProfile::years_, &DateProfile::doubtful_years_,
                                     &DateProfile::first_parts_, &DateProfile::last_parts_})
    (this->*range).merge(later.*range);
  for (const char separator : later.separators_) {
    if (!contains(separators_, separator)) separators_ += separator;
  }
  has_time_ |= later.has_time_;
  scale_ = std::max(scale_, later.scale_);
  offsets_.merge(later.offsets_);
  year_first_count_ += later.year_first_count_;
}

// 24-03-15 is as likely to start with the year. With slashes, that takes a first part that varies
// less than the last.
bool DateProfile::may_be_year_first() const {
  return year_first_count_ > 0 && year_first_count_ == short_years_.count &&
         (separator() == '-' || first_parts_.span() < last_parts_.span());
}

std::optional<DateOrder> DateProfile::proven_order() const {
  // 31.01.2024 says nothing of 03/04/2024, which another program wrote.
  if (!misses_[0] == !misses_[1] || separators_.size() != 1 || may_be_year_first())
    return std::nullopt;
  return misses_[0] ? DateOrder::kMonthFirst : DateOrder::kDayFirst;
}

std::optional<DateOrder> DateProfile::order_within(int month) const {
  for (const DateOrder order : {DateOrder::kDayFirst, DateOrder::kMonthFirst}) {
    const Range& months = two_way_months_.at(static_cast<std::size_t>(order));
    if (months.least == month && months.most == month) return order;
  }
  return std::nullopt;
}

std::optional<DateOrder> DateProfile::choose_order(const ColumnCase& column) const {
  const std::optional<DateOrder> given = column.options.date_order;
  if ((misses_[0] && misses_[1]) || (!given && may_be_year_first())) return std::nullopt;
  if (!two_way_) return misses_[0] ? DateOrder::kMonthFirst : DateOrder::kDayFirst;
  if (given) return misses_.at(static_cast<std::size_t>(*given)) ? std::nullopt : given;
  if (misses_[0] || misses_[1]) return proven_order();
  const TableHabits& habits = column.context.habits;
  return separator() == habits.date_separator ? habits.order_of_columns : std::nullopt;
}

ColumnVerdict DateProfile::without_order(const ColumnCase& column) const {
  const std::optional<DateOrder> given = column.options.date_order;
  if (given || (misses_[0] && misses_[1])) {
    const DateOrder order = given.value_or(
        misses_[1].count < misses_[0].count ? DateOrder::kMonthFirst : DateOrder::kDayFirst);
    return column.misfit(misses_.at(static_cast<std::size_t>(order)),
                         "a real date in the same order as the others");
  }
  const bool is_year_open = may_be_year_first();
  return ColumnVerdict::stays_text(fmt::format(
      "the date {} is ambiguous, as it could be {}day-first or month-first. For day-first, call "
      "{}. For month-first, call {}{}",
      column.first_of(is_year_open ? short_years_ : two_way_), is_year_open ? "year-first, " : "",
      column.call({.date_order = DateOrder::kDayFirst}),
      column.call({.date_order = DateOrder::kMonthFirst}),
      is_year_open ? ". For year-first, save the years with four digits" : ""));
}

// Programs disagree on the years 30 to 68. They go to the century that keeps them clearly nearer
// to the column's other years.
std::optional<int> DateProfile::choose_last_short_year(bool must_choose) const {
  constexpr int kMiddleShortYear = 2049;
  if (!doubtful_centuries_) return kLastSureShortYear;
  Range earlier = years_;
  Range later = years_;
  earlier.merge(doubtful_years_);
  later.merge({doubtful_years_.least + 100, doubtful_years_.most + 100});
  if (earlier.span() * 3 < later.span() * 2) return kLastSureShortYear;
  if (later.span() * 3 < earlier.span() * 2) return kLastPossibleShortYear;
  return must_choose ? std::optional(kMiddleShortYear) : std::nullopt;
}

ColumnVerdict DateProfile::decide_time(const ColumnCase& column) const {
  const ColumnOptions& options = column.options;
  const int scale = (std::max(scale_, options.type ? options.type->scale : 0) + 2) / 3 * 3;
  ColumnVerdict verdict{.plan = {.kind = ColumnPlan::Kind::kTimestamp,
                                 .width = 8,
                                 .scale = scale,
                                 .zone = options.time_zone}};
  // SQL Server ends time at 9999-12-31 23:59:59.9999999.
  if (scale == 9 && beyond_nanoseconds_) {
    verdict.plan.scale = 6;
    verdict.plan.cuts_fraction = true;
    verdict.warn(fmt::format("is cut to microseconds, as nanoseconds do not reach {}.",
                             column.first_of(beyond_nanoseconds_)));
  }
  if (!zoned_ || !options.time_zone.empty()) return verdict;
  const std::string call = column.call({.time_zone = "Europe/Paris"});
  if (unzoned_) {
    return ColumnVerdict::stays_text(
        fmt::format("{} has a time zone and {} has none. Name their zone, as in {}",
                    column.first_of(zoned_), column.first_of(unzoned_), call));
  }
  const std::optional<std::string> zone = offsets_.zone();
  verdict.plan.zone = zone.value_or("UTC");
  if (!zone) {
    verdict.warn(fmt::format(
        "has the offsets of several time zones, so its days, months and hours are those of UTC. "
        "To count them in another zone, name it, as in {}.",
        call));
  } else if (zone != "UTC") {
    verdict.explain(
        fmt::format("has the zone {}, in which its days and hours are as written in {}.", *zone,
                    column.first_of(zoned_)));
  }
  return verdict;
}

ColumnVerdict DateProfile::decide(const ColumnCase& column) const {
  const std::optional<ColumnPlan>& type = column.options.type;
  const std::optional<DateOrder> order = choose_order(column);
  if (!order) return without_order(column);
  const bool is_time = type ? type->kind == ColumnPlan::Kind::kTimestamp : has_time_;
  const std::optional<int> last_short_year = choose_last_short_year(type.has_value());
  if (!last_short_year) {
    return ColumnVerdict::stays_text(fmt::format(
        "the century of {} is ambiguous. Save the years with four digits or, if they lie from 1950 "
        "to 2049, call {}",
        column.first_of(doubtful_centuries_),
        column.call_for_type(is_time ? "timestamp" : "date")));
  }
  ColumnVerdict verdict =
      is_time ? decide_time(column)
              : ColumnVerdict{.plan = {.kind = ColumnPlan::Kind::kDate, .width = 4}};
  if (!verdict.plan.is_temporal()) return verdict;
  verdict.has_far_dates = !is_time && (years_.least < 1900 || years_.most > 2299);
  verdict.plan.order = *order;
  verdict.plan.last_short_year = *last_short_year;
  if (const Tally& proof = misses_.at(1 - static_cast<std::size_t>(*order))) {
    verdict.explain(
        fmt::format("is read {}, as {} shows.", name_of_order(*order), column.first_of(proof)));
  } else if (two_way_ && !column.options.date_order) {
    verdict.explain(fmt::format("is read {}, as the other columns are.", name_of_order(*order)));
  }
  if (short_years_) {
    verdict.explain(fmt::format("has years of two digits, which are read as {} to {}.",
                                *last_short_year - 99, *last_short_year));
  }
  return verdict;
}

}  // namespace assay::files
