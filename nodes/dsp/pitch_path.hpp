#pragma once

#include <array>
#include <span>
#include <vector>

namespace graphrun::dsp {

/// The best path through each frame's pitch candidates (Viterbi), built frame by frame.
class PitchPath {
public:
    PitchPath(float octave_jump_cost, float voicing_change_cost)
        : octave_jump_cost_(octave_jump_cost), voicing_change_cost_(voicing_change_cost) {}

    /// Adds a voiced candidate to the frame at hand, which keeps only its strongest few.
    void offer(float pitch, float strength);
    void end_frame(float unvoiced_strength);

    /// In Hz, 0 where unvoiced.
    std::vector<float> best() const;

private:
    static constexpr int max_candidates = 9;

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
    };

    float transition_cost(const Candidate& from, const Candidate& to) const;

    float octave_jump_cost_;
    float voicing_change_cost_;
    Frame current_;
    std::vector<Frame> frames_;
};

/// A peak through three equally spaced values, the middle one highest.
struct Peak {
    float offset = 0;  ///< From the middle one.
    float height = 0;
};

Peak parabolic_peak(float before, float middle, float after);

}  // namespace graphrun::dsp
