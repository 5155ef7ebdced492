#pragma once

#include "features/snapshots/cubes.h"
#include "toolkit/module.h"

namespace assay::snapshots {

// Cubes: copies of a query's rows, kept as they stood at each refresh, that SQL can read by name.
class Module final : public toolkit::Module {
 public:
  config::Settings settings() override;
  void wrap_sources(std::vector<warehouse::Source>& sources,
                    const toolkit::Storage& storage) override;
  void open() override;
  void diagnose(toolkit::Findings& findings) override;

  Definitions& definitions() const { return *definitions_; }
  Cubes& cubes() const { return *cubes_; }

 private:
  double kept_days_ = 0;
  std::int64_t max_snapshots_ = 0;
  Definitions* definitions_ = nullptr;
  Snapshots* snapshots_ = nullptr;
  Cubes* cubes_ = nullptr;
};

}  // namespace assay::snapshots
