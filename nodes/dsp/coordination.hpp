#pragma once

#include "dsp/matrix.hpp"

namespace graphrun::dsp {

/// Row i * M + j, column d: the mean over t of z_i[t] z_j[t + d], where z is the z-scored frames.
/// Needs more frames than `max_delay`.
Matrix channel_delay_correlations(MatrixRef frames, Index max_delay);

/// The fewest frames that give a time-delay correlation matrix of full rank.
Index frames_for_full_rank(Index channels, Index delays, Index spacing);

/// Eigenvalues, largest first, of the Pearson correlations among x_c[t - k * spacing] for every
/// channel c and k below `delays`. A constant channel adds zeros.
Row delay_eigenspectrum(MatrixRef frames, Index delays, Index spacing);

}  // namespace graphrun::dsp
