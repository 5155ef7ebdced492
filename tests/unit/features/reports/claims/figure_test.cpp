#include "features/reports/claims/language/figure.h"

#include <fmt/core.h>

#include <cmath>
#include <map>

#include "features/reports/figures/format.h"
#include "support/property.h"

namespace assay::reports::claims {
namespace {

using test::any_between;
using test::any_of;
using test::any_text;
using test::check_property;

TEST(Figures, WhatAFormatWritesIsReadBackAsThatNumber) {
  check_property([] {
    const Decimal number =
        Decimal::parse(fmt::format("{}e{}", any_between(-999'999, 999'999), any_between(-2, 6)))
            .value();
    const std::string text =
        "It came to " +
        format_number(number, any_of({"number", "compact", "percent", "$0.00", "0.0a", "+0.0%"})) +
        ".";
    const std::vector<Figure> figures = find_figures(text);
    RC_ASSERT(figures.size() == 1U);
    const double size = std::abs(number.to_double().value());
    const double shown = figures[0].unit == Figure::Unit::kPercent ? size * 100 : size;
    RC_ASSERT(std::abs(figures[0].value - shown) <= (figures[0].step / 2) + (shown * 1e-12));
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
    const std::vector<Figure> figures = find_figures(text);
    RC_ASSERT(figures.size() == 1U);
    RC_ASSERT(text.substr(figures[0].start, figures[0].end - figures[0].start) == figure);
    RC_ASSERT(figures[0].value == value);
  });
}

TEST(Figures, LieInOrderWithinAnyText) {
  check_property(
      [] {
        const std::string text = any_text({"1", "2024", "25", "0", ",", ".", "-", "–", "%", "$",
                                           " ", "k", "T", "May", "|", ":", "/", "USD", "é"},
                                          0, 30);
        std::size_t done = 0;
        for (const Figure& figure : find_figures(text)) {
          RC_ASSERT(done <= figure.start && figure.start < figure.end && figure.end <= text.size());
          done = figure.end;
        }
      },
      3000);
}

}  // namespace
}  // namespace assay::reports::claims
