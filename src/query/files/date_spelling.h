#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include "base/time.h"
#include "query/files/table_options.h"

namespace assay::files {

struct SpelledDate {
  Seconds since_epoch;  // In UTC when zoned; else the clock's reading as it stands.
  bool has_time = false;
  bool is_zoned = false;
};

// Reads 2024-01-31, 2024/1/31, 31.01.2024, 1/31/2024, 31 Jan 2024 and January 31, 2024, each with
// an optional time and zone.
std::optional<SpelledDate> read_date(std::string_view text, DateOrder order);

// Such as 31/01/24 or 2024-02-30: meant as a date, whether or not it can be read as one.
bool has_date_shape(std::string_view text);

}  // namespace assay::files
