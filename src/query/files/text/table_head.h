#pragma once

#include <string>
#include <vector>

#include "query/files/text/record_looks.h"

namespace assay::files {

// How many records find_head() should be shown.
inline constexpr std::size_t kHeadRecords = 100;

// The records above a table's rows.
struct TableHead {
  std::size_t titles = 0;       // How many come before the header.
  std::size_t header_rows = 0;  // 0 when the table has no header.
  std::vector<std::string> names;
  bool are_titles_doubtful = false;  // They could be a table, or the header.
  bool may_title_be_header = false;  // Nothing speaks for either reading of the last title.
  bool may_header_be_groups =
      false;                        // Nothing tells whether the next record is a row or the header.
  bool is_header_doubtful = false;  // Its last record could be a row.

  std::size_t size() const { return titles + header_rows; }
};

// Of the table that `records` begin with. They must not be empty.
TableHead find_head(Records records);

// Whether `records[index]` holds numbers or dates where the next record does, and names over none.
bool is_data(Records records, std::size_t index);

}  // namespace assay::files
