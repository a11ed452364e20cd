#include "dsp/kernels/lpc.hpp"

#include <array>
#include <cmath>
#include <numbers>
#include <vector>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "dsp/kernels/lpc.cpp"
#include <hwy/foreach_target.h>

#include "dsp/kernels/simd-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace graphrun::dsp::HWY_NAMESPACE {
namespace {

constexpr float tiny = 1e-30F;

/// The sums that give the next reflection coefficient.
struct Correlation {
    V cross = zero();
    V forward_energy = zero();
    V backward_energy = zero();

    HWY_INLINE void add(V forward, V backward) {
        cross = hn::MulAdd(forward, backward, cross);
        forward_energy = hn::MulAdd(forward, forward, forward_energy);
        backward_energy = hn::MulAdd(backward, backward, backward_energy);
    }

    HWY_INLINE V reflection() const {
        return (cross + cross) / hn::Max(forward_energy + backward_energy, splat(tiny));
    }
};

/// Each pass updates both errors and takes the next order's sums, so a frame is read once an order.
void burg_kernel(const float* frames, const float* window, Index length, int order, float* scratch,
                 float* predictor) {
    float* const forward = scratch;
    float* const backward = scratch + length * lanes;
    for (Index lane = 0; lane < tile_width; lane += lanes) {
        Correlation sums;
        V previous = zero();
        for (Index n = 0; n < length; ++n) {
            const V sample = load(frames + n * tile_width + lane) * splat(window[n]);
            store(sample, forward + n * lanes);
            store(sample, backward + n * lanes);
            if (n > 0) {
                sums.add(sample, previous);
            }
            previous = sample;
        }
        std::array<V, max_lpc_order + 1> a{};
        for (int m = 1; m <= order; ++m) {
            const V k = sums.reflection();
            const auto old = a;
            a[m] = k;
            for (int j = 1; j < m; ++j) {
                a[j] = hn::NegMulAdd(k, old[m - j], old[j]);
            }
            // The backward error is kept shifted: slot n - m holds g[n - 1] of order m - 1.
            sums = Correlation();
            for (Index n = m; n < length && m < order; ++n) {
                const V f = load(forward + n * lanes);
                const V g = load(backward + (n - m) * lanes);
                const V next_f = hn::NegMulAdd(k, g, f);
                if (n > m) {
                    sums.add(next_f, previous);
                }
                previous = hn::NegMulAdd(k, f, g);
                store(next_f, forward + n * lanes);
                store(previous, backward + (n - m) * lanes);
            }
        }
        for (int j = 0; j < order; ++j) {
            store(a[j + 1], predictor + j * tile_width + lane);
        }
    }
}

HWY_INLINE Complex reciprocal(Complex z) {
    const V scale = splat(1) / (norm(z) + splat(tiny));
    return {z.re * scale, hn::Neg(z.im) * scale};
}

/// Aberth's method, which moves all roots at once and so needs no branch that differs by frame.
void roots_kernel(const float* predictor, int order, float* re, float* im) {
    constexpr int max_iterations = 50;
    constexpr float settled_step = 1e-4F;
    constexpr double start_radius = 0.92;
    for (Index lane = 0; lane < tile_width; lane += lanes) {
        std::array<Complex, max_lpc_order> z{};
        for (int i = 0; i < order; ++i) {
            // Off the real axis's symmetry, from which conjugate pairs could never turn real.
            const double angle = 2 * std::numbers::pi * (i + 0.37) / order;
            z[i] = {splat(static_cast<float>(start_radius * std::cos(angle))),
                    splat(static_cast<float>(start_radius * std::sin(angle)))};
        }
        for (int iteration = 0; iteration < max_iterations; ++iteration) {
            std::array<Complex, max_lpc_order> repulsion{};
            for (int i = 0; i < order; ++i) {
                for (int j = 0; j < i; ++j) {
                    const Complex push = reciprocal(z[i] - z[j]);
                    repulsion[i] = repulsion[i] + push;
                    repulsion[j] = repulsion[j] - push;
                }
            }
            V largest_step = zero();
            for (int i = 0; i < order; ++i) {
                Complex value{splat(1), zero()};
                Complex slope{zero(), zero()};
                for (int j = 0; j < order; ++j) {
                    const V coefficient = hn::Neg(load(predictor + j * tile_width + lane));
                    slope = multiply_add(slope, z[i], value);
                    value = multiply_add(value, z[i], {coefficient, zero()});
                }
                const Complex step = value * reciprocal(slope - value * repulsion[i]);
                z[i] = z[i] - step;
                // All roots lie within the unit circle; one that strays far would overflow.
                z[i] = {hn::Clamp(z[i].re, splat(-2), splat(2)),
                        hn::Clamp(z[i].im, splat(-2), splat(2))};
                largest_step = hn::Max(largest_step, norm(step));
            }
            if (hn::AllTrue(floats, largest_step < splat(settled_step * settled_step))) {
                break;
            }
        }
        for (int i = 0; i < order; ++i) {
            store(z[i].re, re + i * tile_width + lane);
            store(z[i].im, im + i * tile_width + lane);
        }
    }
}

}  // namespace
}  // namespace graphrun::dsp::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace graphrun::dsp {

HWY_EXPORT(burg_kernel);
HWY_EXPORT(roots_kernel);

Tile burg(const Tile& frames, const Eigen::ArrayXf& window, int order) {
    Tile scratch(2 * frames.rows(), tile_width);
    Tile predictor(order, tile_width);
    HWY_DYNAMIC_DISPATCH(burg_kernel)(frames.data(), window.data(), frames.rows(), order,
                                      scratch.data(), predictor.data());
    return predictor;
}

Roots predictor_roots(const Tile& predictor) {
    Roots roots{predictor, predictor};
    HWY_DYNAMIC_DISPATCH(roots_kernel)(predictor.data(), static_cast<int>(predictor.rows()),
                                       roots.re.data(), roots.im.data());
    return roots;
}

}  // namespace graphrun::dsp
#endif
