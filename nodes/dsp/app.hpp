#pragma once

#include "dsp/matrix.hpp"

namespace graphrun::dsp {

/// Speech inversion and APP work on 8 kHz audio, in 20 ms frames centred at 10 ms, 20 ms, ...
namespace telephone {
inline constexpr double rate = 8000;
inline constexpr Index window = 160;
inline constexpr Index hop = 80;
}  // namespace telephone

/// APP-style analysis, after Deshmukh et al. (2005). Frames x 3: periodic energy, aperiodic energy
/// and pitch in Hz. All are 0 in silence. The audio must fill at least one frame.
Matrix periodic_energies(Samples audio);

}  // namespace graphrun::dsp
