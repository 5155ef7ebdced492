#include "semantic/first_day.h"

#include <fmt/core.h>

namespace assay::semantic {

std::string clickhouse_first_day(std::string_view time, std::string_view grain) {
  std::string day = fmt::format("toDate32({})", time);
  if (grain == "day") return day;
  if (grain == "week") return fmt::format("subtractDays({0}, toDayOfWeek({0}) - 1)", day);
  if (grain == "year") return fmt::format("subtractDays({0}, toDayOfYear({0}) - 1)", day);
  std::string month = fmt::format("subtractDays({0}, toDayOfMonth({0}) - 1)", day);
  if (grain == "month") return month;
  return fmt::format("subtractMonths({}, (toMonth({}) - 1) % 3)", month, day);
}

}  // namespace assay::semantic
