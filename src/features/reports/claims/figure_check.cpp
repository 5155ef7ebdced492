#include "features/reports/claims/figure_check.h"

#include <fmt/core.h>

#include <cmath>

#include "base/text.h"
#include "features/reports/claims/data/working.h"
#include "features/reports/claims/figure_readings.h"
#include "features/reports/figures/format.h"

namespace assay::reports::claims {
namespace {

using enum Cue;

// A double holds no more, so a longer figure is compared with its cell's own digits.
constexpr std::size_t kMostDigits = 13;

double value_of(const Reading& reading) {
  return reading.binding->evaluator.value(reading.quantity).value_or(NAN) * reading.factor;
}

bool has_same_digits(const Figure& figure, const Reading& reading) {
  if (figure.digits.size() <= kMostDigits) return true;
  const auto cell = cell_of(reading.binding->evaluator, reading.quantity);
  const auto number = cell ? cell->table->number(cell->row, cell->column) : std::nullopt;
  if (!number)
    return figure.digits.size() <= kMostDigits + 2 &&
           std::abs(std::abs(value_of(reading)) - figure.value) <= figure.step / 2;
  return rounded(*number, static_cast<int>(std::lround(-std::log10(figure.step / reading.factor))))
             .digits == figure.digits;
}

// The reading that the writer most likely meant, which a bound must be tested against.
const Reading& likeliest(const Figure& figure, std::span<const Reading> readings) {
  const auto distance = [&](const Reading& reading) {
    return orders_apart(value_of(reading), figure.value) + (reading.is_likeliest ? 0 : 1e3) +
           (reading.names_metric ? 0 : 1e2);
  };
  return *std::ranges::min_element(readings, {}, distance);
}

Finding refuted(const Term& term, const Reading& reading, bool is_sure) {
  const Evaluator& evaluator = reading.binding->evaluator;
  const Figure& figure = term.stated.figure;
  const double value = value_of(reading);
  const bool is_change =
      reading.quantity.form == Quantity::Form::kDifference ||
      reading.quantity.form == Quantity::Form::kGrowth ||
      (term.stated.relation && reading.quantity.form == Quantity::Form::kValue &&
       reading.binding->measure(reading.quantity.subject.metric).has(Vocabulary::kChange));
  const auto cell = figure.digits.size() > kMostDigits && reading.factor == 1
                        ? cell_of(evaluator, reading.quantity)
                        : std::nullopt;
  const std::string shown =
      cell ? show_cell(*cell) : written_like(figure, is_change ? std::abs(value) : value);
  const char* way = !is_change ? "" : value < 0 ? "down " : "up ";
  const bool is_turned =
      is_change && value * (figure.sign != 0 ? figure.sign : reading.direction) < 0;
  return {.start = term.start,
          .end = term.end,
          .verdict = is_sure ? Verdict::kContradicted : Verdict::kUnverified,
          .reason = fmt::format("{}{} is {}{}.",
                                is_sure ? "" : "The sentence names no column. The nearest: ",
                                is_sure ? as_sentence(describe(evaluator, reading.quantity))
                                        : describe(evaluator, reading.quantity),
                                way, shown),
          .expected = (is_turned ? way : "") + shown};
}

std::string why_unresolved(const Sentence& sentence, std::span<const Binding> bindings,
                           const Phrase& phrase, const Readings& readings) {
  if (bindings.empty()) return "No result is cited.";
  const Clause& clause = sentence.clauses[phrase.clause];
  const std::vector<const Binding*> able = covering(bindings, clause);
  if (able.empty()) return "No cited result has those rows and that period together.";
  if (std::ranges::all_of(able,
                          [&](const Binding* binding) { return !binding->rows.named(clause); }))
    return "No cited result has that period.";
  if (const auto word = sentence.find(clause, {kBeyond}))
    return fmt::format("What \"{}\" means is not worked out here. Use {{{{calc:...}}}}.",
                       sentence[*word].word);
  if (readings.names_absent) return "No cited result has a column for what the sentence measures.";
  for (const Binding* binding : able) {
    if (binding->metrics.named(phrase, any_measure).empty()) continue;
    if (binding->dataset.is_truncated || binding->dataset.is_limited)
      return fmt::format("{} may lack some rows, so it gives no figure for all of them.",
                         binding->dataset.table->receipt().id);
    return "The column that the sentence names gives no figure in this unit for the rows that it "
           "names.";
  }
  return "The sentence names no row or column of a cited result that could give it.";
}

// A cited value is its cell's, but the sentence around it may be about another.
class CitationCheck {
 public:
  CitationCheck(const Binding& binding, const Phrase& phrase, std::size_t row, std::size_t measure)
      : binding_(binding),
        sentence_(binding.sentence),
        phrase_(phrase),
        term_(sentence_[*phrase.figure]),
        row_(row),
        measure_(measure) {}

  std::string fault() const {
    std::string found = wrong_direction();
    if (found.empty()) found = wrong_row();
    return found.empty() ? wrong_column() : found;
  }

 private:
  const Measure& measure() const { return binding_.dataset.measures[measure_]; }

  std::string wrong_direction() const {
    const Stated& stated = term_.stated;
    if (!stated.relation || stated.may_be_level || !sentence_[*stated.relation].is(kMove))
      return {};
    const double value = measure().values[row_];
    const bool is_signed =
        measure().has(Vocabulary::kChange) ||
        std::ranges::any_of(measure().values, [](double each) { return each < 0; });
    if (!is_signed ||
        value * binding_.direction(sentence_[*stated.relation].sense, {measure_}) >= 0)
      return {};
    return fmt::format("The cited {} is {}, and the sentence says the opposite.", measure().title,
                       value < 0 ? "a fall" : "a rise");
  }

  std::string wrong_row() const {
    const auto own = binding_.rows.named(phrase_, &term_.stated);
    const std::vector<Rows> meant = binding_.rows.of(phrase_);
    const Clause& clause = sentence_.clauses[phrase_.clause];
    const Rows in_clause = binding_.rows.named(clause).value_or(binding_.evaluator.all_rows());
    for (std::size_t at = 0; own && !meant.empty() && at < own->size(); ++at) {
      const Dimension& dimension = binding_.dataset.dimensions[at];
      const std::uint32_t member = dimension.member_of[row_];
      // What it only goes on from may have been left behind by a word such as "before".
      const bool is_open =
          (*own)[at].is_all() &&
          (phrase_.role != Phrase::Role::kSubject ||
           sentence_.has(phrase_, {kExtreme, kPrevious, kNext, kYearAgo, kRest, kTotal, kMean}));
      const bool is_either_side =
          !term_.stated.may_be_level && !in_clause[at].is_all() && in_clause[at].has(member);
      if (is_open || is_either_side ||
          std::ranges::any_of(meant, [&](const Rows& rows) { return rows[at].has(member); }))
        continue;
      Rows said = binding_.evaluator.all_rows();
      said[at] = meant.front()[at];
      return fmt::format("The cited cell is of {}, but the sentence is about {}.",
                         abbreviate(dimension.labels[member]), describe(binding_.dataset, said));
    }
    return {};
  }

  std::string wrong_column() const {
    const Clause& clause = sentence_.clauses[phrase_.clause];
    const auto is_alike = [&](const Measure& other) {
      return other.unit == measure().unit && other.is_additive() == measure().is_additive();
    };
    const std::vector<std::size_t> named = binding_.metrics.names().named(phrase_, is_alike);
    const auto is_cited = [&](const Measure& other) { return &other == &measure(); };
    if (named.empty() || !term_.stated.may_be_level || term_.stated.list_size > 0 ||
        measure().has(Vocabulary::kChange) ||
        !binding_.metrics.names().named(clause, is_cited).empty() ||
        !binding_.metrics.names().hinted(phrase_, is_cited).empty() ||
        sentence_.find_if(phrase_, [](const Term& term) {
          return term.is_unknown() && term.vocabulary->names.any();
        }))
      return {};
    return fmt::format("The cited cell is of {}, but the sentence is about {}.", measure().title,
                       binding_.dataset.measures[named.front()].title);
  }

  const Binding& binding_;
  const Sentence& sentence_;
  const Phrase& phrase_;
  const Term& term_;
  std::size_t row_;
  std::size_t measure_;
};

CheckedFigure check_citation(const Sentence& sentence, std::span<const Binding> bindings,
                             const Phrase& phrase) {
  const Term& term = sentence[*phrase.figure];
  const CellPlace& cell = *term.stated.cited;
  for (const Binding& binding : bindings) {
    const auto place = binding.dataset.table == cell.table && sentence.is_english
                           ? binding.dataset.row_of(cell.row, cell.column)
                           : std::nullopt;
    if (!place) continue;
    std::string fault = CitationCheck(binding, phrase, place->first, place->second).fault();
    if (fault.empty())
      return {.reading = Reading{&binding, {{{place->second}, binding.evaluator.all_rows()}}}};
    const Readings readings = readings_of({&binding, 1}, phrase);
    const auto own = std::ranges::find_if(readings.all, [&](const Reading& reading) {
      return reading.names_metric || reading.quantity.subject.metric == Metric{place->second};
    });
    return {
        Finding{.start = term.start,
                .end = term.end,
                .verdict = Verdict::kContradicted,
                .reason = std::move(fault),
                .expected = own == readings.all.end() ? "" : refuted(term, *own, true).expected}};
  }
  return {};
}

// A bound, or a figure that is denied, is tested on the likeliest reading alone: some reading or
// other would meet any.
CheckedFigure check_one_reading(const Sentence& sentence, const Phrase& phrase,
                                const Reading& reading) {
  const Term& term = sentence[*phrase.figure];
  const Binding& binding = *reading.binding;
  const Clause& clause = sentence.clauses[phrase.clause];
  const auto holds = [&](double value) {
    return agrees(term.stated, reading.direction, value * reading.factor) !=
           sentence.is_denied(*phrase.figure);
  };
  Reading own = reading;
  const bool is_of_each =
      reading.quantity.form == Quantity::Form::kValue || sentence.has(clause, {kEvery, kNo});
  for (const Quantity& quantity : is_of_each ? each_listed(binding, clause, reading.quantity)
                                             : std::vector{reading.quantity}) {
    own.quantity = quantity;
    if (!holds(binding.evaluator.value(quantity).value_or(NAN)))
      return {refuted(term, own, reading.names_metric)};
  }
  if (auto earlier = held_earlier(term, binding, own.quantity, holds)) return {std::move(earlier)};
  // A value far beyond a bound is likelier to be of another column than of the one that is meant.
  if (term.stated.bound <= 0 || term.stated.figure.value == 0 ||
      sentence.is_denied(*phrase.figure) ||
      orders_apart(value_of(own), term.stated.figure.value) <= (reading.names_metric ? 1.1 : 0.5))
    return {supported_by(term, binding, own.quantity), reading};
  Finding finding = refuted(term, own, /*is_sure=*/true);
  finding.verdict = Verdict::kUnverified;
  finding.reason += " That is so far beyond the bound that another column may be meant.";
  return {std::move(finding)};
}

CheckedFigure check_typed(const Sentence& sentence, std::span<const Binding> bindings,
                          const Phrase& phrase) {
  const Term& term = sentence[*phrase.figure];
  const Stated& stated = term.stated;
  if (!sentence.is_english)
    return {Finding{.start = term.start,
                    .end = term.end,
                    .reason = "Only English is checked. Cite the cell with {{value:...}}."}};
  const Readings readings = readings_of(bindings, phrase);
  if (readings.all.empty())
    return {Finding{.start = term.start,
                    .end = term.end,
                    .reason = why_unresolved(sentence, bindings, phrase, readings)}};
  const Reading& chief = likeliest(stated.figure, readings.all);
  if (stated.bound != 0 || sentence.is_denied(*phrase.figure))
    return check_one_reading(sentence, phrase, chief);
  for (const Reading& reading : readings.all) {
    if (agrees(stated, reading.direction, value_of(reading)) &&
        has_same_digits(stated.figure, reading))
      return {supported_by(term, *reading.binding, reading.quantity), reading};
  }
  const auto turned = std::ranges::find_if(readings.all, [&](const Reading& reading) {
    Stated size = stated;
    size.figure.sign = 0;
    return agrees(size, 0, value_of(reading)) && has_same_digits(stated.figure, reading);
  });
  const bool is_turned = turned != readings.all.end();
  const Reading& meant = is_turned ? *turned : chief;
  const bool has_rivals = std::ranges::any_of(readings.all, [&](const Reading& reading) {
    return reading.binding != meant.binding ||
           reading.quantity.subject.metric != meant.quantity.subject.metric;
  });
  return {refuted(term, meant, meant.names_metric || is_turned || !has_rivals), std::nullopt,
          is_turned};
}

}  // namespace

std::string as_sentence(std::string what) {
  if (!what.empty()) what.replace(0, 1, to_upper(what.substr(0, 1)));
  return what;
}

Finding supported_by(const Term& term, const Binding& binding, const Quantity& quantity) {
  Finding finding{.start = term.start,
                  .end = term.end,
                  .verdict = Verdict::kSupported,
                  .cell = cell_of(binding.evaluator, quantity)};
  if (!finding.cell) finding.working = working_of(binding.evaluator, quantity);
  return finding;
}

CheckedFigure check_figure(const Sentence& sentence, std::span<const Binding> bindings,
                           const Phrase& phrase) {
  const Stated& stated = sentence[*phrase.figure].stated;
  if (!stated.cited || stated.cited->table == nullptr)
    return check_typed(sentence, bindings, phrase);
  CheckedFigure cited = check_citation(sentence, bindings, phrase);
  if (cited.finding || stated.may_be_level) return cited;
  // Whether a variance means "ahead" or "behind" shows only in the columns that it is from.
  CheckedFigure typed = check_typed(sentence, bindings, phrase);
  return typed.has_wrong_direction ? typed : cited;
}

std::optional<Finding> held_earlier(const Term& term, const Binding& binding,
                                    const Quantity& quantity,
                                    const std::function<bool(double)>& holds) {
  const Sentence& sentence = binding.sentence;
  const Clause& clause = sentence.clauses[sentence.phrase_at(&term - sentence.terms.data()).clause];
  const auto first = sentence.find(clause, {kFirst});
  const bool is_first =
      first && (!sentence[*first + 1].is_row_noun && sentence[*first + 1].count == 0);
  const bool is_new = term.sense.has(Sense::kOfStart) && !sentence.has(clause, {kBy});
  const std::optional<std::size_t> time = binding.dataset.time;
  if (!time || !(is_first || is_new) || quantity.subject.rows[*time].ids.size() != 1)
    return std::nullopt;
  const std::uint32_t own = quantity.subject.rows[*time].ids.front();
  for (std::uint32_t period = is_first || own == 0 ? 0 : own - 1; period < own; ++period) {
    const auto earlier = binding.evaluator.at(quantity, {*time}, period);
    const auto value = earlier && (quantity.form == Quantity::Form::kValue ||
                                   earlier->base.rows[*time] == earlier->subject.rows[*time])
                           ? binding.evaluator.value(*earlier)
                           : std::nullopt;
    if (!value || !holds(*value)) continue;
    const std::string& label = binding.dataset.dimensions[*time].labels[period];
    return Finding{.start = term.start,
                   .end = term.end,
                   .verdict = Verdict::kContradicted,
                   .reason = fmt::format("That was already so in {}.", label),
                   .expected = is_first ? label : ""};
  }
  return std::nullopt;
}

}  // namespace assay::reports::claims
