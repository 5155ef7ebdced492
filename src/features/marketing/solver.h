#pragma once

#include <Eigen/Core>

#include "features/marketing/mix.h"

namespace assay::marketing {

// Penalised least squares for one family of curves, over some of the weeks.
//
// The baseline and the amplitudes are linear, so they are solved exactly for each trial of the
// curves' shapes, which Levenberg-Marquardt then moves. Spend that never stops says little of a
// curve's foot, so each shape parameter has a weak normal prior.
class Solver {
 public:
  struct Solution {
    Eigen::VectorXd shapes;
    std::vector<Curve> curves;
    Eigen::VectorXd baseline;  // `baseline` and `fitted` have a value for every week.
    Eigen::VectorXd fitted;
    double squares = 0;  // Of the residuals.
    double cost = 0;
  };

  // `baseline` has a row for each week, and full rank over `weeks`.
  Solver(const MixData& data, const Eigen::MatrixXd& baseline, std::span<const std::size_t> weeks,
         Family family);

  Eigen::VectorXd prior_centre() const;
  Eigen::VectorXd prior_spread() const;
  // prior_centre(), with this decay for each medium.
  Eigen::VectorXd start(double decay) const;

  // `noise` is the residuals' standard deviation, which weighs the data against the prior.
  Solution solve(const Eigen::VectorXd& kpi, const Eigen::VectorXd& shapes,
                 const Eigen::VectorXd& centre, double noise) const;

 private:
  struct Trial;

  Eigen::Index width() const { return family_ == Family::kHill ? 3 : 2; }
  Curve curve_of(const Eigen::VectorXd& shapes, Eigen::Index medium) const;
  // A medium's response in the weeks, less what the baseline could explain.
  Eigen::VectorXd column_of(const Eigen::VectorXd& shapes, Eigen::Index medium) const;
  Trial attempt(const Eigen::VectorXd& target, const Eigen::VectorXd& shapes,
                const Eigen::VectorXd& centre, double noise) const;
  Eigen::MatrixXd jacobian_of(const Trial& trial) const;
  Solution finish(const Eigen::VectorXd& kpi, const Trial& trial) const;

  const MixData& data_;
  const Eigen::MatrixXd& baseline_;
  std::vector<std::size_t> weeks_;
  Family family_;
  Eigen::Index media_;
  Eigen::VectorXd least_;  // The range of each shape.
  Eigen::VectorXd most_;
  Series usual_spend_;
  Eigen::MatrixXd basis_;    // The baseline, in the weeks.
  Eigen::MatrixXd inverse_;  // From values in the weeks to the baseline's coefficients.
};

}  // namespace assay::marketing
