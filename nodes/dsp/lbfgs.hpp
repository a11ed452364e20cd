#pragma once

#include <Eigen/Core>
#include <functional>

namespace graphrun::dsp {

/// Returns the value at a point, and writes the gradient there.
using Objective = std::function<double(const Eigen::VectorXd& point, Eigen::VectorXd& gradient)>;

/// Minimises a smooth convex function by L-BFGS, from the origin, until no element of the gradient
/// exceeds `tolerance` or rounding stops all progress.
Eigen::VectorXd minimise(const Objective& objective, Eigen::Index size, double tolerance);

}  // namespace graphrun::dsp
