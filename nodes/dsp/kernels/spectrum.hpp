#pragma once

#include <complex>
#include <vector>

#include "dsp/matrix.hpp"

namespace graphrun::dsp {

/// Tables for complex transforms of length size / 2, and so for real ones of length `size`.
struct FftPlan {
    explicit FftPlan(Index real_size);

    Index size;
    std::vector<std::complex<float>> twiddles;  ///< exp(-2 pi i k / size), k below size / 2.
    std::vector<int> bit_reversed;
};

/// Power spectra of a tile of real frames.
class PowerSpectrum {
public:
    /// `size` is a power of two from 8, and no less than the window.
    PowerSpectrum(Eigen::ArrayXf window, Index size);

    /// Windows and zero-pads each column of `frames`. The result lasts until the next call.
    Tile& operator()(const Tile& frames);

private:
    FftPlan plan_;
    Eigen::ArrayXf window_;
    Tile scratch_;
    Tile power_;
};

/// Takes the whole signal's spectrum, zeroes the bins from `first_cut` on and the imaginary part of
/// the one before, and transforms back. The length is a power of two from 64.
void cut_spectrum(std::span<float> signal, Index first_cut);

}  // namespace graphrun::dsp
