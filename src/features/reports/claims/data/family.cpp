#include "features/reports/claims/data/family.h"

#include <map>

#include "base/text.h"

namespace assay::reports::claims {
namespace {

// Whether the word makes another measure of what it describes, as "refunded" and "new" do, and so
// is not one kind of it among others.
bool is_qualifier(const NameWord& word) {
  const unsigned qualities = Vocabulary::kMoney | Vocabulary::kRate | Vocabulary::kBad |
                             Vocabulary::kStock | Vocabulary::kAverage | Vocabulary::kChange |
                             Vocabulary::kPlan | Vocabulary::kPrior | Vocabulary::kFlow;
  return word.is_vague || word.vocabulary->has(qualities) || word.text.ends_with("ed") ||
         is_one_of(word.text,
                   {"gross", "net", "operating", "ending", "closing", "paying", "unique", "open",
                    "won", "lost", "sent", "sold", "actual", "due", "end", "late"});
}

}  // namespace

Family find_family(std::span<const ColumnName> names, std::span<const std::size_t> columns) {
  std::map<std::string, Family> families;
  for (const std::size_t column : columns) {
    const Name& name = names[column].words;
    if (name.size() < 2) continue;
    // The thing is named first or last.
    for (const bool leads : {true, false}) {
      const NameWord& own = leads ? name.front() : name.back();
      const Name shared(name.begin() + int{leads}, name.end() - int{!leads});
      const auto is_quotient = [](const NameWord& word) {
        return word.vocabulary->has(Vocabulary::kRate | Vocabulary::kAverage);
      };
      if (is_qualifier(own) || std::ranges::all_of(shared, &NameWord::is_vague) ||
          std::ranges::any_of(shared, is_quotient))
        continue;
      std::string key = leads ? "<" : ">";
      for (const NameWord& word : shared) key += word.text + " ";
      Family& family = families[key];
      family.name = shared;
      family.columns.push_back(column);
      family.labels.push_back(own.text);
    }
  }
  const auto largest = std::ranges::max_element(
      families, {}, [](const auto& entry) { return entry.second.columns.size(); });
  // Two columns such as loan_balance and loan_term are too easily no kinds of one thing.
  const bool is_sure = largest != families.end() &&
                       largest->second.columns.size() >= (largest->first.front() == '<' ? 2U : 3U);
  return is_sure ? largest->second : Family();
}

}  // namespace assay::reports::claims
