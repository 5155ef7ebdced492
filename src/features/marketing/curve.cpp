#include "features/marketing/curve.h"

#include <cmath>
#include <numeric>

namespace assay::marketing {

double Curve::response(double adstock) const {
  if (adstock <= 0) return 0;
  const double power = std::pow(adstock / scale, shape);
  return amplitude * (family == Family::kConcave ? power : power / (1 + power));
}

double Curve::slope(double adstock) const {
  if (adstock <= 0) return 0;
  const double rise = shape * response(adstock) / adstock;
  return family == Family::kConcave ? rise : rise / (1 + std::pow(adstock / scale, shape));
}

Series adstock_of(std::span<const double> spend, double decay) {
  Series adstock;
  adstock.reserve(spend.size());
  double stock = 0;
  for (const double week : spend) adstock.push_back(stock = (decay * stock) + ((1 - decay) * week));
  return adstock;
}

double mean_of(std::span<const double> values) {
  return values.empty()
             ? 0
             : std::reduce(values.begin(), values.end()) / static_cast<double>(values.size());
}

}  // namespace assay::marketing
