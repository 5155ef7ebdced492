#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "query/files/text/record_looks.h"
#include "query/files/text/total_sums.h"

// Totals that look like any other row, such as "Europe" under its countries. Only their numbers
// give them away, and those may add up by chance, so they are never more than in doubt.
namespace assay::files {

// Sees the rows that have no total's label, and finds those that are the sum of the run of rows
// above or below them.
class RunFinder {
 public:
  explicit RunFinder(const TableLayout& layout);

  void add(std::span<const std::string_view> fields, const RowAmounts& amounts,
           const CsvRecord& place);
  // Whether the row is so much larger than each of those seen that it may add up many more.
  bool is_dwarfed_by(std::span<const std::string_view> fields, const RowAmounts& amounts) const;

  // The last row, if it is the sum of all the others.
  const std::optional<LeftOutRow>& last_total() const { return last_total_; }
  std::optional<LeftOutRow> first_total() const;
  // The first of the subtotals, if most rows are in groups that have one.
  std::optional<LeftOutRow> first_subtotal() const;

 private:
  // Of one column of a run.
  struct Parts {
    RowAmount sum{};
    RowAmount latest{};
    std::uint64_t count = 0;  // Without zeros.
  };

  struct Run {
    std::vector<Parts> columns;
    std::uint64_t rows = 0;

    void add(const RowAmounts& amounts);
  };

  // What a row's names, ids and dates say of it.
  struct Labels {
    bool lacks_one = false;
    bool has_date = false;
  };

  // A row, and the run under it.
  struct Head {
    LeftOutRow row;
    RowAmounts amounts;
    Labels labels;
    Run below;
  };

  Labels labels_of(std::span<const std::string_view> fields) const;
  bool is_data(Labels labels) const;
  bool is_sum(const RowAmounts& stated, Labels labels, const Run& run) const;
  bool is_sum(const Head& head) const { return is_sum(head.amounts, head.labels, head.below); }
  void end_group(const LeftOutRow& subtotal, bool is_sure);

  std::vector<std::size_t> label_columns_;
  std::optional<std::size_t> date_column_;
  std::string first_date_;
  bool do_dates_vary_ = false;  // A row with a date of its own is an event, and no total.
  std::vector<double> largest_;
  Run all_;
  Head first_;
  std::optional<LeftOutRow> last_total_;

  Run group_;  // Since the last subtotal's group ended.
  Head group_head_;
  std::optional<LeftOutRow> first_subtotal_;
  bool are_subtotals_sure_ = false;
  std::uint64_t grouped_rows_ = 0;
};

// Whether a long table must be read whole to rule out such totals, going by the rows at its ends.
bool may_hide_totals(const TableLayout& layout, Records first_rows, Records last_rows);

}  // namespace assay::files
