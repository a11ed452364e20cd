#pragma once

#include <vector>

#include "dsp/matrix.hpp"

namespace graphrun::dsp {

/// The lags 0..lags-1 of a frame's autocorrelation.
class Autocorrelation {
public:
    Autocorrelation(Index length, Index lags);

    /// Where to put the frame.
    auto frame() { return padded_.head(length_); }
    Eigen::ArrayXf operator()();

private:
    Index length_;
    Index lags_;
    Eigen::ArrayXf padded_;
    Matrix phases_;
};

/// A peak through three equally spaced values, the middle one highest.
struct Peak {
    float offset = 0;  ///< From the middle one.
    float height = 0;
};

Peak parabolic_peak(float before, float middle, float after);

/// Pitch in Hz of 8 kHz audio, 0 where unvoiced, for frames centred at 10 ms, 20 ms and so on.
/// The method is Boersma's (1993): peaks of the normalised autocorrelation, then the best path.
std::vector<float> track_pitch(Samples audio, Index frames);

}  // namespace graphrun::dsp
