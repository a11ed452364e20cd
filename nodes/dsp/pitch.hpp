#pragma once

#include <vector>

#include "dsp/matrix.hpp"

namespace graphrun::dsp {

/// Pitch in Hz of 8 kHz audio, 0 where unvoiced, for frames centred at 10 ms, 20 ms and so on.
/// The method is Boersma's (1993): peaks of the normalised autocorrelation, then the best path.
std::vector<float> track_pitch(Samples audio, Index frames);

}  // namespace graphrun::dsp
