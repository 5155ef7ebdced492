#pragma once

#include <array>
#include <cstdint>
#include <deque>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "query/files/text/record_looks.h"
#include "query/files/text/total_groups.h"
#include "query/files/text/total_labels.h"
#include "query/files/text/total_runs.h"
#include "query/files/text/total_sums.h"

namespace assay::files {

// The label that makes a row a candidate for a totals row, and its column.
struct RowLabel {
  TotalLabel label = TotalLabel::kNone;  // None for a row that only lacks its first field.
  std::size_t column = 0;
};

// Nothing for a row that is surely no total.
std::optional<RowLabel> candidate_label(const TableLayout& layout,
                                        std::span<const std::string_view> fields);

// Whether the first of a table's rows only lacks labels of the second, as the total of an
// advertising report does: it has the period, and no campaign.
bool may_start_with_total(const TableLayout& layout, Records rows);

// Sees a table's rows in order, and tells which of the candidates are totals: by their labels, by
// where they stand, and by whether they are the sum of the rows above or below them.
class TotalFinder {
 public:
  // `layout` must outlive the finder.
  explicit TotalFinder(const TableLayout& layout);

  void add_row(std::span<const std::string_view> fields, const CsvRecord& place);
  // A row that lacks_subgroup().
  void add_subtotal(const CsvRecord& record, bool is_candidate);
  // A blank line or a remark, after which a group of rows may begin.
  void add_break();
  void add_candidate(const CsvRecord& record, RowLabel label, bool follows_gap);
  // In the order of the file.
  std::vector<LeftOutRow> finish();

 private:
  // kPossible is for a row without a total's label, whose numbers may add up by chance.
  enum class Match : std::uint8_t { kNone, kSlight, kPossible, kClear };
  enum class Verdict : std::uint8_t { kData, kDoubtful, kTotal };

  // The sums so far: without the candidates, and with those that added up nothing above them.
  using Position = std::array<RowSums, 2>;

  struct Candidate {
    LeftOutRow found;
    TotalLabel label = TotalLabel::kNone;
    Match match = Match::kNone;
    std::uint64_t rows_above = 0;
    std::map<std::size_t, std::string> other_labels;  // By column.
    bool lacks_first = false;
    bool is_identified = false;  // It has a date or an id, as a row of data does.
    bool is_misplaced = false;   // No row of data could have this label, or in this place.
    bool has_blanks = false;     // It lacks labels that the other rows have.
    bool is_small = false;       // It is less than a single row above it.
    bool counts_rows = false;    // As "Record count,2" does under two rows.
    bool is_first_label = false;
    bool is_common_noun = false;
    bool has_row_beside = false;
    bool follows_gap = false;
    RowAmounts amounts;  // These two are kept only while the rows below may still add up to it.
    Position position;
  };

  struct Tally {
    std::uint64_t count = 0;
    std::uint64_t matched = 0;
    std::uint64_t clear = 0;
    std::uint64_t small = 0;
  };

  void describe(const CsvRecord& record, std::size_t label_column, Candidate& candidate) const;
  bool has_own_label(const Candidate& candidate) const;
  void note_labels(std::span<const std::string_view> fields);
  void weigh(Candidate& candidate) const;
  Match match_since(const Position& start, const Candidate& candidate) const;
  Match match_of(const Candidate& candidate, const SumAgreement& agreement,
                 std::uint64_t rows) const;
  bool is_half_of_table(const Candidate& candidate) const;
  void match_above(Candidate& candidate);
  void match_below();
  void close(Candidate candidate);
  bool is_last(const Candidate& candidate) const;
  Verdict judge(const Candidate& candidate, bool follows_total) const;
  Verdict judge_summary(const Candidate& candidate, const Tally& tally, bool follows_total) const;
  Verdict judge_balance(const Candidate& candidate) const;
  Verdict judge_unlabelled(const Candidate& candidate, const Tally& tally) const;
  Verdict judge_by_place(const Candidate& candidate, bool is_set_apart) const;
  Verdict judge_word(const Candidate& candidate, const Tally& tally) const;
  Verdict judge_phrase(const Candidate& candidate, const Tally& tally, bool follows_total) const;
  std::optional<LeftOutRow> find_unmarked() const;

  const TableLayout& layout_;
  std::vector<std::size_t> columns_;  // Those of numbers. Amounts are in their order.
  SubtotalFinder subtotals_;
  RunFinder runs_;
  std::map<std::size_t, std::string> shared_labels_;  // By column: the text that all rows have.
  RowAmounts row_;
  RowAmounts largest_;  // Since the last start. -1 once a number was negative.
  Position position_;
  std::vector<Position> starts_;  // Where a group of rows may have begun.
  std::deque<Candidate> open_;
  std::vector<Candidate> closed_;
  std::map<std::string, Tally> tallies_;  // By label.
  std::uint64_t matched_ = 0;
  std::size_t kinds_of_balance_ = 0;
};

}  // namespace assay::files
