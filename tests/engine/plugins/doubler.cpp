#include <graphrun/node.hpp>

#ifndef FACTOR
#define FACTOR 2
#endif

#ifdef CALL_UNDEFINED
void defined_nowhere();
#endif

struct Doubler {
    static void describe(graphrun::Description<Doubler>& node) {
#ifdef CALL_UNDEFINED
        defined_nowhere();
#endif
        node.type("doubler").help("Multiplies a signal.");
    }

    graphrun::Segment operator()(const graphrun::Segment& signal) const {
        return signal.with_frames(signal.frames.view() * FACTOR);
    }
};

GRAPHRUN_PLUGIN(registrar) { registrar.add<Doubler>(); }
