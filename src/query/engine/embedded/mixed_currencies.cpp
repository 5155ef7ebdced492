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
  if (std::ranges::any_of(files::words_of_name(column.name), files::is_currency_code) ||
      files::is_name_of_measurements(column.name) || files::is_name_of_identifiers(column.name) ||
      files::has_word(column.name, {"qty", "quantity", "count", "units", "items", "orders", "hours",
                                    "days", "pct", "percent", "score", "rating", "fx"}))
    return false;
  const bool is_whole = column.type.find("Int") != std::string::npos;
  return !is_whole || files::is_name_of_money(column.name) ||
         files::has_word(column.name, {"value"});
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

// The column that names the currency of `amount`. Null when that is the company's own.
const CopyColumn* currency_of(const CopyColumn& amount,
                              std::span<const CopyColumn* const> currencies) {
  const std::vector<std::string> words = files::words_of_name(amount.name);
  const auto is_shared = [&](const std::string& word) { return contains(words, word); };
  for (const CopyColumn* currency : currencies) {
    if (std::ranges::any_of(qualifiers_of(*currency), is_shared)) return currency;
  }
  if (files::has_word(amount.name, {"base", "home", "reporting", "functional", "converted"}))
    return nullptr;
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

}  // namespace

std::vector<Pitfall> find_mixed_currencies(const TableUnderStudy& table) {
  std::vector<const CopyColumn*> currencies;
  for (const CopyColumn& column : table.columns) {
    if (column.names_currencies ||
        (plain_type(column) == "String" && files::is_name_of_currencies(column.name)))
      currencies.push_back(&column);
  }
  if (currencies.empty()) return {};
  std::map<const CopyColumn*, std::set<std::string>> amounts;
  for (const CopyColumn& column : table.columns) {
    const CopyColumn* currency = may_be_money(column) ? currency_of(column, currencies) : nullptr;
    if (currency != nullptr) amounts[currency].insert(column.name);
  }
  std::vector<Pitfall> pitfalls;
  for (auto& [currency, columns] : amounts) {
    if (!names_several(table, *currency)) continue;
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
