#include "features/reports/claims/binding/metrics.h"

#include "base/text.h"

namespace assay::reports::claims {
namespace {

using enum Cue;
using Form = Metric::Form;

// What a usual name stands for, where a result has its parts and not the thing itself.
struct UsualFormula {
  std::string_view word;
  std::string_view first;
  Form form;
  std::string_view second;
};
constexpr auto kUsualFormulas = std::to_array<UsualFormula>({
    {"margin", "profit", Form::kRatio, "revenu"},
    {"margin", "revenu", Form::kMargin, "cost"},
    {"profit", "revenu", Form::kDifference, "cost"},
    {"loss", "revenu", Form::kDifference, "cost"},
    {"valu", "revenu", Form::kRatio, "order"},
    {"aov", "revenu", Form::kRatio, "order"},
    {"basket", "revenu", Form::kRatio, "order"},
    {"roa", "revenu", Form::kRatio, "cost"},
    {"ctr", "click", Form::kRatio, "view"},
    {"net", "new", Form::kDifference, "churn"},
    {"attain", "revenu", Form::kRatio, "budget"},
});

bool is_amount(const Measure& measure) {
  return measure.is_additive() && !measure.is_rate() && !measure.has(Vocabulary::kChange);
}

// Whether its name leaves open what it measures, as `total` and `actual` do.
bool is_nondescript(const Measure& measure) {
  return std::ranges::all_of(measure.names.front(), [](const NameWord& word) {
    return (word.is_vague && word.text != "share") || word.stem == "actual";
  });
}

// Whether no loose word for an amount can mean it. Profit is not revenue, but "cost" may be a fee.
bool is_plainly_other(const Measure& measure) {
  const Topics distinct = vocabulary_of("revenu").names | vocabulary_of("cost").names |
                          vocabulary_of("profit").names | vocabulary_of("tax").names;
  const bool is_other_count = measure.unit == Measure::Unit::kCount &&
                              (measure.topics & vocabulary_of("sold").suggests).none();
  return (measure.topics & distinct).any() || measure.is_rate() || is_other_count ||
         measure.has(Vocabulary::kChange | Vocabulary::kFlow);
}

void add_metrics(std::span<const Metric> more, std::vector<Metric>& all) {
  for (const Metric& metric : more) {
    if (!contains(all, metric)) all.push_back(metric);
  }
}

std::vector<Metric> as_metrics(std::span<const std::size_t> measures) {
  std::vector<Metric> metrics;
  for (const std::size_t measure : measures) metrics.push_back({measure});
  return metrics;
}

}  // namespace

std::optional<std::size_t> MetricFinder::chief() const {
  std::optional<std::size_t> best;
  const auto merit = [&](std::size_t at) {
    const Measure& measure = dataset_.measures[at];
    const bool is_revenue = (measure.topics & vocabulary_of("revenu").names).any();
    return measure.is_baseline() || measure.has(Vocabulary::kChange) ? 0
           : !measure.is_additive()                                  ? 1
           : is_revenue                                              ? 3
                                                                     : 2;
  };
  for (std::size_t at = 0; at < dataset_.measures.size(); ++at) {
    if (!best || merit(at) > merit(*best)) best = at;
  }
  return best;
}

std::optional<std::size_t> MetricFinder::counterpart(std::size_t measure,
                                                     unsigned baseline_traits) const {
  const Measure& own = dataset_.measures[measure];
  std::optional<std::size_t> best;
  int most = -1;
  for (std::size_t at = 0; at < dataset_.measures.size(); ++at) {
    const Measure& other = dataset_.measures[at];
    const Measure& baseline = own.is_baseline() ? own : other;
    if (own.is_baseline() == other.is_baseline() || !baseline.has(baseline_traits) ||
        other.has(Vocabulary::kChange) || other.is_rate() != own.is_rate())
      continue;
    int merit =
        other.has_word({"actual", "actuals", "end", "closing", "after"}) || other.unit == own.unit
            ? 1
            : 0;
    bool has_subject = false;
    for (const NameWord& word : baseline.names.front()) {
      const bool is_subject =
          !word.is_vague && !word.vocabulary->has(Vocabulary::kPlan | Vocabulary::kPrior);
      has_subject = has_subject || is_subject;
      if (is_subject && (&baseline == &own ? other : own).has_word({word.text})) merit += 4;
    }
    if (at == chief()) ++merit;
    if (merit > most && (merit >= 4 || !has_subject)) std::tie(best, most) = std::pair(at, merit);
  }
  return best;
}

// `kind` is the word before the formula's name, such as "gross".
std::optional<std::size_t> MetricFinder::of_topic(std::string_view stem,
                                                  std::string_view kind) const {
  std::vector<std::size_t> found;
  for (std::size_t at = 0; at < dataset_.measures.size(); ++at) {
    const Measure& measure = dataset_.measures[at];
    if ((measure.topics & vocabulary_of(stem).names).none() || !is_amount(measure) ||
        measure.is_baseline() != (stem == "budget"))
      continue;
    if (measure.has_word({kind})) return at;
    found.push_back(at);
  }
  // Of two costs, neither is the cost.
  return found.size() == 1 ? std::optional(found.front()) : std::nullopt;
}

// As in "revenue per store" and "$80 per order".
std::vector<Metric> MetricFinder::per(Range range) const {
  const auto word = sentence_.find(range, {kPer});
  if (!word || sentence_[*word + 1].is_row_noun) return {};
  std::size_t end = *word + 1;
  while (end < range.end && (sentence_[end].kind == Term::Kind::kWord &&
                             sentence_[end].is_any({kNone, kFiller, kMove})))
    ++end;
  std::vector<std::size_t> below = names_.named({*word + 1, end}, is_amount);
  // As in "per hour".
  for (std::size_t at = 0; below.empty() && at < dataset_.measures.size(); ++at) {
    const Measure& measure = dataset_.measures[at];
    const auto unit = physical_unit(sentence_[*word + 1].word);
    if (unit && measure.physical && measure.physical->size == unit->size &&
        measure.physical->family == unit->family && is_amount(measure))
      below = {at};
  }
  std::vector<std::size_t> above = names_.named({range.first, *word}, is_amount);
  if (above.empty()) above = names_.hinted(range, is_amount);
  if (above.empty() && chief()) above = {*chief()};
  std::vector<Metric> ratios;
  for (const std::size_t measure : above) {
    for (const std::size_t other : below) {
      if (measure != other) ratios.push_back({measure, Form::kRatio, other});
    }
  }
  return ratios;
}

// As in "the defect rate", where a result has defects and units.
std::vector<Metric> MetricFinder::rates(Range range) const {
  const auto word = sentence_.find_if(
      range, [](const Term& term) { return term.stem == "rate" || term.stem == "ratio"; });
  if (!word) return {};
  const Range before{std::max(range.first, *word - std::min<std::size_t>(*word, 3)), *word};
  std::vector<Metric> ratios;
  for (const std::size_t measure : names_.named(before, is_amount)) {
    const auto total = [&](std::size_t of) {
      return evaluator_.value(Slice{{of}, evaluator_.all_rows(), Slice::Aggregate::kSum});
    };
    for (std::size_t other = 0; other < dataset_.measures.size(); ++other) {
      const Measure& whole = dataset_.measures[other];
      const bool is_alike = (whole.unit == Measure::Unit::kMoney) ==
                            (dataset_.measures[measure].unit == Measure::Unit::kMoney);
      if (is_amount(whole) && is_alike && total(other) > total(measure))
        ratios.push_back({measure, Form::kRatio, other});
    }
  }
  return ratios;
}

// As in "North's share of revenue".
std::vector<Metric> MetricFinder::shares(Range range) const {
  const auto word = sentence_.find_if(range, [](const Term& term) { return term.word == "share"; });
  const auto label = sentence_.find_if({0, sentence_.topic.first}, [&](const Term& term) {
    return std::ranges::count(term.members, &dataset_, &MemberRef::dataset) > 0;
  });
  if (!word || !label || names_.is_matched(*word) || dataset_.is_limited) return {};
  std::vector<std::size_t> amounts = names_.named(range, is_amount);
  if (amounts.empty() && chief() && is_amount(dataset_.measures[*chief()])) amounts = {*chief()};
  const std::size_t dimension =
      std::ranges::find(sentence_[*label].members, &dataset_, &MemberRef::dataset)->dimension;
  std::vector<Metric> all;
  all.reserve(amounts.size());
  for (const std::size_t measure : amounts) all.push_back({measure, Form::kShare, dimension});
  return all;
}

std::vector<Metric> MetricFinder::by_formula(Range range) const {
  for (const UsualFormula& formula : kUsualFormulas) {
    const auto word =
        sentence_.find_if(range, [&](const Term& term) { return term.stem == formula.word; });
    if (!word || names_.is_matched(*word)) continue;
    const std::string& kind = sentence_[*word - 1].word;
    if ((formula.word == "valu" && kind != "order") ||
        (formula.word == "loss" && !names_.hinted({*word, *word + 1}, any_measure).empty()))
      continue;
    const auto first = of_topic(formula.first, kind);
    // Revenue less the cost of goods is gross profit, and no other kind.
    const bool is_gross =
        formula.second == "cost" && of_topic("cog", kind) &&
        (kind == "gross" || (!of_topic("cost", kind) && !is_one_of(kind, {"net", "operating"})));
    if (const auto second =
            first ? of_topic(is_gross ? "cog" : formula.second, kind) : std::nullopt)
      return {{*first, formula.form, *second}};
  }
  return {};
}

std::vector<Metric> MetricFinder::named(Range range, const MeasureFilter& allows) const {
  std::vector<Metric> found = as_metrics(names_.named(range, allows));
  const bool has_own = std::ranges::any_of(found, [&](const Metric& metric) {
    return !dataset_.measures[metric.measure].is_additive();
  });
  for (const auto derive : {&MetricFinder::per, &MetricFinder::by_formula, &MetricFinder::rates,
                            &MetricFinder::shares}) {
    std::vector<Metric> derived = (this->*derive)(range);
    if (derived.empty()) continue;
    if (!has_own) return derived;
    // A column of its own comes first, but only its parts give it for several rows.
    std::erase_if(found, [&](const Metric& metric) {
      return dataset_.measures[metric.measure].is_additive();
    });
    add_metrics(derived, found);
    break;
  }
  return found;
}

std::vector<Metric> MetricFinder::cited_in(Range range, const MeasureFilter& allows) const {
  const auto at = sentence_.find_if(range, [&](const Term& term) {
    return term.stated.cited && term.stated.cited->table == dataset_.table;
  });
  const auto cell = at ? dataset_.row_of(sentence_.terms[*at].stated.cited->row,
                                         sentence_.terms[*at].stated.cited->column)
                       : std::nullopt;
  return cell && allows(dataset_.measures[cell->second]) ? std::vector<Metric>{{cell->second}}
                                                         : std::vector<Metric>();
}

unsigned MetricFinder::absent_in(Range range) const {
  for (std::size_t at = range.first; at < range.end; ++at) {
    const Term& term = sentence_.terms[at];
    const Vocabulary& word = *term.vocabulary;
    const bool is_measure = word.has(Vocabulary::kMoney | Vocabulary::kRate | Vocabulary::kBad |
                                     Vocabulary::kAverage) &&
                            !word.has(Vocabulary::kVague);
    if (term.kind == Term::Kind::kWord && term.is(kNone) && is_measure && !term.is_row_noun &&
        !names_.is_matched(at) && !term.word.ends_with("ed") && !term.word.ends_with("ing") &&
        term.word != "overdue" && !sentence_[at + 1].is_figure() &&
        names_.hinted({at, at + 1}, any_measure).empty())
      return word.traits;
  }
  return 0;
}

void MetricFinder::add_inherited(const Phrase& phrase, const MeasureFilter& allows,
                                 Naming& naming) const {
  std::vector<const Phrase*> sources = sentence_.subjects_around(phrase);
  // In "twice the revenue of South" and "beat South on revenue", only the other side names it.
  const auto own_end = std::ranges::find_if(
      sources, [&](const Phrase* other) { return other->clause != phrase.clause; });
  std::vector<const Phrase*> sides;
  for (const Phrase& other : sentence_.phrases_of(phrase.clause)) {
    if (other.role != Phrase::Role::kSubject && &other != &phrase) sides.push_back(&other);
  }
  sources.insert(own_end, sides.begin(), sides.end());
  int clauses_left = 2;
  for (const Phrase* other : sources) {
    const bool is_side = other->role != Phrase::Role::kSubject;
    std::vector<Metric> found = named(*other, [&](const Measure& measure) {
      return allows(measure) && !(is_side && measure.is_baseline());
    });
    if (found.empty() && !is_side) found = cited_in(*other, allows);
    if (found.empty() && !is_side && other->figure)
      found = as_metrics(names_.hinted(*other, allows));
    add_metrics(found, naming.named);
    if (found.empty() && naming.named.empty() && !is_side && absent_in(*other) != 0 &&
        names_.named(*other, any_measure).empty()) {
      naming.is_absent = true;
      naming.is_of_money = (absent_in(*other) & Vocabulary::kMoney) != 0;
      return;
    }
    naming.is_own = naming.is_own || (!found.empty() && other->clause == phrase.clause);
    if (naming.is_own || (!found.empty() && --clauses_left == 0)) return;
  }
}

void MetricFinder::add_guesses(const Phrase& phrase, const MeasureFilter& allows,
                               Naming& naming) const {
  if (naming.named.empty() && !naming.is_absent) {
    for (const Phrase* other : sentence_.later_subjects(phrase)) {
      if (naming.guessed.empty()) naming.guessed = named(*other, allows);
    }
    add_metrics(named(sentence_.topic, allows),
                sentence_.refers_back ? naming.named : naming.guessed);
    if (!naming.named.empty()) return;
  }
  // A column named `total` is about whatever its query is about.
  const bool echoes_query =
      sentence_
          .find_if(sentence_.clauses[phrase.clause],
                   [&](const Term& term) {
                     return term.is(kNone) && term.kind == Term::Kind::kWord && !term.is_row_noun &&
                            term.word.size() > 3 &&
                            dataset_.statement.find(singular(term.word)) != std::string::npos;
                   })
          .has_value();
  std::vector<std::size_t> all;
  if (chief()) all.push_back(*chief());
  for (std::size_t at = 0; at < dataset_.measures.size(); ++at) all.push_back(at);
  for (const std::size_t at : all) {
    const Measure& measure = dataset_.measures[at];
    if (!allows(measure) || measure.is_baseline() || contains(naming.named, Metric{at})) continue;
    const bool is_plain = is_nondescript(measure);
    if (is_plain && naming.named.empty() && (naming.is_absent || echoes_query))
      naming.named.push_back({at});
    else if (!naming.is_absent || measure.topics.none() ||
             (naming.is_of_money && !is_plainly_other(measure)))
      add_metrics(std::array{Metric{at}}, naming.guessed);
  }
  naming.is_absent = naming.is_absent && naming.named.empty() && naming.guessed.empty();
}

Naming MetricFinder::of(const Phrase& phrase, const MeasureFilter& allows) const {
  // The unit after "5 and 7 minutes" is of both.
  const std::size_t last = phrase.figure ? sentence_[*phrase.figure].stated.last_in_list : 0;
  Naming naming{.named = last > phrase.figure && physical_unit(sentence_[last + 1].word)
                             ? named({last + 1, last + 2}, allows)
                             : std::vector<Metric>()};
  if (naming.named.empty()) naming.named = named(phrase, allows);
  if (last > phrase.figure)
    add_metrics(named({last + 1, sentence_.phrase_at(last).end}, allows), naming.named);
  naming.is_own = !naming.named.empty();
  if (!naming.is_own) {
    naming.is_absent = absent_in(phrase) != 0 && names_.named(phrase, any_measure).empty();
    naming.is_of_money = naming.is_absent && (absent_in(phrase) & Vocabulary::kMoney) != 0;
    const std::vector<Metric> hints = as_metrics(names_.hinted(phrase, allows));
    if (!naming.is_absent) add_inherited(phrase, allows, naming);
    // "Cost" is a strong hint, and "made" a weak one.
    const bool is_strong = !hints.empty() && sentence_.find_if(phrase, [&](const Term& term) {
      return !term.is(kVerb) &&
             (term.vocabulary->suggests & dataset_.measures[hints.front().measure].topics).any();
    });
    if (!naming.is_own && is_strong) naming.named.clear();
    if (!naming.is_own) add_metrics(hints, naming.named);
    naming.is_own = naming.is_own || !hints.empty();
    // A word that is not understood may name some other column.
    const bool is_sure =
        !naming.named.empty() &&
        (naming.is_own || !sentence_.find_if(phrase, std::mem_fn(&Term::is_unknown)));
    const bool has_strange_unit =
        phrase.figure && sentence_[*phrase.figure + 1].is_unknown() &&
        !names_.is_matched(*phrase.figure + 1) &&
        sentence_[*phrase.figure].stated.figure.unit == Figure::Unit::kPlain;
    if (!is_sure || has_strange_unit) add_guesses(phrase, allows, naming);
  }
  // In "cancellations peaked, when 317 flights were scrapped", flights are only what is counted.
  if (naming.is_own && phrase.figure &&
      sentence_.has({sentence_.clauses[phrase.clause].first, *phrase.figure}, {kWhich, kWith}) &&
      sentence_.find_if({*phrase.figure, phrase.end}, [](const Term& term) {
        return term.word.ends_with("ed") && !term.is_column_word;
      })) {
    Naming earlier;
    add_inherited(phrase, allows, earlier);
    add_metrics(earlier.named, naming.named);
  }
  const Stated* listed = phrase.figure ? &sentence_[*phrase.figure].stated : nullptr;
  if (listed != nullptr && listed->list_size == naming.named.size() && listed->list_size > 1 &&
      sentence_.has({0, sentence_.topic.first}, {kRespectively})) {
    // The list is of measures only if it is not of rows.
    const auto mentions = std::ranges::count_if(
        std::span(sentence_.terms).first(sentence_.topic.first), &Term::is_mention);
    if (mentions < std::ssize(naming.named)) naming.named = {naming.named[listed->place]};
  }
  return naming;
}

}  // namespace assay::reports::claims
