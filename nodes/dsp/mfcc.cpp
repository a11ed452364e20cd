#include "dsp/mfcc.hpp"

#include <limits>
#include <numbers>

#include "dsp/audio_formats.hpp"
#include "dsp/frames.hpp"
#include "dsp/kernels/elementwise.hpp"
#include "dsp/kernels/gemm.hpp"
#include "dsp/kernels/spectrum.hpp"
#include "dsp/mel.hpp"

namespace graphrun::dsp {
namespace {

constexpr float emphasis = 0.97F;
constexpr double htk_lifter = 22;
constexpr double kaldi_lowest_hertz = 20;
constexpr float decibels_a_neper = 10 / std::numbers::ln10_v<float>;
constexpr float librosa_range = 80 / decibels_a_neper;

/// What a toolkit does differently from the others.
struct Conventions {
    Eigen::ArrayXf window;
    Matrix filterbank;
    Matrix transform;
    float floor;
    Index start;  ///< Of the first frame.
    Index frames;
};

Conventions conventions_of(const MfccOptions& o, Index samples, Index fft_size) {
    if (o.preset == MfccPreset::librosa) {
        return {cosine_window(o.window, hamming_alpha, o.window),
                slaney_filterbank(o.bands, fft_size, o.rate),
                cepstral_transform(o.first, o.count, o.bands, 0) * decibels_a_neper,
                1e-10F,
                (fft_size - o.window) / 2 - fft_size / 2,
                1 + samples / o.hop};
    }
    const bool is_kaldi = o.preset == MfccPreset::kaldi;
    Matrix transform = cepstral_transform(o.first, o.count, o.bands, htk_lifter);
    if (!is_kaldi && o.first == 0) {
        transform.row(0) *= std::numbers::sqrt2_v<float>;  // HTK scales c0 like the others.
    }
    return {
        cosine_window(o.window, hamming_alpha, o.window - 1) * int16_scale,
        htk_filterbank(o.bands, fft_size, o.rate, is_kaldi ? kaldi_lowest_hertz : 0, o.rate / 2),
        std::move(transform),
        is_kaldi ? std::numeric_limits<float>::epsilon() : 1,
        0,
        frame_count(samples, o.window, o.hop)};
}

void emphasise(Tile& frames) {
    for (Index n = frames.rows() - 1; n > 0; --n) {
        frames.row(n) -= emphasis * frames.row(n - 1);
    }
    frames.row(0) *= 1 - emphasis;
}

}  // namespace

Matrix mfcc(Samples audio, const MfccOptions& options) {
    const Index fft_size = fft_size_for(options.window);
    const Conventions conventions = conventions_of(options, std::ssize(audio), fft_size);
    PowerSpectrum spectrum(conventions.window, fft_size);
    const Index tiles = ceil_div(conventions.frames, tile_width);

    Tile frames(options.window, tile_width);
    Matrix log_mel(tiles * options.bands, tile_width);
    for (Index tile = 0; tile < tiles; ++tile) {
        const Index first = tile * tile_width;
        fill_tile(audio, conventions.start + first * options.hop, options.hop, frames);
        // Columns past the last frame must not count towards the clip's maximum.
        frames.rightCols(std::max<Index>(first + tile_width - conventions.frames, 0)).setZero();
        if (options.preset == MfccPreset::kaldi) {
            frames.rowwise() -= frames.colwise().mean().eval();
        }
        if (options.preset != MfccPreset::librosa) {
            emphasise(frames);
        }
        Tile& power = spectrum(frames);
        if (options.uses_magnitude) {
            apply_in_place(Function::sqrt, numbers_of(power));
        }
        log_mel.middleRows(tile * options.bands, options.bands) =
            product(conventions.filterbank, power).cwiseMax(conventions.floor);
    }
    apply_in_place(Function::log, numbers_of(log_mel));
    if (options.preset == MfccPreset::librosa) {
        log_mel = log_mel.cwiseMax(log_mel.maxCoeff() - librosa_range);
    }

    Matrix coefficients(conventions.frames, options.count);
    for (Index tile = 0; tile < tiles; ++tile) {
        copy_to_rows(
            product(conventions.transform, log_mel.middleRows(tile * options.bands, options.bands)),
            tile * tile_width, coefficients);
    }
    return coefficients;
}

double first_mfcc_centre(const MfccOptions& options) {
    return options.preset == MfccPreset::librosa ? 0 : static_cast<double>(options.window) / 2;
}

}  // namespace graphrun::dsp
