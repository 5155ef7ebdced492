#include "features/marketing/mix.h"

#include <fmt/core.h>

#include <algorithm>
#include <limits>
#include <numbers>
#include <numeric>
#include <random>

#include "base/error.h"
#include "features/marketing/solver.h"

namespace assay::marketing {
namespace {

using Eigen::Index;
using Eigen::MatrixXd;
using Eigen::VectorXd;

constexpr double kWeeksAYear = 365.25 / 7;
constexpr std::size_t kLeastWeeks = 26;
constexpr double kCollinear = 0.9;
constexpr double kRulingOutMisfit = 6;  // Odds of 20 to 1.

Error unfit(const std::string& cause, const char* next) {
  return {ErrorCode::kInvalidArgument, cause, next};
}

VectorXd vector_of(const Series& values) {
  return Eigen::Map<const VectorXd>(values.data(), std::ssize(values));
}

// With the mean 0 and the length 1 in the observed weeks.
VectorXd standardised(const Variable& variable, const MixData& data) {
  VectorXd values = vector_of(variable.values);
  const double size = values.cwiseAbs().maxCoeff();
  values.array() -= values(data.observed).mean();
  const double length = values(data.observed).norm();
  if (length <= 1e-9 * size) {
    throw unfit(variable.name +
                    " is the same in every week, so its effect cannot be told from the baseline.",
                "Leave it out, or take a period in which it varies.");
  }
  return values / length;
}

// The baseline's columns, and then the media's.
std::vector<Variable> regressors_of(const MixData& data, int harmonics) {
  const auto made = [&](const char* name, const std::function<double(double)>& at) {
    Variable variable{name};
    for (std::size_t week = 0; week < data.kpi.size(); ++week)
      variable.values.push_back(at(static_cast<double>(week)));
    return variable;
  };
  std::vector<Variable> all = {made("the trend", std::identity())};
  for (int harmonic = 1; harmonic <= harmonics; ++harmonic) {
    const double pace = 2 * std::numbers::pi * harmonic / kWeeksAYear;
    all.push_back(made("the season", [pace](double week) { return std::sin(pace * week); }));
    all.push_back(made("the season", [pace](double week) { return std::cos(pace * week); }));
  }
  all.insert(all.end(), data.controls.begin(), data.controls.end());
  all.insert(all.end(), data.media.begin(), data.media.end());
  return all;
}

// Returns the baseline. Each regressor must hold something that those before it do not.
MatrixXd check_regressors(const MixData& data, MixFit& fit) {
  const std::vector<Variable> all = regressors_of(data, fit.harmonics);
  const Index first_medium = std::ssize(all) - std::ssize(data.media);
  MatrixXd columns(data.kpi.size(), all.size());
  std::vector<VectorXd> own_parts;
  for (Index at = 0; at < columns.cols(); ++at) {
    columns.col(at) = standardised(all[at], data);
    const VectorXd seen = columns(data.observed, at);
    VectorXd own = seen;
    MixFit::Pair closest;
    for (Index before = 0; before < at; ++before) {
      own -= own_parts[before] * own_parts[before].dot(own);
      const MixFit::Pair pair{all[before].name, all[at].name,
                              columns(data.observed, before).dot(seen)};
      if (std::abs(pair.correlation) >= std::abs(closest.correlation)) closest = pair;
      if (at >= first_medium && std::abs(pair.correlation) > kCollinear)
        fit.collinear.push_back(pair);
    }
    if (own.norm() < 1e-4) {
      throw unfit(
          fmt::format("{} is perfectly collinear with {}{}, so their effects cannot be told apart.",
                      all[at].name, closest.first,
                      std::abs(closest.correlation) > 0.9999 ? "" : " and others"),
          "Add them up into one, leave one out, or split the data by segment.");
    }
    own_parts.emplace_back(own.normalized());
  }
  MatrixXd baseline(columns.rows(), first_medium + 1);
  baseline << VectorXd::Ones(columns.rows()).normalized(), columns.leftCols(first_medium);
  return baseline;
}

Series contribution_of(const Curve& curve, const Variable& medium) {
  Series values = adstock_of(medium.values, curve.decay);
  for (double& value : values) value = curve.response(value);
  return values;
}

// One family, fitted without the holdout and with it.
class Candidate {
 public:
  Candidate(const MixData& data, const MatrixXd& baseline, std::size_t holdout, Family family)
      : held_(data.observed.end() - static_cast<std::ptrdiff_t>(holdout), data.observed.end()),
        early_(data, baseline, std::span(data.observed).first(data.observed.size() - holdout),
               family),
        whole_(data, baseline, data.observed, family),
        freedom_(static_cast<double>(std::ssize(data.observed) - baseline.cols() -
                                     (3 * std::ssize(data.media)))) {
    const VectorXd kpi = vector_of(data.kpi);
    const VectorXd centre = whole_.prior_centre();
    const double size = kpi(data.observed).cwiseAbs().mean();
    // The first guess at the noise is too high, and each fit mends it.
    noise_ = size;
    solution_.shapes = centre;
    for (int round = 0; round < 4; ++round) {
      solution_ = whole_.solve(kpi, solution_.shapes, centre, noise_);
      for (const double decay : {0.02, 0.75}) {
        Solver::Solution other = whole_.solve(kpi, whole_.start(decay), centre, noise_);
        if (other.cost < solution_.cost) solution_ = std::move(other);
      }
      noise_ = std::max(std::sqrt(solution_.squares / freedom_), 1e-6 * size);
    }
  }

  const Solver& solver() const { return whole_; }
  const Solver::Solution& solution() const { return solution_; }
  double freedom() const { return freedom_; }

  // Minus twice the logarithm of how likely the fit is, up to a term that the families share.
  double misfit(std::size_t weeks) const {
    return (2 * static_cast<double>(weeks) * std::log(noise_)) + solution_.cost;
  }

  double holdout_error(const VectorXd& kpi) const {
    const VectorXd misses =
        kpi - early_.solve(kpi, solution_.shapes, early_.prior_centre(), noise_).fitted;
    return misses(held_).cwiseAbs().mean();
  }

  Solver::Solution refit(const VectorXd& kpi, const VectorXd& centre) const {
    return whole_.solve(kpi, solution_.shapes, centre, noise_);
  }

 private:
  std::vector<std::size_t> held_;
  Solver early_;
  Solver whole_;
  double freedom_;
  double noise_ = 0;
  Solver::Solution solution_;
};

// Draws noise like a fit's residuals. Blocks of them would break their runs at each joint, so the
// part of each that follows from the last is taken out first, and put back after the draw.
class NoiseResampler {
 public:
  // A fit leaves its residuals only `freedom` degrees of freedom, which makes them smaller and less
  // alike than the noise was.
  NoiseResampler(const VectorXd& residuals, double freedom) {
    const Index count = residuals.size();
    const double kept = freedom / static_cast<double>(count);
    const double seen = residuals.head(count - 1).dot(residuals.tail(count - 1)) /
                        std::max(residuals.squaredNorm(), std::numeric_limits<double>::min());
    persistence_ = std::clamp(seen + ((1 - kept) * (1 + seen)), 0.0, 0.9);
    shocks_ = residuals;
    shocks_.tail(count - 1) -= persistence_ * residuals.head(count - 1);
    shocks_[0] *= fresh_part();
    shocks_ /= std::sqrt(kept);
  }

  VectorXd draw(std::mt19937_64& random) const {
    const Index count = shocks_.size();
    const auto block = static_cast<Index>(std::ceil(std::cbrt(count)));
    VectorXd noise(count);
    for (Index at = 0, from = 0; at < count; ++at, ++from) {
      if (at % block == 0) from = static_cast<Index>(random() % static_cast<std::size_t>(count));
      const double shock = shocks_[from % count];
      noise[at] = at == 0 ? shock / fresh_part() : (persistence_ * noise[at - 1]) + shock;
    }
    return noise;
  }

 private:
  double fresh_part() const { return std::sqrt(1 - (persistence_ * persistence_)); }

  double persistence_ = 0;  // The correlation of a week's noise with the last week's.
  VectorXd shocks_;
};

// Widens each medium's interval to hold that of `candidate`. Each resample also draws the priors'
// centres, so that doubt about the decays and shapes counts where the data say little of them.
void widen_intervals(const MixData& data, const Candidate& candidate, const MixOptions& options,
                     MixFit& fit, const CallContext& context) {
  const Solver& solver = candidate.solver();
  const VectorXd& fitted = candidate.solution().fitted;
  const NoiseResampler noise(vector_of(data.kpi)(data.observed) - fitted(data.observed),
                             candidate.freedom());
  std::mt19937_64 random(options.seed);
  std::normal_distribution<double> normal;
  std::vector<Series> totals(data.media.size());
  for (int resample = 0; resample < options.resamples; ++resample) {
    context.check();
    VectorXd kpi = fitted;
    kpi(data.observed) += noise.draw(random);
    VectorXd centre = solver.prior_spread();
    for (double& each : centre) each *= normal(random);
    const std::vector<Curve> curves = candidate.refit(kpi, centre + solver.prior_centre()).curves;
    for (std::size_t medium = 0; medium < totals.size(); ++medium)
      totals[medium].push_back(
          data.observed_total(contribution_of(curves[medium], data.media[medium])));
  }
  for (std::size_t medium = 0; medium < totals.size(); ++medium) {
    std::ranges::sort(totals[medium]);
    const std::size_t tail = totals[medium].size() / 20;
    MixFit::Medium& own = fit.media[medium];
    own.low = std::min(totals[medium].at(tail), own.low);
    own.high = std::max(totals[medium].at(totals[medium].size() - 1 - tail), own.high);
  }
}

}  // namespace

MixFit fit_mix(const MixData& data, const MixOptions& options, const CallContext& context) {
  const std::size_t weeks = data.observed.size();
  MixFit fit{.harmonics = options.harmonics.value_or(std::min(static_cast<int>(weeks / 52), 2)),
             .holdout_weeks = weeks / 5};
  const std::size_t parameters =
      2 + (2 * fit.harmonics) + data.controls.size() + (4 * data.media.size());
  if (const std::size_t least = std::max(kLeastWeeks, parameters * 3 / 2); weeks < least) {
    throw unfit(fmt::format("There are too few weeks with a KPI: {}, where this model needs {}.",
                            weeks, least),
                "Take a longer period, or fewer media and controls.");
  }
  standardised({"The KPI", data.kpi}, data);
  const MatrixXd baseline = check_regressors(data, fit);
  const std::array candidates = {Candidate(data, baseline, fit.holdout_weeks, Family::kConcave),
                                 Candidate(data, baseline, fit.holdout_weeks, Family::kHill)};
  for (std::size_t at = 0; at < candidates.size(); ++at)
    fit.holdout_errors.at(at) = candidates.at(at).holdout_error(vector_of(data.kpi));
  fit.family = options.family.value_or(
      fit.holdout_errors[1] < fit.holdout_errors[0] ? Family::kHill : Family::kConcave);

  const Candidate& chosen = candidates.at(static_cast<std::size_t>(fit.family));
  const Solver::Solution& solution = chosen.solution();
  fit.baseline.assign(solution.baseline.begin(), solution.baseline.end());
  const VectorXd seen = vector_of(data.kpi)(data.observed);
  fit.r_squared = 1 - (solution.squares / (seen.array() - seen.mean()).square().sum());
  for (std::size_t medium = 0; medium < data.media.size(); ++medium) {
    Series contribution = contribution_of(solution.curves[medium], data.media[medium]);
    const double total = data.observed_total(contribution);
    fit.media.push_back({solution.curves[medium], std::move(contribution), total, total, total});
  }
  // A short holdout often chooses the wrong family, so the other counts unless the data rule it
  // out.
  for (const Candidate& each : candidates) {
    if (&each == &chosen ||
        (!options.family && each.misfit(weeks) < chosen.misfit(weeks) + kRulingOutMisfit))
      widen_intervals(data, each, options, fit, context);
  }
  return fit;
}

}  // namespace assay::marketing
