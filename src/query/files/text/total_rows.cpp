#include "query/files/text/total_rows.h"

#include <algorithm>

#include "base/text.h"

namespace assay::files {
namespace {

constexpr std::size_t kMostGroupStarts = 32;
constexpr std::size_t kMostOpenCandidates = 16;

// Whether no row of data could have the label in its column.
bool is_misplaced(const TableLayout& layout, RowLabel found) {
  if (found.label == TotalLabel::kNone || found.label == TotalLabel::kHint) return false;
  if (found.column >= layout.shapes.size()) return true;
  const ColumnShape& shape = layout.shapes[found.column];
  if (found.label < TotalLabel::kWord)
    return shape.holds_values() && found.column == layout.first_column;
  return shape.holds_values() || (layout.header[found.column].empty() && !shape.is_usually_filled);
}

// Two tables may stand side by side, with an empty column between them.
bool has_row_beside(const TableLayout& layout, const CsvRecord& record, std::size_t label_column) {
  std::vector<std::size_t> sides;  // By column.
  for (std::size_t i = 0, side = 0; i < layout.shapes.size(); ++i) {
    if (layout.header[i].empty() && layout.shapes[i].look == Look::kEmpty) ++side;
    sides.push_back(side);
  }
  for (std::size_t i = 0; i < sides.size() && label_column < sides.size(); ++i) {
    if (sides[i] != sides[label_column] && !layout.header[i].empty() &&
        look_at(record, i) == Look::kText && total_label(record.fields[i]) == TotalLabel::kNone)
      return true;
  }
  return false;
}

}  // namespace

std::optional<RowLabel> candidate_label(const TableLayout& layout,
                                        std::span<const std::string_view> fields) {
  RowLabel best;
  for (std::size_t i = 0; i < fields.size(); ++i) {
    const std::string_view field = fields[i];
    if (field.empty() || (is_digit(field.front()) && is_digit(field.back()))) continue;
    if (const TotalLabel label = total_label(field); label > best.label) best = {label, i};
  }
  const std::size_t first = layout.first_column;
  // After a row's name, "Total: 5 items" is rather a remark on that row.
  if (best.label == TotalLabel::kCertain && best.column > first &&
      look_of(fields[first]) > Look::kMarker &&
      fields[best.column].find(": ") != std::string_view::npos)
    best.label = TotalLabel::kPhrase;
  if (best.label == TotalLabel::kNone && (first >= fields.size() || !is_blank_label(fields[first])))
    return std::nullopt;
  bool has_amount = false;
  for (std::size_t i = 0; i < std::min(fields.size(), layout.shapes.size()); ++i) {
    if (is_blank_label(fields[i]) || (i == best.column && best.label != TotalLabel::kNone))
      continue;
    const Look look = layout.shapes[i].look;
    // A date, or an id before its label, makes "Total Energies" a row like any other.
    const bool is_identified = look == Look::kDate || (look == Look::kNumber && i < best.column);
    if (best.label < TotalLabel::kWord && best.label != TotalLabel::kBalance && is_identified &&
        has_digit(fields[i]))
      return std::nullopt;
    if (best.label == TotalLabel::kNone && look == Look::kText &&
        !layout.shapes[first].is_usually_filled)
      return std::nullopt;
    has_amount = has_amount || has_digit(fields[i]);
  }
  return has_amount ? std::optional(best) : std::nullopt;
}

bool may_start_with_total(const TableLayout& layout, Records rows) {
  bool lacks_label = false;
  for (std::size_t i = 0; i < layout.shapes.size() && rows.size() > 1; ++i) {
    const std::string_view field = field_at(rows[0], i);
    if (layout.shapes[i].look == Look::kNumber || field == field_at(rows[1], i)) continue;
    if (!field.empty()) return false;
    lacks_label = true;
  }
  return lacks_label;
}

TotalFinder::TotalFinder(const TableLayout& layout)
    : layout_(layout),
      columns_(amount_columns(layout)),
      subtotals_(layout, columns_),
      runs_(layout) {
  largest_.resize(columns_.size());
  position_.fill({largest_});
  starts_.push_back(position_);
}

void TotalFinder::note_labels(std::span<const std::string_view> fields) {
  for (std::size_t i = 0; i < fields.size() && position_[0].rows == 0; ++i)
    shared_labels_[i] = fields[i];
  std::erase_if(shared_labels_, [&](const auto& label) {
    return label.first >= fields.size() || fields[label.first] != label.second;
  });
}

// "EUR" in every row says nothing of one of them. A product's name does.
bool TotalFinder::has_own_label(const Candidate& candidate) const {
  return !std::ranges::includes(shared_labels_, candidate.other_labels);
}

void TotalFinder::add_subtotal(const CsvRecord& record, bool is_candidate) {
  const std::vector<std::string_view> fields(record.fields.begin(), record.fields.end());
  read_amounts(fields, columns_, row_);
  subtotals_.add(fields, row_, &record);
  if (!is_candidate) position_[1].add(row_);
}

void TotalFinder::add_row(std::span<const std::string_view> fields, const CsvRecord& place) {
  read_amounts(fields, columns_, row_);
  note_labels(fields);
  subtotals_.add(fields, row_);
  runs_.add(fields, row_, place);
  for (RowSums& sums : position_) sums.add(row_);
  for (std::size_t i = 0; i < row_.size(); ++i) {
    for (const int mark : {0, 1}) {
      double& largest = largest_[i][mark];
      largest = row_[i][mark] < 0 || largest < 0 ? -1 : std::max(largest, row_[i][mark]);
    }
  }
}

void TotalFinder::add_break() {
  match_below();
  if (starts_.back()[1].rows == position_[1].rows) return;
  if (starts_.size() == kMostGroupStarts) starts_.erase(starts_.begin() + 1);
  starts_.push_back(position_);
  std::ranges::fill(largest_, RowAmount());
}

void TotalFinder::describe(const CsvRecord& record, std::size_t label_column,
                           Candidate& candidate) const {
  const bool is_labelled = candidate.label != TotalLabel::kNone;
  const std::vector<ColumnShape>& shapes = layout_.shapes;
  bool has_number = false;
  bool has_sum_formula = false;
  for (std::size_t i = 0; i < shapes.size(); ++i) {
    if (is_labelled && i == label_column) continue;
    const std::string_view field = field_at(record, i);
    const Look look = look_of(field);
    const bool holds_labels = shapes[i].look != Look::kNumber || i < label_column;
    if (look <= Look::kMarker) {
      candidate.has_blanks = candidate.has_blanks || (holds_labels && shapes[i].is_usually_filled);
    } else if (field.starts_with("=SUM(") || field.starts_with("=SUBTOTAL(") ||
               (field.starts_with('=') && candidate.label >= TotalLabel::kWord)) {
      // A workbook's formula that was saved without its value.
      has_sum_formula = true;
    } else if (look == Look::kDate || (look > Look::kText && i < label_column && is_labelled)) {
      candidate.is_identified = true;
    } else if (look == Look::kText) {
      candidate.other_labels[i] = field;
    } else {
      has_number = true;
    }
  }
  candidate.is_identified = candidate.is_identified || candidate.other_labels.size() > 1;
  candidate.lacks_first = is_blank_label(field_at(record, layout_.first_column));
  candidate.is_misplaced =
      (has_sum_formula && !has_number) || is_misplaced(layout_, {candidate.label, label_column});
  candidate.has_row_beside = has_row_beside(layout_, record, label_column);
  candidate.is_first_label = label_column == first_filled(record);
  candidate.is_common_noun = candidate.is_first_label && candidate.label != TotalLabel::kHint &&
                             names_a_measure(candidate.found.label, layout_.header);
}

void TotalFinder::weigh(Candidate& candidate) const {
  for (std::size_t i = 0; i < columns_.size(); ++i) {
    const int mark = candidate.amounts[i][0] == 0 ? 1 : 0;
    if (candidate.amounts[i][mark] == 0) continue;
    candidate.is_small = candidate.amounts[i][mark] < largest_[i][mark];
    if (!candidate.is_small) break;
  }
}

TotalFinder::Match TotalFinder::match_since(const Position& start,
                                            const Candidate& candidate) const {
  // A total is often made before its parts are rounded.
  const bool is_lenient = (candidate.label >= TotalLabel::kWord || candidate.is_common_noun) &&
                          candidate.other_labels.empty() && !candidate.is_identified;
  const bool is_labelled = candidate.label != TotalLabel::kNone;
  const double labelled = candidate.label == TotalLabel::kSummary ? 1e-3 : 1e-5;
  const double strict = is_labelled ? labelled : kExactSumTolerance;
  Match best = Match::kNone;
  RowAmounts sums(columns_.size());
  for (const int kind : {0, 1}) {
    const std::uint64_t rows = position_[kind].rows - start[kind].rows;
    if (rows == 0) continue;
    const double divisor = candidate.label == TotalLabel::kSummary ? static_cast<double>(rows) : 1;
    for (std::size_t i = 0; i < sums.size(); ++i) {
      const RowAmount& end = position_[kind].amounts[i];
      const RowAmount& begin = start[kind].amounts[i];
      sums[i] = {(end[0] - begin[0]) / divisor, (end[1] - begin[1]) / divisor};
    }
    best = std::max(
        best, match_of(candidate, {candidate.amounts, sums, is_lenient ? 0.01 : strict}, rows));
  }
  return best;
}

TotalFinder::Match TotalFinder::match_of(const Candidate& candidate, const SumAgreement& agreement,
                                         std::uint64_t rows) const {
  if (agreement.equal == 0) return Match::kNone;
  if (rows == 1) return Match::kSlight;
  if (candidate.label != TotalLabel::kNone) {
    // A row with a date or an id of its own needs more than one number that adds up.
    const bool is_enough = agreement.is_unlikely && !candidate.is_identified;
    return agreement.are_most() || is_enough ? Match::kClear : Match::kSlight;
  }
  if (!agreement.are_most() && !agreement.is_beyond_chance()) return Match::kSlight;
  if (has_own_label(candidate)) {
    const bool lacks_date =
        candidate.lacks_first && layout_.shapes[layout_.first_column].look == Look::kDate;
    return agreement.is_precise || (agreement.is_unlikely && (rows > 2 || lacks_date))
               ? Match::kPossible
               : Match::kSlight;
  }
  return agreement.is_unlikely || rows > 2 ? Match::kClear : Match::kPossible;
}

bool TotalFinder::is_half_of_table(const Candidate& candidate) const {
  if (candidate.match == Match::kClear || candidate.label == TotalLabel::kSummary ||
      position_[0].rows < 3)
    return false;
  RowAmounts halves = position_[0].amounts;
  for (RowAmount& half : halves) half = {half[0] / 2, half[1] / 2};
  const SumAgreement agreement(candidate.amounts, halves, kExactSumTolerance);
  return agreement.are_most() && agreement.is_unlikely;
}

void TotalFinder::match_above(Candidate& candidate) {
  for (std::size_t i = starts_.size(); i-- > 0;) {
    candidate.match = std::max(candidate.match, match_since(starts_[i], candidate));
    if (candidate.match != Match::kClear) continue;
    // No later total begins within a group that this one has closed.
    if (candidate.label != TotalLabel::kNone) starts_.resize(i + 1);
    return;
  }
}

void TotalFinder::match_below() {
  for (Candidate& candidate : open_) {
    // Only the first row, or one that looks like a total, is taken for the head of a group.
    const bool may_lead = candidate.rows_above == 0 || candidate.label >= TotalLabel::kWord ||
                          (candidate.label == TotalLabel::kPhrase &&
                           (candidate.has_blanks || candidate.follows_gap || matched_ > 0));
    if (!may_lead || candidate.match == Match::kClear) continue;
    candidate.match = std::max(candidate.match, match_since(candidate.position, candidate));
    if (candidate.match == Match::kClear) ++matched_;
  }
}

void TotalFinder::add_candidate(const CsvRecord& record, RowLabel label, bool follows_gap) {
  Candidate candidate{.found = {{record.begin, record.end, record.line}, record.last_line},
                      .label = label.label,
                      .rows_above = position_[0].rows,
                      .follows_gap = follows_gap};
  if (label.label != TotalLabel::kNone) candidate.found.label = record.fields[label.column];
  const std::vector<std::string_view> fields(record.fields.begin(), record.fields.end());
  read_amounts(fields, columns_, candidate.amounts);
  describe(record, label.column, candidate);
  weigh(candidate);
  candidate.counts_rows = speaks_of_count(candidate.found.label) &&
                          contains(record.fields, std::to_string(candidate.rows_above));
  match_above(candidate);
  candidate.found.is_half = is_half_of_table(candidate);
  // "Total Energies" is one of its group's rows.
  if (label.label != TotalLabel::kNone && label.label < TotalLabel::kWord &&
      candidate.match != Match::kClear)
    subtotals_.add(fields, candidate.amounts);
  if (candidate.match == Match::kClear) ++matched_;
  if (label.label >= TotalLabel::kPhrase || candidate.match == Match::kClear) add_break();
  if (candidate.match != Match::kClear && label.label != TotalLabel::kCertain)
    position_[1].add(candidate.amounts);
  candidate.position = position_;
  open_.push_back(std::move(candidate));
  if (open_.size() <= kMostOpenCandidates) return;
  // A first row may be the total of the whole table.
  const auto oldest = open_.begin() + (open_.front().rows_above == 0 ? 1 : 0);
  close(std::move(*oldest));
  open_.erase(oldest);
}

void TotalFinder::close(Candidate candidate) {
  Tally& tally = tallies_[candidate.found.label];
  ++tally.count;
  tally.matched += candidate.match > Match::kNone ? 1 : 0;
  tally.clear += candidate.match == Match::kClear ? 1 : 0;
  tally.small += candidate.is_small ? 1 : 0;
  const bool is_balance = candidate.label == TotalLabel::kBalance;
  if (is_balance && tally.count == 1) ++kinds_of_balance_;
  const bool is_result =
      is_balance || (candidate.is_common_noun && tally.count == 1) ||
      (candidate.label == TotalLabel::kSummary && (tally.count == 1 || candidate.lacks_first));
  // A long table may have a million rows that only lack their first field.
  if (!is_result && candidate.label < TotalLabel::kWord && candidate.match == Match::kNone &&
      !candidate.is_misplaced && !is_last(candidate) && candidate.rows_above > 0 &&
      (candidate.label != TotalLabel::kPhrase || !candidate.has_blanks))
    return;
  candidate.amounts = RowAmounts();
  candidate.position = Position();
  closed_.push_back(std::move(candidate));
}

bool TotalFinder::is_last(const Candidate& candidate) const {
  return candidate.rows_above == position_[0].rows;
}

TotalFinder::Verdict TotalFinder::judge_word(const Candidate& candidate, const Tally& tally) const {
  const bool is_alone = candidate.other_labels.empty() && !candidate.is_identified;
  const bool is_certain = candidate.label == TotalLabel::kCertain;
  if (tally.clear * 2 > tally.count) return Verdict::kTotal;
  if (tally.matched * 2 > tally.count && (tally.count > 1 || !candidate.is_identified))
    return Verdict::kTotal;
  // Amid the rows, one that adds up nothing may lack a label as any other row may.
  const bool has_telling_blanks =
      candidate.has_blanks && (is_last(candidate) || candidate.rows_above == 0 || matched_ > 0);
  if (is_alone && (is_certain || has_telling_blanks || candidate.follows_gap || columns_.empty()))
    return Verdict::kTotal;
  if (candidate.has_blanks && (is_certain || (candidate.follows_gap && is_last(candidate))))
    return Verdict::kTotal;
  if (candidate.is_identified && !is_certain) return Verdict::kData;
  const bool is_data = tally.small * 2 > tally.count && !(is_alone && is_last(candidate));
  return is_data ? Verdict::kData : Verdict::kDoubtful;
}

TotalFinder::Verdict TotalFinder::judge_phrase(const Candidate& candidate, const Tally& tally,
                                               bool follows_total) const {
  const bool is_set_apart = candidate.follows_gap || (follows_total && is_last(candidate));
  if (tally.clear * 2 > tally.count) {
    if (is_set_apart || candidate.has_blanks || candidate.is_common_noun || matched_ > 1)
      return Verdict::kTotal;
    // Only the sum speaks for a total, and it may be chance.
    if (candidate.is_identified || !candidate.other_labels.empty())
      return candidate.is_first_label ? Verdict::kData : Verdict::kDoubtful;
    return is_last(candidate) ? Verdict::kTotal : Verdict::kDoubtful;
  }
  if (tally.matched * 2 > tally.count &&
      (is_set_apart || candidate.has_blanks || candidate.is_common_noun ||
       (matched_ > 0 && !candidate.is_identified && candidate.match != Match::kNone)))
    return Verdict::kTotal;
  if (candidate.is_identified || tally.count > 1) return Verdict::kData;
  return judge_by_place(candidate, is_set_apart);
}

// Of a phrase whose numbers are no sum.
TotalFinder::Verdict TotalFinder::judge_by_place(const Candidate& candidate,
                                                 bool is_set_apart) const {
  // Among other totals, "Total expenses" is hardly a name.
  const Verdict least =
      candidate.is_common_noun && matched_ > 0 ? Verdict::kDoubtful : Verdict::kData;
  if (candidate.is_small) return least;
  const bool is_at_edge = is_last(candidate) || candidate.rows_above == 0;
  const int signs =
      (is_set_apart ? 1 : 0) + (candidate.has_blanks ? 1 : 0) + (candidate.is_common_noun ? 1 : 0);
  if (is_at_edge && signs > 1) return Verdict::kTotal;
  return (is_last(candidate) ? signs > 0 : signs > 1) ? Verdict::kDoubtful : least;
}

TotalFinder::Verdict TotalFinder::judge_unlabelled(const Candidate& candidate,
                                                   const Tally& tally) const {
  const bool is_at_edge = is_last(candidate) || candidate.rows_above == 0;
  const bool is_habit = tally.clear * 2 > tally.count && tally.matched > 1;
  if (candidate.match < (is_habit ? Match::kSlight : Match::kPossible)) return Verdict::kData;
  // A row that names something may be that thing's row.
  const bool is_named =
      has_own_label(candidate) || (!candidate.lacks_first && !candidate.other_labels.empty());
  const bool is_clear = candidate.match == Match::kClear;
  if (!is_named && (is_habit || (is_clear && is_at_edge) || (matched_ > 0 && is_last(candidate))))
    return Verdict::kTotal;
  // Where other such rows are no sums, this one is a sum by chance, unless it ends the table.
  const bool is_suspect =
      is_last(candidate) ? !is_named || tally.count == 1 : is_clear && tally.matched == tally.count;
  return is_suspect ? Verdict::kDoubtful : Verdict::kData;
}

TotalFinder::Verdict TotalFinder::judge(const Candidate& candidate, bool follows_total) const {
  const Tally& tally = tallies_.at(candidate.found.label);
  if (candidate.is_misplaced) return Verdict::kTotal;
  if (candidate.label >= TotalLabel::kWord) return judge_word(candidate, tally);
  if (candidate.label == TotalLabel::kPhrase) return judge_phrase(candidate, tally, follows_total);
  if (candidate.label == TotalLabel::kNone) return judge_unlabelled(candidate, tally);
  if (candidate.label == TotalLabel::kHint) {
    const bool is_sum = candidate.match >= (matched_ > 0 ? Match::kSlight : Match::kClear);
    return is_sum ? judge_phrase(candidate, tally, follows_total) : Verdict::kData;
  }
  return candidate.label == TotalLabel::kBalance ? judge_balance(candidate)
                                                 : judge_summary(candidate, tally, follows_total);
}

TotalFinder::Verdict TotalFinder::judge_summary(const Candidate& candidate, const Tally& tally,
                                                bool follows_total) const {
  // "Gross profit" is worked out from the total above it.
  if (follows_total && (tally.count == 1 || candidate.lacks_first) &&
      candidate.other_labels.empty())
    return Verdict::kTotal;
  const bool is_total =
      is_last(candidate) &&
      (candidate.match == Match::kClear || follows_total || candidate.follows_gap ||
       candidate.counts_rows || (candidate.has_blanks && candidate.other_labels.empty()));
  return is_total ? Verdict::kTotal : Verdict::kData;
}

// A ledger's one dated "Opening balance" is an entry like any other. With a "Closing balance", it
// frames the entries of a statement.
TotalFinder::Verdict TotalFinder::judge_balance(const Candidate& candidate) const {
  if (has_own_label(candidate)) return Verdict::kData;
  const bool is_total = kinds_of_balance_ > 1 || candidate.has_blanks || candidate.follows_gap ||
                        (candidate.match == Match::kClear && candidate.rows_above > 0);
  return is_total ? Verdict::kTotal : Verdict::kData;
}

// A row that a true total counts in is data, whatever else it adds up to.
std::optional<LeftOutRow> TotalFinder::find_unmarked() const {
  const bool has_final_total = std::ranges::any_of(closed_, [&](const Candidate& each) {
    return each.match == Match::kClear && (is_last(each) || each.rows_above == 0);
  });
  if (runs_.last_total() && !has_final_total) return runs_.last_total();
  if (matched_ > 0) return std::nullopt;
  return runs_.first_total() ? runs_.first_total() : runs_.first_subtotal();
}

std::vector<LeftOutRow> TotalFinder::finish() {
  // With no other rows, there is nothing that these could be the totals of.
  if (position_[0].rows == 0) return {};
  match_below();
  for (Candidate& candidate : open_) close(std::move(candidate));
  std::ranges::sort(closed_, {}, [](const Candidate& each) { return each.found.place.begin; });
  std::vector<LeftOutRow> found;
  std::optional<std::uint64_t> rows_above_total;
  for (const Candidate& candidate : closed_) {
    const Verdict verdict = judge(candidate, rows_above_total == candidate.rows_above);
    if (verdict == Verdict::kData) continue;
    found.push_back(candidate.found);
    found.back().is_doubtful = verdict == Verdict::kDoubtful || candidate.has_row_beside;
    found.back().is_half = candidate.found.is_half && is_last(candidate);
    if (verdict == Verdict::kTotal) rows_above_total = candidate.rows_above;
  }
  subtotals_.finish(found);
  if (const auto row = find_unmarked()) found.push_back(*row);
  // A first row can be found both ways, and then the surer verdict stands.
  std::ranges::sort(
      found, {}, [](const LeftOutRow& row) { return std::pair(row.place.begin, row.is_doubtful); });
  const auto twice =
      std::ranges::unique(found, {}, [](const LeftOutRow& row) { return row.place.begin; });
  found.erase(twice.begin(), twice.end());
  return found;
}

}  // namespace assay::files
