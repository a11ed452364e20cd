"""The papers' coordination features in numpy."""

import numpy as np

from peers.driver import Array


def zscore(frames: Array) -> Array:
    return np.asarray((frames - frames.mean(0)) / frames.std(0).clip(1e-9))


def correlation_matrix(frames: Array, max_delay: int = 50) -> Array:
    z, count = zscore(frames), len(frames)
    lagged = [z[: count - delay].T @ z[delay:] / (count - delay) for delay in range(max_delay + 1)]
    return np.stack(lagged, -1).reshape(-1, max_delay + 1)


def eigenspectrum(frames: Array, delays: int = 15, spacing: int = 7) -> Array:
    count = len(frames) - (delays - 1) * spacing
    copies = np.hstack([frames[k * spacing : k * spacing + count] for k in range(delays)])
    return np.linalg.eigvalsh(np.corrcoef(copies, rowvar=False))[::-1]
