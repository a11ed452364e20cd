#pragma once

#include <graphrun/testing.hpp>

#include "support/helpers.hpp"

/// Sounds whose true pitch and formants are known.
namespace graphrun::tests {

using testing::harness;
using testing::Harness;

inline constexpr std::array vowel_formants{650.0, 1250.0, 2550.0};

Segment as_audio(Matrix samples, double rate);
Segment silence(double seconds, double rate);
Segment white_noise(double seconds, double rate, int seed = 0);
Segment tone(double hertz, double seconds, double rate);
/// Harmonics of `pitch` under resonances at `vowel_formants` and above, peaking at 0.5.
Segment vowel(double pitch, double seconds, double rate);

/// Of one channel, leaving out a tenth of the frames at each end.
double inner_median(const Segment& tracks, const std::string& channel);

}  // namespace graphrun::tests
