#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <map>

#include "base/error.h"
#include "features/reports/figures/format.h"
#include "features/reports/figures/formula.h"
#include "features/reports/figures/typed.h"
#include "support/property.h"

namespace assay::reports {
namespace {

using test::any_between;
using test::any_of;
using test::any_text;
using test::check_property;

Computed exactly(const std::string& formula, const std::string& claimed) {
  return compute(formula, [](const std::string&) { return Decimal(); },
                 Decimal::parse(claimed).value(), {});
}

TEST(Figures, WhatAFormatWritesIsReadBackAsThatNumber) {
  check_property([] {
    const Decimal number =
        Decimal::parse(fmt::format("{}e{}", any_between(-999'999, 999'999), any_between(-2, 6)))
            .value();
    const std::string text =
        "It came to " +
        format_number(number, any_of({"number", "compact", "percent", "$0.00", "0.0a", "+0.0%"})) +
        ".";
    const std::vector<Typed> figures = find_figures(text);
    RC_ASSERT(figures.size() == 1U);
    const double size = std::abs(number.to_double().value());
    RC_ASSERT(std::ranges::any_of(figures[0].readings, [&](const Typed::Reading& reading) {
      return std::abs(reading.value - size) <= reading.slack + (size * 1e-12);
    }));
    RC_ASSERT((figures[0].sign < 0) == number.negative);
  });
}

TEST(Figures, TakeTheirUnitAfterAnyRunOfSpaces) {
  check_property([] {
    const std::string gap = any_text({" ", "\u00a0", "\u202f", "\u2009"}, 1, 4);
    const std::map<std::string, double> values = {
        {"million", 5e6}, {"M", 5e6}, {"bn", 5e9}, {"%", 5}, {"percent", 5}};
    const auto& [unit, value] = *std::next(values.begin(), any_between(0, 4));
    const std::string figure = "5" + gap + unit;
    const std::string text = "It was " + figure + " in all.";
    const std::vector<Typed> figures = find_figures(text);
    RC_ASSERT(figures.size() == 1U);
    RC_ASSERT(text.substr(figures[0].start, figures[0].end - figures[0].start) == figure);
    RC_ASSERT(figures[0].readings.at(0).value == value);
  });
}

TEST(Figures, LieInOrderWithinAnyText) {
  check_property(
      [] {
        const std::string text = any_text({"1", "2024", "25", "0", ",", ".", "-", "–", "%", "$",
                                           " ", "k", "T", "May", "|", ":", "/", "USD", "é"},
                                          0, 30);
        std::size_t done = 0;
        for (const Typed& figure : find_figures(text)) {
          RC_ASSERT(done <= figure.start && figure.start < figure.end && figure.end <= text.size());
          done = figure.end;
        }
      },
      3000);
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
