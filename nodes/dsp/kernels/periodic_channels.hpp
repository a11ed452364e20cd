#pragma once

#include <array>

#include "dsp/matrix.hpp"

namespace graphrun::dsp {

/// Sixteen neighbouring channels of a gammatone filterbank at 8 kHz.
struct ChannelGroup {
    using Values = std::array<float, tile_width>;

    Values pole_re{};
    Values pole_im{};
    Values gain{};
    /// 1 where that signal of the channel is tested for a dip, else 0.
    Values tests_envelope{};
    Values tests_waveform{};
    Index advance = 0;  ///< Samples by which the output is moved to undo its delay.
};

/// Filters 8 kHz audio and writes each channel's energy in 20 ms frames, 10 ms apart, negated
/// where the channel is not periodic. `periods` has each frame's period in samples at 4 kHz, or 0.
/// A channel below `silent_share` of the largest energy so far is not tested.
void mark_periodic_channels(Samples audio, const ChannelGroup& group, Samples periods,
                            float silent_share, float* energies, Index energy_stride);

}  // namespace graphrun::dsp
