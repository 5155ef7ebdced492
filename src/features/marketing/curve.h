#pragma once

#include <cstdint>
#include <span>
#include <vector>

namespace assay::marketing {

using Series = std::vector<double>;

enum class Family : std::uint8_t { kConcave, kHill };

// How one medium's spend becomes KPI.
struct Curve {
  // For an adstock: amplitude x (a / scale)^shape, or Hill's amplitude / (1 + (a / scale)^-shape).
  double response(double adstock) const;
  double slope(double adstock) const;

  Family family = Family::kConcave;
  double decay = 0;
  double shape = 1;
  double scale = 1;
  double amplitude = 1;
};

// Each week keeps `decay` of the last one's and takes the rest from its own spend, so a steady
// spend is its own adstock. Nothing was spent before the first week.
Series adstock_of(std::span<const double> spend, double decay);

double mean_of(std::span<const double> values);

}  // namespace assay::marketing
