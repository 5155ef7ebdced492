#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace assay::report {

// A figure as someone typed it.
struct Typed {
  // The values that would be written so.
  struct Reading {
    double value = 0;  // Without its sign.
    double slack = 0;  // On either side.
  };

  std::size_t start = 0;  // In the text, with its sign, currency and scale.
  std::size_t end = 0;
  int sign = 0;           // 0 when none is written, as in "fell 3%".
  bool is_plain = false;  // A whole number with no sign, unit or scale.
  std::vector<Reading> readings;
};

// Dates, times, years, ordinals, lengths of time and parts of names are no claims, and are left
// out.
std::vector<Typed> find_figures(std::string_view text);

}  // namespace assay::report
