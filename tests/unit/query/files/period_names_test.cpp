#include "query/files/period_names.h"

#include <fmt/core.h>

#include <algorithm>
#include <random>
#include <vector>

#include "support/expect.h"

namespace assay::files {
namespace {

bool have_overlap(const std::vector<std::string>& names) {
  std::vector<PeriodName> periods;
  periods.reserve(names.size());
  for (const std::string& name : names) periods.push_back(read_period_name(name));
  return find_overlap(periods).has_value();
}

TEST(PeriodNames, UsualSpellingsLeaveTheStem) {
  for (const char* name : {"orders_2025-01",
                           "orders-202501",
                           "orders 2025",
                           "orders20250131",
                           "orders.2025.01.31",
                           "orders_01-2025",
                           "orders_31.01.2025",
                           "orders_Jan_2025",
                           "orders January 2025",
                           "ordersJan2025",
                           "orders_jan",
                           "orders Jan-25",
                           "orders_2025Q1",
                           "orders_Q1_2025",
                           "orders_FY2025",
                           "orders_2025-W05",
                           "orders_H1",
                           "2025-01_orders",
                           "Jan 2025 orders",
                           "orders_1",
                           "orders2",
                           "orders-part-003",
                           "orders_part1of3",
                           "orders (2025)",
                           "orders_2025-01-31T10-00-00Z",
                           "orders_20250131100000",
                           "orders_2025-01 (1)",
                           "orders_2025-01-01_to_2025-01-31",
                           "orders_März_2025",
                           "Copy of orders_2025-01"}) {
    const PeriodName period = read_period_name(name);
    EXPECT_EQ(period.stem, "orders") << name;
    EXPECT_NE(period.kind, PeriodName::Kind::kWhole) << name;
  }
  EXPECT_EQ(read_period_name("ga4_export_2025-01").stem, "ga4_export");
  EXPECT_EQ(read_period_name("store_12_2025-01").stem, "store_12");
  EXPECT_EQ(read_period_name("t_1").stem, "t");
  for (const char* name : {"orders", "orders_v2", "orders (1)", "s3_logs", "t1", "top_10_items"})
    EXPECT_EQ(read_period_name(name).kind, PeriodName::Kind::kWhole) << name;
}

TEST(PeriodNames, TheSameRowsTwiceOverlap) {
  for (const char* other :
       {"o_2025-01", "o_2025-01 (1)", "o_2025-01 - Copy", "o_2025-01_final", "o_2025-01_v2",
        "O 202501", "o_Jan_2025", "o_2025", "o_2025-Q1", "o_2025-01-15", "o_2025-W02",
        "o_2024-12-15_2025-01-14", "o_2025-01_eu", "o_2025-01_part2", "o", "o_all"})
    EXPECT_TRUE(have_overlap({"o_2025-02", "o_2025-01", other})) << other;
  EXPECT_TRUE(have_overlap({"o_1", "o_01"}));
  EXPECT_TRUE(have_overlap({"export", "export (1)"}));
}

TEST(PeriodNames, OtherPeriodsDoNot) {
  EXPECT_FALSE(have_overlap({"o_2024", "o_2025-Q1", "o_2025-04", "o_2025-05-01", "p_2024"}));
  EXPECT_FALSE(have_overlap({"o_2025-01_eu", "o_2025-01_us"}));
  EXPECT_FALSE(have_overlap({"o_2025-01_eu_part1", "o_2025-01_eu_part2"}));
  EXPECT_FALSE(have_overlap({"o_2025-01_part1", "o_2025-01_part2"}));
  EXPECT_FALSE(have_overlap({"o_2023-2024", "o_2024-2025"}));
  EXPECT_FALSE(have_overlap({"o_01-01-2025_31-01-2025", "o_01-02-2025_28-02-2025"}));
  EXPECT_FALSE(have_overlap({"o_2025-01-31T10-00-00", "o_2025-01-31T11-00-00"}));
}

TEST(PeriodNames, CountedFilesNeverOverlap) {
  std::mt19937 random(1);  // NOLINT(cert-msc51-cpp, cert-msc32-c): the seed is fixed on purpose.
  for (const auto& [pattern, count] :
       {std::pair("o_{}", 2200), std::pair("o_{:05}", 2200), std::pair("o_2025_{}", 400),
        std::pair("o_2025-W{:02}", 52), std::pair("o_2025-02_{}", 60),
        std::pair("o_2025-02_p{}", 60)}) {
    std::vector<std::string> names;
    for (int number = 1; number <= count; ++number)
      names.push_back(fmt::format(fmt::runtime(pattern), number));
    std::ranges::shuffle(names, random);
    EXPECT_FALSE(have_overlap(names)) << pattern;
    names.push_back(names.front());
    EXPECT_TRUE(have_overlap(names)) << pattern;
  }
}

}  // namespace
}  // namespace assay::files
