#include "query/files/values/column_currencies.h"

#include <fmt/core.h>

#include "base/text.h"
#include "query/files/values/unit_spelling.h"

namespace assay::files {

CurrencyProfile::CurrencyProfile(std::string_view column_name) {
  const std::string name = to_lower(column_name);
  is_currency_column_ =
      name.find("currency") != std::string::npos || name.find("währung") != std::string::npos ||
      is_one_of(name, {"ccy", "cur", "curr", "waehrung", "waers", "devise", "moneda", "valuta"});
}

void CurrencyProfile::observe(std::string_view text, std::uint64_t place) {
  if (!wants(text)) return;
  const std::string code = to_upper(text);
  if (!first_) {
    first_.add(text, place);
  } else if (!is_same_unit(code, to_upper(first_.text))) {
    other_.add(text, place);
  }
}

void CurrencyProfile::merge(const CurrencyProfile& later, std::uint64_t place_offset) {
  for (const Tally* seen : {&later.first_, &later.other_}) {
    if (*seen) observe(seen->text, seen->place + place_offset);
  }
}

void CurrencyProfile::warn(const ColumnCase& column, ColumnVerdict& verdict) const {
  if (!other_ || verdict.plan.kind != ColumnPlan::Kind::kText) return;
  verdict.warn(fmt::format(
      "names several currencies, such as {} and {}. Group or filter by it before adding amounts.",
      column.first_of(first_), column.first_of(other_)));
}

}  // namespace assay::files
