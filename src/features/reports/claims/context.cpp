#include "features/reports/claims/context.h"

#include "base/text.h"

namespace assay::reports::claims {
namespace {

using Role = Text::Role;

// A term that another place in the text lends to a sentence.
Term implied(Term term, std::size_t at) {
  term.start = term.end = at;
  return term;
}

// In a table, every figure has its sign: "(5)" is -5, and "5" is not.
void settle_cell(std::span<Term> row, std::size_t at) {
  Figure& figure = row[at].stated.figure;
  const bool is_bracketed = term_at(row, at - 1).word == "(" && term_at(row, at + 1).word == ")";
  const std::size_t reach = is_bracketed ? 2 : 1;
  if (term_at(row, at - reach).word != "|" || term_at(row, at + reach).word != "|") return;
  row[at].stated.is_cell = true;
  if (is_bracketed) figure.sign = -1;
}

}  // namespace

void Context::start(const Text& text) {
  if (text.role == Role::kHeading) heading_.clear();
  if (text.role == Role::kTableHeader) header_.clear();
  if (text.role == Role::kHeading || text.role == Role::kProse) lead_in_ = heading_;
  topic_ = lead_in_;
}

void Context::finish(const Text& text) {
  const std::string_view words = trim(text.words);
  const bool leads_in = text.role == Role::kProse && !words.ends_with('.') && !words.ends_with('|');
  if (text.role == Role::kHeading) heading_ = topic_;
  if (text.role == Role::kHeading || leads_in) lead_in_ = topic_;
}

std::vector<Term> Context::with_header(std::vector<Term> row) const {
  std::vector<Term> terms;
  std::size_t cell = 0;
  for (std::size_t at = 0; at < row.size(); ++at) {
    if (row[at].is_figure()) settle_cell(row, at);
    Figure& figure = terms.emplace_back(row[at]).stated.figure;
    if (row[at].stated.is_cell && cell < header_.size() && figure.step <= 1 &&
        figure.unit <= Figure::Unit::kMoney) {
      figure.value *= header_[cell].scale;
      figure.step *= header_[cell].scale;
      figure.is_bare = figure.is_bare && header_[cell].scale == 1 && !header_[cell].is_percent;
      if (header_[cell].is_percent && figure.unit == Figure::Unit::kPlain)
        figure.unit = Figure::Unit::kPercent;
    }
    if (row[at].word != "|" || ++cell >= header_.size()) continue;
    for (const Term& word : header_[cell].terms) terms.push_back(implied(word, row[at].end));
  }
  return terms;
}

Sentence Context::read(const Text& text, std::vector<Term> terms) const {
  return {text.role == Role::kTableRow ? with_header(std::move(terms)) : std::move(terms), topic_};
}

void Context::keep_header(const Text& text, std::span<const Term> terms) {
  header_.emplace_back();
  std::size_t start = 0;
  for (const Term& term : terms) {
    if (term.word == "|") {
      header_.back().is_percent =
          contains(std::string_view(text.words).substr(start, term.start - start), '%');
      header_.emplace_back();
      start = term.end;
    } else if (scale_named(term.word) > 1) {
      header_.back().scale = scale_named(term.word);
    } else if (!term.is_figure() && term.kind != Term::Kind::kMark) {
      header_.back().terms.push_back(term);
    }
  }
}

void Context::keep(const Sentence& sentence) {
  const Range all{0, sentence.topic.first};
  // "June by region" and "In June, ..." set the scene, where "June was best" only mentions it.
  const bool states =
      sentence.find_if(all, [](const Term& term) { return term.is_value() || term.is_relation(); })
          .has_value();
  const Range subject = states ? sentence.phrases.front() : all;
  const auto replace = [&](auto is_of_kind) {
    if (!sentence.find_if(subject, is_of_kind)) return;
    std::erase_if(topic_, is_of_kind);
    for (std::size_t at = subject.first; at < subject.end; ++at) {
      if (!is_of_kind(sentence[at])) continue;
      const bool is_fronted =
          at == 1 && sentence[0].is(Cue::kPreposition) && sentence[2].word == ",";
      const bool is_title = !states && sentence[all.end - 1].word != ".";
      topic_.emplace_back(implied(sentence[at], 0)).is_setting =
          sentence[at].is_mention() && (is_title || is_fronted);
    }
  };
  replace([](const Term& term) { return term.kind == Term::Kind::kLabel; });
  replace([](const Term& term) { return term.kind == Term::Kind::kPeriod; });
  replace([](const Term& term) { return term.is_column_word; });
}

}  // namespace assay::reports::claims
