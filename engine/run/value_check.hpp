#pragma once

#include <graphrun/value.hpp>

namespace graphrun::run {

/// Both throw if a node returned numbers that are not finite, or shapes that do not agree.
void check_segment(const Segment& segment);
void check_value(const Value& value, const std::vector<std::string>& port_types);

}  // namespace graphrun::run
