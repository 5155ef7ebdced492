#include "features/reports/claims/syntax/senses.h"

#include "base/text.h"
#include "features/reports/claims/language/number_words.h"

namespace assay::reports::claims {
namespace {

using enum Cue;
using Kind = Term::Kind;
using Role = Stated::Role;

// One term among its neighbours.
class Neighbours {
 public:
  Neighbours(std::vector<Term>& terms, std::size_t at) : terms_(terms), at_(at), term_(terms[at]) {}

  // Words that are figures in all but name: "the majority of" and "only once".
  void settle_quantity_word() {
    const bool is_majority =
        (is_one_of(term_.word, {"majority", "bulk", "most"}) && next(1).is(kOf) &&
         !(term_.word == "most" && previous().is(kArticle))) ||
        (term_.word == "most" && is_plural_row_noun(next(1)) && !previous().is(kArticle));
    const bool is_times =
        is_one_of(term_.word, {"once", "twice"}) &&
        (next(1).kind == Kind::kMark || next(1).is_any({kPreposition, kBetween, kSince}) ||
         next(1).word == "over");
    const bool is_one_unit = is_one_of(term_.word, {"a", "an"}) && physical_unit(next(1).word) &&
                             previous().is_any({kCompare, kThan, kAbout, kWithin, kBound}) &&
                             next(2).word != "earlier" && next(2).word != "ago";
    if (!is_majority && !is_times && !is_one_unit) return;
    term_.kind = Kind::kFigure;
    term_.sense = {};
    term_.stated = {.figure = {.start = term_.start,
                               .end = term_.end,
                               .value = is_majority             ? 50.0
                                        : term_.word == "twice" ? 2
                                                                : 1,
                               .unit = is_majority ? Figure::Unit::kPercent : Figure::Unit::kPlain,
                               .is_spelled = true},
                    .role = is_times || next(1).is_row_noun ? Role::kCount : Role::kValue,
                    .bound = is_majority ? 1 : 0};
  }

  // Whether a number is a value, a count of rows, or only says how many are meant.
  void settle_role() {
    const Figure& figure = term_.stated.figure;
    if (figure.unit == Figure::Unit::kPercent && figure.is_spelled && is_part_of_count())
      term_.stated.role = Role::kCount;
    if (!figure.is_bare || term_.stated.cited || figure.value > 1e6) return;
    // As in "of the regions, three grew".
    const bool stands_for_rows =
        next(1).is_any({kVerb, kMove, kCompare}) &&
        (previous().word == "," || previous().is_any({kOnly, kAnd, kBreak})) &&
        std::any_of(terms_.begin(), terms_.begin() + static_cast<std::ptrdiff_t>(at_),
                    is_plural_row_noun);
    const bool has_noun = is_before_row_noun() || stands_for_rows ||
                          (previous().word == "all" && next(1).is_unknown());
    const bool picks = (previous().is_any({kExtreme, kFirst, kLatest, kPrevious, kNext, kRest}) &&
                        (has_noun || (figure.is_spelled && !next(1).is_column_word))) ||
                       (next(1).is_any({kExtreme, kRest}) && previous().is(kArticle));
    if (picks) return become_word(static_cast<int>(figure.value));
    if (figure.is_spelled && is_mere_word(has_noun)) return become_word(0);
    const bool is_whole = previous().is_any({kArticle, kEvery, kThese, kTotal}) ||
                          previous().word == "its" || previous().word == "among";
    const bool follows_count = previous().is(kOf) ? previous(2).is_figure()
                                                  : previous(2).is(kOf) && previous(3).is_figure();
    if (follows_count &&
        term_at(terms_, at_ - (previous().is(kOf) ? 2 : 3)).stated.role == Role::kCount) {
      term_.stated.role = Role::kSize;
    } else if (has_noun || is_part_of_count()) {
      term_.stated.role = is_whole ? Role::kSize : Role::kCount;
    }
  }

  // Takes in the hedge or bound before a figure.
  void qualify() {
    Stated& stated = term_.stated;
    std::size_t back = 1;
    if (previous().is(kAbout)) {
      stated.is_hedged = true;
      stated.side = previous().sense.sign;
      terms_[at_ - back++].sense = {kFiller};
    }
    if (next(1).is(kBound) && next(1).word == "or") return take_bound(terms_[at_ + 1]);
    // As in "above the 5% mark", and "the 5% target" where no column is one.
    const bool is_mark =
        is_one_of(next(1).word, {"mark", "threshold", "level", "line", "barrier", "milestone"});
    const bool is_goal = next(1).vocabulary->has(Vocabulary::kPlan) ||
                         is_one_of(next(1).word, {"sla", "limit", "benchmark"});
    if (previous(back).is(kArticle) && (is_mark || (is_goal && !next(1).is_column_word))) ++back;
    if (previous(back).word == "than" && previous(back + 1).is(kCompare)) {
      terms_[at_ - back].sense = {kFiller};
      return take_bound(terms_[at_ - back - 1]);
    }
    const Term& word = previous(back);
    const bool is_duration =
        stated.role != Role::kValue && length_named(next(1).word) && word.sense.has(Sense::kLoose);
    if ((word.is(kBound) && word.word != "or") ||
        (word.is(kCompare) && word.sense.has(Sense::kTakesObject) && !is_duration &&
         !(stated.is_hedged && word.word == "over") &&
         (word.sense.has(Sense::kOfLevel) ||
          (word.sense.traits & (Sense::kOfPlan | Sense::kJudges | Sense::kOfRace)) == 0)))
      take_bound(terms_[at_ - back]);
  }

  void settle_word() {
    if (const auto rank = ordinal(term_.word); rank && term_.kind == Kind::kWord)
      return settle_ordinal(*rank);
    switch (term_.sense.cue) {
      case kMove: return settle_move();
      case kExtreme: return settle_extreme();
      case kCompare: return settle_comparison();
      case kAs: return settle_as();
      case kLatest:
        if (term_.word == "last" && is_ranked()) term_.sense = {kExtreme, -1, Sense::kJudges};
        return;
      case kRank: return settle_rank();
      case kSign:
        if (previous().is_any({kCompare, kExtreme})) term_.sense = {};
        return;
      case kTo:
        // As in "North beat South, 7 to 5".
        if (next(1).is_value() &&
            (previous().is_value() || (previous(2).is_value() && previous().kind == Kind::kWord)) &&
            is_after_comparison())
          term_.sense = {kThan};
        return;
      case kVerb:
      case kRest:
      case kWithin:
      case kReach: return settle_against_plan();
      case kPer:
        if (term_.word == "for" && next(1).is_row_noun &&
            (!previous().is_figure() || previous().stated.bound != 0))
          term_.sense = {kEvery};
        return;
      case kTotal:
        if (term_.word == "in" && (next(1).is_row_noun || next(1).is_figure()))
          term_.sense = {kEvery};
        return;
      case kEqual:
        if (term_.word == "the" && next(1).kind == Kind::kWord && next(1).is(kNone))
          term_.sense = {kFiller};
        return;
      case kSince:
      case kUntil: return settle_time_word();
      default: return;
    }
  }

 private:
  const Term& next(std::size_t steps) const { return term_at(terms_, at_ + steps); }
  const Term& previous(std::size_t steps = 1) const { return term_at(terms_, at_ - steps); }
  const Term& next_word() const { return next(next(1).word == "-" ? 2 : 1); }
  const Term& after_article() const { return next(next(1).is_any({kArticle, kPronoun}) ? 2 : 1); }
  static bool is_plural_row_noun(const Term& term) {
    return term.is_row_noun && term.word.ends_with('s');
  }

  // As in "at day thirty", "its three monthly figures", "forty-foot" and "the one".
  bool is_mere_word(bool has_noun) const {
    const bool describes =
        next(1).is_row_noun && (next(1).word.ends_with("ly") || next(1).word == "annual");
    const bool is_pronoun = term_.stated.figure.value == 1 && !has_noun &&
                            !next(1).is_column_word && !is_part_of_count();
    return describes || is_pronoun || is_one_of(previous().word, {"day", "hour", "year"}) ||
           (next(1).word == "-" && next(2).is_unknown());
  }

  // As in "ranks 2".
  void settle_rank() {
    const bool has_number = next(1).count > 0 && !next(1).is(kExtreme);
    term_.sense = has_number ? Sense{kExtreme, 1} : Sense{term_.word == "places" ? kNone : kFiller};
    term_.count = has_number ? next(1).count : 0;
  }

  // As in "hit its target", "within budget" and "of its budget left".
  void settle_against_plan() {
    constexpr unsigned kMeets = Sense::kTakesObject | Sense::kInclusive | Sense::kOfPlan;
    const bool has_plan = after_article().vocabulary->has(Vocabulary::kPlan);
    if (has_plan && term_.is(kWithin)) term_.sense = {kCompare, -1, kMeets};
    if (has_plan && term_.is(kReach)) term_.sense = {kCompare, 1, kMeets | Sense::kJudges};
    if (is_one_of(term_.word, {"left", "remaining"}) &&
        previous().vocabulary->has(Vocabulary::kPlan))
      term_.sense = {kCompare, -1, Sense::kOfPlan};
  }

  void become_word(int count) {
    term_.kind = Kind::kWord;
    term_.sense = {kFiller};
    term_.count = count;
  }

  void take_bound(Term& word) {
    term_.stated.bound = word.sense.sign;
    term_.stated.is_inclusive = word.sense.has(Sense::kInclusive);
    // What is left of the word tells that its figure is a level.
    word.sense = {kFiller, 0, word.sense.traits & Sense::kOfLevel};
  }

  // As in "three regions", "two northern stores" and "four straight months".
  bool is_before_row_noun() const {
    for (std::size_t ahead = 1; ahead <= 3; ++ahead) {
      const Term& term = next(ahead);
      if (term.is_column_word && !((term.is_row_noun || term_.stated.figure.is_spelled) &&
                                   is_plural_row_noun(next(ahead + 1))))
        return false;
      const bool is_plural = term.word.ends_with('s') || term_.stated.figure.value == 1;
      if (term.is_row_noun && is_plural) return true;
      if (term.kind != Kind::kLabel && !term.is_unknown() && !term.is(kStreak) &&
          !term.is_row_noun && !term.is_column_word &&
          !is_one_of(term.word, {"separate", "different"}))
        return false;
    }
    return false;
  }

  // As in "three of the five", "3 of them" and "two of our regions".
  bool is_part_of_count() const {
    if (!next(1).is(kOf)) return false;
    const std::size_t ahead = next(2).is_any({kArticle, kThese}) || next(2).word == "its" ? 3 : 2;
    const Term& whole = next(ahead);
    if ((whole.word == "them" && term_.stated.figure.value <= 60) || is_plural_row_noun(whole))
      return true;
    const std::size_t size = whole.is(kLatest) ? ahead + 1 : ahead;
    return (next(size).count > 0 || (next(size).is_figure() && next(size).stated.figure.is_bare)) &&
           !next(size + 1).is_column_word &&
           (next(size + 1).is_row_noun || next(size).stated.figure.value <= 60);
  }

  bool is_after_comparison() const {
    const auto before = std::span(terms_).first(at_);
    return std::ranges::any_of(before, [](const Term& term) { return term.is(kCompare); }) &&
           std::ranges::none_of(
               before, [](const Term& term) { return term.is_any({kFrom, kRange, kMove}); });
  }

  // As in "ranks third", "came last" and "second place".
  bool is_ranked() const {
    const bool ends = next(1).is_any({kPreposition, kBy, kWith, kAnd, kCompare, kTotal, kOf}) ||
                      (next(1).kind == Kind::kMark && next(1).word != "-");
    const Term& verb = previous(previous().word == "in" ? 2 : 1);
    return next_word().is(kRank) || verb.stem == "rank" || verb.stem == "place" ||
           (ends && (verb.is_any({kVerb, kEnd}) || verb.kind == Kind::kLabel ||
                     verb.word == "close" || verb.word == "distant"));
  }

  // As in "the second quarter was better than the first".
  std::optional<Period> elided_period(int rank) const {
    if (next(1).kind != Kind::kMark || next(1).word == "-" || !previous().is(kArticle))
      return std::nullopt;
    for (const Term& term : std::span(terms_).first(at_)) {
      const int months = term.kind != Kind::kPeriod                       ? 0
                         : term.period.length == Period::Length::kQuarter ? 3
                         : term.period.length == Period::Length::kHalf    ? 6
                                                                          : 0;
      if (months != 0 && rank * months <= 12)
        return Period::around(term.period.year, rank * months, term.period.length);
    }
    return std::nullopt;
  }

  void settle_ordinal(int rank) {
    const std::size_t ahead = next(1).word == "-" ? 2 : 1;
    if (next(ahead).is(kExtreme) && rank > 1) {
      terms_[at_ + ahead].count = rank;
      term_.sense = {kFiller};
    } else if (is_ranked()) {
      term_.sense = {kExtreme, 1};
      term_.count = rank;
    } else if (const auto period = elided_period(rank)) {
      term_ = {.kind = Kind::kPeriod, .start = term_.start, .end = term_.end, .period = *period};
    } else if (!term_.is(kFirst)) {
      become_word(next(1).is(kStreak) ? rank : 0);
    }
  }

  void settle_move() {
    const bool is_particle =
        is_one_of(term_.word, {"up", "down"}) &&
        (is_one_of(previous().stem, {"sign", "show", "rack", "took", "take", "set", "broke",
                                     "break", "follow", "notch"}) ||
         previous().word == "-" ||
         (previous().is(kEnd) && !next(1).is_figure() && !next(1).is_any({kBy, kAbout})));
    // "The slowest to recover" tells of no move.
    if (is_particle || (previous().word == "to" && previous(2).is_row_noun)) term_.sense = {};
    if (term_.word == "up" && previous().is_unknown()) term_.sense.traits |= Sense::kLoose;
  }

  void settle_extreme() {
    const Term& object = after_article();
    if (term_.word == "runner" || previous().word == "next") term_.count = 2;
    if (!term_.sense.has(Sense::kLoose)) return;
    if (next(1).is(kTo) || next(1).word == "line" || next(1).word == "time" ||
        (next(1).word == "-" && next(2).word == "line")) {
      term_.sense = {};
    } else if (term_.word == "top" && object.is_value()) {
      term_.sense = {kCompare, 1, Sense::kTakesObject};
    } else if (term_.word == "lead" && (previous().word == "'s" || previous().is_figure() ||
                                        next(1).is(kOf) || next(1).word == "over")) {
      term_.sense = {kCompare, 1, Sense::kJudges};
    } else if (term_.word.starts_with("le") && object.kind == Kind::kLabel &&
               term_.word != "leading") {
      term_.sense = {kCompare, 1, Sense::kTakesObject | Sense::kJudges};
    }
  }

  void settle_comparison() {
    const Term& object = after_article();
    if (term_.word.starts_with("top") &&
        (is_one_of(object.stem, {"tabl", "list", "chart", "rank", "leagu", "leaderboard", "field",
                                 "group", "pack", "week", "year"}))) {
      term_.sense = {kExtreme, 1};
      return;
    }
    // A favourable variance has a direction, which a variance lacks.
    if (term_.sense.has(Sense::kOfPlan) && next(1).is(kGap)) terms_[at_ + 1].sense = {kFiller};
    // An overspend has no object.
    if (term_.sense.has(Sense::kOfPlan) && !object.vocabulary->has(Vocabulary::kPlan) &&
        !next(1).is_any({kArticle, kPronoun}) && !object.is_mention())
      term_.sense.traits &= ~unsigned{Sense::kTakesObject};
    if (!term_.sense.has(Sense::kLoose) && term_.word != "behind") return;
    const auto is_base = [](const Term& term) {
      return term.vocabulary->has(Vocabulary::kPlan) || term.is(kMean);
    };
    if (is_base(object) || is_base(next(3)) || (next(1).word == "-" && is_base(next(2))) ||
        next(1).is(kBy))
      return;
    const bool has_object = object.is_mention() || object.is_any({kPrevious, kYearAgo});
    if (term_.word == "behind") {
      if (!has_object && !object.is_any({kEvery, kOnly}) && !object.is_column_word)
        term_.sense = {kFiller};
    } else if (term_.word == "over" && has_object &&
               (previous().is_figure() || previous().is_relation() || next(1).is(kPronoun))) {
      term_.sense = {kThan};
    } else if (object.kind != Kind::kLabel || term_.word == "under" || term_.word == "over") {
      term_.sense = term_.word == "past" ? Sense{kLatest} : Sense{kPreposition};
    }
  }

  // "Twice as many as" compares, "as high as 7" is an extreme, and a lone "as" starts a clause.
  void settle_as() {
    std::size_t ahead = 2;
    while (ahead < 10 && !next(ahead).is(kAs) && next(ahead).word != ",") ++ahead;
    if (!next(ahead).is(kAs)) {
      const bool starts_clause =
          !next(1).is(kArticle) &&
          std::any_of(&term_ + 1, terms_.data() + terms_.size(),
                      [](const Term& term) { return term.is_relation() || term.is_figure(); });
      term_.sense = {previous().word == "same" || previous().is(kEqual) ? kThan
                     : starts_clause                                    ? kBreak
                                                                        : kVerb};
      return;
    }
    const bool is_low = is_one_of(next(1).word, {"low", "little", "few"});
    const bool is_extreme =
        ahead == 2 && !previous().is_figure() && (next(3).is_figure() || next(3).is(kAbout));
    term_.sense = is_extreme ? Sense{kExtreme, is_low ? -1 : 1} : Sense{kFiller};
    terms_[at_ + 1].sense = {kFiller};
    terms_[at_ + ahead].sense = {is_extreme ? kFiller : kThan};
  }

  void settle_time_word() {
    const Term& object = after_article();
    if (term_.word == "up" && !object.is_mention()) {
      const bool moves =
          previous().is(kMove) ||
          is_one_of(previous().stem, {"edg", "tick", "went", "crept", "inch", "back"});
      term_.sense = moves ? Sense{kTo} : Sense{kBound, -1, Sense::kInclusive};
    } else if (term_.word == "after" &&
               std::ranges::any_of(terms_, [](const Term& term) { return term.is(kExtreme); }) &&
               (object.kind == Kind::kLabel ||
                (object.is_mention() && next(2).word == "," && next(3).is_mention()))) {
      term_.sense = {kExcept};
    } else if (object.kind != Kind::kPeriod && !object.is_any({kStart, kFirst})) {
      term_.sense =
          previous().is_row_noun ? Sense{term_.is(kUntil) ? kPrevious : kNext} : Sense{kBreak};
    }
  }

  std::vector<Term>& terms_;
  std::size_t at_;
  Term& term_;
};

// Joins "from March to May", "between March and May" and "March–May".
void join_spans(std::vector<Term>& terms) {
  for (std::size_t at = 0; at + 2 < terms.size(); ++at) {
    std::size_t lead = at - 1;
    while (term_at(terms, lead).is_any({kArticle, kOf}) || term_at(terms, lead).is_row_noun) --lead;
    const std::size_t last = at + (terms[at + 2].is(kTo) && terms[at + 1].word == "-" ? 4
                                   : terms[at + 2].is(kArticle)                       ? 3
                                                                                      : 2);
    const Term& link = terms[at + 1];
    const bool is_between = term_at(terms, lead).is(kBetween) && link.word == "and";
    if (terms[at].kind != Kind::kPeriod || term_at(terms, last).kind != Kind::kPeriod ||
        !(is_between || link.is(kTo) || link.word == "-" || link.word == "until"))
      continue;
    terms[at].until = terms[last].period;
    terms[at].end = terms[last].end;
    if (term_at(terms, lead).is_any({kFrom, kBetween})) terms[lead].sense = {kPreposition};
    terms.erase(terms.begin() + static_cast<std::ptrdiff_t>(at) + 1,
                terms.begin() + static_cast<std::ptrdiff_t>(last) + 1);
  }
}

// Makes one figure of "6 minutes 45 seconds".
void join_durations(std::vector<Term>& terms) {
  for (std::size_t at = 0; at + 3 < terms.size(); ++at) {
    const std::size_t second = at + (terms[at + 2].is(kAnd) ? 3 : 2);
    const auto large = physical_unit(terms[at + 1].word);
    const auto small = physical_unit(term_at(terms, second + 1).word);
    if (!terms[at].is_figure() || !terms[second].is_figure() || !large || !small ||
        large->family != small->family || large->size <= small->size)
      continue;
    Term& joined = terms[second];
    joined.stated.figure.value += terms[at].stated.figure.value * large->size / small->size;
    joined.start = terms[at].start;
    terms.erase(terms.begin() + static_cast<std::ptrdiff_t>(at),
                terms.begin() + static_cast<std::ptrdiff_t>(second));
  }
}

}  // namespace

void settle_senses(std::vector<Term>& terms) {
  join_spans(terms);
  join_durations(terms);
  const auto for_each = [&](bool of_figures, void (Neighbours::*step)()) {
    for (std::size_t at = 0; at < terms.size(); ++at) {
      if (terms[at].is_figure() == of_figures) (Neighbours(terms, at).*step)();
    }
  };
  for (std::size_t at = 0; at < terms.size(); ++at) Neighbours(terms, at).settle_quantity_word();
  for_each(true, &Neighbours::settle_role);
  for (std::size_t at = 0; at < terms.size(); ++at) {
    // These two may turn out to be bounds.
    if (is_one_of(terms[at].word, {"top", "up"})) Neighbours(terms, at).settle_word();
  }
  for_each(true, &Neighbours::qualify);
  for_each(false, &Neighbours::settle_word);
}

}  // namespace assay::reports::claims
