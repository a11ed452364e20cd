#pragma once

#include <vector>

#include "dsp/matrix.hpp"

namespace graphrun::dsp {

/// Resamples as Praat does, which matters to formants because linear prediction sees the band's
/// edge: round(duration x rate) samples centred in the duration, by a sinc 50 samples a side. Going
/// down, the whole sound's spectrum is first cut at the new Nyquist frequency.
std::vector<float> praat_resample(Samples audio, long from_rate, long to_rate);

}  // namespace graphrun::dsp
