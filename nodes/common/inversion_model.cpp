#include "common/inversion_model.hpp"

#include <stdexcept>

#include "common/model_arrays.hpp"

namespace graphrun::common {

namespace compact = dsp::compact;

std::string inversion_layer_name(std::size_t layer) { return "layer" + std::to_string(layer); }

std::vector<dsp::Layer> compact_layers(const Value& model) {
    const Index width = model.arrays.at(inversion_layer_name(0) + ".bias").cols();
    std::vector<dsp::Layer> layers;
    for (std::size_t i = 0; i < compact::layers; ++i) {
        const bool is_head = i + 1 == compact::layers;
        const Index inputs = i == 0    ? compact::stem_taps * dsp::inversion_features
                             : is_head ? width
                                       : compact::block_taps * width;
        const Index outputs = is_head ? compact::stride * dsp::tract_variables : width;
        layers.push_back({model_array(model, inversion_layer_name(i) + ".weights", inputs, outputs),
                          model_array(model, inversion_layer_name(i) + ".bias", 1, outputs)});
    }
    return layers;
}

std::vector<std::string> tract_variable_channels() {
    return {dsp::tract_variable_names.begin(), dsp::tract_variable_names.end()};
}

}  // namespace graphrun::common
