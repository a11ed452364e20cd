#include "dsp/convolution.hpp"

#include <algorithm>

#include "dsp/kernels/gemm.hpp"

namespace graphrun::dsp {

Convolution::Convolution(Shape shape) : shape_(std::move(shape)) {
    const auto& [steps, inputs, filters, taps, stride, is_padded, dilations] = shape_;
    const Index reach = (taps - 1) * std::ranges::max(dilations);
    output_steps_ = ceil_div(std::max<Index>(is_padded ? steps : steps - reach, 0), stride);
    for (Index branch = 0; branch < std::ssize(dilations); ++branch) {
        for (Index tap = 0; tap < taps; ++tap) {
            const Index shift = tap * dilations[branch] - left_padding(dilations[branch]);
            const Index first = ceil_div(std::max<Index>(-shift, 0), stride);
            const Index end =
                std::min(output_steps_, ceil_div(std::max<Index>(steps - shift, 0), stride));
            if (first < end) {
                by_tap_.push_back({end - first, inputs, (first * stride + shift) * inputs,
                                   (branch * taps + tap) * inputs * filters,
                                   first * outputs() + branch * filters});
            }
        }
    }
    const bool is_dense = !is_padded && dilations == std::vector<Index>{1};
    merged_ = is_dense ? std::vector<Span>{{output_steps_, taps * inputs, 0, 0, 0}} : by_tap_;
}

Index Convolution::left_padding(Index dilation) const {
    const Index covered = (output_steps_ - 1) * shape_.stride + (shape_.taps - 1) * dilation + 1;
    return shape_.is_padded ? std::max<Index>(covered - shape_.steps, 0) / 2 : 0;
}

Index Convolution::cost() const {
    Index total = 0;
    for (const Span& span : merged_) {
        total += span.steps * span.depth * shape_.filters;
    }
    return total;
}

void Convolution::forward(Index samples, const float* x, const float* weights, const float* bias,
                          float* y) const {
    for (Index sample = 0; sample < samples; ++sample) {
        Eigen::Map<Matrix>(y, output_steps_, outputs()).rowwise() =
            Eigen::Map<const Row>(bias, outputs());
        for (const Span& span : merged_) {
            multiply({span.steps, shape_.filters, span.depth, x + span.x,
                      shape_.stride * shape_.inputs, 1, weights + span.weights, shape_.filters,
                      y + span.y, outputs(), true});
        }
        x += shape_.steps * shape_.inputs;
        y += output_steps_ * outputs();
    }
}

void Convolution::input_gradient(Index samples, const float* y_gradient, const float* transposed,
                                 float* x_gradient) const {
    for (Index sample = 0; sample < samples; ++sample) {
        std::fill_n(x_gradient, shape_.steps * shape_.inputs, 0.0F);
        for (const Span& span : by_tap_) {
            multiply({span.steps, shape_.inputs, shape_.filters, y_gradient + span.y, outputs(), 1,
                      transposed + span.weights, shape_.inputs, x_gradient + span.x,
                      shape_.stride * shape_.inputs, true});
        }
        x_gradient += shape_.steps * shape_.inputs;
        y_gradient += output_steps_ * outputs();
    }
}

void Convolution::add_gradients(Index samples, const float* x, const float* y_gradient,
                                float* weight_gradient, float* bias_gradient) const {
    constexpr float one = 1;
    multiply({1, outputs(), samples * output_steps_, &one, 0, 0, y_gradient, outputs(),
              bias_gradient, 0, true});
    for (const Span& span : merged_) {
        multiply({span.depth, shape_.filters, span.steps, x + span.x, 1,
                  shape_.stride * shape_.inputs, y_gradient + span.y, outputs(),
                  weight_gradient + span.weights, shape_.filters, true, samples,
                  shape_.steps * shape_.inputs, output_steps_ * outputs()});
    }
}

}  // namespace graphrun::dsp
