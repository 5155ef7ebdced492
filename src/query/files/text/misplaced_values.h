#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "query/files/text/record_looks.h"

// Records that are well formed, and still put values where they do not belong.
namespace assay::files {

// Whether the record would be whole rows of the table if its quotes were ordinary characters, as
// when the quote of `"big box` meets that of `pipe 5"`. Quick for a usual text of several lines.
bool swallows_rows(const TableLayout& layout, std::span<const std::string_view> fields,
                   bool spans_lines);

// Tells a row that omits its last fields from one that lacks, or has gained, a field in the middle.
// The values of the second kind fit their columns only if some are moved along.
class ShiftFinder {
 public:
  struct Shift {
    std::uint64_t line = 0;
    std::size_t fields = 0;
    std::size_t usual_fields = 0;
    std::size_t column = 0;  // Of the first value that does not fit.
  };

  // Finds nothing.
  ShiftFinder() = default;
  // A whole row has at least `least_fields`. `rows` are the table's first records.
  ShiftFinder(Records rows, std::size_t least_fields);

  bool is_ragged(std::size_t fields) const {
    return !columns_.empty() && fields != columns_.size();
  }
  void add(std::span<const std::string_view> fields, std::uint64_t line);
  // The first in the file.
  std::optional<Shift> finish() const;

 private:
  std::optional<std::size_t> find_misfit(std::string_view kinds) const;

  std::string columns_;  // For each, a bit for every kind of value that whole rows have there.
  std::map<std::string, std::uint64_t> ragged_;  // The first line with these kinds of values.
  std::uint64_t whole_rows_ = 0;
  std::uint64_t ragged_rows_ = 0;
};

}  // namespace assay::files
