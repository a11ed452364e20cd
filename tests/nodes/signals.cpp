#include "nodes/signals.hpp"

#include <complex>

namespace graphrun::tests {

using std::numbers::pi;

Segment as_audio(Matrix samples, double rate) { return {std::move(samples), rate}; }

Segment silence(double seconds, double rate) {
    return as_audio(Matrix::Zero(std::lround(seconds * rate), 1), rate);
}

Segment white_noise(double seconds, double rate, int seed) {
    Random random(seed);
    return as_audio(normal_matrix(std::lround(seconds * rate), 1, random) / 10, rate);
}

Segment tone(double hertz, double seconds, double rate) {
    Matrix samples(std::lround(seconds * rate), 1);
    for (Index n = 0; n < samples.rows(); ++n) {
        samples.data()[n] =
            static_cast<float>(std::sin(2 * pi * hertz * static_cast<double>(n) / rate) / 2);
    }
    return as_audio(samples, rate);
}

Segment vowel(double pitch, double seconds, double rate) {
    std::vector<float> samples(std::lround(seconds * rate));
    for (int harmonic = 1; harmonic * pitch < std::min(rate / 2, 5400.0); ++harmonic) {
        const std::complex<double> s(0, harmonic * pitch);
        std::complex<double> gain = 1.0 / harmonic;
        for (const double formant :
             {vowel_formants[0], vowel_formants[1], vowel_formants[2], 3500.0, 4500.0}) {
            const std::complex<double> pole(-45, formant);
            gain *= std::norm(pole) / ((s - pole) * (s - std::conj(pole)));
        }
        const double amplitude = std::abs(gain);
        const double step = 2 * pi * s.imag() / rate;
        for (double phase = std::arg(gain); float& sample : samples) {
            sample += static_cast<float>(amplitude * std::sin(phase += step));
        }
    }
    const MatrixView view(samples.data(), std::ssize(samples), 1);
    return as_audio(view / (2 * view.cwiseAbs().maxCoeff()), rate);
}

double inner_median(const Segment& tracks, const std::string& channel) {
    const Index column = std::ranges::find(tracks.channels, channel) - tracks.channels.begin();
    REQUIRE(column < tracks.frames.cols());
    const Index edge = tracks.frames.rows() / 10;
    Eigen::VectorXf values =
        tracks.frames.view().col(column).segment(edge, tracks.frames.rows() - 2 * edge);
    std::ranges::sort(values);
    return values[values.size() / 2];
}

}  // namespace graphrun::tests
