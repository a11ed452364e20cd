#pragma once

#include <format>
#include <graphrun/node.hpp>

#include "common/audio_input.hpp"
#include "common/types.hpp"
#include "dsp/coordination.hpp"

namespace graphrun::coordination {

struct CorrelationMatrix {
    int max_delay = 50;

    static void describe(Description<CorrelationMatrix>& node) {
        node.type("correlation_matrix").output({types::correlations});
        node.help(
            "The channel-delay correlation matrix of paper 1, equation 1. With M channels, "
            "z-scored over "
            "the segment, row i*M+j and column d hold the mean of x_i[t] x_j[t+d].");
        node.param("max_delay", &CorrelationMatrix::max_delay)
            .range(0, 2000)
            .unit("frames")
            .help("The last delay.");
    }

    Segment operator()(const Segment& signal) const {
        constexpr Index max_cells = 1 << 22;
        const Index channels = signal.frames.cols();
        if (channels * channels * (max_delay + 1) > max_cells) {
            throw std::runtime_error(std::format(
                "{} channels give a matrix of more than {} cells; keep fewer with `select`",
                channels, max_cells));
        }
        if (signal.frames.rows() <= max_delay) {
            throw Skip(std::format("{} frames are too few for a delay of {}", signal.frames.rows(),
                                   max_delay));
        }
        return {dsp::channel_delay_correlations(signal.frames.view(), max_delay), 0, signal.start,
                common::numbered("d", 0, max_delay + 1)};
    }
};

}  // namespace graphrun::coordination
