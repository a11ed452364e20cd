#pragma once

#include <array>
#include <cstdint>

#include "dsp/matrix.hpp"

/// The 23 low-level descriptors of eGeMAPS (Eyben et al., 2016), written from their definitions.
/// docs/methods.md lists the conventions that were matched to openSMILE's output.
namespace graphrun::dsp::egemaps {

enum Descriptor : std::uint8_t {
    loudness,
    alpha_ratio,
    hammarberg_index,
    slope_low,
    slope_high,
    spectral_flux,
    mfcc1,
    mfcc2,
    mfcc3,
    mfcc4,
    f0,
    jitter,
    shimmer,
    hnr,
    h1_h2,
    h1_a3,
    f1,
    f1_bandwidth,
    f1_amplitude,
    f2,
    f2_amplitude,
    f3,
    f3_amplitude,
    descriptors,
};

inline constexpr std::array<const char*, descriptors> names{"Loudness",
                                                            "alphaRatio",
                                                            "hammarbergIndex",
                                                            "slope0-500",
                                                            "slope500-1500",
                                                            "spectralFlux",
                                                            "mfcc1",
                                                            "mfcc2",
                                                            "mfcc3",
                                                            "mfcc4",
                                                            "F0semitoneFrom27.5Hz",
                                                            "jitterLocal",
                                                            "shimmerLocaldB",
                                                            "HNRdBACF",
                                                            "logRelF0-H1-H2",
                                                            "logRelF0-H1-A3",
                                                            "F1frequency",
                                                            "F1bandwidth",
                                                            "F1amplitudeLogRelF0",
                                                            "F2frequency",
                                                            "F2amplitudeLogRelF0",
                                                            "F3frequency",
                                                            "F3amplitudeLogRelF0"};

/// A frame's short and long windows start together.
struct Framing {
    Framing(double sample_rate, Index samples);

    double rate;
    Index hop;
    Index short_window;
    Index long_window;
    Index frames;
};

inline constexpr double long_window_seconds = 0.06;

/// Frames x descriptors. There must be at least one frame.
Matrix describe(Samples audio, const Framing& framing, bool with_true_formants);

// The parts of `describe`. Each writes its own columns, unsmoothed.

void add_spectral(Samples audio, const Framing& framing, Matrix& tracks);
void add_formants(Samples audio, const Framing& framing, bool are_true, Matrix& tracks);
/// F0 in Hz, HNR and the harmonics' amplitudes. Needs the formants.
void add_harmonic(Samples audio, const Framing& framing, Matrix& tracks);
/// Jitter and shimmer. Needs F0 in Hz.
void add_perturbation(Samples audio, const Framing& framing, Matrix& tracks);

}  // namespace graphrun::dsp::egemaps
