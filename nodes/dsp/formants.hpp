#pragma once

#include <array>

#include "dsp/kernels/lpc.hpp"

namespace graphrun::dsp {

struct Resonance {
    float frequency = 0;
    float bandwidth = 0;
};

inline constexpr int kept_formants = 3;
using Resonances = std::array<Resonance, kept_formants>;

/// The lowest resonances between `low` and `high` Hz among one column's roots; 0 where there are
/// too few.
Resonances lowest_resonances(const Roots& roots, Index column, float rate, float low, float high);

struct FormantOptions {
    int formants = 5;
    long ceiling = 5500;    ///< Hz.
    double window = 0.025;  ///< Praat's nominal length; the Gaussian window is twice as long.
    double step = 0.01;
    double emphasis_from = 50;  ///< Hz.
};

struct FormantTracks {
    Matrix frequencies;  ///< Frames x 3; no rows if the audio is shorter than the window.
    double start = 0;    ///< The first frame's centre, in seconds.
};

/// Praat's "To Formant (burg)". A frame's missing formants are filled in linearly over time.
FormantTracks burg_formants(Samples audio, long rate, const FormantOptions& options);

}  // namespace graphrun::dsp
