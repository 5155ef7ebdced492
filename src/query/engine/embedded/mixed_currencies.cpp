// Finds the amounts of a table whose currency is in another column, and differs between rows.
#include <fmt/core.h>

#include <map>

#include "base/text.h"
#include "query/engine/embedded/table_pitfalls.h"
#include "query/files/values/column_names.h"
#include "query/files/values/unit_spelling.h"
#include "query/sql/clickhouse_quoting.h"

namespace assay::engine::embedded {
namespace {

using CopyColumn = files::TableCopy::Column;

bool may_be_money(const CopyColumn& column) {
  // Many currencies are written with a dollar sign.
  if (!is_numeric(column) || (!column.unit.empty() && column.unit != "$")) return false;
  return std::ranges::none_of(files::words_of_name(column.name), files::is_currency_code) &&
         !files::is_name_of_measurements(column.name) &&
         !files::is_name_of_identifiers(column.name) &&
         !files::has_word(column.name, {"qty", "quantity", "count", "units", "items", "orders",
                                        "hours", "days", "pct", "percent", "score", "rating", "fx",
                                        "fte", "ftes", "headcount", "year"});
}

// Such as Jan, Q1 or FY25, which head the amounts of a wide table.
bool is_name_of_period(std::string_view name) {
  return std::ranges::all_of(files::words_of_name(name), [](const std::string& word) {
    return is_one_of(word,
                     {"jan",      "january", "feb",      "february",  "mar", "march",   "apr",
                      "april",    "may",     "jun",      "june",      "jul", "july",    "aug",
                      "august",   "sep",     "sept",     "september", "oct", "october", "nov",
                      "november", "dec",     "december", "q",         "h",   "fy",      "ytd"});
  });
}

// Of a column that may_be_money(). Whole numbers are as often counts.
bool is_money(const CopyColumn& column) {
  return column.type.find("Int") == std::string::npos || files::is_name_of_money(column.name) ||
         files::has_word(column.name, {"value"}) || is_name_of_period(column.name);
}

// Such as "converted", of "Converted Currency".
std::vector<std::string> qualifiers_of(const CopyColumn& currency) {
  if (!files::is_name_of_currencies(currency.name)) return {};
  std::vector<std::string> words = files::words_of_name(currency.name);
  std::erase_if(words, [](const std::string& word) {
    return files::is_name_of_currencies(word) || is_one_of(word, {"code", "iso", "name"});
  });
  return words;
}

std::vector<std::string> words_without(std::string_view name,
                                       const std::vector<std::string>& unwanted) {
  std::vector<std::string> words = files::words_of_name(name);
  std::erase_if(words, [&](const std::string& word) { return contains(unwanted, word); });
  return words;
}

// Whether `currency` is that of another column and not of `amount`, as Original Currency is that of
// Original Amount and not of Amount.
bool is_of_other_amount(const CopyColumn& currency, const CopyColumn& amount,
                        std::span<const CopyColumn> columns) {
  const std::vector<std::string> qualifiers = qualifiers_of(currency);
  const bool is_foreign = files::has_word(currency.name, {"original", "orig", "foreign"});
  return std::ranges::any_of(columns, [&](const CopyColumn& other) {
    const std::vector<std::string> rest = words_without(other.name, qualifiers);
    return may_be_money(other) && rest != files::words_of_name(other.name) &&
           (is_foreign || rest == files::words_of_name(amount.name));
  });
}

bool is_converted(const CopyColumn& amount, std::span<const CopyColumn> columns) {
  if (files::has_word(amount.name, {"base", "home", "reporting", "functional", "converted", "lcy"}))
    return true;
  // Alone, amount_local is as often in each row's own currency.
  const auto is_original = [&](const CopyColumn& other) {
    return files::words_of_name(other.name) == words_without(amount.name, {"local"});
  };
  const auto is_rate = [](const CopyColumn& other) {
    return files::has_word(other.name, {"fx", "exchange"}) || to_lower(other.name) == "rate";
  };
  return files::has_word(amount.name, {"local"}) && std::ranges::any_of(columns, is_original) &&
         std::ranges::any_of(columns, is_rate);
}

// The column that names the currency of `amount`. Null when that is the company's own.
const CopyColumn* currency_of(const CopyColumn& amount, std::vector<const CopyColumn*> currencies,
                              std::span<const CopyColumn> columns) {
  const std::vector<std::string> words = files::words_of_name(amount.name);
  const auto is_shared = [&](const std::string& word) { return contains(words, word); };
  for (const CopyColumn* currency : currencies) {
    if (std::ranges::any_of(qualifiers_of(*currency), is_shared)) return currency;
  }
  std::erase_if(currencies,
                [&](const CopyColumn* each) { return is_of_other_amount(*each, amount, columns); });
  if (currencies.empty() || is_converted(amount, columns)) return nullptr;
  return std::ranges::min(currencies, {},
                          [](const CopyColumn* each) { return qualifiers_of(*each).size(); });
}

bool names_several(const TableUnderStudy& table, const CopyColumn& currency) {
  if (!table.is_parquet) return currency.names_currencies;
  // A look at all the rows would read the partitions that a statement skips.
  if (!table.source.partition_columns.empty()) return true;
  const std::string name = sql::clickhouse::quote_name(currency.name);
  return table.measure(fmt::format("min({0}) != max({0})", name), "1") != std::vector<double>{0};
}

// The columns of Parquet that hold nothing but codes such as EUR, under names that do not say so.
std::vector<const CopyColumn*> find_columns_of_codes(const TableUnderStudy& table) {
  // The first rows rule out nearly every column. There are fewer codes than this, too.
  constexpr int kRows = 500;
  std::vector<const CopyColumn*> columns;
  std::vector<std::string> starts;
  for (const CopyColumn& column : table.columns) {
    if (plain_type(column) != "String" || files::is_name_of_currencies(column.name) ||
        column.name == files::kFileColumn)
      continue;
    columns.push_back(&column);
    starts.push_back(
        fmt::format("substring(ifNull({}, ''), 1, 4)", sql::clickhouse::quote_name(column.name)));
  }
  if (columns.empty() || std::ranges::none_of(table.columns, may_be_money)) return {};
  const auto has_only_codes = [](const auto& rows, std::size_t at) {
    const auto is_blank = [at](const auto& row) { return row.at(at).empty(); };
    return !std::ranges::all_of(rows, is_blank) && std::ranges::all_of(rows, [&](const auto& row) {
      return is_blank(row) || files::is_currency_code(row.at(at));
    });
  };
  const std::string limit = fmt::format("LIMIT {}", kRows);
  const auto first_rows = table.select(join(starts, ", "), limit);
  std::vector<const CopyColumn*> found;
  for (std::size_t at = 0; at < columns.size(); ++at) {
    if (has_only_codes(first_rows, at) &&
        has_only_codes(table.select("DISTINCT " + starts[at], limit), 0))
      found.push_back(columns[at]);
  }
  return found;
}

}  // namespace

std::vector<Pitfall> find_mixed_currencies(const TableUnderStudy& table) {
  std::vector<const CopyColumn*> currencies;
  for (const CopyColumn& column : table.columns) {
    if (column.names_currencies ||
        (plain_type(column) == "String" && files::is_name_of_currencies(column.name)))
      currencies.push_back(&column);
  }
  if (currencies.empty() && table.is_parquet) currencies = find_columns_of_codes(table);
  if (currencies.empty()) return {};
  std::map<const CopyColumn*, std::vector<const CopyColumn*>> amounts;
  for (const CopyColumn& column : table.columns) {
    if (!may_be_money(column)) continue;
    if (const CopyColumn* currency = currency_of(column, currencies, table.columns))
      amounts[currency].push_back(&column);
  }
  std::vector<Pitfall> pitfalls;
  for (const auto& [currency, candidates] : amounts) {
    if (!names_several(table, *currency)) continue;
    // Having no remedy, this one only warns.
    Pitfall doubt{.key = currency->name, .cause = currency->explanation};
    std::set<std::string> columns;
    for (const CopyColumn* column : candidates) {
      doubt.columns.insert(column->name);
      if (is_money(*column)) columns.insert(column->name);
    }
    pitfalls.push_back(std::move(doubt));
    if (columns.empty()) continue;
    pitfalls.push_back(
        {.kind = Pitfall::Kind::kCurrencies,
         .key = currency->name,
         .columns = std::move(columns),
         .cause = fmt::format("Column {} names several currencies, and this would add up amounts "
                              "in more than one.",
                              abbreviate(currency->name)),
         .remedy = fmt::format("Add GROUP BY {0}, or a filter such as WHERE {0} = 'EUR', or "
                               "multiply each amount by its currency's rate.",
                               sql::clickhouse::quote_name(currency->name))});
  }
  return pitfalls;
}

}  // namespace assay::engine::embedded
