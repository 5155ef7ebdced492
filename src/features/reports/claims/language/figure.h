#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace assay::reports::claims {

// A number as someone wrote it.
struct Figure {
  enum class Unit : std::uint8_t { kPlain, kMoney, kPercent, kPoints, kMultiple };

  std::size_t start = 0;  // In the text, with its sign, currency and scale.
  std::size_t end = 0;
  double value = 0;  // Without its sign. It is 1,200,000 for "1.2M", and 12 for "12%".
  double step = 1;   // What its last digit is worth.
  int sign = 0;      // 0 when none is written, as in "fell 3%".
  Unit unit = Unit::kPlain;
  std::string currency;      // A sign or an ISO code, as written.
  std::string digits;        // Without zeros at either end.
  bool is_bare = false;      // A whole number with no sign, unit or scale.
  bool is_spelled = false;   // Written in words.
  bool is_fraction = false;  // Such as "a third" or "one in five", which is a rough percentage.
  // Whether it follows a capitalised word, as in "United 66" and "Terminal 5". It is then a claim
  // only if that word names a row.
  bool follows_name = false;
};

// The figures that `text` has in digits. Dates, times, years, ordinals, time windows and parts of
// names are no claims, and are left out.
std::vector<Figure> find_figures(std::string_view text);

// The ISO code that a word or sign stands for, or "$" for any dollar. Empty for anything else.
std::string_view currency_named(std::string_view word);

}  // namespace assay::reports::claims
