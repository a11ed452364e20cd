#include "dsp/praat_resample.hpp"

#include <numbers>
#include <numeric>

#include "dsp/frames.hpp"
#include "dsp/kernels/gemm.hpp"

namespace graphrun::dsp {
namespace {

using std::numbers::pi;

constexpr Index sinc_depth = 50;
constexpr double cut_seconds = 0.05;

double sinc(double x) { return x == 0 ? 1 : std::sin(pi * x) / (pi * x); }

/// Taps -reach..reach of the low-pass, with zeros around them for the interpolator to slide over.
Eigen::ArrayXf padded_low_pass(double ratio, Index reach) {
    Eigen::ArrayXf taps = Eigen::ArrayXf::Zero(2 * reach + 1 + 4 * sinc_depth);
    for (Index n = -reach; n <= reach; ++n) {
        const double place = static_cast<double>(n) / static_cast<double>(reach + 1);
        const double taper = 1 - place * place * place * place;
        taps[2 * sinc_depth + reach + n] =
            static_cast<float>(ratio * sinc(ratio * static_cast<double>(n)) * taper);
    }
    return taps;
}

/// One row for each fraction: weights of the input samples from `reach + sinc_depth - 1` before
/// the output's place to `reach + sinc_depth` after it.
Matrix kernels_for(const std::vector<double>& fractions, double ratio, Index reach) {
    Matrix reversed(std::ssize(fractions), 2 * sinc_depth);
    for (Index row = 0; row < reversed.rows(); ++row) {
        for (Index k = 0; k < 2 * sinc_depth; ++k) {
            const double offset = static_cast<double>(sinc_depth - k) - fractions[row];
            const double taper = 0.5 + 0.5 * std::cos(pi * offset / (sinc_depth + 0.5));
            reversed(row, k) = static_cast<float>(sinc(offset) * taper);
        }
    }
    const Eigen::ArrayXf low_pass = padded_low_pass(std::min(ratio, 1.0), reach);
    Matrix kernels(reversed.rows(), 2 * (reach + sinc_depth));
    multiply({kernels.rows(), kernels.cols(), reversed.cols(), reversed.data(), reversed.cols(), 1,
              low_pass.data() + 1, 1, kernels.data(), kernels.cols()});
    return kernels;
}

}  // namespace

std::vector<float> praat_resample(Samples audio, long from_rate, long to_rate) {
    if (from_rate == to_rate) {
        return {audio.begin(), audio.end()};
    }
    const double ratio = static_cast<double>(to_rate) / static_cast<double>(from_rate);
    const auto inputs = static_cast<double>(audio.size());
    const Index count = std::lround(inputs * ratio);
    const double first_place = (inputs - 1 - static_cast<double>(count - 1) / ratio) / 2;
    const auto place = [&](Index output) {
        return first_place + static_cast<double>(output) / ratio;
    };
    const auto whole = [&](Index output) { return static_cast<Index>(std::floor(place(output))); };

    // Outputs fall between inputs in a pattern that repeats, so each phase has one kernel.
    const Index phases = to_rate / std::gcd(from_rate, to_rate);
    const Index advance = from_rate / std::gcd(from_rate, to_rate);
    std::vector<double> fractions(phases);
    for (Index phase = 0; phase < phases; ++phase) {
        fractions[phase] = place(phase) - std::floor(place(phase));
    }
    const Index reach = ratio < 1 ? std::lround(cut_seconds * static_cast<double>(from_rate)) : 0;
    const Matrix kernels = kernels_for(fractions, ratio, reach);
    const auto first_input = [&](Index output) {
        return whole(output % phases) + output / phases * advance - (reach + sinc_depth - 1);
    };

    // A short pattern is repeated until it fills whole vectors.
    const Index repeats = phases < 4 * tile_width ? tile_width / std::gcd(phases, tile_width) : 1;
    const Index period = phases * repeats;
    const Index periods = ceil_div(count, period);
    Eigen::ArrayXf padded(first_input(periods * period) - first_input(0) + kernels.cols());
    copy_frame(audio, first_input(0), padded);
    std::vector<float> output(periods * period);
    for (Index first = 0; first < period; first += tile_width) {
        const Index width = std::min(tile_width, period - first);
        const auto offset = [&](Index column) {
            return first_input(first + column) - first_input(first);
        };
        Tile weights = Tile::Zero(offset(width - 1) + kernels.cols(), tile_width);
        for (Index column = 0; column < width; ++column) {
            weights.col(column).segment(offset(column), kernels.cols()) =
                kernels.row((first + column) % phases);
        }
        multiply({periods, width, weights.rows(), &padded[first_input(first) - first_input(0)],
                  advance * repeats, 1, weights.data(), tile_width, output.data() + first, period});
    }
    output.resize(count);
    return output;
}

}  // namespace graphrun::dsp
