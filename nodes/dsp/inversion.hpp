#pragma once

#include <array>
#include <vector>

#include "dsp/matrix.hpp"

/// Speech inversion: from 8 kHz audio to six vocal tract variables at 100 frames a second.
namespace graphrun::dsp {

inline constexpr std::array tract_variable_names{"LA", "LP", "TBCL", "TBCD", "TTCL", "TTCD"};
inline constexpr Index tract_variables = tract_variable_names.size();
inline constexpr Index inversion_features = 13;

/// Weights are inputs x outputs; a convolution's taps are stacked along the inputs.
struct Layer {
    Matrix weights;
    Row bias;
};

/// The sizes of Sivaraman's network.
inline constexpr std::array<Index, 5> published_widths{221, 512, 512, 512, 18};

/// The project's own network: a strided stem, residual convolutions, and a linear head that gives
/// two frames a step.
namespace compact {
inline constexpr Index stem_taps = 6;
inline constexpr Index stride = 2;
inline constexpr Index block_taps = 3;
inline constexpr std::array<Index, 4> dilations{1, 2, 4, 1};
inline constexpr std::size_t layers = dilations.size() + 2;
}  // namespace compact

/// HTK's c1..c12 and log energy, each z-scored over the clip, which must fill a frame.
Matrix inversion_input(Samples audio);

/// Both give unsmoothed tract variables.
Matrix run_published_network(const std::vector<Layer>& layers, MatrixRef input);
Matrix run_compact_network(const std::vector<Layer>& layers, MatrixRef input);

/// A constant-velocity Kalman filter and Rauch-Tung-Striebel backward pass down each column.
Matrix kalman_smooth(MatrixRef tracks);

}  // namespace graphrun::dsp
