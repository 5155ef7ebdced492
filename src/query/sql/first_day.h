#pragma once

#include <string>
#include <string_view>

namespace assay::sql {

// ClickHouse's SQL for the Date32 on which the day, week, month, quarter or year of `time` starts.
// Its own truncations clamp a date before 1970, and date_trunc takes no Date32 in version 24.8.
std::string clickhouse_first_day(std::string_view time, std::string_view grain);

}  // namespace assay::sql
