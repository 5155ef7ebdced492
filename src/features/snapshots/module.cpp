#include "features/snapshots/module.h"

#include <cmath>

#include "base/time.h"
#include "features/snapshots/listing.h"
#include "features/snapshots/tools/tools.h"

namespace assay::snapshots {

config::Settings Module::settings() {
  return {
      {.name = "cube_days",
       .type = config::number(kept_days_, 0, 36500),
       .fallback = "90",
       .help = "Days for which a cube's snapshot is kept after the next has replaced it."},
      {.name = "cube_snapshots",
       .type = config::whole_number(max_snapshots_, 2, 100'000),
       .fallback = "200",
       .help = "Most snapshots kept of one cube. Beyond that, its history is thinned out."},
      {.name = "pivot_cells",
       .aliases = {"WAREHOUSE_CUBE_PIVOT_CELL_CAP"},
       .type = config::whole_number(pivot_cells_, 1, 1'000'000),
       .fallback = "2500",
       .help = "Most cells in a pivot."},
  };
}

void Module::wrap_sources(std::vector<warehouse::Source>& sources,
                          const toolkit::Storage& storage) {
  definitions_ = &storage.owner.make<Definitions>(storage.store, storage.source_ids);
  snapshots_ = &storage.owner.make<Snapshots>(storage.store, *definitions_);
  if (!storage.settings.lists_cubes) return;
  sources = with_cubes(std::move(sources), *definitions_, *snapshots_,
                       [this](const Snapshot& snapshot, const CallContext& context) {
                         return cubes_->is_readable(snapshot, context);
                       });
}

void Module::open() {
  const Cubes::Retention retention{std::llround(kept_days_ * kSecondsPerDay * 1000),
                                   static_cast<std::size_t>(max_snapshots_)};
  cubes_ = &services().owner.make<Cubes>(services().store, *definitions_, *snapshots_,
                                         services().warehouse, services().scratch, retention);
}

void Module::add_tools(mcp::Registry& registry) {
  const auto& context =
      services().owner.make<CubesContext>(services().warehouse, *definitions_, *cubes_);
  add_cube_tools(registry, context, catalog_.finder());
  add_cube_pivot_tool(registry, context, max_pivot_cells());
}

void Module::diagnose(toolkit::Findings& findings) {
  const CallContext context = CallContext().on_behalf_of(Caller::local());
  for (const Version& cube : definitions_->all(Kind::kCube)) {
    // The module that reads the declarations checks them.
    if (definitions_->declared(Kind::kCube, cube.name) != nullptr) continue;
    findings.section("Cubes");
    findings.check("The cube " + cube.name, [&] {
      services().warehouse.dry_run(cubes_->admit(cube.name, Definition::read(cube.body), context));
    });
  }
}

}  // namespace assay::snapshots
