#pragma once

#include "features/semantic/cube/scan.h"

namespace assay::semantic::cube {

// The metrics of one query that have a rolling window.
class Windows {
 public:
  // The periods that the query asks for.
  struct Periods {
    const Member* member = nullptr;
    Grain grain = Grain::kDay;
    std::string key;  // Their column.
    Span starts;  // From the first one's start to the last one's end. The data sets an open side.
    std::optional<std::int64_t> count;
    Relation list;
  };

  explicit Windows(const Scan& scan) : scan_(scan) {}

  // A row for each group whose window has any rows, with the metric as `column`.
  Totals plan(const Metric& metric, const Expansion& expansion, const std::string& column);
  // All the query's totals, with a row for each period that has none.
  Totals with_empty_periods(Totals totals) const;

 private:
  const Scan& scan_;
  std::optional<Periods> periods_;
  Names distinct_counts_;
};

}  // namespace assay::semantic::cube
