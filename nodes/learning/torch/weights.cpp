#include "learning/torch/weights.hpp"

#include <ATen/core/grad_mode.h>
#include <torch/csrc/autograd/autograd.h>

#include "common/model_arrays.hpp"

namespace graphrun::learning {
namespace {

void copy_into(const Tensor& tensor, const Value& value, const std::string& name) {
    const at::NoGradGuard untracked;
    const Index cols = tensor.size(-1);
    tensor.copy_(to_tensor(common::model_array(value, name, tensor.numel() / cols, cols))
                     .view(tensor.sizes()));
}

/// Gram-Schmidt on Gaussian rows, which is uniform among matrices with orthonormal rows.
Matrix orthonormal_rows(Index rows, Index cols, Random& random) {
    Matrix matrix =
        Matrix::NullaryExpr(rows, cols, [&] { return static_cast<float>(random.normal()); });
    for (Index row = 0; row < rows; ++row) {
        for (Index earlier = 0; earlier < row; ++earlier) {
            matrix.row(row) -= matrix.row(row).dot(matrix.row(earlier)) * matrix.row(earlier);
        }
        matrix.row(row).normalize();
    }
    return matrix;
}

}  // namespace

Tensor Weights::add(const std::string& name, Index rows, Index cols,
                    const std::function<Matrix()>& initial, bool is_trainable) {
    Tensor tensor = (stored_ != nullptr ? to_tensor(common::model_array(*stored_, name, rows, cols))
                                        : to_tensor(initial()))
                        .to(device_);
    if (!name.ends_with("weights")) {
        tensor = tensor.squeeze(0).clone();
    }
    if (is_trainable && stored_ == nullptr) {
        trainable_.push_back(tensor.requires_grad_());
    }
    return all_[name] = tensor;
}

Tensor Weights::add_row(const std::string& name, Index size, float initial, bool is_trainable) {
    return add(
        name, 1, size, [&] { return Matrix::Constant(1, size, initial).eval(); }, is_trainable);
}

Matrix Weights::glorot(Index rows, Index cols, Index fans) {
    const double limit = std::sqrt(6 / static_cast<double>(fans));
    return Matrix::NullaryExpr(rows, cols,
                               [&] { return static_cast<float>(random_.uniform(-limit, limit)); });
}

Affine Weights::convolution(const std::string& name, const dsp::Convolution::Shape& shape) {
    const Index branches = std::ssize(shape.dilations);
    const Index rows = branches * shape.taps * shape.inputs;
    const auto initial = [&] {
        return glorot(rows, shape.filters, shape.taps * (shape.inputs + shape.filters));
    };
    return {add(name + ".weights", rows, shape.filters, initial),
            add_row(name + ".bias", branches * shape.filters, 0)};
}

Affine Weights::dense(const std::string& name, Index inputs, Index outputs) {
    return convolution(name, {.inputs = inputs, .filters = outputs});
}

BatchNorm Weights::batch_norm(const std::string& name, Index channels) {
    return {add_row(name + ".gain", channels, 1), add_row(name + ".offset", channels, 0),
            add_row(name + ".mean", channels, 0, false),
            add_row(name + ".variance", channels, 1, false)};
}

LstmWeights Weights::lstm(const std::string& name, Index inputs, Index units) {
    const Index width = 4 * units;
    const auto open_forget_gate = [&] {
        Matrix bias = Matrix::Zero(1, width);
        bias.middleCols(units, units).setOnes();
        return bias;
    };
    return {add(name + ".weights", inputs, width,
                [&] { return glorot(inputs, width, inputs + width); }),
            add(name + ".recurrent_weights", units, width,
                [&] { return orthonormal_rows(units, width, random_); }),
            add(name + ".bias", 1, width, open_forget_gate)};
}

void Weights::save(Value& value, const std::string& prefix) const {
    for (const auto& [name, tensor] : all_) {
        value.arrays[prefix + name] = to_matrix(tensor);
    }
}

void Weights::restore(const Value& value, const std::string& prefix) {
    for (const auto& [name, tensor] : all_) {
        copy_into(tensor, value, prefix + name);
    }
}

Adam::Adam(const std::vector<Tensor>& parameters, double weight_decay)
    : parameters_(parameters), weight_decay_(weight_decay) {
    for (const Tensor& parameter : parameters) {
        means_.push_back(at::zeros_like(parameter));
        squares_.push_back(at::zeros_like(parameter));
    }
}

void Adam::step(const Tensor& loss, double rate) {
    constexpr double mean_decay = 0.9;
    constexpr double square_decay = 0.999;
    constexpr double epsilon = 1e-7;
    std::vector<Tensor> gradients = torch::autograd::grad({loss}, parameters_);
    for (Tensor& gradient : gradients) {
        gradient = gradient.contiguous();
    }
    const at::NoGradGuard untracked;
    const auto count = static_cast<double>(++steps_);
    const std::vector counts(parameters_.size(),
                             at::scalar_tensor(count, parameters_[0].options()));
    // Keras adds epsilon before correcting the bias, and libtorch after.
    const double corrected_epsilon = epsilon / std::sqrt(1 - std::pow(square_decay, count));
    at::_fused_adamw_(parameters_, gradients, means_, squares_, {}, counts, rate, mean_decay,
                      square_decay, weight_decay_, corrected_epsilon, false, false);
}

void Adam::save(Value& state) const {
    state.numbers["adam.steps"] = {static_cast<double>(steps_)};
    for (std::size_t i = 0; i < parameters_.size(); ++i) {
        state.arrays["adam.mean" + std::to_string(i)] = to_matrix(means_[i]);
        state.arrays["adam.square" + std::to_string(i)] = to_matrix(squares_[i]);
    }
}

void Adam::restore(const Value& state) {
    steps_ = static_cast<Index>(state.numbers.at("adam.steps").at(0));
    for (std::size_t i = 0; i < parameters_.size(); ++i) {
        copy_into(means_[i], state, "adam.mean" + std::to_string(i));
        copy_into(squares_[i], state, "adam.square" + std::to_string(i));
    }
}

}  // namespace graphrun::learning
