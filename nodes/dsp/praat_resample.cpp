#include "dsp/praat_resample.hpp"

#include <numbers>
#include <numeric>

#include "dsp/frames.hpp"
#include "dsp/kernels/elementwise.hpp"
#include "dsp/kernels/gemm.hpp"
#include "dsp/kernels/spectrum.hpp"

namespace graphrun::dsp {
namespace {

using std::numbers::pi;

constexpr Index sinc_depth = 50;
constexpr Index cut_padding = 1000;
/// A longer sound is cut in overlapping pieces, to bound memory. Praat would take it whole.
constexpr Index longest_piece = 1 << 22;
constexpr Index piece_overlap = 1 << 18;

/// The ringing of this sharp cut shows in the formants, so no ordinary filter can stand in for it.
std::vector<float> cut_above(Samples audio, double share_of_band) {
    const Index count = std::ssize(audio);
    const Index size = std::min(fft_size_for(count + 2 * cut_padding), longest_piece);
    const Index margin = count + 2 * cut_padding <= size ? cut_padding : piece_overlap;
    std::vector<float> result;
    Eigen::ArrayXf piece(size);
    for (Index first = 0; first < count; first += size - 2 * margin) {
        copy_frame(audio, first - margin, piece);
        cut_spectrum(numbers_of(piece),
                     static_cast<Index>(share_of_band * static_cast<double>(size)) / 2);
        result.append_range(
            numbers_of(piece).subspan(margin, std::min(size - 2 * margin, count - first)));
    }
    return result;
}

/// Weights of the samples from `sinc_depth - 1` before a place to `sinc_depth` after it.
Eigen::VectorXf sinc_weights(double fraction) {
    Eigen::VectorXf weights(2 * sinc_depth);
    for (Index k = 0; k < weights.size(); ++k) {
        const double angle = pi * (static_cast<double>(k - sinc_depth + 1) - fraction);
        const double taper = 0.5 + 0.5 * std::cos(angle / (sinc_depth + 0.5));
        weights[k] = static_cast<float>(angle == 0 ? 1 : std::sin(angle) / angle * taper);
    }
    return weights;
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
    Eigen::MatrixXf kernels(2 * sinc_depth, phases);
    for (Index phase = 0; phase < phases; ++phase) {
        kernels.col(phase) = sinc_weights(place(phase) - std::floor(place(phase)));
    }
    const auto first_input = [&](Index output) {
        return whole(output % phases) + output / phases * advance - (sinc_depth - 1);
    };

    // A short pattern is repeated until it fills whole vectors.
    const Index repeats = phases < 4 * tile_width ? tile_width / std::gcd(phases, tile_width) : 1;
    const Index period = phases * repeats;
    const Index periods = ceil_div(count, period);
    Eigen::ArrayXf padded(first_input(periods * period) - first_input(0) + kernels.rows());
    copy_frame(ratio < 1 ? Samples(cut_above(audio, ratio)) : audio, first_input(0), padded);
    std::vector<float> output(periods * period);
    for (Index first = 0; first < period; first += tile_width) {
        const Index width = std::min(tile_width, period - first);
        const auto offset = [&](Index column) {
            return first_input(first + column) - first_input(first);
        };
        Tile weights = Tile::Zero(offset(width - 1) + kernels.rows(), tile_width);
        for (Index column = 0; column < width; ++column) {
            weights.col(column).segment(offset(column), kernels.rows()) =
                kernels.col((first + column) % phases);
        }
        multiply({periods, width, weights.rows(), &padded[first_input(first) - first_input(0)],
                  advance * repeats, 1, weights.data(), tile_width, output.data() + first, period});
    }
    output.resize(count);
    return output;
}

}  // namespace graphrun::dsp
