#pragma once

#include <Eigen/Core>

namespace graphrun::dsp {

/// The eigenvalues of a positive semi-definite tridiagonal matrix, largest first, to within 1e-11
/// of its norm.
Eigen::ArrayXd tridiagonal_eigenvalues(const Eigen::ArrayXd& diagonal,
                                       const Eigen::ArrayXd& beside);

}  // namespace graphrun::dsp
