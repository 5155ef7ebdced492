#include "features/reports/claims/language/period.h"

#include <array>
#include <chrono>

#include "base/months.h"
#include "base/text.h"
#include "features/reports/claims/language/number_words.h"

namespace assay::reports::claims {
namespace {

using Length = Period::Length;

constexpr auto kWeekdays = std::to_array<std::string_view>(
    {"monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday"});

// The place, from 1, of the name that `word` is or abbreviates. 0 when there is none.
int number_of_name(std::span<const std::string_view> names, std::string_view word) {
  const auto found = std::ranges::find_if(names, [&](std::string_view name) {
    return name == word || ((word.size() == 3 || is_one_of(word, {"sept", "tues", "thur"})) &&
                            name.starts_with(word));
  });
  return found == names.end() ? 0 : static_cast<int>(found - names.begin()) + 1;
}

int whole_in(std::string_view word, int least, int most) {
  const int number = parse_number<int>(word).value_or(0);
  return number >= least && number <= most ? number : 0;
}

int year_in(std::string_view word, bool may_be_short) {
  if (may_be_short && word.size() == 2 && is_digit(word[0]) && is_digit(word[1]))
    return 2000 + whole_in(word, 0, 99);
  return word.size() == 4 ? whole_in(word, 1900, 2200) : 0;
}

// Reads the parts of a period, such as "Tuesday", "22 April" and "2025", for as long as they fit
// together.
class PeriodReader {
 public:
  PeriodReader(Tokens tokens, PeriodSpelling spelling) : tokens_(tokens), spelling_(spelling) {}

  std::optional<Period> read() {
    std::optional<Period> whole = part();
    while (whole) {
      const std::size_t end = at_;
      const bool may_follow_comma = whole->length == Length::kDay;
      const bool is_tight = take_joined("-") || take_joined("/") || take("'");
      if (!is_tight && !take("of") && may_follow_comma) take(",");
      const std::optional<Period> more = is_tight ? short_year_or_part() : part();
      if (more && whole->merge(*more)) continue;
      at_ = end;
      break;
    }
    return whole;
  }

  std::size_t length() const { return at_; }

 private:
  std::string_view peek(std::size_t ahead = 0) const {
    return at_ + ahead < tokens_.size() && !tokens_[at_ + ahead].is_figure
               ? word_at(tokens_, at_ + ahead)
               : std::string_view();
  }
  bool take(std::string_view word) { return peek() == word && ++at_ > 0; }
  bool take_joined(std::string_view mark) {
    return peek() == mark && tokens_[at_].start == tokens_[at_ - 1].end && take(mark);
  }

  std::optional<Period> short_year_or_part() {
    if (const int year = year_in(peek(), /*may_be_short=*/true); year != 0 && take(peek()))
      return Period{.year = year};
    return part();
  }

  std::optional<Period> part() {
    const std::size_t start = at_;
    for (const auto form :
         {&PeriodReader::numeric_date, &PeriodReader::named_date, &PeriodReader::part_of_year,
          &PeriodReader::year, &PeriodReader::week, &PeriodReader::weekday, &PeriodReader::hour}) {
      if (peek().empty()) break;
      if (const std::optional<Period> found = (this->*form)()) return found;
      at_ = start;
    }
    return std::nullopt;
  }

  // As in 2025-03, 2025-03-11, 6/3/2025 and 18.02.2025.
  std::optional<Period> numeric_date() {
    if (!is_digit(peek().front())) return std::nullopt;
    std::vector<std::string> parts = split(peek(), '.');
    const bool has_dots = parts.size() > 1;
    for (++at_; parts.size() < 3 && !peek(1).empty() && is_digit(peek(1).front()) &&
                (take_joined("-") || take_joined("/"));
         ++at_)
      parts.emplace_back(peek());
    if (parts.size() < 2) return std::nullopt;
    const bool is_iso = year_in(parts.front(), false) != 0;
    const int year = year_in(is_iso ? parts.front() : parts.back(), parts.size() == 3);
    parts.erase(is_iso ? parts.begin() : parts.end() - 1);
    if (parts.size() == 2 && !is_iso &&
        (has_dots || whole_in(parts[0], 13, 31) != 0 ||
         (spelling_.is_day_first && whole_in(parts[1], 1, 12) != 0)))
      std::swap(parts[0], parts[1]);
    const int month = whole_in(parts[0], 1, 12);
    if (year == 0 || month == 0) return std::nullopt;
    if (parts.size() == 1) return Period::around(year, month, Length::kMonth);
    const int day = whole_in(parts[1].substr(0, 2), 1, 31);
    return day == 0 ? std::nullopt : std::optional(Period::of_day(year, month, day));
  }

  int take_day() {
    const int day =
        std::max(whole_in(peek(), 1, 31),
                 is_digit(peek().empty() ? ' ' : peek().front()) ? ordinal(peek()).value_or(0) : 0);
    if (day > 0 && day <= 31 && peek(1) != ":") return ++at_, day;
    return 0;
  }

  int take_month() {
    const int month = number_of_name(kMonths, peek());
    if (month == 0) return 0;
    const bool is_also_a_word = peek().size() <= 3 || peek() == "march";
    if (spelling_.is_prose && is_also_a_word && !tokens_[at_].is_capital) return 0;
    // An APR is a rate of interest.
    if (spelling_.is_prose && peek() == "apr" && tokens_[at_].is_upper) return 0;
    ++at_;
    if (!peek(1).empty() && is_digit(peek(1).front())) take_joined(".");
    return month;
  }

  // As in "March", "March 3rd", "the 3rd of March", "3-Mar" and "March 3–9".
  std::optional<Period> named_date() {
    int day = take_day();
    int last_day = day != 0 && take_joined("-") ? take_day() : 0;
    if (day != 0) take("of");
    const int month = take_month();
    if (month == 0) return std::nullopt;
    if (day == 0) {
      day = take_day();
      if (day != 0 && whole_in(peek(1), day + 1, 31) != 0 && take_joined("-"))
        last_day = take_day();
    }
    if (day == 0) return Period::around(0, month, Length::kMonth);
    Period period = Period::of_day(0, month, day);
    if (last_day > day) period.last = (month * Period::kMonthDays) + last_day;
    return period;
  }

  // As in "Q3", "4Q24", "2025Q1", "H1", "the third quarter" and "the first half".
  std::optional<Period> part_of_year() {
    std::string_view word = peek();
    int number = ordinal(word).value_or(0);
    int year = 0;
    char letter = 0;
    if (number != 0) {
      ++at_;
      take("-");
      letter = is_one_of(peek(), {"quarter", "quarters"}) ? 'q' : peek() == "half" ? 'h' : '\0';
    } else {
      const std::string_view before = consume_digits(word);
      letter = word.empty() ? '\0' : word.front();
      const std::string_view after = word.substr(word.empty() ? 0 : 1);
      const bool leads = before.size() == 1;
      number = whole_in(leads ? before : after, 1, 4);
      const std::string_view rest = leads ? after : before;
      year = year_in(rest, /*may_be_short=*/true);
      if (year == 0 && (!rest.empty() || (leads && letter == 'h'))) return std::nullopt;
    }
    ++at_;
    const int months = letter == 'q' ? 3 : 6;
    if ((letter != 'q' && letter != 'h') || number == 0 || number * months > 12)
      return std::nullopt;
    return Period::around(year, number * months, letter == 'q' ? Length::kQuarter : Length::kHalf);
  }

  std::optional<Period> year() {
    if (is_one_of(peek(), {"fy", "cy", "fiscal"})) ++at_;
    std::string_view word = peek();
    const bool is_fiscal = consume(word, "fy") || consume(word, "cy");
    const int number = year_in(word, is_fiscal);
    ++at_;
    return number == 0 ? std::nullopt : std::optional(Period{.year = number});
  }

  std::optional<Period> week() {
    std::string_view word = peek();
    int number = 0;
    if (is_one_of(word, {"week", "weeks", "wk"})) {
      ++at_;
      if (number_of_name(kMonths, peek(1)) == 0)
        number = cardinal(word_at(tokens_, at_)).value_or(0);
    } else if (consume(word, "week") || consume(word, "wk") || consume(word, "w")) {
      number = whole_in(word, 1, 53);
    }
    ++at_;
    if (number < 1 || number > 53) return std::nullopt;
    return Period{.length = Length::kWeek, .week = number};
  }

  std::optional<Period> weekday() {
    const std::string word = singular(std::string(peek()));
    const int day = number_of_name(kWeekdays, word);
    const bool may_be_a_word = spelling_.is_prose && word.size() <= 4 && !tokens_[at_].is_capital;
    ++at_;
    if (spelling_.is_prose && is_one_of(word, {"weekend", "weekday"}))
      return Period{.length = Length::kDay, .weekdays = word == "weekend" ? 0x60U : 0x1FU};
    if (day == 0 || may_be_a_word) return std::nullopt;
    return Period{.length = Length::kDay, .weekdays = 1U << static_cast<unsigned>(day - 1)};
  }

  // As in "14:00" and "2 pm".
  std::optional<Period> hour() {
    std::string_view word = peek();
    const int number = parse_number<int>(consume_digits(word)).value_or(99);
    ++at_;
    const bool has_minutes = word.empty() && peek(1) == "00" && take_joined(":") && take("00");
    if (word.empty() && is_one_of(peek(), {"am", "pm"})) word = tokens_[at_++].word;
    if (is_one_of(word, {"am", "pm"}) && number <= 12)
      return Period{.length = Length::kHour, .hour = (number % 12) + (word == "pm" ? 12 : 0)};
    if (!has_minutes || number > 23) return std::nullopt;
    return Period{.length = Length::kHour, .hour = number};
  }

  Tokens tokens_;
  PeriodSpelling spelling_;
  std::size_t at_ = 0;
};

}  // namespace

Period Period::of_day(int year, int month, int day) {
  const int place = (month * kMonthDays) + day;
  return {Length::kDay, year, place, place};
}

Period Period::around(int year, int month, Length length) {
  if (length == Length::kYear) return {.year = year};
  const int months = length == Length::kHalf ? 6 : length == Length::kQuarter ? 3 : 1;
  const int start = month - ((month - 1) % months);
  return {length, year, (start * kMonthDays) + 1, ((start + months) * kMonthDays) - 1};
}

bool Period::merge(const Period& other) {
  if ((year != 0 && other.year != 0) || (first != 0 && other.first != 0) ||
      (week != 0 && other.week != 0) || (weekdays != 0 && other.weekdays != 0) ||
      (hour >= 0 && other.hour >= 0))
    return false;
  *this = {std::min(length, other.length),
           year + other.year,
           first + other.first,
           last + other.last,
           week + other.week,
           weekdays | other.weekdays,
           std::max(hour, other.hour)};
  return true;
}

bool Period::holds(const Period& row) const {
  if (year != 0 && row.year != 0 && year != row.year) return false;
  if (week != 0 && week != row.week) return false;
  if (hour >= 0 && row.hour >= 0 && hour != row.hour) return false;
  if (first == 0 && weekdays != 0) return (weekdays & row.weekdays) != 0;
  if (first == 0) return week != 0 || (hour >= 0 ? row.hour >= 0 : row.year != 0);
  if (row.first >= first && (row.length == Length::kWeek ? row.first : row.last) <= last)
    return true;
  // A period is also named by its first or last day, and a week by any of its days.
  constexpr int kMonthEnd = 3;
  return length == Length::kDay && first >= row.first && last <= row.last &&
         (row.length == Length::kWeek || first == row.first || row.last - last <= kMonthEnd);
}

std::optional<Period> take_period(Tokens& tokens, PeriodSpelling spelling) {
  PeriodReader reader(tokens, spelling);
  const std::optional<Period> period = reader.read();
  if (period) tokens = tokens.subspan(reader.length());
  return period;
}

std::optional<Period> period_of_cell(std::string_view text) {
  // Most are in ISO 8601, and a long result has many.
  if (text.size() >= 10 && text[4] == '-' && text[7] == '-' &&
      (text.size() == 10 || text.size() >= 16)) {
    Period period =
        Period::of_day(whole_in(text.substr(0, 4), 1, 9999), whole_in(text.substr(5, 2), 1, 12),
                       whole_in(text.substr(8, 2), 1, 31));
    const auto date = std::chrono::year(period.year) / period.month() / period.day();
    if (period.year == 0 || !date.ok()) return std::nullopt;
    period.weekdays = 1U << (std::chrono::weekday(date).iso_encoding() - 1);
    if (text.size() > 10)
      period.merge({.length = Length::kHour, .hour = whole_in(text.substr(11, 2), 0, 23)});
    return period;
  }
  const std::vector<Token> all = tokens_of(text);
  Tokens rest = all;
  const std::optional<Period> period = take_period(rest, {.is_prose = false});
  return rest.empty() ? period : std::nullopt;
}

std::optional<Length> length_named(std::string_view word) {
  static constexpr auto kWords = std::to_array<std::string_view>(
      {" hour hours hourly ", " day days daily date dates night ", " week weeks weekly ",
       " month months monthly ", " quarter quarters quarterly ", " half halves ",
       " year years yearly annual annually "});
  const std::string spaced = " " + std::string(word) + " ";
  for (std::size_t at = 0; at < kWords.size(); ++at) {
    if (kWords.at(at).find(spaced) != std::string_view::npos) return static_cast<Length>(at);
  }
  return std::nullopt;
}

}  // namespace assay::reports::claims
