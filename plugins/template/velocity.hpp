#pragma once

#include <graphrun/node.hpp>

struct Velocity {
    int lag = 1;

    static void describe(graphrun::Description<Velocity>& node) {
        node.type("velocity").help("How much each channel changes over `lag` frames.");
        node.param("lag", &Velocity::lag).range(1, 100).unit("frames").help("The step.");
    }

    graphrun::Segment operator()(const graphrun::Segment& signal) const {
        const auto x = signal.frames.view();
        if (x.rows() <= lag) {
            throw graphrun::Skip("no longer than the lag");
        }
        return signal.with_frames(x.bottomRows(x.rows() - lag) - x.topRows(x.rows() - lag));
    }
};
