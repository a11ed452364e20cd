#include "dsp/mel.hpp"

#include <cmath>
#include <numbers>

namespace graphrun::dsp {
namespace {

// Slaney's scale is linear up to 1 kHz (15 mel), and logarithmic above.
constexpr double slaney_knee_hertz = 1000;
constexpr double slaney_knee_mel = 15;

double slaney_step() { return std::log(6.4) / 27; }

double slaney_mel(double hertz) {
    return hertz < slaney_knee_hertz
               ? hertz * slaney_knee_mel / slaney_knee_hertz
               : slaney_knee_mel + std::log(hertz / slaney_knee_hertz) / slaney_step();
}

double slaney_hertz(double mel) {
    return mel < slaney_knee_mel
               ? mel * slaney_knee_hertz / slaney_knee_mel
               : slaney_knee_hertz * std::exp((mel - slaney_knee_mel) * slaney_step());
}

Eigen::ArrayXd bin_frequencies(Index fft_size, double rate) {
    return Eigen::ArrayXd::LinSpaced(fft_size / 2 + 1, 0, rate / 2);
}

Matrix triangles(const Eigen::ArrayXd& edges, const Eigen::ArrayXd& bins) {
    Matrix bank(edges.size() - 2, bins.size());
    for (Index band = 0; band < bank.rows(); ++band) {
        const auto rising = (bins - edges[band]) / (edges[band + 1] - edges[band]);
        const auto falling = (edges[band + 2] - bins) / (edges[band + 2] - edges[band + 1]);
        bank.row(band) = rising.min(falling).max(0).cast<float>().transpose();
    }
    return bank;
}

}  // namespace

double htk_mel(double hertz) { return 1127 * std::log1p(hertz / 700); }

double htk_hertz(double mel) { return 700 * std::expm1(mel / 1127); }

Matrix htk_filterbank(int bands, Index fft_size, double rate, double low, double high) {
    return triangles(Eigen::ArrayXd::LinSpaced(bands + 2, htk_mel(low), htk_mel(high)),
                     bin_frequencies(fft_size, rate).unaryExpr(&htk_mel));
}

Matrix slaney_filterbank(int bands, Index fft_size, double rate) {
    const Eigen::ArrayXd edges =
        Eigen::ArrayXd::LinSpaced(bands + 2, 0, slaney_mel(rate / 2)).unaryExpr(&slaney_hertz);
    const Eigen::VectorXf gains = (2 / (edges.tail(bands) - edges.head(bands))).cast<float>();
    return gains.asDiagonal() * triangles(edges, bin_frequencies(fft_size, rate));
}

Matrix cepstral_transform(int first, int count, int bands, double lifter) {
    using std::numbers::pi;
    Matrix transform(count, bands);
    for (int n = first; n < first + count; ++n) {
        const double lift = lifter > 0 ? 1 + lifter / 2 * std::sin(pi * n / lifter) : 1;
        const double gain = lift * std::sqrt((n == 0 ? 1.0 : 2.0) / bands);
        for (int band = 0; band < bands; ++band) {
            transform(n - first, band) =
                static_cast<float>(gain * std::cos(pi * n * (band + 0.5) / bands));
        }
    }
    return transform;
}

}  // namespace graphrun::dsp
