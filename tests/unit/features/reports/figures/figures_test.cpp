#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <map>

#include "base/error.h"
#include "features/reports/figures/format.h"
#include "features/reports/figures/formula.h"
#include "support/property.h"

namespace assay::reports {
namespace {

using test::any_between;
using test::check_property;

Computed exactly(const std::string& formula, const std::string& claimed) {
  return compute(formula, [](const std::string&) { return Decimal(); },
                 Decimal::parse(claimed).value(), {});
}

TEST(Formula, FollowsPrecedenceExactly) {
  check_property([] {
    const std::int64_t a = any_between(0, 9999);
    const std::int64_t b = any_between(0, 9999);
    const std::int64_t c = any_between(1, 9999);
    const std::string formula = fmt::format("{0} - {1} * ({2} - {0}) + {1} / {2} * {2}", a, b, c);
    const std::int64_t expected = a - (b * (c - a)) + b;
    RC_ASSERT(exactly(formula, std::to_string(expected)).is_within_tolerance);
    RC_ASSERT(!exactly(formula, std::to_string(expected + 1)).is_within_tolerance);
  });
}

TEST(Formula, RoundsAndRaises) {
  const std::map<std::string, std::string> cases = {{"-2 ^ 2", "-4"},
                                                    {"2 ^ 3 ^ 2", "512"},
                                                    {"2 ** -2 * 3", "0.75"},
                                                    {"pow(1.1, 2)", "1.21"},
                                                    {"1.331 ^ (1 / 3)", "1.1"},
                                                    {"abs(2 - 5)", "3"},
                                                    {"round(-2.5)", "-3"},
                                                    {"round(2 / 3, 2)", "0.67"},
                                                    {"round(1250, -2)", "1300"},
                                                    {"3 ^ 50", "717897987691852588770249"}};
  for (const auto& [formula, value] : cases) EXPECT_EQ(exactly(formula, "0").value.text(), value);
}

TEST(Formula, RefusesWhatIsNoArithmetic) {
  for (const char* formula : {"", "1 +", "(1", "1 2", "2 % 3", "1 / 0", "0 ^ -1", "(-8) ^ 0.5",
                              "9 ^ 9 ^ 9", "sqrt(4)", "pow(2)", "round(1, 0.5)", "abs(1, 2)"})
    EXPECT_THROW(exactly(formula, "1"), Error) << formula;
  EXPECT_THROW(exactly(std::string(500, '(') + "1" + std::string(500, ')'), "1"), Error);
}

}  // namespace
}  // namespace assay::reports
