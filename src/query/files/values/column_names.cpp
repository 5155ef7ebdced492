#include "query/files/values/column_names.h"

#include <algorithm>

#include "base/text.h"

namespace assay::files {

std::vector<std::string> words_of_name(std::string_view name) {
  std::vector<std::string> words;
  char before = ' ';
  for (const char c : name) {
    if (is_letter(c)) {
      if (!is_letter(before) || (is_upper(c) && !is_upper(before))) words.emplace_back();
      words.back() += to_lower({&c, 1});
    }
    before = c;
  }
  return words;
}

bool has_word(std::string_view name, std::initializer_list<std::string_view> words) {
  return std::ranges::any_of(words_of_name(name),
                             [&](const std::string& word) { return is_one_of(word, words); });
}

bool is_name_of_codes(std::string_view name) {
  const std::vector<std::string> words = words_of_name(name);
  if (words.size() == 1 && is_one_of(words[0], {"period", "periode", "month", "monat", "week"}))
    return true;
  return !words.empty() &&
         is_one_of(words.back(), {"code", "id", "version", "release", "section", "chapter",
                                  "clause", "paragraph", "icd", "diagnosis", "dx", "sku", "wbs"});
}

bool is_name_of_identifiers(std::string_view name) {
  const std::vector<std::string> words = words_of_name(name);
  return !words.empty() && is_one_of(words.back(), {"id", "uuid", "key", "no", "nr", "number",
                                                    "sku", "email", "ref", "reference"});
}

bool is_name_of_money(std::string_view name) {
  return has_word(name, {"amount",  "amt",    "price",   "cost",    "costs",  "total",  "subtotal",
                         "revenue", "sales",  "balance", "fee",     "fees",   "tax",    "net",
                         "gross",   "spend",  "paid",    "payment", "salary", "profit", "income",
                         "debit",   "credit", "refund",  "budget",  "mrr",    "arr",    "cents",
                         "betrag",  "umsatz", "preis",   "montant", "importe"});
}

bool is_name_of_measurements(std::string_view name) {
  return has_word(name, {"weight",   "mass",  "kg",       "gewicht",   "length",     "width",
                         "height",   "depth", "distance", "km",        "litres",     "liters",
                         "density",  "rate",  "ratio",    "factor",    "kurs",       "lat",
                         "latitude", "lon",   "lng",      "longitude", "temperature"});
}

bool is_name_of_amounts(std::string_view name) {
  return is_name_of_money(name) || has_word(name, {"rate", "weight", "hours", "quantity", "qty"});
}

bool is_name_of_dates(std::string_view name) {
  const std::vector<std::string> words = words_of_name(name);
  if (words.size() == 1 && is_one_of(words[0], {"day", "month"})) return true;
  // As in year_to_date and date_key.
  return has_word(name, {"date", "datum", "fecha"}) && !has_word(name, {"to"}) &&
         !is_name_of_identifiers(name);
}

bool is_name_of_currencies(std::string_view name) {
  const std::string lower = replace_all(to_lower(name), "concurrency", "");
  return lower.find("currency") != std::string::npos ||
         lower.find("währung") != std::string::npos || is_one_of(lower, {"cur", "curr"}) ||
         has_word(name, {"ccy", "waehrung", "waers", "devise", "moneda", "moeda", "valuta"});
}

}  // namespace assay::files
