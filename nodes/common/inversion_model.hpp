#pragma once

#include <graphrun/value.hpp>

#include "dsp/inversion.hpp"

/// The model that `inversion_trainer` fits and `speech_inversion` runs.
namespace graphrun::common {

inline constexpr auto inversion_model_type = "inversion_trainer";
inline constexpr int inversion_model_format = 1;

std::string inversion_layer_name(std::size_t layer);

/// Throws if the arrays are not those of a compact inversion network.
std::vector<dsp::Layer> compact_layers(const Value& model);

std::vector<std::string> tract_variable_channels();

}  // namespace graphrun::common
