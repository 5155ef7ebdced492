#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "query/files/text/misplaced_values.h"
#include "query/files/text/record_window.h"
#include "query/files/text/table_head.h"
#include "query/files/text/total_rows.h"

namespace assay::files {

// Reads the records under a table's head, up to the next table, and tells which are its rows.
class TableBody {
 public:
  // `above` are the records of `head`. `file` and `layout` must outlive the body.
  TableBody(const DataFile& file, TableLayout& layout, const TableHead& head, Records above);

  // Leaves `window` at the next table's first record.
  void read(RecordWindow& window);
  // Gives the layout its ranges and its messages. Throws unreadable() if the rows are in doubt.
  void finish();

  bool has_backslash() const { return has_backslash_; }

 private:
  // Counts records of one sort, and keeps the first.
  struct Tally {
    std::uint64_t count = 0;
    std::uint64_t line = 0;
    std::string text;

    void add(std::uint64_t where, std::string_view words = {});
  };

  bool take_plain(std::span<const std::string_view> fields, const CsvRecord& place);
  bool take_unusual(RecordWindow& window);
  bool take_remarks(RecordWindow& window, bool is_apart);
  void take_row(const CsvRecord& record);
  void add_to_totals(const CsvRecord& record, std::span<const std::string_view> fields,
                     std::optional<RowLabel> label, bool is_apart);
  void leave_out(const CsvRecord& record);
  void pass(const CsvRecord& place);

  bool follows_gap(const CsvRecord& place) const { return place.line > last_line_ + 1; }
  bool is_heading(const CsvRecord& record) const;
  bool is_header_again(const CsvRecord& record) const;
  bool is_page_title(const CsvRecord& record) const;
  bool is_lone_text(Records records) const;
  bool is_remark(const CsvRecord& record, bool is_apart) const;
  bool could_be_row(const CsvRecord& record) const;
  bool starts_table(Records records, bool is_apart, bool is_titled) const;
  std::optional<RowLabel> label_of(const CsvRecord& record) const;
  void refuse_misplaced_values() const;
  void leave_out_totals();
  void report();

  const DataFile& file_;
  TableLayout& layout_;
  std::vector<CsvRecord> titles_;
  std::vector<CsvRecord> header_;
  std::size_t named_width_;
  TotalFinder totals_;
  ShiftFinder shifts_;
  std::vector<LeftOutRow> left_out_;
  std::uint64_t last_line_ = 0;
  std::uint64_t end_ = 0;
  std::uint64_t rows_ = 0;
  std::uint64_t gaps_ = 0;           // Above rows.
  std::uint64_t spanning_rows_ = 0;  // Those of several lines.
  bool may_start_with_total_ = false;
  bool follows_remark_ = false;
  bool follows_summary_ = false;
  bool has_prose_rows_ = false;
  bool has_backslash_ = false;
  std::string refusal_;
  Tally repeated_headers_;
  Tally remarks_;
  Tally footer_;
  Tally total_rows_;
  std::vector<std::string> total_labels_;  // The first few that differ, in quotes.
  Tally short_rows_;
  Tally skipped_rows_;
  Tally swallowing_rows_;
};

}  // namespace assay::files
