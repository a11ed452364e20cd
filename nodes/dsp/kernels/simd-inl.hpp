// Highway compiles each kernel file once for each instruction set, and this header with it.
#if defined(GRAPHRUN_SIMD_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef GRAPHRUN_SIMD_INL
#undef GRAPHRUN_SIMD_INL
#else
#define GRAPHRUN_SIMD_INL
#endif

#include <hwy/contrib/math/math-inl.h>
#include <hwy/highway.h>

#include "dsp/matrix.hpp"

HWY_BEFORE_NAMESPACE();
namespace graphrun::dsp::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

using Floats = hn::CappedTag<float, tile_width>;
using V = hn::Vec<Floats>;
using Mask = hn::Mask<Floats>;
inline constexpr Floats floats;
inline constexpr auto lanes = static_cast<Index>(hn::MaxLanes(floats));

HWY_INLINE V splat(float number) { return hn::Set(floats, number); }
HWY_INLINE V zero() { return hn::Zero(floats); }
HWY_INLINE V load(const float* from) { return hn::LoadU(floats, from); }
HWY_INLINE void store(V vector, float* to) { hn::StoreU(vector, floats, to); }

/// For the end of a row: touches only the first `count` numbers, if those are fewer than a vector.
HWY_INLINE V load(const float* from, Index count) {
    return count >= lanes ? load(from) : hn::LoadN(floats, from, static_cast<std::size_t>(count));
}

HWY_INLINE void store(V vector, float* to, Index count) {
    if (count >= lanes) {
        store(vector, to);
    } else {
        hn::StoreN(vector, floats, to, static_cast<std::size_t>(count));
    }
}

HWY_INLINE V sigmoid(V x) {
    const V bounded = hn::Clamp(x, splat(-80), splat(80));
    return splat(1) / (splat(1) + hn::Exp(floats, hn::Neg(bounded)));
}

HWY_INLINE V tanh(V x) { return hn::MulSub(splat(2), sigmoid(x + x), splat(1)); }

struct Complex {
    V re;
    V im;
};

HWY_INLINE Complex operator+(Complex a, Complex b) { return {a.re + b.re, a.im + b.im}; }
HWY_INLINE Complex operator-(Complex a, Complex b) { return {a.re - b.re, a.im - b.im}; }
HWY_INLINE V norm(Complex z) { return hn::MulAdd(z.re, z.re, z.im * z.im); }

HWY_INLINE Complex operator*(Complex a, Complex b) {
    return {hn::MulSub(a.re, b.re, a.im * b.im), hn::MulAdd(a.re, b.im, a.im * b.re)};
}

/// a * b + c
HWY_INLINE Complex multiply_add(Complex a, Complex b, Complex c) {
    return {hn::NegMulAdd(a.im, b.im, hn::MulAdd(a.re, b.re, c.re)),
            hn::MulAdd(a.re, b.im, hn::MulAdd(a.im, b.re, c.im))};
}

}  // namespace graphrun::dsp::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
