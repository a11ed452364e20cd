#pragma once

#include "dsp/matrix.hpp"

namespace graphrun::dsp {

double htk_mel(double hertz);
double htk_hertz(double mel);

/// Bands x bins: triangles of height 1, linear in HTK's mel scale, from `low` to `high` Hz.
Matrix htk_filterbank(int bands, Index fft_size, double rate, double low, double high);

/// Bands x bins, as librosa: Slaney's scale, triangles linear in Hz, each of unit area.
Matrix slaney_filterbank(int bands, Index fft_size, double rate);

/// Rows `first` onward of the orthonormal DCT-II, each times 1 + (lifter / 2) sin(pi n / lifter)
/// unless `lifter` is 0.
Matrix cepstral_transform(int first, int count, int bands, double lifter);

}  // namespace graphrun::dsp
