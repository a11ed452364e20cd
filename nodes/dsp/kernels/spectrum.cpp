#include "dsp/kernels/spectrum.hpp"

#include <array>
#include <numbers>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "dsp/kernels/spectrum.cpp"
#include <hwy/foreach_target.h>

#include "dsp/kernels/simd-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace graphrun::dsp::HWY_NAMESPACE {
namespace {

/// Scratch holds complex vectors, each a real and then an imaginary part.
constexpr Index complex_stride = 2 * lanes;

HWY_INLINE Complex get(const float* data, Index i) {
    return {load(data + i * complex_stride), load(data + i * complex_stride + lanes)};
}

HWY_INLINE void put(Complex z, float* data, Index i) {
    store(z.re, data + i * complex_stride);
    store(z.im, data + i * complex_stride + lanes);
}

HWY_INLINE Complex twiddle(const FftPlan& plan, Index k) {
    return {splat(plan.twiddles[k].real()), splat(plan.twiddles[k].imag())};
}

/// Decimation in frequency, two radix-2 stages a pass; the result is in bit-reversed order.
void transform(const FftPlan& plan, float* data, Index count) {
    Index length = count;
    for (; length >= 4; length /= 4) {
        const Index quarter = length / 4;
        for (Index j = 0; j < quarter; ++j) {
            const Complex w1 = twiddle(plan, j * (plan.size / length));
            const Complex w2 = twiddle(plan, 2 * j * (plan.size / length));
            const Complex w3 = w1 * w2;
            for (Index i = j; i < count; i += length) {
                const Complex a = get(data, i);
                const Complex b = get(data, i + quarter);
                const Complex c = get(data, i + 2 * quarter);
                const Complex d = get(data, i + 3 * quarter);
                const Complex turned{b.im - d.im, d.re - b.re};  // -i (b - d)
                put((a + c) + (b + d), data, i);
                put(((a + c) - (b + d)) * w2, data, i + quarter);
                put(((a - c) + turned) * w1, data, i + 2 * quarter);
                put(((a - c) - turned) * w3, data, i + 3 * quarter);
            }
        }
    }
    for (Index i = 0; length == 2 && i < count; i += 2) {
        const Complex a = get(data, i);
        const Complex b = get(data, i + 1);
        put(a + b, data, i);
        put(a - b, data, i + 1);
    }
}

/// Even and odd samples go in as one complex signal of half the length, and are parted afterwards.
void power_kernel(const FftPlan& plan, const Eigen::ArrayXf& window, const float* frames,
                  float* scratch, float* power) {
    const Index half = plan.size / 2;
    for (Index lane = 0; lane < tile_width; lane += lanes) {
        for (Index n = 0; n < plan.size; ++n) {
            store(n < window.size() ? load(frames + n * tile_width + lane) * splat(window[n])
                                    : zero(),
                  scratch + n * lanes);
        }
        transform(plan, scratch, half);
        for (Index k = 0; k <= half / 2; ++k) {
            const Complex z = get(scratch, plan.bit_reversed[k]);
            const Complex mirror = get(scratch, plan.bit_reversed[k == 0 ? 0 : half - k]);
            const Complex even{z.re + mirror.re, z.im - mirror.im};
            const Complex odd = Complex{z.im + mirror.im, mirror.re - z.re} * twiddle(plan, k);
            store(norm(even + odd) * splat(0.25F), power + k * tile_width + lane);
            store(norm(even - odd) * splat(0.25F), power + (half - k) * tile_width + lane);
        }
    }
}

/// The transform across one vector's lanes.
class LaneTransform {
public:
    LaneTransform() {
        for (Index p = 0; p < lanes; ++p) {
            for (Index q = 0; q < lanes; ++q) {
                const auto w =
                    std::polar(1.0, -2 * std::numbers::pi * static_cast<double>(p * q) / lanes);
                matrix_[p * complex_stride + q] = static_cast<float>(w.real());
                matrix_[p * complex_stride + lanes + q] = static_cast<float>(w.imag());
            }
        }
    }

    HWY_INLINE Complex operator()(Complex z) const {
        std::array<float, complex_stride> parts;
        put(z, parts.data(), 0);
        Complex sum{zero(), zero()};
        HWY_UNROLL(16)
        for (Index p = 0; p < lanes; ++p) {
            sum = sum + get(matrix_.data(), p) * Complex{splat(parts[p]), splat(parts[lanes + p])};
        }
        return sum;
    }

private:
    std::array<float, lanes * complex_stride> matrix_;
};

/// One long transform in two steps: lane p holds the samples p, p + lanes, ..., which are
/// transformed down the rows and then across the lanes. The way back is the same, conjugated.
void cut_kernel(std::span<float> signal, Index first_cut) {
    const Index size = std::ssize(signal);
    const Index rows = size / lanes;
    const FftPlan plan(2 * rows);
    Eigen::ArrayXf forward(2 * size);
    Eigen::ArrayXf backward(2 * size);
    for (Index row = 0; row < rows; ++row) {
        put({load(&signal[row * lanes]), zero()}, forward.data(), row);
    }
    transform(plan, forward.data(), rows);

    const LaneTransform across;
    const hn::RebindToSigned<Floats> integers;
    const auto whole = [&](Index number) HWY_ATTR {
        return hn::Set(integers, static_cast<std::int32_t>(number));
    };
    std::array<std::array<double, lanes>, 2> steps;
    std::array<std::array<double, lanes>, 2> turns;
    for (Index p = 0; p < lanes; ++p) {
        const auto step = std::polar(
            1.0, -2 * std::numbers::pi * static_cast<double>(p) / static_cast<double>(size));
        steps[0][p] = step.real();
        steps[1][p] = step.imag();
        turns[0][p] = 1;
        turns[1][p] = 0;
    }
    for (Index k = 0; k < rows; ++k) {
        std::array<float, complex_stride> turn;
        for (Index p = 0; p < lanes; ++p) {
            const double re = turns[0][p];
            const double im = turns[1][p];
            turn[p] = static_cast<float>(re);
            turn[lanes + p] = static_cast<float>(im);
            turns[0][p] = re * steps[0][p] - im * steps[1][p];
            turns[1][p] = re * steps[1][p] + im * steps[0][p];
        }
        const Complex bins =
            across(get(forward.data(), plan.bit_reversed[k]) * get(turn.data(), 0));
        const auto number = hn::Iota(integers, 0) * whole(rows) + whole(k);
        const auto frequency = hn::Min(number, whole(size) - number);
        const Complex kept{
            hn::IfThenElseZero(hn::RebindMask(floats, frequency < whole(first_cut)), bins.re),
            hn::IfThenElseZero(hn::RebindMask(floats, frequency < whole(first_cut - 1)),
                               hn::Neg(bins.im))};
        put(across(kept) * get(turn.data(), 0), backward.data(), k);
    }

    transform(plan, backward.data(), rows);
    for (Index row = 0; row < rows; ++row) {
        store(get(backward.data(), plan.bit_reversed[row]).re * splat(1 / static_cast<float>(size)),
              &signal[row * lanes]);
    }
}

}  // namespace
}  // namespace graphrun::dsp::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace graphrun::dsp {

HWY_EXPORT(power_kernel);
HWY_EXPORT(cut_kernel);

FftPlan::FftPlan(Index real_size) : size(real_size), twiddles(size / 2), bit_reversed(size / 2) {
    const auto half = static_cast<int>(size / 2);
    const std::complex step = std::polar(1.0, -std::numbers::pi / half);
    std::complex<double> turn = 1;
    for (int k = 0; k < half; ++k, turn *= step) {
        twiddles[k] = std::complex<float>(turn);
        bit_reversed[k] = bit_reversed[k / 2] / 2 + (k % 2) * (half / 2);
    }
}

PowerSpectrum::PowerSpectrum(Eigen::ArrayXf window, Index size)
    : plan_(size),
      window_(std::move(window)),
      scratch_(size, tile_width),
      power_(size / 2 + 1, tile_width) {}

Tile& PowerSpectrum::operator()(const Tile& frames) {
    HWY_DYNAMIC_DISPATCH(power_kernel)(plan_, window_, frames.data(), scratch_.data(),
                                       power_.data());
    return power_;
}

void cut_spectrum(std::span<float> signal, Index first_cut) {
    HWY_DYNAMIC_DISPATCH(cut_kernel)(signal, first_cut);
}

}  // namespace graphrun::dsp
#endif
