#include "query/sql/first_day.h"

#include <fmt/core.h>

namespace assay::sql {

std::string clickhouse_first_day(std::string_view time, std::string_view grain) {
  std::string day = fmt::format("toDate32({})", time);
  if (grain == "day") return day;
  if (grain == "week") return fmt::format("subtractDays({0}, toDayOfWeek({0}) - 1)", day);
  const std::string month = grain == "year"      ? "1"
                            : grain == "quarter" ? fmt::format("toQuarter({}) * 3 - 2", day)
                                                 : fmt::format("toMonth({})", day);
  return fmt::format("makeDate32(toYear({}), {}, 1)", day, month);
}

}  // namespace assay::sql
