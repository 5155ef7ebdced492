#include "features/rollups/cron.h"

#include <gtest/gtest.h>

namespace assay::rollups {
namespace {

std::string next_of(std::string_view text) {
  constexpr Moment kThursdayNoon{1'704'369'600'000'000};  // 4 January 2024.
  const std::optional<Cron> cron = Cron::parse(text);
  return cron ? cron->next_after(kThursdayNoon).value().text() : "unreadable";
}

TEST(Cron, GivesTheNextMinuteThatItNames) {
  EXPECT_EQ(next_of("* * * * *"), "2024-01-04 12:01:00");
  EXPECT_EQ(next_of("0 12 * * *"), "2024-01-05 12:00:00");
  EXPECT_EQ(next_of("0 */20 9-17/4 * * ?"), "2024-01-04 13:00:00");
  EXPECT_EQ(next_of("30 5 * * 0"), "2024-01-07 05:30:00");
  EXPECT_EQ(next_of("30 5 * * MON,tue"), "2024-01-08 05:30:00");
  EXPECT_EQ(next_of("0 0 29 feb *"), "2024-02-29 00:00:00");
  EXPECT_EQ(next_of("0 0 20 * 6"), "2024-01-06 00:00:00");
}

TEST(Cron, RefusesWhatItCannotFollow) {
  for (const char* text : {"", "* * * *", "60 * * * *", "*/0 * * * *", "5-1 * * * *", "0 0 30 2 *",
                           "0 0 * 13 *", "*/10 * * * * *"})
    EXPECT_EQ(next_of(text), "unreadable") << text;
}

}  // namespace
}  // namespace assay::rollups
