#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>

namespace assay::files {

// What a file's name, such as "orders_2025-01 (1)", says of the rows in it.
struct PeriodName {
  enum class Kind : std::uint8_t {
    kWhole,   // orders
    kPart,    // orders_3
    kSeason,  // orders_jan
    kDated,   // orders_2025-01
  };

  Kind kind = Kind::kWhole;
  std::string stem;  // As written, without the period and without words such as "copy" or "v2".
  std::string key;   // The stem, whatever its letter case and separators.
  // The days that it covers. Numbers that are no days lie apart from those that are.
  std::int64_t first = 0;
  std::int64_t last = 0;
  std::string part;    // Tells apart the files of one period.
  std::string series;  // Further words after the period, such as "eu", spelled as `key` is.
  std::string written_series;
  bool says_all = false;  // It has a word such as "all" or "combined".
};

// `name` has no extension.
PeriodName read_period_name(std::string_view name);

// From 1 to 12, for a name of exactly one month.
std::optional<int> month_of(const PeriodName& name);

// The places of two names that may stand for the same rows.
std::optional<std::pair<std::size_t, std::size_t>> find_overlap(std::span<const PeriodName> names);

}  // namespace assay::files
