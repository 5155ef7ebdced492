#include "query/files/period_names.h"

#include <algorithm>
#include <array>
#include <chrono>
#include <limits>
#include <map>
#include <tuple>
#include <vector>

#include "base/text.h"

namespace assay::files {
namespace {

// English, German, French, Spanish, Italian, Dutch and Portuguese.
constexpr auto kMonthsInNames = std::to_array<std::string_view>({
    " jan january januar janvier enero ene gennaio januari janeiro ",
    " feb february februar février fevrier febrero febbraio februari fevereiro ",
    " mar march märz maerz mär mars marzo maart março ",
    " apr april avril abril abr aprile ",
    " may mai mayo maggio mei maio ",
    " jun june juni juin junio giugno junho ",
    " jul july juli juillet julio luglio julho ",
    " aug august août aout agosto augustus ",
    " sep sept september septembre septiembre settembre setembro ",
    " oct october okt oktober octobre octubre ottobre outubro ",
    " nov november novembre noviembre novembro ",
    " dec december dez dezember décembre decembre diciembre dic dicembre dezembro ",
});

struct NameToken {
  enum class Kind : std::uint8_t {
    kWord,
    kNumber,
    kMonth,
    kUnit,     // The Q of Q1, with its length in months as `value`. A week has 0.
    kFiller,   // Such as "part" or "to".
    kVersion,  // Such as "copy" or "(1)".
  };

  Kind kind = Kind::kWord;
  std::size_t start = 0;
  std::string text;  // In lower case.
  std::int64_t value = 0;

  std::size_t end() const { return start + text.size(); }
  bool is_in_period() const { return kind != Kind::kWord && kind != Kind::kVersion; }
  bool is_number(std::size_t digits, std::int64_t least, std::int64_t most) const {
    return kind == Kind::kNumber && text.size() <= digits && value >= least && value <= most;
  }
  bool is_year() const { return is_number(4, 1900, 2099); }
};
using TokenKind = NameToken::Kind;
using NameTokens = std::span<const NameToken>;

bool is_name_letter(char c) {
  return is_letter(c) || !is_ascii(c);
}

bool means_all(const NameToken& token) {
  return is_one_of(token.text,
                   {"all", "total", "full", "combined", "merged", "consolidated", "ytd"});
}

void classify_word(NameToken& token) {
  const std::string& word = token.text;
  for (std::size_t month = 0; month < kMonthsInNames.size(); ++month) {
    if (kMonthsInNames.at(month).find(' ' + word + ' ') == std::string_view::npos) continue;
    token.kind = TokenKind::kMonth;
    token.value = static_cast<std::int64_t>(month) + 1;
  }
  const auto make_unit = [&](std::int64_t months) {
    token.kind = TokenKind::kUnit;
    token.value = months;
  };
  if (is_one_of(word, {"w", "wk", "week", "kw", "cw"})) make_unit(0);
  if (is_one_of(word, {"m", "month"})) make_unit(1);
  if (is_one_of(word, {"q", "qtr", "quarter"})) make_unit(3);
  if (word == "h") make_unit(6);
  if (is_one_of(word, {"part", "pt", "p", "chunk", "page", "batch", "shard", "of", "to", "fy", "cy",
                       "year", "t", "z", "utc", "snappy", "zstd", "gz"}))
    token.kind = TokenKind::kFiller;
  if (means_all(token) || is_one_of(word, {"copy", "kopie", "copie", "copia", "v", "version", "rev",
                                           "final", "old", "new", "draft", "backup", "bak",
                                           "corrected", "revised", "updated", "fixed", "latest"}))
    token.kind = TokenKind::kVersion;
}

// Runs of digits, and runs of letters, which also end before the capital of "ordersJan".
std::vector<NameToken> split_name(std::string_view name) {
  std::vector<NameToken> tokens;
  for (std::size_t at = 0; at < name.size();) {
    const std::size_t start = at++;
    if (is_digit(name[start])) {
      while (at < name.size() && is_digit(name[at])) ++at;
      const std::string digits(name.substr(start, at - start));
      tokens.push_back(
          {TokenKind::kNumber, start, digits, parse_number<std::int64_t>(digits).value_or(-1)});
    } else if (is_name_letter(name[start])) {
      while (at < name.size() && is_name_letter(name[at]) &&
             (!is_upper(name[at]) || is_upper(name[at - 1])))
        ++at;
      tokens.push_back({TokenKind::kWord, start, to_lower(name.substr(start, at - start))});
      classify_word(tokens.back());
    }
  }
  return tokens;
}

// The 1 of "(1)" or "v1" counts copies, and the 4 of "ga4_export" belongs to its word.
void settle_number(std::string_view name, std::vector<NameToken>& tokens, std::size_t at) {
  NameToken& token = tokens[at];
  const NameToken before = at > 0 ? tokens[at - 1] : NameToken{.kind = TokenKind::kFiller};
  const bool is_last = at + 1 == tokens.size();
  const bool is_short = token.text.size() < 4;
  const bool is_bracketed =
      token.start > 0 && name[token.start - 1] == '(' && name.substr(token.end()).starts_with(')');
  const bool is_word = before.kind == TokenKind::kWord || (at == 1 && before.text == "t");
  const bool ends_word = is_word && before.end() == token.start;
  const bool starts_word =
      !is_last && tokens[at + 1].kind == TokenKind::kWord && tokens[at + 1].start == token.end();
  if (is_short && (is_bracketed || before.kind == TokenKind::kVersion)) {
    token.kind = TokenKind::kVersion;
  } else if (starts_word || (ends_word && is_short && (!is_last || before.text.size() < 2))) {
    token.kind = TokenKind::kWord;
  }
}

std::vector<NameToken> name_tokens(std::string_view name) {
  std::vector<NameToken> tokens = split_name(name);
  for (std::size_t at = 0; at < tokens.size(); ++at) {
    if (tokens[at].kind == TokenKind::kNumber) settle_number(name, tokens, at);
  }
  if (tokens.size() > 2 && tokens[0].text == "copy" && tokens[1].text == "of")
    tokens.erase(tokens.begin(), tokens.begin() + 2);
  return tokens;
}

// Some days, and the tokens from `begin` to `end` that name them.
struct NamedDays {
  std::int64_t first = 0;
  std::int64_t last = 0;
  std::size_t begin = 0;
  std::size_t end = 0;
};

// A leap year that no file is of, for a month whose year is not said.
constexpr std::int64_t kNoYear = 1600;

std::int64_t days_to(std::int64_t year, std::int64_t month, std::int64_t day = 1) {
  using namespace std::chrono;
  const year_month_day start =
      std::chrono::year(static_cast<int>(year)) / January / 1 + months(month - 1);
  return (sys_days(start) - sys_days(std::chrono::year(0) / January / 1)).count() + day - 1;
}

bool is_real_day(std::int64_t year, std::int64_t month, std::int64_t day) {
  return month >= 1 && month <= 12 && day >= 1 &&
         days_to(year, month, day) < days_to(year, month + 1);
}

// Finds the period in one run of tokens.
class PeriodFinder {
 public:
  explicit PeriodFinder(NameTokens tokens) : tokens_(tokens) {}

  // The first period with a year in it, from `from` on.
  std::optional<NamedDays> dated(std::size_t from) {
    from_ = from;
    for (std::size_t at = from; at < tokens_.size(); ++at) {
      if (tokens_[at].is_year()) return around_year(at);
      if (auto days = compact(at)) return days;
    }
    return std::nullopt;
  }

  std::optional<NamedDays> season() const {
    for (std::size_t at = 0; at < tokens_.size(); ++at) {
      if (auto days = named_within(kNoYear, at)) return days;
    }
    return std::nullopt;
  }

 private:
  NameToken token(std::size_t at) const {
    return at >= from_ && at < tokens_.size() ? tokens_[at] : NameToken();
  }

  static NamedDays months(std::int64_t year, std::int64_t month, std::int64_t count,
                          std::size_t begin, std::size_t end) {
    return {days_to(year, month), days_to(year, month + count) - 1, begin, end};
  }

  static std::optional<NamedDays> day(std::int64_t year, std::int64_t month, std::int64_t number,
                                      std::size_t begin, std::size_t end) {
    if (year < 1900 || year > 2099 || !is_real_day(year, month, number)) return std::nullopt;
    return NamedDays{days_to(year, month, number), days_to(year, month, number), begin, end};
  }

  // Files that are counted beyond the calendar must not seem to overlap those before them.
  static NamedDays apart(std::int64_t year, std::int64_t count, std::size_t begin,
                         std::size_t end) {
    const std::int64_t place = -((year * 100'000) + count);
    return {place, place, begin, end};
  }

  // 202501, 012025, 20250131 or 31012025. The time after a day tells parts apart.
  std::optional<NamedDays> compact(std::size_t at) const {
    const std::string& digits = tokens_[at].text;
    const std::size_t size = digits.size();
    if (tokens_[at].kind != TokenKind::kNumber ||
        (size != 6 && size != 8 && size != 12 && size != 14))
      return std::nullopt;
    const auto number = [&](std::size_t start, std::size_t count) {
      return parse_number<std::int64_t>(std::string_view(digits).substr(start, count)).value_or(0);
    };
    if (size > 8) return day(number(0, 4), number(4, 2), number(6, 2), at, at);
    if (size == 8) {
      auto days = day(number(0, 4), number(4, 2), number(6, 2), at, at + 1);
      if (!days) days = day(number(4, 4), number(2, 2), number(0, 2), at, at + 1);
      return days ? days : day(number(4, 4), number(0, 2), number(2, 2), at, at + 1);
    }
    for (const auto& [year, month] :
         {std::pair(number(0, 4), number(4, 2)), std::pair(number(2, 4), number(0, 2))}) {
      if (day(year, month, 1, at, at)) return months(year, month, 1, at, at + 1);
    }
    return std::nullopt;
  }

  // Jan, Jan-Mar, Q1, H2 or W05.
  std::optional<NamedDays> named_within(std::int64_t year, std::size_t at) const {
    const NameToken first = token(at);
    const NameToken next = token(at + 1);
    if (first.kind == TokenKind::kMonth) {
      const bool is_range = next.kind == TokenKind::kMonth && next.value > first.value;
      return is_range ? months(year, first.value, next.value - first.value + 1, at, at + 2)
                      : months(year, first.value, 1, at, at + 1);
    }
    if (first.kind != TokenKind::kUnit) return std::nullopt;
    if (first.value > 0 && next.is_number(2, 1, 12 / first.value))
      return months(year, ((next.value - 1) * first.value) + 1, first.value, at, at + 2);
    if (first.value > 0 || !next.is_number(2, 0, 53)) return std::nullopt;
    // ISO week 1 holds 4 January. Day 2 of the count is a Monday.
    const std::int64_t fourth = days_to(year, 1, 4);
    const std::int64_t monday = fourth - ((fourth - 2) % 7) + (7 * (next.value - 1));
    return NamedDays{monday, monday + 6, at, at + 2};
  }

  // 31 Jan 2025, Jan 31 2025, Jan 2025 or Q1 2025.
  std::optional<NamedDays> named_before(std::int64_t year, std::size_t at) const {
    const NameToken near = token(at - 1);
    const NameToken far = token(at - 2);
    if (near.kind == TokenKind::kMonth && far.is_number(2, 1, 31))
      return day(year, near.value, far.value, at - 2, at + 1);
    if (far.kind == TokenKind::kMonth && near.is_number(2, 1, 31))
      return day(year, far.value, near.value, at - 2, at + 1);
    const std::size_t end = near.kind == TokenKind::kFiller ? at - 1 : at;
    for (const std::size_t begin : {end - 2, end - 1}) {
      auto days = named_within(year, begin);
      if (days && days->end == end) return NamedDays{days->first, days->last, begin, at + 1};
    }
    return std::nullopt;
  }

  // 2025-01-31, 2025-01, 2025-Jan or 2025-Q1.
  std::optional<NamedDays> after(std::int64_t year, std::size_t at) const {
    const NameToken month = token(at + 1);
    const bool is_number = month.is_number(2, 1, 12);
    if ((is_number || month.kind == TokenKind::kMonth) && token(at + 2).is_number(2, 1, 31)) {
      if (auto days = day(year, month.value, token(at + 2).value, at, at + 3)) return days;
    }
    // 2025-02_30 is the thirtieth file of a month.
    if (is_number && token(at + 2).kind == TokenKind::kNumber && token(at + 2).text.size() < 4)
      return apart(year, (month.value * 1000) + token(at + 2).value, at, at + 3);
    if (is_number) return months(year, month.value, 1, at, at + 2);
    if (auto days = named_within(year, at + 1))
      return NamedDays{days->first, days->last, at, days->end};
    if (!month.is_number(3, 13, 999)) return std::nullopt;
    return apart(year, month.value, at, at + 2);
  }

  // 31-01-2025, 01-31-2025 or 01-2025.
  std::optional<NamedDays> numbered_before(std::int64_t year, std::size_t at) const {
    const NameToken near = token(at - 1);
    const NameToken far = token(at - 2);
    if (near.is_number(2, 1, 31) && far.is_number(2, 1, 31)) {
      if (auto days = day(year, near.value, far.value, at - 2, at + 1)) return days;
      if (auto days = day(year, far.value, near.value, at - 2, at + 1)) return days;
    }
    if (!near.is_number(2, 1, 12)) return std::nullopt;
    return months(year, near.value, 1, at - 1, at + 1);
  }

  NamedDays around_year(std::size_t at) const {
    const std::int64_t year = tokens_[at].value;
    auto days = named_before(year, at);
    // In 01-01-2025_31-01-2025, the numbers after the first year start the second date.
    if (!days && token(at + 3).is_year()) days = numbered_before(year, at);
    if (!days) days = after(year, at);
    if (!days) days = numbered_before(year, at);
    return days.value_or(months(year, 1, 12, at, at + 1));
  }

  NameTokens tokens_;
  std::size_t from_ = 0;
};

// The days of a run of tokens, up to the end of a second date that may follow the first.
std::optional<NamedDays> dated_days(NameTokens run) {
  PeriodFinder finder(run);
  std::optional<NamedDays> days = finder.dated(0);
  if (!days || days->end == days->begin) return days;
  if (const auto until = finder.dated(days->end); until && until->first > days->first) {
    // 2023-2024 and 2024-2025 are years that follow each other.
    const bool is_split_year = until->end == days->begin + 2 && run[until->begin].is_year();
    days->last = is_split_year ? until->first - 1 : until->last;
    days->end = until->end;
  }
  return days;
}

NameTokens without_versions(NameTokens tokens) {
  while (!tokens.empty() && tokens.back().kind == TokenKind::kVersion)
    tokens = tokens.first(tokens.size() - 1);
  return tokens;
}

// The period of a name, with places among all its tokens.
struct FoundPeriod {
  PeriodName::Kind kind = PeriodName::Kind::kWhole;
  NamedDays days;
  std::size_t run_end = 0;
};

// A year counts anywhere in a name, a month alone at either end, and a number only at the end.
FoundPeriod find_period(NameTokens tokens) {
  using Kind = PeriodName::Kind;
  FoundPeriod found;
  for (std::size_t begin = 0, end = 0; begin < tokens.size(); begin = ++end) {
    while (end < tokens.size() && tokens[end].is_in_period()) ++end;
    const NameTokens run = tokens.subspan(begin, end - begin);
    const bool is_last = end == tokens.size();
    const auto keep = [&](Kind kind, NamedDays days) {
      while (days.begin > 0 && run[days.begin - 1].kind == TokenKind::kFiller) --days.begin;
      // The T of "t_1" is all of its stem.
      if (begin + days.begin == 0 && is_last && run[0].text.size() == 1 &&
          run[0].kind == TokenKind::kFiller)
        ++days.begin;
      found = {kind, {days.first, days.last, begin + days.begin, begin + days.end}, end};
    };
    if (const auto days = dated_days(run)) {
      keep(Kind::kDated, *days);
      break;
    }
    const auto season = PeriodFinder(run).season();
    const auto number = std::ranges::find(run, TokenKind::kNumber, &NameToken::kind);
    if (season && (begin == 0 || is_last)) {
      keep(Kind::kSeason, *season);
    } else if (is_last && number != run.end() && found.kind == Kind::kWhole) {
      const auto at = static_cast<std::size_t>(number - run.begin());
      keep(Kind::kPart, {.begin = at, .end = at});
    }
  }
  return found;
}

std::string words_of(NameTokens tokens) {
  std::string words;
  for (const NameToken& token : tokens) words += token.text + ' ';
  return words;
}

std::string as_written(std::string_view name, NameTokens tokens) {
  if (tokens.empty()) return {};
  const std::size_t start = tokens.front().start;
  std::string text(name.substr(start, tokens.back().end() - start));
  if (std::ranges::count(text, '(') > std::ranges::count(text, ')')) text += ')';
  return text;
}

void set_stem(PeriodName& period, std::string_view name, NameTokens tokens) {
  period.stem = as_written(name, tokens);
  period.key = words_of(tokens);
}

void add_to_part(PeriodName& period, NameTokens tokens) {
  for (const NameToken& token : tokens) {
    if (token.kind == TokenKind::kFiller) continue;
    period.part += (token.value >= 0 ? std::to_string(token.value) : token.text) + ' ';
  }
}

// The "part2" of "eu_part2" is no word of the series.
void set_series(PeriodName& period, std::string_view name, NameTokens tokens) {
  std::size_t words = tokens.size();
  if (words > 0 && tokens.back().kind == TokenKind::kNumber) {
    while (words > 0 && tokens[words - 1].is_in_period()) --words;
  }
  add_to_part(period, tokens.subspan(words));
  period.series = words_of(tokens.first(words));
  period.written_series = as_written(name, tokens.first(words));
}

}  // namespace

PeriodName read_period_name(std::string_view name) {
  const std::vector<NameToken> all = name_tokens(name);
  const NameTokens tokens = without_versions(all);
  const auto [kind, days, run_end] = find_period(tokens);
  PeriodName period{.kind = kind,
                    .first = days.first,
                    .last = days.last,
                    .says_all = std::ranges::any_of(all, means_all)};
  if (kind == PeriodName::Kind::kWhole) {
    period.first = std::numeric_limits<std::int64_t>::min();
    period.last = std::numeric_limits<std::int64_t>::max();
    set_stem(period, name, tokens);
    return period;
  }
  add_to_part(period, tokens.subspan(days.end, run_end - days.end));
  if (days.begin == 0) {
    set_stem(period, name, tokens.subspan(run_end));
  } else {
    set_stem(period, name, tokens.first(days.begin));
    set_series(period, name, tokens.subspan(run_end));
  }
  return period;
}

std::optional<int> month_of(const PeriodName& name) {
  using namespace std::chrono;
  if (name.first <= 0 || name.last - name.first < 27 || name.last - name.first > 30)
    return std::nullopt;
  const year_month_day start(sys_days(year(0) / January / 1) + days(name.first));
  if (start.day() != day(1)) return std::nullopt;
  return static_cast<int>(static_cast<unsigned>(start.month()));
}

std::optional<std::pair<std::size_t, std::size_t>> find_overlap(std::span<const PeriodName> names) {
  // A name without a series may hold the rows of every series.
  std::map<std::string_view, bool> has_series;
  for (const PeriodName& name : names)
    has_series.try_emplace(name.key, true).first->second &= !name.series.empty();
  using Entry = std::tuple<std::string_view, std::string_view, std::int64_t, std::int64_t,
                           std::string_view, std::size_t>;
  std::vector<Entry> entries;
  for (std::size_t at = 0; at < names.size(); ++at) {
    const PeriodName& name = names[at];
    entries.emplace_back(name.key, has_series[name.key] ? name.series : std::string_view(),
                         name.first, name.last, name.part, at);
  }
  std::ranges::sort(entries);
  for (std::size_t at = 1; at < entries.size(); ++at) {
    const auto& [key, series, first, last, part, place] = entries[at - 1];
    const auto& [next_key, next_series, next_first, next_last, next_part, next] = entries[at];
    if (key != next_key || series != next_series || next_first > last) continue;
    if (first != next_first || last != next_last || part.empty() || part == next_part)
      return std::pair(place, next);
  }
  return std::nullopt;
}

}  // namespace assay::files
