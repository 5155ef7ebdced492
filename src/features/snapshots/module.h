#pragma once

#include "features/catalog/module.h"
#include "features/snapshots/cubes.h"
#include "toolkit/module.h"

namespace assay::snapshots {

// Cubes: copies of a query's rows, kept as they stood at each refresh, that SQL can read by name.
class Module final : public toolkit::Module {
 public:
  explicit Module(catalog::Module& catalog) : catalog_(catalog) {}

  config::Settings settings() override;
  void wrap_sources(std::vector<warehouse::Source>& sources,
                    const toolkit::Storage& storage) override;
  void open() override;
  void add_tools(mcp::Registry& registry) override;
  void diagnose(toolkit::Findings& findings) override;

  Definitions& definitions() const { return *definitions_; }
  Cubes& cubes() const { return *cubes_; }
  std::size_t max_pivot_cells() const { return static_cast<std::size_t>(pivot_cells_); }

 private:
  catalog::Module& catalog_;
  double kept_days_ = 0;
  std::int64_t max_snapshots_ = 0;
  std::int64_t pivot_cells_ = 0;
  Definitions* definitions_ = nullptr;
  Snapshots* snapshots_ = nullptr;
  Cubes* cubes_ = nullptr;
};

}  // namespace assay::snapshots
