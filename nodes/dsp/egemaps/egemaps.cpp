#include "dsp/egemaps/egemaps.hpp"

#include "dsp/frames.hpp"

namespace graphrun::dsp::egemaps {
namespace {

constexpr float semitone_origin = 27.5F;

/// The mean of each frame and its neighbours. From F0 on, a 0 means "none", and is not averaged.
Matrix smoothed(const Matrix& tracks) {
    using Frame = Eigen::Array<float, 1, descriptors>;
    const auto counts = [&](Index t) -> Frame {
        Frame present = tracks.row(t).array().sign().abs();
        present.head(f0).setOnes();
        return present;
    };
    Matrix result(tracks.rows(), descriptors);
    for (Index t = 0; t < tracks.rows(); ++t) {
        const Index before = std::max<Index>(t - 1, 0);
        const Index after = std::min(t + 1, tracks.rows() - 1);
        const Frame own = counts(t);
        result.row(t) = own * (tracks.row(before) + tracks.row(t) + tracks.row(after)).array() /
                        (counts(before) + own + counts(after)).max(1);
    }
    return result;
}

}  // namespace

Framing::Framing(double sample_rate, Index samples)
    : rate(sample_rate),
      hop(std::lround(0.01 * rate)),
      short_window(std::lround(0.02 * rate)),
      long_window(std::lround(long_window_seconds * rate)),
      frames(frame_count(samples, long_window, hop)) {}

Matrix describe(Samples audio, const Framing& framing, bool with_true_formants) {
    Matrix tracks = Matrix::Zero(framing.frames, descriptors);
    add_spectral(audio, framing, tracks);
    add_formants(audio, framing, with_true_formants, tracks);
    add_harmonic(audio, framing, tracks);
    add_perturbation(audio, framing, tracks);
    for (float& pitch : tracks.col(f0)) {
        pitch = pitch > 0 ? 12 * std::log2(pitch / semitone_origin) : 0;
    }
    return smoothed(tracks);
}

}  // namespace graphrun::dsp::egemaps
