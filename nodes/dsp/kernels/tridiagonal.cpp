#include "dsp/kernels/tridiagonal.hpp"

#include <array>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "dsp/kernels/tridiagonal.cpp"
#include <hwy/foreach_target.h>

#include "dsp/kernels/simd-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace graphrun::dsp::HWY_NAMESPACE {
namespace {

/// Bisection on Sturm counts, one eigenvalue a lane. It does far more arithmetic than the QR
/// algorithm, but none of it waits for a square root.
void bisect_kernel(const double* diagonal, const double* squares, Index size, double bound,
                   double* eigenvalues) {
    constexpr int halvings = 37;
    constexpr Index side_by_side = 4;
    const hn::CappedTag<double, tile_width / 2> doubles;
    using Doubles = hn::Vec<decltype(doubles)>;
    constexpr auto width = static_cast<Index>(hn::MaxLanes(doubles));
    const Doubles one = hn::Set(doubles, 1);
    for (Index first = 0; first < size; first += side_by_side * width) {
        std::array<Doubles, side_by_side> guesses;
        guesses.fill(hn::Set(doubles, bound / 2));
        double step = bound / 2;
        for (int halving = 0; halving < halvings; ++halving) {
            std::array<Doubles, side_by_side> pivots{one, one, one, one};
            std::array<Doubles, side_by_side> above{};
            for (Index i = 0; i < size; ++i) {
                HWY_UNROLL(4)
                for (Index v = 0; v < side_by_side; ++v) {
                    pivots[v] = hn::Set(doubles, diagonal[i]) - guesses[v] -
                                hn::Set(doubles, squares[i]) / pivots[v];
                    above[v] =
                        hn::MaskedAddOr(above[v], pivots[v] >= hn::Zero(doubles), above[v], one);
                }
            }
            step /= 2;
            for (Index v = 0; v < side_by_side; ++v) {
                const auto is_low =
                    above[v] > hn::Iota(doubles, static_cast<double>(first + v * width));
                guesses[v] +=
                    hn::IfThenElse(is_low, hn::Set(doubles, step), hn::Set(doubles, -step));
            }
        }
        for (Index v = 0; v < side_by_side; ++v) {
            hn::StoreU(guesses[v] - hn::Set(doubles, step), doubles,
                       eigenvalues + first + v * width);
        }
    }
}

}  // namespace
}  // namespace graphrun::dsp::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace graphrun::dsp {

HWY_EXPORT(bisect_kernel);

Eigen::ArrayXd tridiagonal_eigenvalues(const Eigen::ArrayXd& diagonal,
                                       const Eigen::ArrayXd& beside) {
    // Never 0, so that a pivot of 0 gives an infinity, which the recurrence survives, and not NaN.
    Eigen::ArrayXd squares(diagonal.size());
    squares << 0, beside.square().max(1e-200);
    const double bound = diagonal.maxCoeff() + 2 * std::sqrt(squares.maxCoeff());
    Eigen::ArrayXd eigenvalues(diagonal.size() + 2 * tile_width);
    HWY_DYNAMIC_DISPATCH(bisect_kernel)(diagonal.data(), squares.data(), diagonal.size(), bound,
                                        eigenvalues.data());
    return eigenvalues.head(diagonal.size()).max(0);
}

}  // namespace graphrun::dsp
#endif
