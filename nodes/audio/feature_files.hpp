#pragma once

#include <graphrun/value.hpp>
#include <string_view>

/// Users' own frames x channels. Both parsers throw, naming the fault, on anything else.
namespace graphrun::audio {

inline constexpr Index max_feature_numbers = 1 << 28;

/// If there is a header of names, `wanted` picks columns by them; by default all.
Segment parse_feature_table(std::string_view text, const std::vector<std::string>& wanted = {});

/// A 1-D or 2-D little-endian array of floats or integers.
Matrix parse_npy(std::string_view bytes);

}  // namespace graphrun::audio
