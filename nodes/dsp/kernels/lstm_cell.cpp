#include "dsp/kernels/lstm_cell.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "dsp/kernels/lstm_cell.cpp"
#include <hwy/foreach_target.h>

#include "dsp/kernels/simd-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace graphrun::dsp::HWY_NAMESPACE {
namespace {

HWY_INLINE V previous_cell(const LstmStep& step, Index unit) {
    return step.previous_cell != nullptr ? load(step.previous_cell + unit, step.units - unit)
                                         : zero();
}

void forward_kernel(const LstmStep& step, float* output) {
    const Index units = step.units;
    for (Index unit = 0; unit < units; unit += lanes) {
        const Index count = units - unit;
        float* gates = step.gates + unit;
        const V in = sigmoid(load(gates, count));
        const V forget = sigmoid(load(gates + units, count));
        const V candidate = tanh(load(gates + 2 * units, count));
        const V out = sigmoid(load(gates + 3 * units, count));
        const V cell = hn::MulAdd(forget, previous_cell(step, unit), in * candidate);
        store(in, gates, count);
        store(forget, gates + units, count);
        store(candidate, gates + 2 * units, count);
        store(out, gates + 3 * units, count);
        store(cell, step.cell + unit, count);
        store(out * tanh(cell), output + unit, count);
    }
}

HWY_INLINE V sigmoid_slope(V activation) {
    return hn::NegMulAdd(activation, activation, activation);
}
HWY_INLINE V tanh_slope(V activation) { return hn::NegMulAdd(activation, activation, splat(1)); }

void backward_kernel(const LstmStep& step, const float* output_gradient, float* cell_gradient,
                     float* gate_gradient) {
    const Index units = step.units;
    for (Index unit = 0; unit < units; unit += lanes) {
        const Index count = units - unit;
        const float* gates = step.gates + unit;
        const V in = load(gates, count);
        const V forget = load(gates + units, count);
        const V candidate = load(gates + 2 * units, count);
        const V out = load(gates + 3 * units, count);
        const V squashed = tanh(load(step.cell + unit, count));
        const V d_output = load(output_gradient + unit, count);
        const V d_cell =
            hn::MulAdd(d_output * out, tanh_slope(squashed), load(cell_gradient + unit, count));
        float* d_gates = gate_gradient + unit;
        store(d_cell * candidate * sigmoid_slope(in), d_gates, count);
        store(d_cell * previous_cell(step, unit) * sigmoid_slope(forget), d_gates + units, count);
        store(d_cell * in * tanh_slope(candidate), d_gates + 2 * units, count);
        store(d_output * squashed * sigmoid_slope(out), d_gates + 3 * units, count);
        store(d_cell * forget, cell_gradient + unit, count);
    }
}

}  // namespace
}  // namespace graphrun::dsp::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace graphrun::dsp {

HWY_EXPORT(forward_kernel);
HWY_EXPORT(backward_kernel);

void lstm_forward(const LstmStep& step, float* output) {
    HWY_DYNAMIC_DISPATCH(forward_kernel)(step, output);
}

void lstm_backward(const LstmStep& step, const float* output_gradient, float* cell_gradient,
                   float* gate_gradient) {
    HWY_DYNAMIC_DISPATCH(backward_kernel)(step, output_gradient, cell_gradient, gate_gradient);
}

}  // namespace graphrun::dsp
#endif
