#pragma once

#include "features/marketing/mix.h"
#include "query/warehouse/result_table.h"

namespace assay::marketing {

struct MixColumns {
  std::string week;
  std::string kpi;
  std::vector<std::string> media;
  std::vector<std::string> controls;
  bool fills_kpi = false;  // Whether a missing KPI is 0, and not unknown.
};

// Every week from the first row's to the last's.
struct Spine {
  static constexpr std::size_t kMaxWeeks = 1600;

  MixData data;
  std::string kpi;
  std::int64_t first_day = 0;  // Since 1970.
  std::vector<std::string> warnings;
};

// The rows may be in any order. Throws INVALID_ARGUMENT, naming the column and the week.
Spine make_spine(const warehouse::ResultTable& rows, const MixColumns& columns);

std::string date_text(std::int64_t day);

}  // namespace assay::marketing
