#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace assay::reports {

// A figure as someone typed it.
struct Typed {
  // One range of values that the typed figure may stand for.
  struct Reading {
    // "12%" may stand for 12 in a column of percentages, or 0.12 in one of fractions.
    enum class Scale : std::uint8_t { kPlain, kPercent, kFraction };

    double value = 0;  // Without its sign.
    double slack = 0;  // On either side.
    Scale scale = Scale::kPlain;
  };

  std::size_t start = 0;  // In the text, with its sign, currency and scale.
  std::size_t end = 0;
  int sign = 0;           // 0 when none is written, as in "fell 3%".
  bool is_plain = false;  // A whole number with no sign, unit or scale.
  std::vector<Reading> readings;
  // The name before a number, as in "United 66" or "Terminal 5". The number is a claim only if the
  // name is a row's.
  std::string name_before;
};

// The figures in `text`. Dates, times, years, ordinals, lengths of time and parts of names are no
// claims, and are left out.
std::vector<Typed> find_figures(std::string_view text);

}  // namespace assay::reports
