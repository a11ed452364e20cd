"""Each feature by the tool that researchers use for it, with the papers' settings."""

import warnings
from functools import cache
from typing import Any

import kaldi_native_fbank
import librosa
import numpy as np
import opensmile
import parselmouth

from peers.driver import Array


def librosa_mfcc(audio: Array, rate: int) -> Array:
    window = rate // 50
    coefficients = librosa.feature.mfcc(
        y=audio,
        sr=rate,
        n_mfcc=13,
        n_mels=40,
        n_fft=1 << (window - 1).bit_length(),
        win_length=window,
        hop_length=rate // 100,
        window="hamming",
    )
    return np.asarray(coefficients[1:].T)


def kaldi_mfcc(audio: Array, rate: int) -> Array:
    options = kaldi_native_fbank.MfccOptions()
    options.frame_opts.samp_freq = rate
    options.frame_opts.frame_length_ms = 20
    options.frame_opts.window_type = "hamming"
    options.frame_opts.dither = 0
    options.mel_opts.num_bins = 40
    extractor = kaldi_native_fbank.OnlineMfcc(options)
    extractor.accept_waveform(rate, (audio * 32768).tolist())
    extractor.input_finished()
    return np.array([extractor.get_frame(t) for t in range(extractor.num_frames_ready)])[:, 1:]


def praat_formants(audio: Array, rate: int) -> Any:
    return parselmouth.Sound(audio, rate).to_formant_burg(0.01, 5, 5500, 0.025, 50)


def praat_pitch(audio: Array, rate: int, times: Array) -> Array:
    """Hz at the frames nearest these times: 0 where unvoiced, NaN where Praat has no frame."""
    pitch = parselmouth.Sound(audio, rate).to_pitch_ac(0.01, pitch_floor=60, pitch_ceiling=500)
    padded = np.pad(pitch.selected_array["frequency"], 1, constant_values=np.nan)
    nearest = np.rint((times - pitch.x1) / pitch.dx).astype(int) + 1
    return np.asarray(padded[nearest.clip(0, len(padded) - 1)])


@cache
def smile() -> Any:
    with warnings.catch_warnings(action="ignore"):  # Version 1 is the one with 23 descriptors.
        return opensmile.Smile(
            opensmile.FeatureSet.eGeMAPSv01b, opensmile.FeatureLevel.LowLevelDescriptors
        )


def opensmile_egemaps(audio: Array, rate: int) -> Array:
    return np.asarray(smile()(audio, rate)[0].T)
