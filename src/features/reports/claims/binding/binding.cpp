#include "features/reports/claims/binding/binding.h"

#include <fmt/core.h>

#include "base/text.h"

namespace assay::reports::claims {
namespace {

bool covers_label(const Binding& binding, std::size_t at) {
  const Term& term = binding.sentence.terms[at];
  if (binding.rows.dimension_of(term) || binding.metrics.names().is_matched(at)) return true;
  const MemberRef& member = term.members.front();
  if (member.dataset->table == binding.dataset.table) return false;
  const std::string label =
      to_lower(member.dataset->dimensions[member.dimension].labels[member.member]);
  // One small word of a longer label may be meant in its ordinary sense.
  if (!term.is_capital && term.end - term.start < label.size()) return true;
  // Its query may have kept only that label's rows.
  const std::string& statement = binding.dataset.statement;
  return statement.find("'" + label + "'") != std::string::npos ||
         statement.find('"' + label + '"') != std::string::npos;
}

// Whether the query has a date in the period, and so may have kept only that period's rows.
bool is_filtered_to(const Dataset& dataset, const Period& period) {
  const std::string& text = dataset.statement;
  const std::string month = fmt::format("-{:02}", period.month());
  for (std::size_t at = text.find(month); at != std::string::npos; at = text.find(month, at + 1)) {
    if (at >= 4 && is_digit(text[at - 4]) &&
        (period.year == 0 || text.substr(at - 4, 4) == std::to_string(period.year)))
      return true;
  }
  return (period.first == 0 && period.year != 0 &&
          text.find(std::to_string(period.year)) != std::string::npos) ||
         text.find("today()") != std::string::npos ||
         text.find("current_date") != std::string::npos || text.find("now()") != std::string::npos;
}

bool covers_period(std::span<const Binding> bindings, const Binding& binding, const Term& term) {
  if (binding.dataset.time || is_filtered_to(binding.dataset, term.period)) return true;
  // A result with no time is taken to be of the period, unless another result tells periods apart.
  return std::ranges::none_of(bindings, [&](const Binding& other) {
    if (!other.rows.dimension_of(term)) return false;
    const MemberIds members = other.rows.members_of(term.period);
    const std::uint32_t size = other.evaluator.timeline()->size();
    const bool is_latest = !members.empty() && members.back() + 1 == size &&
                           term.period.length == Period::Length::kYear;
    const bool has_label =
        binding.sentence
            .find_if({0, binding.sentence.topic.first},
                     [](const Term& own) { return own.kind == Term::Kind::kLabel; })
            .has_value();
    if (members.empty()) return !has_label && binding.dataset.size() > 1;
    return members.size() < size && !is_latest && !term.until;
  });
}

}  // namespace

std::vector<const Binding*> covering(std::span<const Binding> bindings, Range range) {
  std::vector<const Binding*> found;
  for (const Binding& binding : bindings) {
    const Sentence& sentence = binding.sentence;
    const auto is_uncovered = [&](const Term& term) {
      if (term.kind == Term::Kind::kLabel)
        return !covers_label(binding, &term - sentence.terms.data());
      return term.kind == Term::Kind::kPeriod && !covers_period(bindings, binding, term);
    };
    const auto binds = [&](const Term& term) {
      return !sentence.find_if({0, sentence.topic.first},
                               [&](const Term& own) { return own.kind == term.kind; }) &&
             !sentence.widens(sentence.phrase_at(range.first).clause) && is_uncovered(term);
    };
    if (!sentence.find_if(range, is_uncovered) && !sentence.find_if(sentence.setting, binds))
      found.push_back(&binding);
  }
  return found;
}

std::vector<const Binding*> best_covering(std::span<const Binding> bindings, Range range) {
  std::vector<const Binding*> found = covering(bindings, range);
  const auto strength = [&](const Binding* binding) {
    return std::max(binding->metrics.names().strength(range),
                    binding->metrics.named(range, any_measure).empty() ? 0 : 1);
  };
  int most = 0;
  for (const Binding* binding : found.size() > 1 ? found : std::vector<const Binding*>())
    most = std::max(most, strength(binding));
  if (most > 0)
    std::erase_if(found, [&](const Binding* binding) { return strength(binding) < most; });
  return found;
}

}  // namespace assay::reports::claims
