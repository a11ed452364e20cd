"""The APP detector as published (Deshmukh et al., 2005), in numba with channels as the SIMD axis.

It looks for dips at every lag every 2.5 ms, and takes the period from their sum over channels.
"""

import numba
import numpy as np
from scipy import ndimage

from peers.driver import Array

CHANNELS = 64  # Four are padding.
SIGNALS = 80  # Envelopes (the waveform below 250 Hz), then the waveforms of 16 channels above that.
LAGS = 80
HOP = 10  # At 4 kHz.
kernel = numba.njit(cache=True, fastmath=True, error_model="numpy")

ERBS = np.geomspace(1 + 0.00437 * 100, 1 + 0.00437 * 3800, 60)
CENTRES = (ERBS - 1) / 0.00437
DECAYS = 2 * np.pi * 1.019 * 24.7 * ERBS / 8000
POLES = np.pad(np.exp(-DECAYS + 2j * np.pi * CENTRES / 8000), (0, 4))
GAINS = np.pad(2 * (1 - np.exp(-DECAYS)) ** 4, (0, 4))
FILTERS = np.stack([POLES.real, POLES.imag, GAINS]).astype("f4")
RESOLVED = int((CENTRES < 250).sum())


@kernel
def filterbank(audio: Array, filters: Array) -> tuple[Array, Array]:
    """The tested signals at 4 kHz, padded by LAGS rows, and each channel's energy in 2.5 ms."""
    steps = len(audio) // 2
    signals = np.zeros((steps + 2 * LAGS, SIGNALS), np.float32)
    energies = np.zeros((steps // HOP + 1, CHANNELS), np.float32)
    re, im = np.zeros((5, CHANNELS), np.float32), np.zeros((5, CHANNELS), np.float32)
    for n in range(2 * steps):
        re[0] = audio[n] + np.float32(1e-15)
        for stage in range(1, 5):
            for c in range(CHANNELS):
                old_re, old_im = re[stage, c], im[stage, c]
                re[stage, c] = re[stage - 1, c] + filters[0, c] * old_re - filters[1, c] * old_im
                im[stage, c] = im[stage - 1, c] + filters[0, c] * old_im + filters[1, c] * old_re
        if n % 2:
            row, energy = signals[LAGS + n // 2], energies[n // 2 // HOP]
            for c in range(CHANNELS):
                row[c] = filters[2, c] * np.sqrt(re[4, c] * re[4, c] + im[4, c] * im[4, c])
                energy[c] += row[c] * row[c]
            for c in range(RESOLVED):
                row[c] = re[4, c]
            for c in range(SIGNALS - CHANNELS):
                row[CHANNELS + c] = re[4, RESOLVED + c]
    return signals, energies[: steps // HOP]


@kernel
def periodic_channels(signals: Array, live: Array) -> Array:
    """Whether each signal's AMDF dips strongly at the frame's period."""
    flat, plane = signals.ravel(), (LAGS + 1) * SIGNALS
    periodic = np.zeros((len(live), SIGNALS), np.bool_)
    history, amdf = np.zeros((8, plane), np.float32), np.zeros(plane, np.float32)
    before, after = np.zeros(plane, np.float32), np.zeros(plane, np.float32)
    dips = np.zeros(plane, np.float32)
    for t in range(len(live)):
        oldest = history[t % 8]
        for lag in range(1, LAGS + 1):
            early = flat[(LAGS + t * HOP - lag // 2) * SIGNALS :]
            late, old, total = (
                early[lag * SIGNALS :],
                oldest[lag * SIGNALS :],
                amdf[lag * SIGNALS :],
            )
            for c in range(SIGNALS):
                block = np.float32(0)
                for n in range(HOP):
                    block += abs(late[n * SIGNALS + c] - early[n * SIGNALS + c])
                total[c] += block - old[c]
                old[c] = block
        if not live[t].any():
            continue
        for lag in range(1, LAGS):
            up, down = lag * SIGNALS, (LAGS - lag) * SIGNALS
            rising, falling = before[up - SIGNALS :], after[down:]
            here, beyond = amdf[up:], amdf[down + SIGNALS :]
            for c in range(SIGNALS):
                rising[SIGNALS + c] = max(rising[c], here[c])
            for c in range(SIGNALS):
                falling[c] = max(falling[SIGNALS + c], beyond[c])
        middle, right = amdf[SIGNALS:], amdf[2 * SIGNALS :]
        left_peaks, right_peaks, strengths = before[SIGNALS:], after[SIGNALS:], dips[SIGNALS:]
        for i in range(plane - 2 * SIGNALS):
            is_dip = (middle[i] < amdf[i]) & (middle[i] <= right[i])
            hull = min(left_peaks[i], right_peaks[i]) + np.float32(1e-20)
            strengths[i] = np.float32(1) - middle[i] / hull if is_dip else np.float32(0)
        by_lag = dips.reshape(LAGS + 1, SIGNALS)
        summary = by_lag @ live[t]
        clusters = summary[7:66] + summary[8:67] + summary[9:68]
        if clusters.max() > 0.15 * max(10, live[t].sum()):
            period = 8 + np.argmax(clusters >= 0.8 * clusters.max())
            for lag in range(period - 1, period + 3):
                for c in range(SIGNALS):
                    periodic[t, c] |= by_lag[lag, c] >= 0.5
    return periodic


def app(audio: Array) -> Array:
    """Periodic and aperiodic shares of 8 kHz audio, at 100 frames a second."""
    signals, energies = filterbank(audio, FILTERS)
    energies = ndimage.uniform_filter1d(energies, 8, axis=0, origin=3)
    totals = energies.sum(1, keepdims=True)
    energies *= (totals > totals.max() / 10**3.5) & (energies > energies.max() / 10**4.5)
    live = np.pad(energies > 0, ((0, 0), (0, SIGNALS - CHANNELS))).astype("f4")
    periodic = periodic_channels(signals, live)
    periodic[:, RESOLVED : RESOLVED + SIGNALS - CHANNELS] |= periodic[:, CHANNELS:]
    parts = np.stack([(energies * periodic[:, :CHANNELS]).sum(1), energies.sum(1)], 1)
    parts = parts[4 : len(parts) // 4 * 4].reshape(-1, 4, 2).sum(1)
    parts[:, 1] -= parts[:, 0]
    return parts / parts.sum(1, keepdims=True).clip(1e-20)
