#pragma once

#include <cstdint>

#include "features/reports/claims/language/period.h"
#include "features/reports/claims/language/topics.h"
#include "features/reports/table.h"

namespace assay::reports::claims {

// One word of a column's name.
struct NameWord {
  std::string text;
  std::string stem;
  const Vocabulary* vocabulary = nullptr;
  bool is_vague = false;  // It names no column by itself, as "total" and "usd" do not.
};
using Name = std::vector<NameWord>;

// A column's name in words, and the period in it, as revenue_2024 has.
struct ColumnName {
  Name words;
  std::optional<Period> period;
};
ColumnName read_column_name(std::string_view name, bool may_hold_period = true);

// 1000 for "k" or "thousands". It is 1 for a word that is no scale.
double scale_named(std::string_view word);

// A column of numbers, or several that hold one thing for different periods.
struct Measure {
  enum class Unit : std::uint8_t {
    kUnknown,
    kMoney,
    kCount,
    kPercent,   // 12.5 is 12.5%.
    kFraction,  // 0.125 is 12.5%.
    kRate,      // Either of those two.
  };

  bool is_rate() const { return unit >= Unit::kPercent; }
  bool has(unsigned any_trait) const { return (traits & any_trait) != 0; }
  bool has_word(std::initializer_list<std::string_view> words) const;
  bool is_additive() const {
    return is_part_of_whole || (!is_rate() && !has(Vocabulary::kAverage));
  }
  // Whether it is what another measure is set against: a budget, or an earlier value.
  bool is_baseline() const { return has(Vocabulary::kPlan | Vocabulary::kPrior); }

  std::string title;
  std::vector<Name> names;           // Its own, and then those that a model gives it.
  std::vector<std::size_t> columns;  // In the result, for each block of the dataset's rows.
  std::vector<double> values;        // For each of the dataset's rows. NaN is no value.
  Unit unit = Unit::kUnknown;
  bool may_be_percent = false;  // Its unit is unknown, but its values are small and not all whole.
  bool is_whole = false;
  bool is_part_of_whole = false;   // Its rows are shares that add up to all.
  bool is_repeated = false;        // It has one column, which each block of rows repeats.
  bool is_never_positive = false;  // As costs are in a ledger.
  std::string currency;            // As currency_named() gives it. It may be empty.
  double scale = 1;                // 1000 for revenue_k.
  std::optional<PhysicalUnit> physical;
  Topics topics;
  unsigned traits = 0;  // Of Vocabulary.
};

// Fills in what the measure's name, its values and `meaning` tell of it.
void describe(Measure& measure, Name name, const ColumnMeaning& meaning);

// Where money has cents or a currency, a column of whole things such as `deals` is a count.
void tell_counts_from_money(std::span<Measure> measures);

}  // namespace assay::reports::claims
