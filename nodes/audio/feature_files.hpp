#pragma once

#include <graphrun/value.hpp>
#include <string_view>

/// Users' own frames x channels. Both parsers throw, naming the fault, on anything else.
namespace graphrun::audio {

inline constexpr Index max_feature_numbers = 1 << 28;

/// With an optional header of channel names.
Segment parse_feature_table(std::string_view text);

/// A 1-D or 2-D little-endian array of floats or integers.
Matrix parse_npy(std::string_view bytes);

}  // namespace graphrun::audio
