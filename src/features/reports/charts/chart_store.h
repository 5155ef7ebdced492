#pragma once

#include "features/reports/charts/chart.h"

namespace assay::reports {

// Each caller's charts, numbered from chart_1. They do not expire. Thread-safe.
class ChartStore {
 public:
  explicit ChartStore(store::Store& store) : store_(store) {}

  // Stores the chart, and sets its id.
  void save(Chart& chart, const Caller& owner);
  // Takes back a chart that nobody has been told of.
  void remove(const Chart& chart, const Caller& owner);
  // Throws NOT_FOUND, naming the caller's latest charts, if the chart is missing or another
  // caller's.
  Chart load(const std::string& id, const Caller& caller);
  // The caller's charts, newest first.
  std::vector<Chart> latest(const Caller& caller, std::int64_t limit);

 private:
  store::Store& store_;
};

}  // namespace assay::reports
