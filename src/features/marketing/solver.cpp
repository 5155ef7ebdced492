#include "features/marketing/solver.h"

#include <Eigen/Cholesky>
#include <algorithm>
#include <cmath>

namespace assay::marketing {
namespace {

using Eigen::Index;
using Eigen::MatrixXd;
using Eigen::VectorXd;

constexpr int kMaxSteps = 60;

// A shape parameter's prior, and its range.
struct Parameter {
  double centre;
  double spread;
  double least;
  double most;
};

// The priors reach past the ends of the ranges, so that no carry-over and no saturation are likely
// values and not just limits.
constexpr Parameter kDecay = {0.35, 0.3, 0, 0.95};
constexpr Parameter kExponent = {0.7, 0.3, 0.1, 1};
// Logarithms: a slope of 1.4, from 0.5 to 4, with half the effect at the usual spend.
constexpr Parameter kLogSlope = {0.35, 0.5, -0.7, 1.4};
constexpr Parameter kLogScale = {0, 0.8, -6, 6};

// One field of each medium's parameters, in the order of a solution's shapes.
VectorXd field_of(double Parameter::* field, Family family, Index media) {
  if (family == Family::kConcave)
    return Eigen::Vector2d(kDecay.*field, kExponent.*field).replicate(media, 1);
  return Eigen::Vector3d(kDecay.*field, kLogSlope.*field, kLogScale.*field).replicate(media, 1);
}

// The one decomposition here: each system is small, symmetric and scaled.
MatrixXd solve_normal(const MatrixXd& gram, const MatrixXd& right) {
  return gram.ldlt().solve(right);
}

// Least squares with no coefficient below 0, by an active set.
VectorXd non_negative(const MatrixXd& gram, const VectorXd& right) {
  VectorXd solution = VectorXd::Zero(right.size());
  std::vector<Index> active;
  for (Index round = 0; round < 4 * right.size(); ++round) {
    VectorXd pull = right - (gram * solution);
    for (const Index each : active) pull[each] = 0;
    Index next = 0;
    if (pull.maxCoeff(&next) <= 1e-12 * right.cwiseAbs().maxCoeff()) break;
    active.push_back(next);
    while (!active.empty()) {
      const VectorXd free = solve_normal(gram(active, active), right(active));
      Index worst = 0;
      if (free.minCoeff(&worst) > 0) {
        solution.setZero();
        solution(active) = free;
        break;
      }
      solution[active[worst]] = 0;
      active.erase(active.begin() + worst);
    }
  }
  return solution;
}

}  // namespace

struct Solver::Trial {
  VectorXd shapes;
  MatrixXd columns;
  VectorXd amplitudes;
  VectorXd residuals;
  double cost = 0;
};

Solver::Solver(const MixData& data, const MatrixXd& baseline, std::span<const std::size_t> weeks,
               Family family)
    : data_(data),
      baseline_(baseline),
      weeks_(weeks.begin(), weeks.end()),
      family_(family),
      media_(std::ssize(data.media)),
      least_(field_of(&Parameter::least, family, media_)),
      most_(field_of(&Parameter::most, family, media_)) {
  for (const Variable& medium : data.media) usual_spend_.push_back(mean_of(medium.values));
  basis_ = baseline(weeks_, Eigen::all);
  inverse_ = solve_normal(basis_.transpose() * basis_, basis_.transpose());
}

VectorXd Solver::prior_centre() const {
  return field_of(&Parameter::centre, family_, media_);
}

VectorXd Solver::prior_spread() const {
  return field_of(&Parameter::spread, family_, media_);
}

VectorXd Solver::start(double decay) const {
  VectorXd shapes = prior_centre();
  for (Index medium = 0; medium < media_; ++medium) shapes[medium * width()] = decay;
  return shapes;
}

Curve Solver::curve_of(const VectorXd& shapes, Index medium) const {
  const Index first = medium * width();
  Curve curve{family_, shapes[first], shapes[first + 1], usual_spend_[medium]};
  if (family_ == Family::kConcave) return curve;
  curve.shape = std::exp(shapes[first + 1]);
  curve.scale *= std::exp(shapes[first + 2]);
  return curve;
}

VectorXd Solver::column_of(const VectorXd& shapes, Index medium) const {
  const Curve curve = curve_of(shapes, medium);
  const Series adstock = adstock_of(data_.media[medium].values, curve.decay);
  VectorXd column(weeks_.size());
  for (Index at = 0; at < column.size(); ++at) column[at] = curve.response(adstock[weeks_[at]]);
  return column - (basis_ * (inverse_ * column));
}

Solver::Trial Solver::attempt(const VectorXd& target, const VectorXd& shapes,
                              const VectorXd& centre, double noise) const {
  Trial trial{shapes.cwiseMax(least_).cwiseMin(most_), MatrixXd(target.size(), media_)};
  for (Index medium = 0; medium < media_; ++medium)
    trial.columns.col(medium) = column_of(trial.shapes, medium);
  trial.amplitudes =
      non_negative(trial.columns.transpose() * trial.columns, trial.columns.transpose() * target);
  trial.residuals = target - (trial.columns * trial.amplitudes);
  trial.cost = (trial.residuals.squaredNorm() / (noise * noise)) +
               (trial.shapes - centre).cwiseQuotient(prior_spread()).squaredNorm();
  return trial;
}

// How the fitted values move with each shape, once the amplitudes have followed.
MatrixXd Solver::jacobian_of(const Trial& trial) const {
  constexpr double kNudge = 1e-5;
  MatrixXd jacobian(trial.columns.rows(), trial.shapes.size());
  std::vector<Index> active;
  for (Index at = 0; at < trial.shapes.size(); ++at) {
    const Index medium = at / width();
    VectorXd nudged = trial.shapes;
    nudged[at] += kNudge;
    jacobian.col(at) = (column_of(nudged, medium) - trial.columns.col(medium)) *
                       (trial.amplitudes[medium] / kNudge);
    if (at % width() == 0 && trial.amplitudes[medium] > 0) active.push_back(medium);
  }
  if (active.empty()) return jacobian;
  const MatrixXd free = trial.columns(Eigen::all, active);
  return jacobian - (free * solve_normal(free.transpose() * free, free.transpose() * jacobian));
}

Solver::Solution Solver::solve(const VectorXd& kpi, const VectorXd& shapes, const VectorXd& centre,
                               double noise) const {
  const VectorXd seen = kpi(weeks_);
  const VectorXd target = seen - (basis_ * (inverse_ * seen));
  const VectorXd precision = prior_spread().cwiseAbs2().cwiseInverse();
  Trial best = attempt(target, shapes, centre, noise);
  double damping = 0.01;
  for (int step = 0; step < kMaxSteps; ++step) {
    const MatrixXd jacobian = jacobian_of(best) / noise;
    MatrixXd gram = jacobian.transpose() * jacobian;
    gram.diagonal() += precision;
    VectorXd pull = (jacobian.transpose() * best.residuals / noise) -
                    precision.cwiseProduct(best.shapes - centre);
    // A shape that is pulled beyond its range stays at the end of it, and the others move alone.
    for (Index at = 0; at < pull.size(); ++at) {
      if (best.shapes[at] != (pull[at] < 0 ? least_ : most_)[at]) continue;
      gram.row(at).setZero();
      gram.col(at).setZero();
      gram(at, at) = 1;
      pull[at] = 0;
    }
    double gain = 0;
    for (; gain <= 0 && damping < 1e6; damping *= gain > 0 ? 0.3 : 5) {
      MatrixXd damped = gram;
      damped.diagonal() *= 1 + damping;
      Trial next = attempt(target, best.shapes + solve_normal(damped, pull), centre, noise);
      gain = std::isfinite(next.cost) ? best.cost - next.cost : 0;
      if (gain > 0) best = std::move(next);
    }
    // The cost is a chi-squared, so this is far below what the data can tell.
    if (gain < 0.005) break;
  }
  return finish(kpi, best);
}

Solver::Solution Solver::finish(const VectorXd& kpi, const Trial& trial) const {
  Solution solution{
      .shapes = trial.shapes, .squares = trial.residuals.squaredNorm(), .cost = trial.cost};
  VectorXd lift = VectorXd::Zero(kpi.size());
  for (Index medium = 0; medium < media_; ++medium) {
    Curve& curve = solution.curves.emplace_back(curve_of(trial.shapes, medium));
    curve.amplitude = trial.amplitudes[medium];
    const Series adstock = adstock_of(data_.media[medium].values, curve.decay);
    for (Index week = 0; week < lift.size(); ++week) lift[week] += curve.response(adstock[week]);
  }
  const VectorXd rest = kpi - lift;
  solution.baseline = baseline_ * (inverse_ * rest(weeks_));
  solution.fitted = solution.baseline + lift;
  return solution;
}

}  // namespace assay::marketing
