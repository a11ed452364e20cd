#pragma once

#include <algorithm>
#include <graphrun/node.hpp>
#include <vector>

/// The classic signs of psychomotor slowing, from the audio's level alone.
struct Pauses {
    double min_pause = 0.15;
    float silence = 25;
    float syllable_dip = 3;

    static void describe(graphrun::Description<Pauses>& node) {
        node.type("pauses").output({"timing"});
        node.help(
            "Pause rate (a minute), mean pause length (s) and speaking rate (syllables a second "
            "outside pauses). Silence before and after the speech does not count.");
        node.input("audio", graphrun::types::signal);
        node.param("min_pause", &Pauses::min_pause)
            .above(0)
            .unit("s")
            .help("Shorter gaps are part of speech.");
        node.param("silence", &Pauses::silence)
            .above(0)
            .unit("dB")
            .help("How far below loud speech a gap is.");
        node.param("syllable_dip", &Pauses::syllable_dip)
            .above(0)
            .unit("dB")
            .help("The dip in level that parts two syllables.");
    }

    graphrun::Segment operator()(const graphrun::Segment& audio) const {
        const std::vector<float> levels = levels_of(audio);
        const float threshold = levels.empty() ? 0 : loud_level(levels) - silence;
        const auto is_speech = [&](float level) {
            return level > std::max(threshold, floor_level);
        };
        const auto first = std::find_if(levels.begin(), levels.end(), is_speech);
        const auto last = std::find_if(levels.rbegin(), levels.rend(), is_speech).base();
        if (first == levels.end()) {
            throw graphrun::Skip("there is no speech in it");
        }
        double pauses = 0;
        double paused = 0;
        for (auto gap = std::find_if_not(first, last, is_speech); gap != last;) {
            const auto resumed = std::find_if(gap, last, is_speech);
            if (const double length = static_cast<double>(resumed - gap) * step;
                length >= min_pause) {
                ++pauses;
                paused += length;
            }
            gap = std::find_if_not(resumed, last, is_speech);
        }
        const double seconds = static_cast<double>(last - first) * step;
        const Eigen::RowVector3d measures(60 * pauses / seconds, paused / std::max(pauses, 1.0),
                                          count_syllables(levels, threshold) / (seconds - paused));
        return {measures.cast<float>(),
                0,
                audio.start,
                {"pause_rate", "pause_length", "speaking_rate"}};
    }

private:
    static constexpr double step = 0.01;
    static constexpr double window = 0.03;
    static constexpr float floor_level = -100;

    /// In dB, every `step` seconds.
    static std::vector<float> levels_of(const graphrun::Segment& audio) {
        const graphrun::Index length = std::max(std::lround(window * audio.rate), 1L);
        std::vector<float> levels;
        for (graphrun::Index start = 0; start + length <= audio.frames.rows();) {
            const float power = audio.frames.view().middleRows(start, length).squaredNorm() /
                                static_cast<float>(length);
            levels.push_back(10 * std::log10(power + 1e-12F));
            start = std::lround(static_cast<double>(levels.size()) * step * audio.rate);
        }
        return levels;
    }

    /// The 95th percentile, which a click does not move.
    static float loud_level(std::vector<float> levels) {
        const auto loud = levels.begin() + std::ssize(levels) * 95 / 100;
        std::nth_element(levels.begin(), loud, levels.end());
        return *loud;
    }

    /// A syllable is a rise of `syllable_dip` into speech; the next needs a fall as deep first.
    double count_syllables(const std::vector<float>& levels, float threshold) const {
        double syllables = 0;
        bool is_in_syllable = false;
        float extreme = floor_level;
        for (const float level : levels) {
            extreme = is_in_syllable ? std::max(extreme, level) : std::min(extreme, level);
            if (std::abs(level - extreme) >= syllable_dip &&
                (is_in_syllable || level > threshold)) {
                is_in_syllable = !is_in_syllable;
                syllables += is_in_syllable ? 1 : 0;
                extreme = level;
            }
        }
        return syllables;
    }
};
