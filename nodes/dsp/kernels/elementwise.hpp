#pragma once

#include <cstdint>

#include "dsp/matrix.hpp"

namespace graphrun::dsp {

enum class Function : std::uint8_t {
    tanh,
    silu,
    log,  ///< Natural; the numbers must be positive.
    exp,
    sqrt,
};

template <class Dense>
std::span<float> numbers_of(Dense& dense) {
    return {dense.data(), static_cast<std::size_t>(dense.size())};
}

void apply_in_place(Function function, std::span<float> numbers);

}  // namespace graphrun::dsp
