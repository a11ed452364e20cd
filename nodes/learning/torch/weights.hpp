#pragma once

#include <graphrun/value.hpp>

#include "learning/torch/operations.hpp"

namespace graphrun::learning {

struct Affine {
    Tensor weights;
    Tensor bias;
};

/// A network's named tensors. New ones start as Keras starts them, from the training's own
/// generator; or all come from a stored model, whose shapes are checked.
class Weights {
public:
    Weights(Random random, at::Device device) : random_(random), device_(device) {}
    explicit Weights(const Value& model) : stored_(&model) {}

    /// Glorot-uniform weights and zero biases.
    Affine convolution(const std::string& name, const dsp::Convolution::Shape& shape);
    Affine dense(const std::string& name, Index inputs, Index outputs);
    BatchNorm batch_norm(const std::string& name, Index channels);
    /// Orthogonal recurrent weights, and a forget bias of 1.
    LstmWeights lstm(const std::string& name, Index inputs, Index units);

    at::Device device() const { return device_; }
    const std::map<std::string, Tensor>& named() const { return all_; }
    const std::vector<Tensor>& trainable() const { return trainable_; }

    /// Both put `prefix` before each name.
    void save(Value& value, const std::string& prefix = "") const;
    void restore(const Value& value, const std::string& prefix = "");

private:
    Tensor add(const std::string& name, Index rows, Index cols,
               const std::function<Matrix()>& initial, bool is_trainable = true);
    Tensor add_row(const std::string& name, Index size, float initial, bool is_trainable = true);
    Matrix glorot(Index rows, Index cols, Index fans);

    const Value* stored_ = nullptr;
    Random random_{0};
    at::Device device_ = at::kCPU;
    std::map<std::string, Tensor> all_;
    std::vector<Tensor> trainable_;
};

/// Adam with Keras's constants, and optional decoupled weight decay.
class Adam {
public:
    explicit Adam(const std::vector<Tensor>& parameters, double weight_decay = 0);

    void step(const Tensor& loss, double rate);
    Index steps() const { return steps_; }

    void save(Value& state) const;
    void restore(const Value& state);

private:
    std::vector<Tensor> parameters_;
    std::vector<Tensor> means_;
    std::vector<Tensor> squares_;
    double weight_decay_;
    Index steps_ = 0;
};

}  // namespace graphrun::learning
