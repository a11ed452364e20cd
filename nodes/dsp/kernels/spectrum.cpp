#include "dsp/kernels/spectrum.hpp"

#include <numbers>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "dsp/kernels/spectrum.cpp"
#include <hwy/foreach_target.h>

#include "dsp/kernels/simd-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace graphrun::dsp::HWY_NAMESPACE {
namespace {

using Plan = PowerSpectrum::Plan;

/// Scratch holds complex vectors, each a real and then an imaginary part.
constexpr Index complex_stride = 2 * lanes;

HWY_INLINE Complex get(const float* data, Index i) {
    return {load(data + i * complex_stride), load(data + i * complex_stride + lanes)};
}

HWY_INLINE void put(Complex z, float* data, Index i) {
    store(z.re, data + i * complex_stride);
    store(z.im, data + i * complex_stride + lanes);
}

HWY_INLINE Complex twiddle(const Plan& plan, Index k) {
    return {splat(plan.twiddles[k].real()), splat(plan.twiddles[k].imag())};
}

/// Decimation in frequency, two radix-2 stages a pass; the result is in bit-reversed order.
void transform(const Plan& plan, float* data, Index count) {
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
void power_kernel(const Plan& plan, const float* frames, float* scratch, float* power) {
    const Index half = plan.size / 2;
    for (Index lane = 0; lane < tile_width; lane += lanes) {
        for (Index n = 0; n < plan.size; ++n) {
            store(n < plan.window.size()
                      ? load(frames + n * tile_width + lane) * splat(plan.window[n])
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

}  // namespace
}  // namespace graphrun::dsp::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace graphrun::dsp {

HWY_EXPORT(power_kernel);

PowerSpectrum::PowerSpectrum(Eigen::ArrayXf window, Index size)
    : plan_{size, std::move(window)}, scratch_(size, tile_width), power_(size / 2 + 1, tile_width) {
    const auto half = static_cast<int>(size / 2);
    plan_.bit_reversed.resize(half);
    for (int k = 0; k < half; ++k) {
        plan_.twiddles.emplace_back(std::polar(1.0, -std::numbers::pi * k / half));
        plan_.bit_reversed[k] = plan_.bit_reversed[k / 2] / 2 + (k % 2) * (half / 2);
    }
}

Tile& PowerSpectrum::operator()(const Tile& frames) {
    HWY_DYNAMIC_DISPATCH(power_kernel)(plan_, frames.data(), scratch_.data(), power_.data());
    return power_;
}

}  // namespace graphrun::dsp
#endif
