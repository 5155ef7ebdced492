#pragma once

#include <functional>

#include "features/semantic/model.h"

namespace assay::semantic::cube {

// What a quick plan must know of the database that will run it.
struct Costs {
  bool gains_from_partial_totals = false;  // As sql::builder::Renderer says.
  // Roughly how many rows a cube has. It may ask the database.
  std::function<std::optional<std::uint64_t>(const Table&)> rows_of;
};

}  // namespace assay::semantic::cube
