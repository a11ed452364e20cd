#pragma once

#include <vector>

#include "dsp/matrix.hpp"

namespace graphrun::dsp {

/// A 1-D convolution on samples x steps x channels, as matrix products that skip every tap that
/// would meet only padding. Each dilation is a branch, and the branches' outputs lie side by side.
/// Weights are branches x taps x inputs x filters.
class Convolution {
public:
    struct Shape {
        Index steps = 0;
        Index inputs = 0;
        Index filters = 0;  ///< Of each branch.
        Index taps = 1;
        Index stride = 1;
        bool is_padded = true;  ///< Keras's "same" (an odd sample goes right), or else "valid".
        std::vector<Index> dilations{1};
    };

    explicit Convolution(Shape shape);

    const Shape& shape() const { return shape_; }
    Index output_steps() const { return output_steps_; }
    Index outputs() const { return shape_.filters * std::ssize(shape_.dilations); }
    Index left_padding(Index dilation) const;
    /// Multiplications for one sample.
    Index cost() const;

    void forward(Index samples, const float* x, const float* weights, const float* bias,
                 float* y) const;
    /// `transposed` has the weights' last two axes swapped.
    void input_gradient(Index samples, const float* y_gradient, const float* transposed,
                        float* x_gradient) const;
    /// Adds these samples' share.
    void add_gradients(Index samples, const float* x, const float* y_gradient,
                       float* weight_gradient, float* bias_gradient) const;

private:
    /// The output steps in which a tap meets data, as offsets into one sample's arrays.
    struct Span {
        Index steps;
        Index depth;
        Index x;
        Index weights;
        Index y;
    };

    Shape shape_;
    Index output_steps_;
    std::vector<Span> by_tap_;
    std::vector<Span> merged_;  ///< Without padding or dilation, all taps are one deep product.
};

}  // namespace graphrun::dsp
