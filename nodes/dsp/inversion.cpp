#include "dsp/inversion.hpp"

#include <Eigen/LU>

#include "dsp/audio_formats.hpp"
#include "dsp/convolution.hpp"
#include "dsp/kernels/elementwise.hpp"
#include "dsp/kernels/gemm.hpp"
#include "dsp/mfcc.hpp"
#include "dsp/scaling.hpp"

namespace graphrun::dsp {
namespace {

constexpr float energy_range = 11.512925F;  // 50 dB, in nepers of power.

/// The published front end reads 16-bit files, and the rounding shows in quiet frames.
Eigen::ArrayXf as_16_bit(Samples audio) {
    const float peak = as_array(audio).abs().maxCoeff();
    const auto scaled = as_array(audio) / (peak > 0 ? peak : 1) * int16_scale;
    return scaled.min(int16_scale - 1).cast<int>().cast<float>() / int16_scale;
}

Matrix dense(const Layer& layer, MatrixRef x) {
    Matrix y(x.rows(), layer.bias.size());
    // Eigen's replicate() would divide for every element.
    for (auto row : y.rowwise()) {
        row = layer.bias;
    }
    multiply({x.rows(), y.cols(), x.cols(), x.data(), x.outerStride(), 1, layer.weights.data(),
              y.cols(), y.data(), y.cols(), true});
    return y;
}

Matrix convolve_silu(const Layer& layer, const Matrix& x, Index taps, Index stride,
                     Index dilation) {
    const Convolution convolution(
        {x.rows(), x.cols(), layer.bias.size(), taps, stride, true, {dilation}});
    Matrix y(convolution.output_steps(), convolution.outputs());
    convolution.forward(1, x.data(), layer.weights.data(), layer.bias.data(), y.data());
    apply_in_place(Function::silu, numbers_of(y));
    return y;
}

struct KalmanGains {
    Eigen::Vector2d forward;
    Eigen::Matrix2d backward;  ///< From this frame to the one before.
};

const Eigen::Matrix2d& kalman_step() {
    static const Eigen::Matrix2d step{{1, 0.1}, {0, 1}};
    return step;
}

/// The gains do not depend on the data, and settle to rounding well within this many frames.
std::array<KalmanGains, 128> kalman_gains() {
    constexpr double acceleration_variance = 300;
    constexpr double observation_variance = 0.25;
    const Eigen::Matrix2d& step = kalman_step();
    const Eigen::Vector2d push(0.005, 0.1);
    Eigen::Matrix2d covariance = Eigen::Matrix2d::Identity();
    std::array<KalmanGains, 128> all;
    for (KalmanGains& gains : all) {
        const Eigen::Matrix2d prior =
            step * covariance * step.transpose() + acceleration_variance * push * push.transpose();
        gains = {prior.col(0) / (prior(0, 0) + observation_variance),
                 covariance * step.transpose() * prior.inverse()};
        covariance = prior - gains.forward * prior.row(0);
    }
    return all;
}

}  // namespace

Matrix inversion_input(Samples audio) {
    const Eigen::ArrayXf pcm = as_16_bit(audio);
    const Matrix cepstra = mfcc({pcm.data(), audio.size()}, {.preset = MfccPreset::htk});
    Eigen::ArrayXf energy(cepstra.rows());
    for (Index t = 0; t < energy.size(); ++t) {
        energy[t] = pcm.segment(t * telephone::hop, telephone::window).square().sum();
    }
    energy = energy.max(1e-30F).log();
    Matrix features(cepstra.rows(), inversion_features);
    features << cepstra, energy.max(energy.maxCoeff() - energy_range).matrix();
    return zscore(features);
}

Matrix run_published_network(const std::vector<Layer>& layers, MatrixRef input) {
    constexpr Index context = 17;
    constexpr Index context_step = 2;
    constexpr float input_scale = 0.25F;
    constexpr Index block = 288;
    const Index frames = input.rows();
    Matrix tracks(frames, tract_variables);
    for (Index first = 0; first < frames; first += block) {
        Matrix x(std::min(block, frames - first), published_widths.front());
        for (Index row = 0; row < x.rows(); ++row) {
            for (Index k = 0; k < context; ++k) {
                const Index t = first + row + (k - context / 2) * context_step;
                x(row, Eigen::seqN(k, inversion_features, context)) =
                    input_scale * input.row(std::clamp<Index>(t, 0, frames - 1));
            }
        }
        for (const Layer& layer : layers) {
            x = dense(layer, x);
            if (&layer != &layers.back()) {
                apply_in_place(Function::tanh, numbers_of(x));
            }
        }
        // Each variable is followed by two outputs that are not used.
        tracks.middleRows(first, x.rows()) =
            x(Eigen::placeholders::all, Eigen::seqN(0, tract_variables, 3)) / input_scale;
    }
    return tracks;
}

Matrix run_compact_network(const std::vector<Layer>& layers, MatrixRef input) {
    Matrix x = convolve_silu(layers.front(), input, compact::stem_taps, compact::stride, 1);
    for (std::size_t i = 0; i < compact::dilations.size(); ++i) {
        x += convolve_silu(layers[i + 1], x, compact::block_taps, 1, compact::dilations[i]);
    }
    const Matrix pairs = dense(layers.back(), x);
    return Eigen::Map<const Matrix>(pairs.data(), input.rows(), tract_variables);
}

Matrix kalman_smooth(MatrixRef tracks) {
    static const auto all_gains = kalman_gains();
    const auto gains = [&](Index t) -> const KalmanGains& {
        return all_gains[std::min(t, std::ssize(all_gains) - 1)];
    };
    const Eigen::Matrix2d& step = kalman_step();
    const Index columns = tracks.cols();
    // Position and velocity of every column, frame after frame.
    Eigen::Matrix2Xd states(2, tracks.size());
    for (Index t = 0; t < tracks.rows(); ++t) {
        for (Index column = 0; column < columns; ++column) {
            const Eigen::Vector2d prior =
                t == 0 ? Eigen::Vector2d(tracks(0, column), 0)
                       : Eigen::Vector2d(step * states.col((t - 1) * columns + column));
            states.col(t * columns + column) =
                prior + gains(t).forward * (tracks(t, column) - prior[0]);
        }
    }
    for (Index t = tracks.rows() - 2; t >= 0; --t) {
        for (Index i = t * columns; i < (t + 1) * columns; ++i) {
            states.col(i) +=
                (gains(t + 1).backward * (states.col(i + columns) - step * states.col(i))).eval();
        }
    }
    return states.row(0).cast<float>().reshaped<Eigen::RowMajor>(tracks.rows(), columns);
}

}  // namespace graphrun::dsp
