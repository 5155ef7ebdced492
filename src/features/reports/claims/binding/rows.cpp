#include "features/reports/claims/binding/rows.h"

#include "base/text.h"

namespace assay::reports::claims {
namespace {

using enum Cue;

void put_in_order(MemberIds& ids) {
  std::ranges::sort(ids);
  ids.erase(std::unique(ids.begin(), ids.end()), ids.end());
}

// Keeps only the value's own place, if the terms are a list as long as the value's.
void keep_own_place(std::vector<std::size_t>& terms, const Stated* listed) {
  if (listed != nullptr && listed->list_size == terms.size() && terms.size() > 1)
    terms = {terms[listed->place]};
}

bool is_excepted(const Sentence& sentence, std::size_t at) {
  do {
    --at;
  } while (sentence[at].is_any({kArticle, kPreposition, kAnd}) || sentence[at].is_mention());
  return sentence[at].is(kExcept);
}

void add_new(Rows rows, std::vector<Rows>& all) {
  if (!contains(all, rows)) all.push_back(std::move(rows));
}

// Adds `rows` with each dimension in turn, and then with all, as `kept` has it.
void add_wider(const Rows& rows, const Rows& kept, std::vector<Rows>& all) {
  for (std::size_t at = 0; at < rows.size(); ++at) {
    Rows wider = rows;
    wider[at] = kept[at];
    add_new(std::move(wider), all);
  }
  add_new(kept, all);
}

}  // namespace

bool names_any(const Rows& rows) {
  return !std::ranges::all_of(rows, &Members::is_all);
}

bool RowFinder::names_time(const Term& term) const {
  if (term.kind != Term::Kind::kPeriod || !dataset_.time) return false;
  // A year or a time of day says nothing of a result that has none.
  const Period& own = dataset_.dimensions[*dataset_.time].periods.front();
  const Period& said = term.period;
  if (said.length == Period::Length::kYear) return own.year != 0;
  return said.first != 0 || said.week != 0 || said.weekdays != 0 || own.hour >= 0;
}

std::optional<std::size_t> RowFinder::dimension_of(const Term& term) const {
  if (names_time(term)) return dataset_.time;
  const auto own = std::ranges::find(term.members, &dataset_, &MemberRef::dataset);
  return own == term.members.end() ? std::nullopt : std::optional<std::size_t>(own->dimension);
}

std::optional<Axis> RowFinder::axis_named(const Term& term) const {
  if (term.kind != Term::Kind::kWord) return std::nullopt;
  const std::string noun = singular(term.word);
  std::vector<std::size_t> labelled;
  for (std::size_t at = 0; at < dataset_.dimensions.size(); ++at) {
    if (contains(dataset_.dimensions[at].nouns, noun)) return Axis{at};
    if (at != dataset_.time) labelled.push_back(at);
  }
  if (const auto length = length_named(term.word); length && dataset_.time) {
    const Timeline& timeline = *evaluator_.timeline();
    if (*length == timeline.grain()) return Axis{*dataset_.time};
    return timeline.groups(*length).size() > 1 ? std::optional(Axis{*dataset_.time, length})
                                               : std::nullopt;
  }
  return !labelled.empty() && term.is_row_noun && is_general_noun(noun)
             ? std::optional(Axis{labelled.front()})
             : std::nullopt;
}

MemberIds RowFinder::members_of(const Period& period) const {
  const Timeline& timeline = *evaluator_.timeline();
  const auto dated = sentence_.find_if({0, sentence_.topic.first}, [](const Term& term) {
    return term.kind == Term::Kind::kPeriod &&
           (term.period.year != 0 || (term.until && term.until->year != 0));
  });
  if (period.year == 0 && dated && !takes_earlier_year_) {
    Period own = period;
    own.year =
        std::max(sentence_[*dated].period.year, sentence_[*dated].until.value_or(Period()).year);
    if (MemberIds members = timeline.find(own, false); !members.empty()) return members;
  }
  return timeline.find(period, takes_earlier_year_);
}

void RowFinder::add_labels(Range range, const Stated* listed, Rows& rows) const {
  std::map<std::size_t, std::vector<std::size_t>> by_dimension;
  for (std::size_t at = range.first; at < range.end; ++at) {
    // A label that two columns have, as an origin and a destination do, fills them in turn.
    std::optional<std::size_t> own;
    for (const MemberRef& member : sentence_.terms[at].members) {
      const bool is_taken = own && by_dimension.contains(*own) && !sentence_[at - 1].is(kAnd) &&
                            sentence_[at - 1].word != ",";
      if (member.dataset == &dataset_ && (!own || is_taken)) own = member.dimension;
    }
    if (own) by_dimension[*own].push_back(at);
  }
  for (auto& [dimension, terms] : by_dimension) {
    keep_own_place(terms, listed);
    const bool has_subject =
        std::ranges::any_of(terms, [&](std::size_t at) { return !is_excepted(sentence_, at); });
    for (const std::size_t at : terms) {
      for (const MemberRef& member : sentence_.terms[at].members) {
        if (member.dataset == &dataset_ && member.dimension == dimension &&
            is_excepted(sentence_, at) != has_subject)
          rows[dimension].ids.push_back(member.member);
      }
    }
    put_in_order(rows[dimension].ids);
    rows[dimension].are_excluded = !has_subject;
  }
}

std::optional<Members> RowFinder::time_of(std::size_t at) const {
  const Term& term = sentence_.terms[at];
  const MemberIds own = members_of(term.period);
  if (own.empty()) return std::nullopt;
  const std::uint32_t last = evaluator_.timeline()->size() - 1;
  const Term& before = sentence_[at - (sentence_[at - 1].is_any({kArticle, kPronoun}) ? 2 : 1)];
  MemberIds members = own;
  if (term.until) {
    const MemberIds end = members_of(*term.until);
    const MemberIds start =
        !end.empty() && end.back() < own.front() ? evaluator_.timeline()->year_before(own) : own;
    members =
        end.empty() || start.empty() ? MemberIds() : members_between(start.front(), end.back());
  } else if (before.is(kSince) && !sentence_[sentence_.phrase_at(at).first].is(kSince)) {
    members = members_between(before.word == "after" ? own.back() + 1 : own.front(), last);
  } else if (before.is(kUntil) || is_one_of(before.word, {"through", "thru"})) {
    const bool is_before = before.word == "before";
    members = is_before && own.front() == 0
                  ? MemberIds()
                  : members_between(0, is_before ? own.front() - 1 : own.back());
  } else if (is_one_of(sentence_[at + 1].word, {"onward", "onwards"})) {
    members = members_between(own.front(), last);
  }
  return members.empty() ? std::nullopt
                         : std::optional(Members{std::move(members), is_excepted(sentence_, at)});
}

// As in "the first three months" and "the latest week".
std::optional<Members> RowFinder::relative_time(Range range) const {
  if (sentence_.has(range, {kFirst}) && sentence_.has(range, {kLatest})) return std::nullopt;
  for (std::size_t at = range.first; at < range.end; ++at) {
    const Term& term = sentence_.terms[at];
    if (!term.is_any({kFirst, kLatest})) continue;
    const Term& number = sentence_[at + 1];
    const auto count =
        static_cast<std::size_t>(number.is_figure() ? number.stated.figure.value : number.count);
    const auto axis = axis_named(sentence_[at + (count > 0 ? 2 : 1)]);
    if (!axis || axis->dimension != dataset_.time) continue;
    const std::size_t size = evaluator_.size(*axis);
    const auto taken = static_cast<std::uint32_t>(std::clamp<std::size_t>(count, 1, size));
    const auto first = static_cast<std::uint32_t>(term.is(kFirst) ? 0 : size - taken);
    return Members{members_between(evaluator_.members(*axis, first).front(),
                                   evaluator_.members(*axis, first + taken - 1).back())};
  }
  return std::nullopt;
}

std::optional<Members> RowFinder::time_in(Range range, const Stated* listed) const {
  std::vector<std::size_t> terms;
  for (std::size_t at = range.first; at < range.end; ++at) {
    if (names_time(sentence_.terms[at])) terms.push_back(at);
  }
  // The day of some event is no row of a result by month.
  const auto is_too_fine = [&](std::size_t at) {
    return sentence_.terms[at].period.length < evaluator_.timeline()->grain();
  };
  if (!std::ranges::all_of(terms, is_too_fine)) std::erase_if(terms, is_too_fine);
  // A longer period only says where the shorter ones lie, as 2025 does in "March and May of 2025".
  const auto length_of = [&](std::size_t at) { return sentence_.terms[at].period.length; };
  const auto relative = relative_time(range);
  if (terms.empty() || (relative && length_of(terms.front()) == Period::Length::kYear))
    return relative.value_or(Members());
  const Period::Length shortest = length_of(*std::ranges::min_element(terms, {}, length_of));
  std::erase_if(terms, [&](std::size_t at) { return length_of(at) > shortest; });
  if (std::ranges::any_of(
          terms, [&](std::size_t at) { return !sentence_[at - 1].is_any({kSince, kUntil}); }))
    std::erase_if(terms,
                  [&](std::size_t at) { return sentence_[at - 1].is_any({kSince, kUntil}); });
  if (!std::ranges::all_of(terms, [&](std::size_t at) { return is_excepted(sentence_, at); }))
    std::erase_if(terms, [&](std::size_t at) { return is_excepted(sentence_, at); });
  keep_own_place(terms, listed);
  Members all;
  for (const std::size_t at : terms) {
    const auto own = time_of(at);
    if (!own) return std::nullopt;
    all.ids.insert(all.ids.end(), own->ids.begin(), own->ids.end());
    all.are_excluded = own->are_excluded;
  }
  put_in_order(all.ids);
  return all;
}

std::optional<Rows> RowFinder::named(Range range, const Stated* listed) const {
  Rows rows = evaluator_.all_rows();
  add_labels(range, listed, rows);
  if (!dataset_.time) return rows;
  auto time = time_in(range, listed);
  if (!time) return std::nullopt;
  rows[*dataset_.time] = std::move(*time);
  return rows;
}

std::optional<Rows> RowFinder::cited_in(Range range) const {
  const auto at = sentence_.find_if(range, [&](const Term& term) {
    return term.stated.cited && term.stated.cited->table == dataset_.table;
  });
  const auto row = at ? dataset_.row_of(sentence_.terms[*at].stated.cited->row,
                                        sentence_.terms[*at].stated.cited->column)
                      : std::nullopt;
  if (!row) return std::nullopt;
  Rows rows;
  for (const Dimension& dimension : dataset_.dimensions)
    rows.push_back({{dimension.member_of[row->first]}});
  return rows;
}

bool RowFinder::inherit(Range range, const Stated* listed, Rows& rows) const {
  const bool needs_time = dataset_.time && rows[*dataset_.time].is_all();
  std::optional<Rows> said = named(range, listed);
  if (!said && needs_time) return false;
  if (!said) add_labels(range, listed, said.emplace(evaluator_.all_rows()));
  const std::optional<Rows> cited =
      listed != nullptr && listed->cited ? std::nullopt : cited_in(range);
  for (std::size_t at = 0; at < rows.size(); ++at) {
    const Members& members = (*said)[at].is_all() && cited ? (*cited)[at] : (*said)[at];
    if (!rows[at].is_all() || members.is_all()) continue;
    const bool is_free = !names_any(rows);
    rows[at] = members;
    // A city does not go on from another city's country.
    if (!is_free && at != dataset_.time && evaluator_.select(rows, 1).empty()) rows[at] = {};
  }
  return true;
}

void RowFinder::follow_relative_words(const Phrase& phrase, const Rows& own, Rows& rows) const {
  const Clause& clause = sentence_.clauses[phrase.clause];
  for (std::size_t at = 0; at < rows.size(); ++at) {
    const auto rest = sentence_.find(phrase, {kRest});
    if (rest && own[at].is_all() && !rows[at].is_all() && (at != dataset_.time || rows.size() == 1))
      rows[at].are_excluded = !rows[at].are_excluded;
  }
  if (!dataset_.time || !own[*dataset_.time].is_all() || phrase.role != Phrase::Role::kSubject)
    return;
  Members& time = rows[*dataset_.time];
  const auto word = sentence_.find(phrase, {kPrevious, kNext, kYearAgo});
  // Beside a change, "the previous month" is what it is measured from.
  if (!word || time.is_all() ||
      (!sentence_[*word].is(kNext) && sentence_.has(clause, {kMove, kCompare})))
    return;
  const Timeline& timeline = *evaluator_.timeline();
  MemberIds moved = sentence_[*word].is(kYearAgo)
                        ? timeline.year_before(time.ids)
                        : timeline.shifted(time.ids, sentence_[*word].is(kNext) ? 1 : -1);
  if (!moved.empty()) time.ids = std::move(moved);
}

void RowFinder::extend_to_date(const Phrase& phrase, Rows& rows) const {
  if (!dataset_.time || !sentence_.has(sentence_.clauses[phrase.clause], {kToDate})) return;
  const Timeline& timeline = *evaluator_.timeline();
  MemberIds& time = rows[*dataset_.time].ids;
  const std::uint32_t last = time.empty() ? timeline.size() - 1 : time.back();
  for (const MemberIds& year : timeline.groups(Period::Length::kYear)) {
    if (contains(year, last)) time = members_between(year.front(), last);
  }
}

// "Ended the year at" speaks of the last period, and "began at" of the first.
void RowFinder::add_ends(const Phrase& phrase, std::vector<Rows>& all) const {
  const auto word = sentence_.find_if(phrase, [&](const Term& term) {
    return term.is_any({kStart, kEnd}) ||
           (term.is(kLatest) &&
            is_one_of(term.word, {"now", "currently", "current", "today", "latest", "most"}));
  });
  if (!dataset_.time || !word || all.empty() ||
      sentence_.has(sentence_.clauses[phrase.clause], {kToDate}))
    return;
  Rows rows = all.front();
  Members& time = rows[*dataset_.time];
  if (time.is_all()) time.ids = {0, evaluator_.timeline()->size() - 1};
  time.ids = {sentence_[*word].is(kStart) ? time.ids.front() : time.ids.back()};
  if (!time.are_excluded && !contains(all, rows)) all.insert(all.begin(), std::move(rows));
}

// The rows that a list of values is "respectively" of may be named in several earlier phrases.
void RowFinder::take_place_in_list(const Phrase& phrase, Rows& rows) const {
  const Range before{0, *phrase.figure};
  const Rows own = named(before, &sentence_[*phrase.figure].stated).value_or(rows);
  const Rows every = named(before).value_or(rows);
  for (std::size_t at = 0; at < rows.size(); ++at) {
    if (rows[at].is_all() && own[at] != every[at]) rows[at] = own[at];
  }
}

// In "North beat South in March, 7 to 5", March is said of both.
void RowFinder::take_time_of_rival(const Phrase& phrase, Rows& rows) const {
  if (!dataset_.time || !rows[*dataset_.time].is_all() || !phrase.figure) return;
  const bool stands_alone =
      phrase.clause == 0 ||
      sentence_.find_if(sentence_.clauses[phrase.clause], std::mem_fn(&Term::is_mention));
  const auto is_label = [](const Term& term) { return term.kind == Term::Kind::kLabel; };
  for (const Phrase* base : sentence_.bases_of(stands_alone ? phrase.clause : phrase.clause - 1)) {
    const auto other = named(*base);
    if (other && sentence_.find_if(*base, is_label) &&
        sentence_.find_if({0, base->first}, is_label) && !sentence_[base->first].is(kFrom))
      rows[*dataset_.time] = (*other)[*dataset_.time];
  }
}

std::vector<Rows> RowFinder::alternatives(const Phrase& phrase, const Rows& own) const {
  const Stated* listed = phrase.figure ? &sentence_[*phrase.figure].stated : nullptr;
  Rows rows = own;
  if (listed != nullptr && listed->list_size > 1) take_place_in_list(phrase, rows);
  Rows in_clause = rows;
  std::vector<const Phrase*> sources = sentence_.subjects_around(phrase);
  if (&phrase != &sentence_.phrases.back() && (&phrase + 1)->role == Phrase::Role::kWhole)
    sources.insert(
        std::ranges::find_if(sources,
                             [&](const Phrase* other) { return other->clause != phrase.clause; }),
        &phrase + 1);
  for (const Phrase* other : sources) {
    if (!inherit(*other, listed, rows)) return {};
    if (other->clause == phrase.clause) in_clause = rows;
  }
  take_time_of_rival(phrase, rows);
  extend_to_date(phrase, rows);
  const Rows unbound = rows;
  const bool widens = sentence_.widens(phrase.clause);
  if (!inherit(sentence_.refers_back ? sentence_.topic : sentence_.setting, nullptr, rows) &&
      !widens)
    return {};
  const Rows followed = rows;
  follow_relative_words(phrase, own, rows);
  std::vector<Rows> all = {rows};
  add_new(followed, all);
  if (widens || sentence_.has(sentence_.clauses[phrase.clause], {kExtreme})) add_new(unbound, all);
  Rows later = rows;
  for (const Phrase* other : sentence_.later_subjects(phrase)) inherit(*other, listed, later);
  add_new(later, all);
  inherit(sentence_.topic, nullptr, later);
  add_new(std::move(later), all);
  const Term& first =
      sentence_[sentence_.clauses[phrase.clause].first +
                (sentence_[sentence_.clauses[phrase.clause].first].word == "," ? 1 : 0)];
  if (first.is(kWhich) && phrase.clause > 0) {
    Rows nearest = in_clause;
    inherit(sentence_.phrases_of(phrase.clause - 1).back(), nullptr, nearest);
    inherit(sentence_.phrases_of(phrase.clause - 1).front(), nullptr, nearest);
    add_new(std::move(nearest), all);
  }
  const bool stands_apart =
      phrase.role != Phrase::Role::kSubject || sentence_[phrase.first].is(kOf);
  // A total or a mean may leave behind any of what the sentence has named.
  if (sentence_.has(phrase, {kTotal, kMean, kMedian, kThroughout, kEvery, kRange}) ||
      sentence_[phrase.first].is(kOf))
    add_wider(rows, stands_apart ? own : in_clause, all);
  add_ends(phrase, all);
  return all;
}

std::vector<Rows> RowFinder::of(const Phrase& phrase) const {
  const auto own = named(phrase, phrase.figure ? &sentence_[*phrase.figure].stated : nullptr);
  return own ? alternatives(phrase, *own) : std::vector<Rows>();
}

std::vector<Rows> RowFinder::of_clause(const Phrase& phrase) const {
  std::optional<Rows> own = named(phrase);
  for (const Phrase& other : sentence_.phrases_of(phrase.clause)) {
    const auto more = own && other.role == Phrase::Role::kSubject ? named(other) : std::nullopt;
    for (std::size_t at = 0; more && at < more->size(); ++at) {
      Members& members = (*own)[at];
      if (members.is_all() || members.are_excluded || (*more)[at].are_excluded ||
          at == dataset_.time)
        continue;
      members.ids.insert(members.ids.end(), (*more)[at].ids.begin(), (*more)[at].ids.end());
      put_in_order(members.ids);
    }
  }
  return own ? alternatives(phrase, *own) : std::vector<Rows>();
}

}  // namespace assay::reports::claims
