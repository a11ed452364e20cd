#pragma once

#include <complex>
#include <vector>

#include "dsp/matrix.hpp"

namespace graphrun::dsp {

/// Power spectra of a tile of real frames.
class PowerSpectrum {
public:
    /// `size` is a power of two from 8, and no less than the window.
    PowerSpectrum(Eigen::ArrayXf window, Index size);

    Index bins() const { return plan_.size / 2 + 1; }

    /// Windows and zero-pads each column of `frames`. The result lasts until the next call.
    Tile& operator()(const Tile& frames);

    struct Plan {
        Index size;
        Eigen::ArrayXf window;
        std::vector<std::complex<float>> twiddles;  ///< exp(-2 pi i k / size), k to size / 2.
        std::vector<int> bit_reversed;
    };

private:
    Plan plan_;
    Tile scratch_;
    Tile power_;
};

}  // namespace graphrun::dsp
