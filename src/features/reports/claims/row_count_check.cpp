#include <fmt/core.h>

#include "features/reports/claims/relation_check.h"

namespace assay::reports::claims {
namespace {

// How many members of the axis the rows have.
std::size_t count_members(const Binding& binding, const Axis& axis, const Rows& rows) {
  if (!names_any(rows)) return binding.evaluator.size(axis);
  std::set<std::uint32_t> members;
  for (const std::uint32_t row : binding.evaluator.select(rows))
    members.insert(binding.dataset.dimensions[axis.dimension].member_of[row]);
  return members.size();
}

}  // namespace

void check_row_count(SentenceCheck& check, std::size_t term) {
  const Sentence& sentence = check.sentence;
  const Term& word = sentence[term];
  const Phrase& phrase = sentence.phrase_at(term);
  const auto noun = sentence.find_if({term, std::min(term + 5, sentence.topic.first)},
                                     std::mem_fn(&Term::is_row_noun));
  Finding finding{
      .start = word.start, .end = word.end, .reason = "No cited result has that many such rows."};
  for (const Binding* binding :
       noun ? covering(check.bindings, {term, *noun}) : std::vector<const Binding*>()) {
    const auto axis = binding->rows.axis_named(sentence[*noun]);
    if (!axis || binding->dataset.is_truncated) continue;
    for (const auto& rows : {binding->rows.named({term, *noun}),
                             binding->rows.named(sentence.clauses[phrase.clause])}) {
      const std::size_t count = rows ? count_members(*binding, *axis, *rows) : 0;
      if (finding.expected.empty()) finding.expected = std::to_string(count);
      if (!agrees(word.stated, 1, static_cast<double>(count))) continue;
      return check.findings.push_back({.start = word.start,
                                       .end = word.end,
                                       .verdict = Verdict::kSupported,
                                       .counted = binding->dataset.table});
    }
  }
  // "In six months" and "the two regions" may mean only some of the rows.
  if (noun && length_named(sentence[*noun].word) && sentence[term - 1].word != "all") return;
  const bool is_known = !finding.expected.empty();
  const bool is_too_many =
      is_known && word.stated.bound == 0 && word.stated.figure.value > std::stod(finding.expected);
  if (is_too_many || (is_known && sentence[term - 1].word == "all")) {
    finding.verdict = Verdict::kContradicted;
    finding.reason = fmt::format("The result has {}.", finding.expected);
  } else if (word.stated.role != Stated::Role::kCount || word.stated.figure.is_spelled) {
    return;
  }
  check.findings.push_back(std::move(finding));
}

}  // namespace assay::reports::claims
