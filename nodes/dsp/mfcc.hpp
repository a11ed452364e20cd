#pragma once

#include <cstdint>

#include "dsp/matrix.hpp"

namespace graphrun::dsp {

enum class MfccPreset : std::uint8_t { librosa, htk, kaldi };

struct MfccOptions {
    MfccPreset preset = MfccPreset::librosa;
    double rate = 8000;
    Index window = 160;  ///< Samples, as is the hop.
    Index hop = 80;
    int bands = 40;
    int first = 1;  ///< The first coefficient kept.
    int count = 12;
    bool uses_magnitude = false;  ///< In place of power.
};

/// Frames x coefficients, from samples in [-1, 1] that fill at least one window.
Matrix mfcc(Samples audio, const MfccOptions& options);

/// The first frame's centre, in samples.
double first_mfcc_centre(const MfccOptions& options);

}  // namespace graphrun::dsp
