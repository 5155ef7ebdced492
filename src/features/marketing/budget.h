#pragma once

#include <functional>

#include "features/marketing/curve.h"

namespace assay::marketing {

// One place where money can go.
struct Channel {
  double least = 0;
  double most = 0;
  std::function<double(double spend)> response;
};

// The spends within their bounds that add up to `total` and give the most. A response may be
// S-shaped, where climbing from today's split would stop at a lesser peak. `total` must be between
// the sums of the bounds.
Series allocate(std::span<const Channel> channels, double total);

}  // namespace assay::marketing
