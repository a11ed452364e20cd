#pragma once

#include <vector>

#include "common/utterance.hpp"

namespace graphrun::audio {

inline constexpr int synthesis_rate = 8000;

/// Source-filter speech from overlapping gestures. A higher HAMD score slows the gestures and ties
/// the articulators to one another.
std::vector<float> synthesise(const common::Utterance& utterance);

}  // namespace graphrun::audio
