#pragma once

#include <array>
#include <optional>
#include <string>

#include "base/call_context.h"
#include "features/marketing/curve.h"

namespace assay::marketing {

struct Variable {
  std::string name;
  Series values;  // One for each week.
};

// Consecutive weeks. Weeks that are not `observed` still carry their spend forward.
struct MixData {
  Series kpi;
  std::vector<std::size_t> observed;  // Ascending.
  std::vector<Variable> media;
  std::vector<Variable> controls;

  double observed_total(const Series& values) const {
    double total = 0;
    for (const std::size_t week : observed) total += values[week];
    return total;
  }
};

struct MixOptions {
  std::optional<int> harmonics;  // Of the year. By default, as many as the weeks bear.
  std::optional<Family> family;  // By default, the one that predicts the holdout best.
  int resamples = 200;
  std::uint64_t seed = 1;
};

struct MixFit {
  struct Medium {
    Curve curve;
    Series contribution;  // For each week, against having spent nothing.
    double total = 0;
    double low = 0;  // The 90% interval of `total`.
    double high = 0;
  };

  struct Pair {
    std::string first;
    std::string second;
    double correlation = 0;
  };

  Family family = Family::kConcave;
  std::vector<Medium> media;
  Series baseline;  // The trend, the season and the controls.
  int harmonics = 0;
  double r_squared = 0;
  std::size_t holdout_weeks = 0;
  std::array<double, 2> holdout_errors{};  // The mean absolute error of each family.
  std::vector<Pair> collinear;             // The pairs with a correlation above 0.9.
};

// Fits all media and controls jointly. The same input and seed give the same fit. Throws
// INVALID_ARGUMENT for data that cannot tell them apart.
MixFit fit_mix(const MixData& data, const MixOptions& options, const CallContext& context);

}  // namespace assay::marketing
