#include "features/reports/claims/syntax/clauses.h"

#include <utility>

#include "base/text.h"

namespace assay::reports::claims {
namespace {

using enum Cue;

// The terms between two possible ends of a clause. It starts with the word or mark that parts it
// from the one before.
struct Chunk : Range {
  bool follows_break = false;  // Such as "but" or a semicolon, and not a mere "and" or comma.
  bool has_value = false;
  bool states = false;  // It has a figure or a relation, outside brackets.
};

bool is_link(const Term& term) {
  return term.is(kAnd) || term.word == ",";
}

// Whether the comma or "and" at `at` stands between two labels, or between two periods.
bool joins_mentions(const Sentence& sentence, std::size_t at) {
  std::size_t before = at - 1;
  std::size_t after = at + 1;
  while (is_link(sentence[before]) || sentence[before].word == "'s" || sentence[before].is_row_noun)
    --before;
  while (is_link(sentence[after]) || sentence[after].is(kArticle)) ++after;
  return sentence[before].is_mention() && sentence[before].kind == sentence[after].kind;
}

class Chunker {
 public:
  explicit Chunker(const Sentence& sentence) : sentence_(sentence) {}

  std::vector<Chunk> chunks() {
    for (std::size_t at = 0; at < sentence_.topic.first; ++at) {
      const Term& term = sentence_[at];
      const bool is_break = term.is(kBreak) || is_one_of(term.word, {";", "|"});
      if (at > 0 && (is_break || parts_clauses(at))) chunks_.push_back({{at, at}, is_break});
      take(at);
    }
    return std::move(chunks_);
  }

 private:
  bool parts_clauses(std::size_t at) {
    const Term& term = sentence_[at];
    const Chunk& own = chunks_.back();
    if (term.is(kAnd) && std::exchange(is_between_, false)) return false;
    if (term.is(kAnd) && sentence_[at - 1].is(kExtreme) &&
        sentence_[at + (sentence_[at + 1].is(kArticle) ? 2 : 1)].is(kExtreme))
      return false;
    if (is_link(term)) {
      // "A beat B, and C fell" is no list, but "A, B, and C" is.
      const bool is_comma_and = term.word == "," && sentence_[at + 1].is(kAnd) && !is_in_list_;
      is_in_list_ = joins_mentions(sentence_, at) && !own.has_value && !is_comma_and &&
                    own.end > own.first + int{is_link(sentence_[own.first])};
      return !is_in_list_;
    }
    if (term.is_any({kWith, kWhich, kFollowedBy}) || is_one_of(term.word, {":", "--"}))
      return own.states || own.has_value;
    return term.word == "(" && own.has_value;
  }

  void take(std::size_t at) {
    const Term& term = sentence_[at];
    Chunk& own = chunks_.back();
    own.end = at + 1;
    if (term.word == "(" || term.word == ")") is_aside_ = term.word == "(" && own.first != at;
    if (term.is(kBetween)) is_between_ = true;
    if (term.is_value() && !is_aside_) own.has_value = true;
    const bool counts = term.is_figure() && term.stated.role == Stated::Role::kCount;
    if (!is_aside_ && (term.is_value() || term.is_relation() || counts)) own.states = true;
  }

  const Sentence& sentence_;
  std::vector<Chunk> chunks_ = {{}};
  bool is_aside_ = false;
  bool is_between_ = false;
  bool is_in_list_ = false;
};

// Whether a chunk that states nothing belongs to the clause before it, and not to the next.
bool looks_back(const Sentence& sentence, std::span<const Chunk> chunks, std::size_t at) {
  const Chunk& own = chunks[at];
  if (own.follows_break) return false;
  const bool is_last = at + 1 == chunks.size() || chunks[at + 1].follows_break;
  return is_last || sentence[own.first].is(kWhich) ||
         sentence[own.first + 1].is_any({kThan, kRespectively, kExcept}) ||
         (is_link(sentence[own.first]) && joins_mentions(sentence, own.first) &&
          !sentence[own.first + 1].is(kAnd) && own.end > own.first + 1);
}

std::vector<Range> clause_ranges(const Sentence& sentence) {
  const std::vector<Chunk> chunks = Chunker(sentence).chunks();
  std::vector<Range> clauses;
  bool is_open = false;  // The last clause states nothing yet.
  for (std::size_t at = 0; at < chunks.size(); ++at) {
    const Chunk& own = chunks[at];
    // A table's cell stands alone, but a label before a bar goes with what follows it.
    const bool goes_on = is_open && (!own.follows_break || clauses.size() == 1);
    if (goes_on || (!clauses.empty() && !own.states && looks_back(sentence, chunks, at))) {
      clauses.back().end = own.end;
      is_open = is_open && !own.states;
    } else {
      clauses.push_back(own);
      is_open = !own.states;
    }
  }
  return clauses;
}

// Splits one clause into phrases.
class PhraseSplitter {
 public:
  PhraseSplitter(Sentence& sentence, Range clause) : sentence_(sentence), clause_(clause) {}

  void split() {
    const std::size_t first = sentence_.phrases.size();
    sentence_.phrases.push_back(
        {{clause_.first, clause_.first}, Phrase::Role::kSubject, sentence_.clauses.size()});
    for (std::size_t at = clause_.first; at < clause_.end; ++at) {
      if (const auto role = role_from(at)) start(at, *role);
      if (sentence_[at].is_value() && own().figure) start(second_figure_start(at), own().role);
      // What follows "of revenue" is about the subject again.
      if (sentence_[at].is_value() && own().role == Phrase::Role::kWhole &&
          sentence_[at].stated.figure.unit == Figure::Unit::kPercent && at > own().first + 1)
        start(at, Phrase::Role::kSubject);
      if (sentence_[at].is_value()) own().figure = at;
      own().end = at + 1;
    }
    sentence_.clauses.push_back({clause_, {first, sentence_.phrases.size()}});
  }

 private:
  Phrase& own() { return sentence_.phrases.back(); }

  void start(std::size_t at, Phrase::Role role) {
    own().end = at;
    sentence_.phrases.push_back({{at, at}, role, sentence_.clauses.size()});
  }

  std::size_t second_figure_start(std::size_t figure) {
    // In "5 orders at a cost of 7", the cost goes with the second.
    const bool has_noun =
        sentence_[figure - 1].is(kOf) && sentence_[figure - 2].kind == Term::Kind::kWord;
    const std::size_t last =
        has_noun && sentence_.has({*own().figure + 1, figure - 1}, {kArticle, kVerb, kPreposition})
            ? figure - 2
            : figure - 1;
    for (std::size_t at = last; at > *own().figure; --at) {
      const Term& term = sentence_[at];
      if (term.is_any({kPreposition, kOf, kBy, kFrom, kTo, kAnd, kVerb, kPer}) || term.word == ",")
        return at;
    }
    return figure;
  }

  // Whether the clause, or the one before it, tells of a change or of a range.
  bool moves() const {
    const Range range{sentence_.clauses.empty() ? clause_.first : sentence_.clauses.back().first,
                      clause_.end};
    return sentence_.has(range, {kMove, kRange, kGap, kEqual});
  }

  bool starts_base(std::size_t at) {
    const Term& term = sentence_[at];
    const Term& before = sentence_[at - 1];
    const Term& object = sentence_[at + (sentence_[at + 1].is(kArticle) ? 2 : 1)];
    if (term.is(kThan)) return true;
    if (term.is(kFrom))
      return (object.kind != Term::Kind::kLabel && moves()) ||
             (object.is_value() && sentence_.has({at, clause_.end}, {kTo}));
    // "Up 5 over 2024" is from then.
    if (term.word == "over" && object.kind == Term::Kind::kPeriod &&
        object.period.length == Period::Length::kYear && !object.until && own().figure)
      return moves();
    if (term.word == "since")
      return moves() && !sentence_.has(clause_, {kExtreme, kEvery, kAlways, kNever, kStreak});
    if (term.word == "on" && (before.is_value() || before.is(kMove)))
      return moves() &&
             (object.is_any({kPrevious, kYearAgo, kLatest}) ||
              object.vocabulary->has(Vocabulary::kPlan) ||
              (object.kind == Term::Kind::kPeriod && object.period.length > Period::Length::kDay));
    if (at == clause_.first || term.is_any({kBy, kPreposition, kFrom}) ||
        term.kind == Term::Kind::kMark)
      return false;
    const bool is_multiple = before.is_value() &&
                             before.stated.figure.unit == Figure::Unit::kMultiple &&
                             !before.is(kMove);
    return (before.is(kCompare) && before.sense.has(Sense::kTakesObject) &&
            !(term.is(kOf) && before.sense.has(Sense::kOfPlan))) ||
           (before.is(kEqual) && term.is_any({kWith, kTo})) ||
           (is_multiple && !sentence_.has({at, clause_.end}, {kThan}));
  }

  bool starts_whole(std::size_t at) {
    const Term& before = sentence_[at - 1];
    const bool is_part = before.is_value() && before.stated.figure.unit == Figure::Unit::kPercent;
    return (is_part && (sentence_[at].is(kOf) ||
                        (before.stated.figure.is_spelled && sentence_[at].is(kArticle))));
  }

  bool ends_base(std::size_t at) {
    const Term& term = sentence_[at];
    if (is_link(term)) return !joins_mentions(sentence_, at) && term.word == ",";
    const bool has_object =
        sentence_.find_if(own(), [](const Term& each) { return each.is_mention(); }) ||
        own().role == Phrase::Role::kWhole;
    const bool gives_both = (term.word == "(" || term.word == "at") &&
                            sentence_[at + 1].is_value() &&
                            sentence_.has({at + 2, at + 4}, {kThan});
    return gives_both || term.is(kBy) || (term.is(kTo) && sentence_[own().first].is(kFrom)) ||
           (term.is(kVerb) && has_object && own().role == Phrase::Role::kWhole);
  }

  // As the second label of "North 5 South 7" does.
  bool repeats_mention(std::size_t at) {
    const Term& term = sentence_[at];
    const auto is_alike = [&](const Term& other) {
      return other.kind == term.kind &&
             (term.kind == Term::Kind::kPeriod
                  ? other.period.length == term.period.length
                  : other.members.front().dimension == term.members.front().dimension);
    };
    return term.is_mention() && own().figure &&
           sentence_.find_if({own().first, *own().figure}, is_alike);
  }

  std::optional<Phrase::Role> role_from(std::size_t at) {
    if (starts_whole(at)) return Phrase::Role::kWhole;
    if (starts_base(at)) return Phrase::Role::kBase;
    if (own().role != Phrase::Role::kSubject && ends_base(at)) return Phrase::Role::kSubject;
    const bool ends_part = own().figure && sentence_[at].is(kTo) && sentence_[at + 1].is_value();
    return repeats_mention(at) || ends_part ? std::optional(own().role) : std::nullopt;
  }

  Sentence& sentence_;
  Range clause_;
};

}  // namespace

void split_into_clauses(Sentence& sentence) {
  for (const Range clause : clause_ranges(sentence)) PhraseSplitter(sentence, clause).split();
}

}  // namespace assay::reports::claims
