#pragma once

#include <graphrun/node.hpp>

#include "common/inversion_model.hpp"
#include "learning/backend.hpp"

namespace graphrun::learning {

struct InversionTrainer : InversionSettings {
    static void describe(Description<InversionTrainer>& node) {
        node.type(common::inversion_model_type).model_format(common::inversion_model_format);
        depend_on_backend(node.output({types::signal}).cheap().seeded());
        node.help(
            "Trains a compact speech inversion model to follow given tract variables. The file "
            "that it "
            "leaves in the run's model/ folder suits speech_inversion's `model`.");
        node.input("data", types::signal).help("From inversion_features.");
        node.input("target", types::signal).help("Smoothed tract variables, frame for frame.");
        node.input("split", types::split).reads({Field::speaker});
        node.param("channels", &InversionTrainer::channels)
            .range(4, 1024)
            .help("Width of the network.");
        node.param("steps", &InversionTrainer::steps)
            .range(1, 1e7)
            .help("Updates, over which the rate falls linearly to 0.");
        node.param("batch_size", &InversionTrainer::batch_size)
            .range(1, 1024)
            .help("Crops in an update.");
        node.param("crop", &InversionTrainer::crop)
            .range(64, 2048)
            .unit("frames")
            .help("Shorter segments are not trained on.");
        node.param("learning_rate", &InversionTrainer::learning_rate)
            .above(0)
            .help("AdamW's, at its highest.");
    }

    Value fit(Examples train, Examples /*validation*/, const Context& context) const {
        return backend().fit(static_cast<const InversionSettings&>(*this), train, context);
    }

    Value apply(const Model& model, const Value& item) const {
        const auto& layers = model.prepared([&] { return common::compact_layers(model.value()); });
        Value value;
        for (const Segment& input : item.segments) {
            if (input.frames.cols() != dsp::inversion_features) {
                throw std::runtime_error("its data must come from inversion_features");
            }
            value.segments.push_back(
                {dsp::kalman_smooth(dsp::run_compact_network(layers, input.frames.view())),
                 input.rate, input.start, common::tract_variable_channels()});
        }
        return value;
    }
};

}  // namespace graphrun::learning
