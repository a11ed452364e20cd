#include "dsp/kernels/elementwise.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "dsp/kernels/elementwise.cpp"
#include <hwy/foreach_target.h>

#include "dsp/kernels/simd-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace graphrun::dsp::HWY_NAMESPACE {
namespace {

template <Function Which>
void apply_to_all(std::span<float> numbers) {
    const Index count = std::ssize(numbers);
    for (Index i = 0; i < count; i += lanes) {
        V x = load(&numbers[i], count - i);
        if constexpr (Which == Function::tanh) {
            x = tanh(x);
        } else if constexpr (Which == Function::silu) {
            x = x * sigmoid(x);
        } else if constexpr (Which == Function::log) {
            x = hn::Log(floats, x);
        } else if constexpr (Which == Function::exp) {
            x = hn::Exp(floats, x);
        } else {
            x = hn::Sqrt(x);
        }
        store(x, &numbers[i], count - i);
    }
}

void apply_kernel(Function function, std::span<float> numbers) {
    switch (function) {
        case Function::tanh:
            return apply_to_all<Function::tanh>(numbers);
        case Function::silu:
            return apply_to_all<Function::silu>(numbers);
        case Function::log:
            return apply_to_all<Function::log>(numbers);
        case Function::exp:
            return apply_to_all<Function::exp>(numbers);
        case Function::sqrt:
            return apply_to_all<Function::sqrt>(numbers);
    }
}

}  // namespace
}  // namespace graphrun::dsp::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace graphrun::dsp {

HWY_EXPORT(apply_kernel);

void apply_in_place(Function function, std::span<float> numbers) {
    HWY_DYNAMIC_DISPATCH(apply_kernel)(function, numbers);
}

}  // namespace graphrun::dsp
#endif
