#include "features/reports/claims/binding/names.h"

#include "base/text.h"

namespace assay::reports::claims {
namespace {

constexpr double kVagueWeight = 0.1;

// As "readmitted" and "readmission" do, or "revenue" and "rev".
bool share_root(const Term& term, const NameWord& word) {
  const auto common =
      static_cast<std::size_t>(std::ranges::mismatch(term.stem, word.stem).in1 - term.stem.begin());
  if (common >= 6 || (common >= 4 && root_of(term.word) == root_of(word.text))) return true;
  return common == word.text.size() && common >= 4 && word.vocabulary == &vocabulary_of({}) &&
         !word.is_vague;
}

// The word after the one at `at`, with or without a hyphen between them.
const Term& word_after(const Sentence& sentence, std::size_t at) {
  return sentence[at + (sentence[at + 1].word == "-" ? 2 : 1)];
}

bool is_unit_of_figure(const Sentence& sentence, std::size_t at) {
  const bool follows = sentence[at - 1].is_figure() ||
                       (sentence[at - 2].is_figure() &&
                        (sentence[at - 1].word == "-" || sentence[at - 1].is(Cue::kCompare)));
  return follows && physical_unit(sentence[at].word);
}

// What it costs a name that the sentence lacks this word of it.
double weight_of(const NameWord& word, bool is_plural) {
  // "Refunds" are more likely `refunded_orders` than `refund_rate`.
  if (word.is_vague) return is_plural && word.vocabulary->has(Vocabulary::kRate) ? 1 : kVagueWeight;
  if (is_one_of(word.text, {"ending", "end", "closing", "active", "net"})) return 0.3;
  return word.vocabulary->has(Vocabulary::kCount) ? 0.7 : 1;
}

std::string initials_of(const Name& name) {
  std::string initials;
  for (const NameWord& word : name) initials += word.text.front();
  return initials;
}

}  // namespace

NameMatcher::NameMatcher(const Sentence& sentence, const Dataset& dataset)
    : sentence_(sentence), dataset_(dataset), best_(sentence.terms.size(), Fit::kNone) {
  for (std::size_t term = 0; term < best_.size(); ++term) {
    if (sentence.terms[term].stem.empty()) continue;
    for (const Measure& measure : dataset.measures) {
      for (const Name& name : measure.names) {
        for (const NameWord& word : name) best_[term] = std::max(best_[term], fit(term, word));
      }
    }
  }
}

// As "customer acquisition cost" does "cac".
bool NameMatcher::abbreviates(std::size_t term, std::string_view initials) const {
  if (initials.size() < 2 || initials.size() > 4 ||
      (initials.size() == 2 &&
       !(sentence_[term].is(Cue::kNone) && sentence_[term + 1].is(Cue::kNone))))
    return false;
  for (const char letter : initials) {
    if (sentence_[term].word == "-") ++term;
    if (sentence_[term].kind != Term::Kind::kWord || !sentence_[term].word.starts_with(letter) ||
        sentence_[term].is(Cue::kArticle))
      return false;
    ++term;
  }
  return true;
}

NameMatcher::Fit NameMatcher::fit(std::size_t at, const NameWord& word) const {
  const Term& term = sentence_.terms[at];
  if (term.stem.empty()) return Fit::kNone;
  if (term.kind == Term::Kind::kLabel) {
    const bool is_own = std::ranges::count(term.members, &dataset_, &MemberRef::dataset) > 0;
    return !is_own && term.stem == word.stem ? Fit::kExact : Fit::kNone;
  }
  if (term.stem == word.stem) return Fit::kExact;
  if (const auto unit = word.is_vague ? physical_unit(word.text) : std::nullopt;
      unit && is_unit_of_figure(sentence_, at))
    return physical_unit(term.word)->family == unit->family ? Fit::kExact : Fit::kNone;
  if (word.text.starts_with(term.word) &&
      singular(word.text) == singular(term.word + word_after(sentence_, at).word))
    return Fit::kExact;
  if (!word.is_vague && abbreviates(at, word.text)) return Fit::kExact;
  if (term.is_row_noun) return Fit::kNone;
  const bool is_synonym = (term.vocabulary->names & word.vocabulary->names).any() ||
                          (term.is(Cue::kNone) && share_root(term, word));
  return is_synonym ? Fit::kSynonym : Fit::kNone;
}

NameMatcher::Match NameMatcher::match(std::size_t measure, const Name& name, Range range) const {
  Match found{measure};
  if (name.size() >= 3) {
    const std::string initials = initials_of(name);
    const auto short_form = sentence_.find_if(range, [&](const Term& term) {
      return term.word.size() >= 3 && term.is_capital && initials.starts_with(term.word);
    });
    if (short_form) return {measure, {*short_form}, 0, 2};
  }
  const bool is_all_vague = std::ranges::all_of(name, &NameWord::is_vague);
  std::vector<const NameWord*> lacking;
  for (const NameWord& word : name) {
    const std::size_t count = found.terms.size();
    for (std::size_t term = range.first; term < range.end; ++term) {
      // A word that is some column's own is no synonym for another's.
      if (best_[term] != Fit::kNone && fit(term, word) == best_[term]) found.terms.push_back(term);
    }
    if (found.terms.size() == count)
      lacking.push_back(&word);
    else if (!word.is_vague || (is_all_vague && word.text.size() > 3) ||
             is_unit_of_figure(sentence_, found.terms.back()))
      ++found.telling;
  }
  const bool is_plural =
      found.terms.size() == 1 && sentence_.terms[found.terms.front()].word.ends_with('s');
  for (const NameWord* word : lacking) found.missing += weight_of(*word, is_plural);
  std::ranges::sort(found.terms);
  found.terms.erase(std::unique(found.terms.begin(), found.terms.end()), found.terms.end());
  return found;
}

NameMatcher::Match NameMatcher::best_match(std::size_t measure, Range range) const {
  Match best{measure};
  for (const Name& name : dataset_.measures[measure].names) {
    Match own = match(measure, name, range);
    if (own.telling > 0 && (best.telling == 0 || own.missing < best.missing ||
                            (own.telling > best.telling && own.missing <= best.missing + 1)))
      best = std::move(own);
  }
  return best;
}

std::vector<std::size_t> NameMatcher::named(Range range, const MeasureFilter& allows) const {
  std::vector<Match> matches;
  for (std::size_t measure = 0; measure < dataset_.measures.size(); ++measure) {
    if (!allows(dataset_.measures[measure])) continue;
    if (Match own = best_match(measure, range); own.telling > 0) matches.push_back(std::move(own));
  }
  // A budget or a forecast is meant only where it is named.
  const auto is_unnamed_baseline = [&](const Match& own) {
    return dataset_.measures[own.measure].is_baseline() &&
           std::ranges::none_of(own.terms, [&](std::size_t term) {
             return sentence_.terms[term].vocabulary->has(Vocabulary::kPlan | Vocabulary::kPrior);
           });
  };
  if (!std::ranges::all_of(matches, is_unnamed_baseline))
    std::erase_if(matches, is_unnamed_baseline);
  const Range before{0, range.first >= sentence_.topic.first
                            ? range.end
                            : sentence_.clauses[sentence_.phrase_at(range.first).clause].end};
  // "Order value" is not `orders`, and "revenue" is not `revenue_per_user`.
  const auto outdoes = [&](const Match& other, const Match& own) {
    if (is_unit(own) && !contains(other.terms, own.terms.back() + 1)) return false;
    if (other.terms != own.terms)
      return std::ranges::includes(other.terms, own.terms) &&
             other.missing < own.missing + (other.telling > own.telling ? 1.2 : 0.5);
    const double other_wide = best_match(other.measure, before).missing;
    const double own_wide = best_match(own.measure, before).missing;
    if (other.missing == own.missing) return other_wide < own_wide;
    return other.missing < own.missing &&
           (own_wide >= own.missing || (other_wide < own_wide && other_wide < other.missing));
  };
  std::ranges::stable_sort(matches, {}, [](const Match& own) { return own.terms.front(); });
  std::vector<Match> best;
  std::ranges::copy_if(matches, std::back_inserter(best), [&](const Match& own) {
    return std::ranges::none_of(
        matches, [&](const Match& other) { return &other != &own && outdoes(other, own); });
  });
  return refine(std::move(best), range, allows);
}

// Whether the whole name follows a figure, as in "13 agency hires".
bool NameMatcher::is_unit(const Match& own) const {
  const std::size_t before = own.terms.front() - 1;
  return own.missing == 0 && sentence_.terms[own.terms.back()].word.ends_with('s') &&
         sentence_[sentence_[before].kind == Term::Kind::kLabel ? before - 1 : before].is_figure();
}

// Lets a hint settle what the names leave open.
std::vector<std::size_t> NameMatcher::refine(std::vector<Match> matches, Range range,
                                             const MeasureFilter& allows) const {
  std::vector<std::size_t> measures;
  if (matches.empty()) return measures;
  const std::vector<std::size_t> hints = hinted(range, allows);
  // In "loan delinquency", the last noun is what is measured.
  const auto modifies = [&](const Match& own, const Match& other) {
    return other.terms.front() == own.terms.back() + 1 && !contains(other.terms, own.terms.back());
  };
  for (std::size_t at = matches.size() - 1; at-- > 0;) {
    if (modifies(matches[at], matches[at + 1]) && !is_unit(matches[at]) &&
        !dataset_.measures[matches[at + 1].measure].has(Vocabulary::kChange) &&
        (!dataset_.measures[matches[at + 1].measure].is_additive() ||
         dataset_.measures[matches[at + 1].measure].unit == Measure::Unit::kMoney))
      matches.erase(matches.begin() + static_cast<std::ptrdiff_t>(at));
  }
  // A net outflow is not `cash_out`.
  const auto is_net = [&](const Match& own) {
    return sentence_.terms[own.terms.front()].word == "net";
  };
  if (std::ranges::any_of(matches, is_net))
    std::erase_if(matches,
                  [&](const Match& own) { return sentence_[own.terms.front() - 1].word == "net"; });
  // "New members" and "members cancelled" are not `active_members`.
  const auto has = [&](const Match& own, unsigned trait) {
    return dataset_.measures[own.measure].has(trait);
  };
  const auto is_flow = [&](const Match& own) {
    return std::ranges::any_of(own.terms,
                               [&](std::size_t term) {
                                 return sentence_.terms[term].vocabulary->has(Vocabulary::kFlow);
                               }) &&
           has(own, Vocabulary::kFlow);
  };
  if (std::ranges::any_of(matches, is_flow))
    std::erase_if(
        matches, [&](const Match& own) { return has(own, Vocabulary::kStock) && own.missing > 0; });
  const auto is_hinted = [&](const Match& own) { return contains(hints, own.measure); };
  const bool are_rivals = std::ranges::all_of(
      matches, [&](const Match& own) { return own.terms == matches.front().terms; });
  if (are_rivals && std::ranges::any_of(matches, is_hinted))
    std::erase_if(matches, std::not_fn(is_hinted));
  for (const Match& own : matches) measures.push_back(own.measure);
  // "Used more energy" is only in part `energy_cost`.
  if (std::ranges::none_of(matches, is_hinted) &&
      std::ranges::all_of(matches, [](const Match& own) { return own.missing >= 1; }))
    measures.insert(measures.begin(), hints.begin(), hints.end());
  // In "tickets took longer", the tickets are not what is measured.
  const auto adjective = sentence_.find(range, {Cue::kCompare, Cue::kExtreme});
  const std::vector<std::size_t> qualities =
      adjective ? hinted({*adjective, *adjective + (is_one_of(sentence_[*adjective].word,
                                                              {"more", "most", "less", "least"})
                                                        ? 2
                                                        : 1)},
                         [&](const Measure& measure) {
                           return allows(measure) &&
                                  (!measure.is_additive() || measure.has(Vocabulary::kDuration));
                         })
                : std::vector<std::size_t>();
  const auto is_count = [&](std::size_t measure) {
    return dataset_.measures[measure].unit == Measure::Unit::kCount;
  };
  return !qualities.empty() && std::ranges::all_of(measures, is_count) ? qualities : measures;
}

int NameMatcher::strength(Range range) const {
  int most = 0;
  for (std::size_t measure = 0; measure < dataset_.measures.size(); ++measure)
    most = std::max(most, best_match(measure, range).telling);
  return most;
}

std::vector<std::size_t> NameMatcher::hinted(Range range, const MeasureFilter& allows) const {
  Topics hints;
  for (std::size_t at = range.first; at < std::min(range.end, sentence_.terms.size()); ++at)
    hints |= sentence_.terms[at].vocabulary->suggests;
  std::vector<std::size_t> measures;
  for (std::size_t at = 0; at < dataset_.measures.size(); ++at) {
    const Measure& measure = dataset_.measures[at];
    if ((measure.topics & hints).any() && allows(measure) && !measure.is_baseline() &&
        !measure.has(Vocabulary::kChange))
      measures.push_back(at);
  }
  return measures;
}

}  // namespace assay::reports::claims
