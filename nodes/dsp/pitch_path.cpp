#include "dsp/pitch_path.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <utility>

namespace graphrun::dsp {

void PitchPath::offer(float pitch, float strength) {
    const bool is_full = current_.count == max_candidates;
    const auto voiced = std::span(current_.candidates).subspan(1);
    Candidate& slot = is_full ? *std::ranges::min_element(voiced, {}, &Candidate::score)
                              : current_.candidates[current_.count++];
    if (!is_full || slot.score < strength) {
        slot = {pitch, std::log2(pitch), strength};
    }
}

float PitchPath::transition_cost(const Candidate& from, const Candidate& to) const {
    return (from.pitch > 0) != (to.pitch > 0)
               ? voicing_change_cost_
               : octave_jump_cost_ * std::abs(from.octave - to.octave);
}

void PitchPath::end_frame(float unvoiced_strength) {
    current_.candidates[0].score = unvoiced_strength;
    for (Candidate& candidate :
         std::span(current_.candidates).first(frames_.empty() ? 0 : current_.count)) {
        const Frame& before = frames_.back();
        float best = std::numeric_limits<float>::lowest();
        for (int i = 0; i < before.count; ++i) {
            // Scores are kept near 0, or hours of audio would use up a float's precision.
            const Candidate& from = before.candidates[i];
            const float score =
                from.score - before.candidates[0].score - transition_cost(from, candidate);
            candidate.previous = score > best ? i : candidate.previous;
            best = std::max(best, score);
        }
        candidate.score += best;
    }
    frames_.push_back(std::exchange(current_, {}));
}

std::vector<float> PitchPath::best() const {
    std::vector<float> pitch(frames_.size());
    const auto last = std::span(frames_.back().candidates).first(frames_.back().count);
    auto chosen = std::ranges::max_element(last, {}, &Candidate::score) - last.begin();
    for (std::size_t t = frames_.size(); t-- > 0;) {
        pitch[t] = frames_[t].candidates[chosen].pitch;
        chosen = frames_[t].candidates[chosen].previous;
    }
    return pitch;
}

Peak parabolic_peak(float before, float middle, float after) {
    const float bend = 2 * middle - before - after;
    const float offset = bend > 0 ? (after - before) / (2 * bend) : 0;
    return {offset, middle + (after - before) * offset / 4};
}

}  // namespace graphrun::dsp
