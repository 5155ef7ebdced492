#include "features/reports/figures/mentions.h"

#include <fmt/core.h>

#include "base/months.h"
#include "base/text.h"

namespace assay::reports {
namespace {

constexpr std::size_t kLongestLabel = 80;
// Beyond these, the odds alone decide.
constexpr std::size_t kMostRows = 2000;

// "3rd" becomes "3", and "Store-017" becomes "store 017".
std::string spaced(std::string_view text) {
  std::string words = " ";
  for (const char c : to_lower(text)) {
    const bool is_part = is_letter(c) || is_digit(c) || !is_ascii(c);
    if (is_part || words.back() != ' ') words += is_part ? c : ' ';
  }
  if (words.back() != ' ') words += ' ';
  for (std::size_t at = 1; at + 3 < words.size(); ++at) {
    if (is_digit(words[at]) &&
        is_one_of(std::string_view(words).substr(at + 1, 3), {"st ", "nd ", "rd ", "th "}))
      words.erase(at + 1, 2);
  }
  return words;
}

}  // namespace

Mentions::Mentions(std::string_view passage) : words_(spaced(passage)) {}

bool Mentions::has(std::string_view phrase) const {
  const std::string wanted = spaced(phrase);
  return wanted.size() > 1 && words_.find(wanted) != std::string::npos;
}

bool Mentions::names_date(std::string_view date, bool is_month) const {
  const int month = parse_number<int>(date.substr(5, 2)).value_or(0);
  const int day = parse_number<int>(date.substr(8, 2)).value_or(0);
  if (month < 1 || month > 12) return false;
  const std::string_view name = kMonths.at(month - 1);
  if (has(date.substr(0, is_month ? 7 : 10))) return true;
  for (const std::string_view own : {name, name.substr(0, 3), name.substr(0, 4)}) {
    if (is_month ? has(own)
                 : has(fmt::format("{} {}", day, own)) || has(fmt::format("{} {}", own, day)) ||
                       has(fmt::format("{} of {}", day, own)))
      return true;
  }
  const std::string_view year = date.substr(0, 4);
  return !is_month && (has(fmt::format("{} {} {}", month, day, year)) ||
                       has(fmt::format("{:02} {:02} {}", month, day, year)) ||
                       has(fmt::format("{} {} {}", day, month, year)) ||
                       has(fmt::format("{:02} {:02} {}", day, month, year)));
}

bool Mentions::names_cell(const ResultTable& table, std::size_t row, std::size_t column) const {
  const json::Value& cell = table.cell(row, column);
  if (table.kind(column) == ResultTable::Kind::kNumber) {
    // An id follows its column's first word, as in "store 17" for store_id.
    const std::string name = spaced(table.name(column));
    return column == 0 && cell.is_int64() &&
           has(name.substr(0, name.find(' ', 1)) + " " + json::write(cell));
  }
  const std::string_view text = json::text_of(cell);
  if (table.kind(column) == ResultTable::Kind::kLabel)
    return text.size() <= kLongestLabel && has(text);
  const auto is_first = [&](std::size_t at) {
    return json::text_of(table.cell(at, column)).substr(0, 10).ends_with("-01");
  };
  return text.size() >= 10 &&
         names_date(text, is_first(row) && is_first(0) && is_first(table.size() / 2) &&
                              is_first(table.size() - 1));
}

bool Mentions::names_row(const ResultTable& table, std::size_t row, std::size_t except) const {
  // A label that many rows share, such as a region, names none of them.
  for (std::size_t column = 0; column < table.width(); ++column) {
    if (column == except || !names_cell(table, row, column)) continue;
    const auto is_rival = [&](const json::Value& other) {
      return other.get_array()[column] == table.cell(row, column);
    };
    constexpr std::ptrdiff_t kMostRivals = 24;
    if (std::ranges::count_if(table.rows(), is_rival) <= kMostRivals) return true;
  }
  return false;
}

bool Mentions::names_any_row(const ResultTable& table) const {
  const auto [known, is_new] = names_any_.try_emplace(&table, false);

  for (std::size_t row = 0; is_new && row < std::min(table.size(), kMostRows) && !known->second;
       ++row)
    known->second = names_row(table, row, SIZE_MAX);
  return known->second;
}

bool Mentions::names_rival(const ResultTable& table, std::size_t row) const {
  for (std::size_t column = 0; column < table.width(); ++column) {
    if (table.kind(column) == ResultTable::Kind::kNumber || names_cell(table, row, column))
      continue;
    const auto [known, is_new] = names_in_column_.try_emplace({&table, column}, false);
    for (std::size_t other = 0;
         is_new && other < std::min(table.size(), kMostRows) && !known->second; ++other)
      known->second = names_cell(table, other, column);
    if (known->second) return true;
  }
  return false;
}

bool Mentions::names_kind_of_row(const ResultTable& table) const {
  for (std::size_t column = 0; column < table.width(); ++column) {
    if (table.kind(column) == ResultTable::Kind::kTime &&
        (has("days") || has("weeks") || has("months")))
      return true;
    if (column > 0 && table.kind(column) == ResultTable::Kind::kNumber) continue;
    const std::string name = to_lower(table.name(column));
    if (names_column(table, column) ||
        (name.ends_with('y') && has(name.substr(0, name.size() - 1) + "ies")))
      return true;
  }
  return has("rows") || has("records");
}

bool Mentions::compares() const {
  return std::ranges::any_of(
      std::array{"from", "vs", "versus", "against", "compared", "previous", "prior", "before",
                 "earlier", "later", "next", "other", "others"},
      [this](const char* word) { return has(word); });
}

bool Mentions::names_column(const ResultTable& table, std::size_t column) const {
  return std::ranges::any_of(split(spaced(table.name(column)), ' '), [&](const std::string& word) {
    return word.size() > 2 && words_.find(" " + word) != std::string::npos;
  });
}

}  // namespace assay::reports
