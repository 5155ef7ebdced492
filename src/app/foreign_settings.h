#pragma once

#include "app/settings.h"

namespace assay::app {

// Other servers' variables that may be what limits access, and that assay cannot honour, must not
// be skipped in silence. Throws INVALID_ARGUMENT for those, and warns of the lesser ones.
void check_foreign_limits(const Settings& settings, std::span<const config::Layer> layers);

// Gives a layer of variables our setting for each of theirs that has another unit.
void convert_foreign_units(config::Layer& layer);

}  // namespace assay::app
