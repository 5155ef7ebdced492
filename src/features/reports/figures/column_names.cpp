#include "features/reports/figures/column_names.h"

#include "base/text.h"

namespace assay::reports {
namespace {

// Such as a week 53, a year, or 20240131.
bool may_be_period(const Decimal& number) {
  const std::string text = number.text();
  return text.size() <= 3 ||
         (text.size() <= 8 && (text.starts_with("19") || text.starts_with("20")));
}

}  // namespace

bool names_id(const std::vector<std::string>& words) {
  return !words.empty() &&
         (is_one_of(words.back(), {"id", "key", "code", "zip", "postcode", "sku"}) ||
          (words.size() > 1 && is_one_of(words.back(), {"no", "number"})));
}

bool names_period(const std::vector<std::string>& words) {
  return !words.empty() &&
         is_one_of(words.back(), {"year", "yr", "fy", "quarter", "qtr", "month", "week", "weekday",
                                  "dow", "day", "date", "hour", "period", "yyyymm"}) &&
         std::ranges::none_of(words, [](const std::string& word) {
           return is_one_of(word, {"last", "this", "prior", "previous", "prev", "next", "current",
                                   "per", "to", "by", "in", "for", "full"});
         });
}

std::vector<std::string> words_of_column(std::string_view name) {
  if (const std::size_t dot = name.rfind('.');
      dot != std::string_view::npos && dot + 1 < name.size() && is_letter(name[dot + 1]))
    name.remove_prefix(dot + 1);
  if (const std::size_t bar = name.rfind("__"); bar != std::string_view::npos)
    name.remove_prefix(bar + 2);
  std::vector<std::string> words;
  char before = ' ';
  for (const char c : name) {
    const auto is_part = [](char each) {
      return is_letter(each) || is_digit(each) || each == '%' || !is_ascii(each);
    };
    const bool starts =
        !is_part(before) || c == '%' || (is_upper(c) && is_letter(before) && !is_upper(before));
    if (is_part(c) && starts) words.emplace_back();
    if (is_part(c)) words.back() += to_lower({&c, 1});
    before = c;
  }
  return words;
}

bool holds_keys(const ResultTable& table, std::size_t column) {
  const std::vector<std::string> words = words_of_column(table.name(column));
  const bool is_id = names_id(words);
  if (table.kind(column) != ResultTable::Kind::kNumber || (!is_id && !names_period(words)))
    return false;
  for (std::size_t row = 0; row < table.size(); ++row) {
    const Decimal number = table.number(row, column).value_or(Decimal());
    if (number.scale() > 0 || (!is_id && !may_be_period(number))) return false;
  }
  return true;
}

bool holds_periods(const ResultTable& table, std::size_t column) {
  return table.kind(column) == ResultTable::Kind::kTime ||
         names_period(words_of_column(table.name(column)));
}

}  // namespace assay::reports
