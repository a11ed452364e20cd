#include "dsp/pitch.hpp"

#include <algorithm>
#include <cmath>

#include "dsp/audio_formats.hpp"
#include "dsp/frames.hpp"
#include "dsp/kernels/gemm.hpp"
#include "dsp/pitch_path.hpp"

namespace graphrun::dsp {
namespace {

using telephone::hop;

constexpr float rate = telephone::rate;
constexpr Index window_length = 400;
constexpr float lowest_pitch = 60;
constexpr float highest_pitch = 500;
constexpr Index lags = static_cast<Index>(rate / lowest_pitch) + 3;

constexpr float voicing_threshold = 0.45F;
constexpr float silence_threshold = 0.03F;
constexpr float octave_cost = 0.01F;
constexpr float octave_jump_cost = 0.35F;
constexpr float voicing_change_cost = 0.14F;

using Lags = Eigen::Array<float, lags, 1>;

/// A frame's samples fall into interleaved phases, which makes its autocorrelation a matrix
/// product with a row for each phase.
class Autocorrelation {
public:
    auto frame() { return padded_.head(window_length); }

    Lags operator()() {
        multiply({phases, columns, window_length / phases, padded_.data(), 1, phases,
                  padded_.data(), phases, sums_.data(), columns});
        Lags total = Lags::Zero();
        for (Index phase = 0; phase < phases; ++phase) {
            total += sums_.row(phase).segment<lags>(phase).array().transpose();
        }
        return total;
    }

private:
    static constexpr Index phases = 8;
    static constexpr Index columns = lags + phases;

    Eigen::ArrayXf padded_ = Eigen::ArrayXf::Zero(window_length + columns);
    Matrix sums_{phases, columns};
};

void offer_peaks(const Lags& r, PitchPath& path) {
    for (auto lag = static_cast<Index>(rate / highest_pitch); lag + 1 < lags; ++lag) {
        if (r[lag] > voicing_threshold / 2 && r[lag] > r[lag - 1] && r[lag] >= r[lag + 1]) {
            const Peak peak = parabolic_peak(r[lag - 1], r[lag], r[lag + 1]);
            const float pitch = rate / (static_cast<float>(lag) + peak.offset);
            // Dividing by the window's own autocorrelation can overshoot 1; reflect that back.
            const float strength = peak.height > 1 ? 1 / peak.height : peak.height;
            path.offer(pitch, strength + octave_cost * std::log2(pitch / highest_pitch));
        }
    }
}

}  // namespace

std::vector<float> track_pitch(Samples audio, Index frames) {
    static const Eigen::ArrayXf window =
        cosine_window(window_length + 1, hann_alpha, window_length + 1).tail(window_length);
    Autocorrelation autocorrelation;
    autocorrelation.frame() = window;
    const Lags own = autocorrelation();
    const Lags correction = own[0] / own;
    const float clip_peak = (as_array(audio) - as_array(audio).mean()).abs().maxCoeff();

    PitchPath path(octave_jump_cost, voicing_change_cost);
    for (Index t = 0; t < frames; ++t) {
        auto frame = autocorrelation.frame();
        copy_frame(audio, (t + 1) * hop - window_length / 2, frame);
        frame = (frame - frame.mean()) * window;
        const float loudness = clip_peak > 0 ? frame.abs().maxCoeff() / clip_peak : 0;
        const float unvoiced =
            voicing_threshold +
            std::max(0.0F, 2 - loudness * (1 + voicing_threshold) / silence_threshold);
        // No voiced candidate can win a frame this quiet, whatever its neighbours.
        if (unvoiced < 1 + 2 * voicing_change_cost) {
            const Lags r = autocorrelation();
            offer_peaks(r * correction / r[0], path);
        }
        path.end_frame(unvoiced);
    }
    return path.best();
}

}  // namespace graphrun::dsp
