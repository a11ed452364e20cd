#pragma once

#include "dsp/matrix.hpp"

namespace graphrun::dsp {

/// Full scale of a 16-bit sample.
inline constexpr float int16_scale = 32768;

/// Speech inversion and APP work on 8 kHz audio, in 20 ms frames centred at 10 ms, 20 ms, ...
namespace telephone {
inline constexpr double rate = 8000;
inline constexpr Index window = 160;
inline constexpr Index hop = 80;
}  // namespace telephone

}  // namespace graphrun::dsp
