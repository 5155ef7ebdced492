#pragma once

#include <mutex>
#include <set>

#include "features/sql_metrics/tools/tools.h"

namespace assay::sql_metrics {

// Serves the metrics and cubes of the configuration file, and tells which do not run. Thread-safe.
class Declared {
 public:
  // Touches neither a source nor the store. Throws INVALID_ARGUMENT for an unknown source.
  Declared(MetricsContext& feature, std::vector<snapshots::Declaration> declarations);
  Declared(const Declared&) = delete;
  Declared& operator=(const Declared&) = delete;

  // Such as "The metric revenue (assay.yaml, line 7)".
  static std::string describe(const snapshots::Declaration& declaration);
  // Throws why it does not run. Once it has run, only its names and types are checked.
  void check(const snapshots::Declaration& declaration, const CallContext& context);

 private:
  snapshots::Snapshot copy(const snapshots::Declaration& cube, const CallContext& context);
  void check_no_circle(const snapshots::Declaration& cube) const;

  MetricsContext& feature_;
  std::mutex mutex_;
  std::set<const snapshots::Declaration*> have_run_;
};

}  // namespace assay::sql_metrics
