#include "features/semantic/dbt/templates.h"
#include "base/calendar/dates.h"
#include "fuzz.h"

namespace assay::fuzz {

void check(std::string_view input) {
  using semantic::Fragment;
  for (const auto braces :
       {Fragment::Braces::kNone, Fragment::Braces::kSingle, Fragment::Braces::kDouble})
    may_refuse([&] { Fragment::scan(input, braces); });
  may_refuse([&] { semantic::dbt::read_reference(input); });
  may_refuse([&] { semantic::dbt::read_filter(input); });
  may_refuse([&] { parse_period(input, Clock::now_in({})); });
}

}  // namespace assay::fuzz
