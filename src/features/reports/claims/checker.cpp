#include "features/reports/claims/checker.h"

#include <cmath>
#include <deque>
#include <utility>

#include "base/text.h"
#include "features/reports/claims/context.h"
#include "features/reports/claims/relation_check.h"

namespace assay::reports::claims {
namespace {

using enum Cue;

// A longer run of words without a full stop is read in pieces, so that time stays linear.
constexpr std::size_t kMostTokens = 400;

// One way to read a date that can be read in several.
struct DateChoice {
  bool is_day_first = false;
  bool takes_earlier_year = false;
};

// A text's tokens, with those that are part of a figure marked.
std::vector<Token> marked_tokens(std::string_view text, std::span<const Figure> figures) {
  std::vector<Token> tokens = tokens_of(text);
  for (Token& token : tokens) {
    while (!figures.empty() && figures.front().end <= token.start) figures = figures.subspan(1);
    token.is_figure = !figures.empty() && figures.front().start < token.end;
  }
  return tokens;
}

std::size_t count_flagged(std::span<const Finding> findings) {
  return std::ranges::count_if(
      findings, [](const Finding& finding) { return finding.verdict != Verdict::kSupported; });
}

// Whether the clause only wishes, asks or supposes.
bool is_unasserted(const Sentence& sentence, std::size_t clause) {
  const Clause& own = sentence.clauses[clause];
  const auto is_aim = [&](const Term& term) {
    return term.is(kTo) && (&term + 1)->is(kMove) && term.word == "to" &&
           &term == sentence.terms.data();
  };
  return sentence.has({0, own.end}, {kModal}) || sentence[sentence.topic.first - 1].word == "?" ||
         sentence.find_if({own.first, own.end - 1}, is_aim);
}

// Whether a number that no result bears out is only a turn of phrase, as in "two reasons".
bool is_idle_number(const Sentence& sentence, std::size_t at, const Finding& finding) {
  const Figure& figure = sentence[at].stated.figure;
  // As in "over 7 days", where nothing is measured in days.
  const bool is_window = figure.is_bare && length_named(sentence[at + 1].word) &&
                         !sentence[at + 1].is_column_word &&
                         is_one_of(sentence[at - 1].word, {"over", "in", "for", "within"});
  if (is_window && finding.verdict != Verdict::kContradicted) return true;
  if (!figure.is_spelled) return false;
  if (!figure.is_bare)
    return finding.expected.empty() && figure.unit == Figure::Unit::kMultiple &&
           !sentence.find_if({0, sentence.topic.first}, [](const Term& term) {
             return term.is_mention() || term.is_column_word;
           });
  const Term& next = sentence[at + 1];
  const bool is_measured = physical_unit(next.word) || next.is_column_word ||
                           sentence[at + 2].is_column_word || next.kind == Term::Kind::kMark ||
                           next.is(kPreposition);
  return figure.value <= 12 && (sentence[at - 1].word == "the" ||
                                finding.verdict != Verdict::kContradicted || !is_measured);
}

}  // namespace

class Checker::State {
 public:
  State(std::span<const ResultTable* const> tables, std::vector<PassedClaim> passed,
        CallContext context)
      : tables_(tables.begin(), tables.end()),
        passed_(std::move(passed)),
        call_(std::move(context)) {}

  std::vector<Finding> check(const Text& text) {
    if (trim(text.words).empty()) return {};
    prepare();
    const std::vector<Figure> figures = find_figures(text.words);
    const std::vector<Token> tokens = marked_tokens(text.words, figures);
    std::vector<Citation> citations;
    citations.reserve(text.cited.size());
    for (const Text::Cited& cited : text.cited)
      citations.push_back({cited.start, cited.end, cited.cell, cited.operands});
    context_.start(text);
    std::vector<Finding> all;
    for (std::size_t first = 0, at = 0; at < tokens.size(); ++at) {
      const bool is_row = text.role >= Text::Role::kTableHeader;
      if (at + 1 < tokens.size() && at - first < kMostTokens &&
          (is_row || !ends_sentence(tokens, at)))
        continue;
      const auto figure = std::ranges::upper_bound(figures, tokens[first].start, {}, &Figure::end);
      const Source source{text,
                          std::span(tokens).subspan(first, at + 1 - first),
                          {figure, figures.end()},
                          citations};
      std::ranges::move(check_sentence(source), std::back_inserter(all));
      first = at + 1;
    }
    context_.finish(text);
    return all;
  }

 private:
  // One sentence before it is read.
  struct Source {
    const Text& text;
    Tokens tokens;
    std::span<const Figure> figures;
    std::span<const Citation> citations;
  };

  // A page without words needs no index of its results.
  void prepare() {
    for (const ResultTable* table : std::exchange(tables_, {})) {
      for (Dataset& dataset : datasets_of(*table))
        reader_.add(evaluators_.emplace_back(std::move(dataset)).dataset());
    }
  }

  std::vector<Finding> check_sentence(const Source& source) {
    call_.check();
    std::optional<std::vector<Finding>> best;
    std::optional<Sentence> first;
    for (const DateChoice choice :
         {DateChoice(), DateChoice{.is_day_first = true}, DateChoice{.takes_earlier_year = true}}) {
      if (best && !is_ambiguous(source, *first, choice)) continue;
      std::vector<Term> terms =
          reader_.read(source.tokens, source.figures, source.citations, {choice.is_day_first});
      if (source.text.role == Text::Role::kTableHeader && !best)
        context_.keep_header(source.text, terms);
      Sentence sentence = context_.read(source.text, std::move(terms));
      std::vector<Finding> found = findings_in(sentence, choice, source.text.role);
      if (!best || count_flagged(found) == 0) best = std::move(found);
      if (!first) first = std::move(sentence);
      if (count_flagged(*best) == 0) break;
    }
    if (source.text.role != Text::Role::kTableHeader) context_.keep(*first);
    std::ranges::sort(*best, {}, &Finding::start);
    const std::size_t start = source.tokens.front().start;
    for (Finding& finding : *best)
      finding.sentence = abbreviate(
          std::string_view(source.text.words).substr(start, source.tokens.back().end - start), 200);
    return std::move(*best);
  }

  bool is_ambiguous(const Source& source, const Sentence& sentence, DateChoice choice) const {
    const bool has_years = std::ranges::any_of(evaluators_, [](const Evaluator& each) {
      return each.timeline() != nullptr &&
             each.timeline()->groups(Period::Length::kYear).size() > 1;
    });
    return sentence
        .find_if(
            {0, sentence.topic.first},
            [&](const Term& term) {
              if (term.kind != Term::Kind::kPeriod) return false;
              const std::string_view text =
                  std::string_view(source.text.words).substr(term.start, term.end - term.start);
              return choice.is_day_first ? contains(text, '/') : has_years && term.period.year == 0;
            })
        .has_value();
  }

  std::vector<Finding> findings_in(const Sentence& sentence, DateChoice choice,
                                   Text::Role role) const {
    if (!sentence.find_if({0, sentence.topic.first},
                          [](const Term& term) { return term.is_figure() || term.is_relation(); }))
      return {};
    std::vector<Binding> bindings;
    bindings.reserve(evaluators_.size());
    for (const Evaluator& evaluator : evaluators_)
      bindings.emplace_back(sentence, evaluator, choice.takes_earlier_year);
    SentenceCheck check{sentence, bindings};
    std::vector<std::size_t> plain;
    for (std::size_t clause = 0; clause < sentence.clauses.size(); ++clause) {
      const bool is_claim = sentence.is_english && role < Text::Role::kTableHeader &&
                            !is_unasserted(sentence, clause);
      if (is_claim && check_quantified(check, clause)) continue;
      check_figures(check, clause);
      if (is_claim) plain.push_back(clause);
    }
    // These come last, since a figure that is supported tells which column they are about.
    for (const std::size_t clause : plain) {
      if (sentence.has(sentence.clauses[clause], {kExtreme}))
        check_extremes(check, clause);
      else
        check_relation(check, clause);
    }
    std::erase_if(check.findings,
                  [](const Finding& finding) { return finding.start == finding.end; });
    return std::move(check.findings);
  }

  void check_figures(SentenceCheck& check, std::size_t clause) const {
    const Sentence& sentence = check.sentence;
    for (std::size_t at = sentence.clauses[clause].first; at < sentence.clauses[clause].end; ++at) {
      const Term& term = sentence[at];
      if (!term.is_figure()) continue;
      if (!term.is_value()) {
        check_row_count(check, at);
        continue;
      }
      CheckedFigure checked = check_figure(sentence, check.bindings, sentence.phrase_at(at));
      if (checked.reading) check.supported.emplace(at, std::move(*checked.reading));
      if (!checked.finding) continue;
      const bool is_worked_out = term.stated.cited && term.stated.cited->table == nullptr;
      // What assay worked out is right, though its sentence may be about something else.
      if (is_worked_out && !checked.has_wrong_direction &&
          (checked.finding->verdict != Verdict::kContradicted ||
           !is_of_other(term.stated.operands, sentence, clause)))
        continue;
      if (!checked.reading && !term.stated.cited) {
        if (is_idle_number(sentence, at, *checked.finding) || is_threshold(term)) continue;
        // A contradiction stands if the clause names its column, and has no word that was not
        // understood.
        const bool is_open =
            checked.finding->verdict == Verdict::kUnverified ||
            sentence.find_if(sentence.clauses[clause], std::mem_fn(&Term::is_unknown)) ||
            !sentence.find_if({0, sentence.topic.first}, std::mem_fn(&Term::is_column_word));
        if (sentence.is_english && !checked.has_wrong_direction && is_open)
          support_by_passed(sentence, at, *checked.finding);
      }
      check.findings.push_back(std::move(*checked.finding));
    }
  }

  // As in "more than 15 minutes late", where a query has `delay > 15`.
  bool is_threshold(const Term& term) const {
    if (term.stated.bound == 0 || term.stated.may_be_change || !term.stated.figure.is_bare)
      return false;
    const std::string digits = json::write(std::llround(term.stated.figure.value));
    return term.stated.figure.value == std::floor(term.stated.figure.value) &&
           std::ranges::any_of(evaluators_, [&](const Evaluator& each) {
             const std::string& text = each.dataset().statement;
             for (std::size_t at = text.find_first_of("<>"); at != std::string::npos;
                  at = text.find_first_of("<>", at + 1)) {
               std::string_view rest = std::string_view(text).substr(at + 1, 40);
               consume(rest, "=");
               rest = trim(rest);
               if (consume_digits(rest) == digits && !rest.starts_with('.')) return true;
             }
             return false;
           });
  }

  // A claim that verify_numbers passed supports the figure, unless its label is of something else.
  void support_by_passed(const Sentence& sentence, std::size_t at, Finding& finding) const {
    const Stated& stated = sentence[at].stated;
    const int direction = stated.relation && sentence[*stated.relation].sense.sign > 0 ? 1 : 0;
    for (const PassedClaim& claim : passed_) {
      const bool is_percent = stated.figure.unit == Figure::Unit::kPercent ||
                              stated.figure.unit == Figure::Unit::kPoints;
      if (stated.bound != 0 || !(agrees(stated, direction, claim.value) ||
                                 (is_percent && agrees(stated, direction, claim.value * 100))))
        continue;
      if (is_of_other(json::text_of(claim.shown.at("label")), sentence,
                      sentence.phrase_at(at).clause))
        continue;
      finding = {.start = finding.start,
                 .end = finding.end,
                 .verdict = Verdict::kSupported,
                 .passed = &claim};
      return;
    }
  }

  // Whether `words` name rows or columns, and the clause names none of those but others.
  bool is_of_other(std::string_view words, const Sentence& sentence, std::size_t clause) const {
    const std::vector<Token> tokens = tokens_of(words);
    const std::vector<Term> named = reader_.read(tokens, {}, {}, {});
    const auto differs = [&](auto is_of_kind) {
      const auto is_shared = [&](const Term& own) {
        return is_of_kind(own) && std::ranges::any_of(named, [&](const Term& other) {
                 return is_of_kind(other) && (own.kind == Term::Kind::kPeriod
                                                  ? own.until || own.period.holds(other.period) ||
                                                        other.period.holds(own.period)
                                              : own.kind == Term::Kind::kLabel
                                                  ? own.members.data() == other.members.data()
                                                  : own.stem == other.stem);
               });
      };
      return std::ranges::any_of(named, is_of_kind) &&
             sentence.find_if(sentence.clauses[clause], is_of_kind) &&
             !sentence.find_if(sentence.clauses[clause], is_shared);
    };
    return differs([](const Term& term) { return term.kind == Term::Kind::kLabel; }) ||
           differs([](const Term& term) { return term.kind == Term::Kind::kPeriod; }) ||
           differs([](const Term& term) {
             return term.is_column_word && !term.vocabulary->has(Vocabulary::kVague);
           });
  }

  std::vector<const ResultTable*> tables_;  // Those that are not read yet.
  std::vector<PassedClaim> passed_;
  CallContext call_;
  std::deque<Evaluator> evaluators_;
  TermReader reader_;
  Context context_;
};

Checker::Checker(std::span<const ResultTable* const> tables, std::vector<PassedClaim> passed,
                 CallContext context)
    : state_(std::make_unique<State>(tables, std::move(passed), std::move(context))) {}

Checker::~Checker() = default;

std::vector<Finding> Checker::check(const Text& text) {
  return state_->check(text);
}

}  // namespace assay::reports::claims
