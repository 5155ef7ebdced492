#pragma once

#include <array>
#include <optional>
#include <span>
#include <string>
#include <unordered_map>
#include <vector>

#include "query/files/text/record_looks.h"
#include "query/files/text/total_sums.h"

// Subtotals without a label, as SQL's ROLLUP writes them. "North,,30" names its group, and leaves
// blank the column that divides the group.
namespace assay::files {

// The columns that divide groups, judged by a table's first rows: the fields before such a column
// repeat, and no group has two blanks in it.
std::vector<std::size_t> find_subgroup_columns(const TableLayout& layout, Records rows);

// Whether the row's first blank field is in one of the layout's subgroup columns.
bool lacks_subgroup(const TableLayout& layout, std::span<const std::string_view> fields);

// Adds up the rows of each group, wherever they stand, and compares the group's blank row.
class SubtotalFinder {
 public:
  // `amount_columns` are the columns of the amounts that add() is given.
  SubtotalFinder(const TableLayout& layout, std::span<const std::size_t> amount_columns);

  // `record` is needed only for a row that lacks_subgroup().
  void add(std::span<const std::string_view> fields, std::span<const RowAmount> amounts,
           const CsvRecord* record = nullptr);
  // Appends the subtotals, and those in doubt.
  void finish(std::vector<LeftOutRow>& found);

 private:
  struct Group {
    std::array<RowSums, 2> sums;  // Without and with the rows that are blank in a later column.
    std::uint64_t blanks = 0;
    LeftOutRow blank_row;
    RowAmounts stated;
  };

  // The groups that one column divides.
  struct Level {
    std::size_t column = 0;
    std::size_t first_amount = 0;  // The numbers before it are part of a group's name.
    std::unordered_map<std::string, Group> open;
    std::vector<LeftOutRow> matches;
    std::uint64_t groups = 0;
    std::uint64_t blanks = 0;
    std::uint64_t sums = 0;  // The matches that add up several rows.
    bool has_unlikely_sum = false;

    void close(Group& group);
    void close_all();
  };

  const TableLayout& layout_;
  std::vector<Level> levels_;
  std::string key_;
};

}  // namespace assay::files
