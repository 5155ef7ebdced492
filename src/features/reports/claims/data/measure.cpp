#include "features/reports/claims/data/measure.h"

#include <cmath>
#include <numeric>

#include "base/text.h"
#include "features/reports/claims/language/figure.h"
#include "platform/search/terms.h"
#include "platform/search/thesaurus.h"

namespace assay::reports::claims {
namespace {

NameWord name_word(const std::string& text, std::string stem) {
  NameWord word{text, std::move(stem)};
  word.vocabulary = &vocabulary_of(word.stem);
  word.is_vague = word.vocabulary->has(Vocabulary::kVague) || search::is_filler(text) ||
                  physical_unit(text) || length_named(text) || scale_named(text) != 1 ||
                  !currency_named(text).empty();
  return word;
}

// With a space at each change from a small letter to a capital, and without a model's prefix.
std::string spaced_name(std::string_view name) {
  if (std::ranges::all_of(name, [](char c) { return is_word_char(c) || c == '.'; }))
    name.remove_prefix(name.rfind('.') + 1);
  std::string spaced;
  for (const char c : replace_all(name, "%", " pct ")) {
    if (is_upper(c) && spaced.size() > 1 && is_letter(spaced.back()) && !is_upper(spaced.back()) &&
        !is_upper(spaced[spaced.size() - 2]) && is_letter(spaced[spaced.size() - 2]))
      spaced += ' ';
    spaced += c;
  }
  return spaced;
}

Measure::Unit unit_of(Measure& measure, const ColumnMeaning& meaning) {
  using enum Measure::Unit;
  if (meaning.scale != ColumnMeaning::Scale::kUnknown)
    return meaning.scale == ColumnMeaning::Scale::kPercent ? kPercent : kFraction;
  double most = 0;
  bool is_whole = true;
  for (const double value : measure.values) {
    if (std::isnan(value)) continue;
    most = std::max(most, std::abs(value));
    is_whole = is_whole && value == std::floor(value);
  }
  measure.is_whole = is_whole;
  // A column named `value` may hold a different thing in each row.
  measure.may_be_percent =
      (!is_whole && most <= 1000 && !measure.has(Vocabulary::kCount | Vocabulary::kAverage)) ||
      (!is_whole && most <= 100 && measure.has_word({"avg", "average"})) ||
      (most <= 1000 && measure.has(Vocabulary::kChange)) ||
      (measure.names.front().size() <= 1 && measure.has_word({"value"}));
  if (measure.has_word({"pct", "percent", "percentage", "pp"})) return most <= 1 ? kRate : kPercent;
  if (!measure.currency.empty()) return kMoney;
  const bool says_rate = measure.has(Vocabulary::kRate) && !measure.has_word({"per"});
  // A retention of 1.12 is 112%, but an interest rate of 1.12 may be 1.12%.
  if (says_rate && most <= 3) return most <= 1 ? kFraction : kRate;
  if (measure.has(Vocabulary::kMoney) && !measure.has(Vocabulary::kChange)) return kMoney;
  if (!is_whole && most <= 1 && !measure.physical) return kFraction;
  if (says_rate && most <= 200 && !measure.physical &&
      !measure.has_word({"daily", "hourly", "room"}))
    return kPercent;
  const bool is_amount = measure.has_word({"value", "amount", "amt", "volume", "size"});
  return measure.has(Vocabulary::kCount) && !is_amount && is_whole ? kCount : kUnknown;
}

// The name with one abbreviation written out, as "daily active users" for `dau`.
void add_long_names(Measure& measure) {
  constexpr float kSameThing = 0.85F;
  const Name name = measure.names.front();
  for (std::size_t at = 0; at < name.size(); ++at) {
    for (const search::Thesaurus::Meaning& meaning :
         search::Thesaurus::general().meanings_of(name[at].stem)) {
      if (meaning.trust < kSameThing || name[at].is_vague ||
          (meaning.terms.size() == 1 && meaning.terms.front().size() <= name[at].stem.size()))
        continue;
      Name& longer =
          measure.names.emplace_back(name.begin(), name.begin() + static_cast<std::ptrdiff_t>(at));
      for (const std::string& stem : meaning.terms) longer.push_back(name_word(stem, stem));
      longer.insert(longer.end(), name.begin() + static_cast<std::ptrdiff_t>(at) + 1, name.end());
    }
  }
}

void settle_traits(Measure& measure) {
  if (measure.has(Vocabulary::kGood) || (measure.has_word({"on"}) && measure.has_word({"time"})))
    measure.traits &= ~unsigned{Vocabulary::kBad};
  if (measure.has(Vocabulary::kFlow | Vocabulary::kChange))
    measure.traits &= ~unsigned{Vocabulary::kStock};
  // The name "min" is more often minutes, and a duration is seldom a total unless it says so.
  if (measure.has_word({"total", "sum"}) && !measure.has_word({"avg", "average", "per"}))
    measure.traits &= ~unsigned{Vocabulary::kAverage};
  if (measure.has_word({"flow", "flows"})) measure.traits |= Vocabulary::kFlow;
  if (measure.has_word({"opening"}))
    measure.traits = (measure.traits | Vocabulary::kPrior) & ~unsigned{Vocabulary::kFlow};
  if (measure.has_word({"net"}) && measure.has_word({"new"})) measure.traits |= Vocabulary::kChange;
}

}  // namespace

double scale_named(std::string_view word) {
  if (is_one_of(word, {"k", "thousand", "thousands", "000s", "000"})) return 1e3;
  if (is_one_of(word, {"m", "mm", "mn", "mio", "million", "millions", "musd", "meur"})) return 1e6;
  if (is_one_of(word, {"bn", "billion", "billions"})) return 1e9;
  return is_one_of(word, {"cents", "pence"}) ? 0.01 : 1;
}

ColumnName read_column_name(std::string_view name, bool may_hold_period) {
  const std::vector<Token> all = tokens_of(spaced_name(name));
  ColumnName read;
  for (Tokens rest = all; !rest.empty();) {
    if (const auto period =
            may_hold_period ? take_period(rest, {.is_prose = false}) : std::nullopt) {
      if (!read.period || !read.period->merge(*period)) read.period = period;
      continue;
    }
    if (!rest.front().is_mark)
      read.words.push_back(name_word(rest.front().word, search::stem(rest.front().word)));
    rest = rest.subspan(1);
  }
  return read;
}

bool Measure::has_word(std::initializer_list<std::string_view> words) const {
  return std::ranges::any_of(names.front(),
                             [&](const NameWord& word) { return is_one_of(word.text, words); });
}

void describe(Measure& measure, Name name, const ColumnMeaning& meaning) {
  measure.currency = currency_named(meaning.currency).empty()
                         ? meaning.currency
                         : std::string(currency_named(meaning.currency));
  // What follows "per" is what it is divided by, and tells nothing of its own kind.
  bool is_divisor = false;
  for (const NameWord& word : name) {
    measure.title += (measure.title.empty() ? "" : " ") + word.text;
    if (measure.currency.empty()) measure.currency = currency_named(word.text);
    if (is_divisor) continue;
    is_divisor = word.text == "per";
    measure.traits |= word.vocabulary->traits;
    measure.topics |= word.vocabulary->is_of;
    measure.scale *= name.size() > 1 ? scale_named(word.text) : 1;
    if (const auto unit = physical_unit(word.text)) measure.physical = unit;
  }
  if (!meaning.title.empty()) measure.title = meaning.title;
  if (measure.title.empty()) measure.title = "the value";
  measure.names.push_back(std::move(name));
  if (!meaning.title.empty()) measure.names.push_back(read_column_name(meaning.title).words);
  if (measure.names.front().size() > 1 &&
      is_one_of(measure.names.front().back().text, {"in", "out"})) {
    // As cash_in is.
    const std::string flow = measure.names.front().back().text + "flow";
    measure.names.push_back({name_word(flow, flow)});
    measure.topics |= vocabulary_of(flow).is_of;
    measure.traits |= Vocabulary::kFlow;
  }
  for (const std::string& synonym : meaning.synonyms)
    measure.names.push_back(read_column_name(synonym).words);
  add_long_names(measure);
  settle_traits(measure);
  measure.is_never_positive =
      std::ranges::none_of(measure.values, [](double value) { return value > 0; });
  measure.unit = unit_of(measure, meaning);
  const double sum = std::accumulate(measure.values.begin(), measure.values.end(), 0.0);
  measure.is_part_of_whole = measure.is_rate() && measure.has_word({"share"}) &&
                             std::min(std::abs(sum - 1), std::abs((sum / 100) - 1)) < 0.01;
}

void tell_counts_from_money(std::span<Measure> measures) {
  const bool is_money_plain = std::ranges::any_of(measures, [](const Measure& measure) {
    return !measure.currency.empty() ||
           (!measure.is_whole && !measure.is_rate() && !measure.physical && measure.is_additive());
  });
  for (Measure& measure : measures) {
    const bool is_plural = std::ranges::any_of(measure.names.front(), [](const NameWord& word) {
      return !word.is_vague && singular(word.text) != word.text;
    });
    if (is_money_plain && is_plural && measure.is_whole && measure.unit == Measure::Unit::kUnknown)
      measure.unit = Measure::Unit::kCount;
  }
}

}  // namespace assay::reports::claims
