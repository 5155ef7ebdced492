#pragma once

#include <optional>
#include <string_view>

#include "base/calendar/calendar.h"

namespace assay::sql::builder {

// The parts of a name such as ordered_at__month. They point into the name.
struct GrainSuffix {
  std::string_view column;
  std::string_view suffix;     // A model may have grains of its own, such as fiscal_year.
  std::optional<Grain> grain;  // The standard grain that the suffix is, as grain_named() reads it.
};

// Cuts `name` at its last "__". Nothing when it has none. A column may have such a name itself, so
// look the whole name up first.
std::optional<GrainSuffix> split_grain_suffix(std::string_view name);

}  // namespace assay::sql::builder
