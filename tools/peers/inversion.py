"""Sivaraman's speech inversion network in PyTorch, behind an HTK front end in numpy."""

from itertools import pairwise
from pathlib import Path

import numba
import numpy as np
import torch
from scipy import fft

from peers.coordination import zscore
from peers.driver import Array

WIDTHS = (221, 512, 512, 512, 18)
# Of each layer's weights and biases in the published pickle.
OFFSETS = ((152, 452800), (454891, 1503507), (1505598, 2554214), (2556304, 2593204))


@numba.njit(cache=True)
def smoothed(tracks: Array) -> Array:
    """A constant-velocity Kalman filter and its backward pass, with the 2 x 2 algebra spelt out."""
    count, columns = tracks.shape
    place, speed = np.empty((count, columns)), np.empty((count, columns))
    back = np.empty((count, 4))
    pp, pv, vv = 1.0, 0.0, 1.0
    for t in range(count):
        a, b, c = pp + 0.2 * pv + 0.01 * vv + 0.0075, pv + 0.1 * vv + 0.15, vv + 3
        u, w, det = pp + 0.1 * pv, pv + 0.1 * vv, a * c - b * b
        back[t] = np.array((u * c - pv * b, pv * a - u * b, w * c - vv * b, vv * a - w * b)) / det
        place_gain, speed_gain = a / (a + 0.25), b / (a + 0.25)
        pp, pv, vv = a - place_gain * a, b - place_gain * b, c - speed_gain * b
        for i in range(columns):
            old_speed = speed[t - 1, i] if t else 0.0
            guess = place[t - 1, i] + 0.1 * old_speed if t else tracks[0, i]
            place[t, i] = guess + place_gain * (tracks[t, i] - guess)
            speed[t, i] = old_speed + speed_gain * (tracks[t, i] - guess)
    for t in range(count - 2, -1, -1):
        for i in range(columns):
            moved = place[t + 1, i] - place[t, i] - 0.1 * speed[t, i]
            hastened = speed[t + 1, i] - speed[t, i]
            place[t, i] += back[t + 1, 0] * moved + back[t + 1, 1] * hastened
            speed[t, i] += back[t + 1, 2] * moved + back[t + 1, 3] * hastened
    return place


class Inversion:
    """With no file the weights are random, which takes the same time."""

    def __init__(self, pickle: Path | None) -> None:
        self.layers = [torch.nn.Linear(*sizes).requires_grad_(False) for sizes in pairwise(WIDTHS)]
        for layer, (weights_at, bias_at) in zip(self.layers, OFFSETS, strict=True):
            if pickle is not None:
                weights = np.fromfile(pickle, "<f4", layer.weight.numel(), offset=weights_at)
                layer.weight.copy_(torch.from_numpy(weights).view(layer.in_features, -1).T)
                bias = np.fromfile(pickle, "<f4", layer.out_features, offset=bias_at)
                layer.bias.copy_(torch.from_numpy(bias))
        bins = np.log1p(np.linspace(0, 4000, 129) / 700)
        edges = np.linspace(0, bins[-1], 42)
        triangles = [np.interp(bins, edges[band : band + 3], [0, 1, 0]) for band in range(40)]
        self.filterbank = np.stack(triangles, 1).astype("f4")
        self.window = np.hamming(160).astype("f4")

    def __call__(self, audio: Array) -> Array:
        """Six tract variables from 8 kHz audio."""
        pcm = (audio / abs(audio).max() * 32768).clip(max=32767).astype("i2").astype("f4")
        frames = np.lib.stride_tricks.sliding_window_view(pcm, 160)[::80]
        emphasised = frames.copy()
        emphasised[:, 1:] -= np.float32(0.97) * frames[:, :-1]
        emphasised[:, 0] *= 0.03
        spectra = fft.rfft(emphasised * self.window, 256)
        mel = (spectra.real**2 + spectra.imag**2) @ self.filterbank
        energy = np.einsum("tn,tn->t", frames, frames)
        energy = np.log(energy.clip(energy.max() / 1e5))
        features = np.column_stack([fft.dct(np.log(mel.clip(1)))[:, 1:13], energy])
        padded = torch.from_numpy(np.pad(zscore(features) / 4, ((16, 16), (0, 0)), "edge"))
        x = padded.unfold(0, 33, 1)[..., ::2].flatten(1)
        for layer in self.layers[:-1]:
            x = layer(x).tanh_()
        return smoothed(4 * self.layers[-1](x)[:, ::3].double().numpy())
