#pragma once

#include "dsp/matrix.hpp"

namespace graphrun::dsp {

/// One step of one sequence. `gates` holds `units` numbers for each of the input, forget, cell and
/// output gates. `previous_cell` is null at the first step.
struct LstmStep {
    Index units = 0;
    float* gates = nullptr;
    const float* previous_cell = nullptr;
    float* cell = nullptr;
};

/// Turns the gates' inputs into their activations, and writes the cell state and the output.
void lstm_forward(const LstmStep& step, float* output);

/// Writes the gradient of the gates' inputs, and carries `cell_gradient` one step back.
void lstm_backward(const LstmStep& step, const float* output_gradient, float* cell_gradient,
                   float* gate_gradient);

}  // namespace graphrun::dsp
