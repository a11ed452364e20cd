#pragma once

#include "dsp/matrix.hpp"

namespace graphrun::dsp {

inline constexpr int max_lpc_order = 20;

/// Burg's predictor for each windowed frame: row j - 1 holds a_j of x[n] ~ sum a_j x[n - j].
/// An all-zero frame gives zeros.
Tile burg(const Tile& frames, const Eigen::ArrayXf& window, int order);

/// The roots of z^p - sum a_j z^(p - j) for each column, in no order.
struct Roots {
    Tile re;
    Tile im;
};

Roots predictor_roots(const Tile& predictor);

}  // namespace graphrun::dsp
