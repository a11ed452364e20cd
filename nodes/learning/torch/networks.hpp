#pragma once

#include "learning/settings.hpp"
#include "learning/torch/weights.hpp"

namespace graphrun::learning {

/// Each example is steps x channels.
using Batch = std::span<const Array>;

struct Output {
    Tensor logits;
    Tensor embedding;
};

class Network {
public:
    virtual ~Network() = default;

    virtual Output forward(const Pass& pass, Batch batch) const = 0;
    /// The l2 term of the loss.
    virtual Tensor penalty() const = 0;
};

/// How a CNN's input is standardised: by cell (steps x channels) or by channel (one row).
struct InputScaling {
    Index steps = 0;
    Matrix mean;
    Matrix scale;
};

std::unique_ptr<Network> make_network(const DilatedCnnSettings& settings, InputScaling scaling,
                                      Index classes, Weights& weights);
std::unique_ptr<Network> make_network(const BaselineCnnSettings& settings, InputScaling scaling,
                                      Index classes, Weights& weights);
std::unique_ptr<Network> make_network(const LstmSettings& settings, Index inputs, Index classes,
                                      Weights& weights);

}  // namespace graphrun::learning
