#include "query/files/values/column_currencies.h"

#include <fmt/core.h>

#include "query/files/values/column_names.h"
#include "query/files/values/unit_spelling.h"

namespace assay::files {

CurrencyProfile::CurrencyProfile(std::string_view column_name)
    : is_currency_column_(is_name_of_currencies(column_name)) {}

void CurrencyProfile::observe(std::string_view text, std::uint64_t place) {
  if (!wants(text)) return;
  if (!is_currency_column_) {
    has_other_text_ = !is_currency_code(text);
    if (has_other_text_) return;
    codes_.emplace_back(text);
  }
  const std::string code = to_upper(text);
  if (!first_) {
    first_.add(text, place);
  } else if (!other_ && !is_same_unit(code, to_upper(first_.text))) {
    other_.add(text, place);
  }
}

void CurrencyProfile::merge(const CurrencyProfile& later, std::uint64_t place_offset) {
  for (const Tally* seen : {&later.first_, &later.other_}) {
    if (*seen) observe(seen->text, seen->place + place_offset);
  }
  has_other_text_ |= later.has_other_text_;
}

void CurrencyProfile::warn(const ColumnCase& column, ColumnVerdict& verdict) const {
  if (!other_ || has_other_text_ || verdict.plan.kind != ColumnPlan::Kind::kText) return;
  verdict.names_currencies = true;
  // Only some statements are in doubt, and those get this note as a warning.
  verdict.explain(fmt::format(
      "names several currencies, such as {} and {}. Group or filter by it before adding amounts.",
      column.first_of(first_), column.first_of(other_)));
}

}  // namespace assay::files
