// A line each: a formula, the number that its names stand for, and a format.
#include "features/reports/figures/format.h"
#include "features/reports/figures/formula.h"
#include "fuzz.h"

namespace assay::fuzz {

void check(std::string_view input) {
  const std::string_view formula = take_line(input);
  const auto number = Decimal::parse(take_line(input));
  if (!number) return;
  require(Decimal::parse(number->text()).value_or(Decimal()).text() == number->text(),
          "A decimal reads back the same.");
  may_refuse([&] { reports::format_number(*number, input); });
  may_refuse([&] {
    const auto value_of = [&](const std::string& /*name*/) { return *number; };
    reports::format_number(reports::compute(formula, value_of, *number, *number).value, input);
  });
}

}  // namespace assay::fuzz
