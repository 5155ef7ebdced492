#pragma once

#include "base/calendar/dates.h"
#include "base/json.h"

namespace assay::report_sharing {

// The zone of that name. Throws INVALID_ARGUMENT about the argument timezone.
Zone zone_named(std::string_view name);

// `params` with a date in place of each value such as {"start_of": "last month"}, at any depth.
// Throws INVALID_ARGUMENT.
json::Object with_dates(json::Object params, const Clock& clock);

}  // namespace assay::report_sharing
