#pragma once

#include <graphrun/node.hpp>

#include "dsp/scaling.hpp"

namespace graphrun::audio {

struct Normalizer {
    float peak = 1;

    static void describe(Description<Normalizer>& node) {
        node.type("normalizer")
            .cheap()
            .help("Peak normalisation of each segment. Silence stays silence.");
        node.param("peak", &Normalizer::peak).above(0).help("Largest absolute value afterwards.");
    }

    Segment operator()(const Segment& audio) const {
        return audio.with_frames(dsp::scaled_to_peak(audio.frames.view(), peak));
    }
};

}  // namespace graphrun::audio
