#include "dsp/pitch.hpp"

#include <algorithm>
#include <array>
#include <cmath>

#include "dsp/frames.hpp"
#include "dsp/kernels/gemm.hpp"

namespace graphrun::dsp {
namespace {

constexpr float rate = 8000;
constexpr Index hop = 80;
constexpr Index window_length = 400;
constexpr float lowest_pitch = 60;
constexpr float highest_pitch = 500;
constexpr Index lags = static_cast<Index>(rate / lowest_pitch) + 3;

constexpr float voicing_threshold = 0.45F;
constexpr float silence_threshold = 0.03F;
constexpr float octave_cost = 0.01F;
constexpr float octave_jump_cost = 0.35F;
constexpr float voicing_change_cost = 0.14F;
constexpr int max_candidates = 9;

/// The frame's samples fall into this many interleaved phases, which gives the product rows.
constexpr Index phase_count = 8;

struct Candidate {
    float pitch = 0;
    float octave = 0;
    float score = 0;  ///< Its own strength, then that of the best path to it.
    int previous = 0;
};

/// The first candidate is the unvoiced one.
struct Frame {
    std::array<Candidate, max_candidates> candidates;
    int count = 1;

    std::span<Candidate> all() { return std::span(candidates).first(count); }

    void offer(const Candidate& candidate) {
        if (count < max_candidates) {
            candidates[count++] = candidate;
        } else if (auto weakest = std::ranges::min_element(all().subspan(1), {}, &Candidate::score);
                   weakest->score < candidate.score) {
            *weakest = candidate;
        }
    }
};

void add_peaks(const Eigen::ArrayXf& r, Frame& frame) {
    for (auto lag = static_cast<Index>(rate / highest_pitch); lag + 1 < r.size(); ++lag) {
        if (r[lag] > voicing_threshold / 2 && r[lag] > r[lag - 1] && r[lag] >= r[lag + 1]) {
            const Peak peak = parabolic_peak(r[lag - 1], r[lag], r[lag + 1]);
            const float pitch = rate / (static_cast<float>(lag) + peak.offset);
            const float octave = std::log2(pitch / highest_pitch);
            // Dividing by the window's own autocorrelation can overshoot 1; reflect that back.
            const float strength = peak.height > 1 ? 1 / peak.height : peak.height;
            frame.offer({pitch, octave, strength + octave_cost * octave});
        }
    }
}

float transition_cost(const Candidate& from, const Candidate& to) {
    if ((from.pitch > 0) != (to.pitch > 0)) {
        return voicing_change_cost;
    }
    return octave_jump_cost * std::abs(from.octave - to.octave);
}

void extend_paths(Frame& before, Frame& frame) {
    // Scores are kept near 0, or hours of audio would use up a float's precision.
    const float level = before.candidates[0].score;
    for (Candidate& candidate : frame.all()) {
        float best = std::numeric_limits<float>::lowest();
        for (int i = 0; i < before.count; ++i) {
            const Candidate& from = before.candidates[i];
            const float score = from.score - level - transition_cost(from, candidate);
            candidate.previous = score > best ? i : candidate.previous;
            best = std::max(best, score);
        }
        candidate.score += best;
    }
}

}  // namespace

Autocorrelation::Autocorrelation(Index length, Index lags)
    : length_(length),
      lags_(lags),
      phases_(phase_count, ceil_div(lags + phase_count, tile_width) * tile_width) {
    padded_.setZero(length + phase_count + phases_.cols());
}

Eigen::ArrayXf Autocorrelation::operator()() {
    multiply({phase_count, phases_.cols(), ceil_div(length_, phase_count), padded_.data(), 1,
              phase_count, padded_.data(), phase_count, phases_.data(), phases_.cols()});
    Eigen::ArrayXf sums = Eigen::ArrayXf::Zero(lags_);
    for (Index phase = 0; phase < phase_count; ++phase) {
        sums += phases_.row(phase).segment(phase, lags_).array().transpose();
    }
    return sums;
}

Peak parabolic_peak(float before, float middle, float after) {
    const float bend = 2 * middle - before - after;
    const float offset = bend > 0 ? (after - before) / (2 * bend) : 0;
    return {offset, middle + (after - before) * offset / 4};
}

std::vector<float> track_pitch(Samples audio, Index frames) {
    const Eigen::ArrayXf window =
        cosine_window(window_length + 1, hann_alpha, window_length + 1).tail(window_length);
    Autocorrelation autocorrelation(window_length, lags);
    autocorrelation.frame() = window;
    const Eigen::ArrayXf own = autocorrelation();
    const Eigen::ArrayXf correction = own[0] / own;
    const float clip_peak = (as_array(audio) - as_array(audio).mean()).abs().maxCoeff();

    std::vector<Frame> track(frames);
    for (Index t = 0; t < frames; ++t) {
        auto frame = autocorrelation.frame();
        copy_frame(audio, (t + 1) * hop - window_length / 2, frame);
        frame = (frame - frame.mean()) * window;
        const float loudness = clip_peak > 0 ? frame.abs().maxCoeff() / clip_peak : 0;
        const float unvoiced =
            voicing_threshold +
            std::max(0.0F, 2 - loudness * (1 + voicing_threshold) / silence_threshold);
        track[t].candidates[0].score = unvoiced;
        // No voiced candidate can win a frame this quiet, whatever its neighbours.
        if (unvoiced < 1 + 2 * voicing_change_cost) {
            const Eigen::ArrayXf r = autocorrelation();
            add_peaks(r * correction / r[0], track[t]);
        }
        if (t > 0) {
            extend_paths(track[t - 1], track[t]);
        }
    }

    std::vector<float> pitch(frames);
    const auto last = track.back().all();
    auto chosen = std::ranges::max_element(last, {}, &Candidate::score) - last.begin();
    for (Index t = frames - 1; t >= 0; --t) {
        pitch[t] = track[t].candidates[chosen].pitch;
        chosen = track[t].candidates[chosen].previous;
    }
    return pitch;
}

}  // namespace graphrun::dsp
