"""Paper 1's main job in Python, for timing: python -m peers.pipeline MANIFEST EPOCHS [WEIGHTS].

The manifest has path, label (0 to 2) and split. Extraction uses a process for each core.
"""

import multiprocessing
import os
import sys
from functools import cache
from pathlib import Path

import numpy as np
import soundfile
import torch
from threadpoolctl import threadpool_limits

from peers import networks
from peers.app import app
from peers.coordination import correlation_matrix
from peers.driver import Array, read_rows
from peers.inversion import Inversion

RATE = 8000


@cache
def inversion() -> Inversion:
    return Inversion(Path(sys.argv[3]) if len(sys.argv) > 3 else None)


def segments(audio: Array, is_test: bool) -> list[Array]:
    if is_test:
        counts = range(1, len(audio) // (10 * RATE) + 1)
        return np.array_split(audio, min(counts, key=lambda n: abs(len(audio) / n - 20 * RATE)))
    starts = range(0, max(len(audio) - 20 * RATE, 0) + 1, 5 * RATE)
    return [audio[start : start + 20 * RATE] for start in starts]


def extract(row: dict[str, str]) -> Array:
    audio, _ = soundfile.read(row["path"], dtype="float32")
    matrices = []
    for segment in segments(audio, row["split"] == "test"):
        peaked = segment / abs(segment).max()
        tvs, glottal = inversion()(peaked), app(peaked)
        frames = min(len(tvs), len(glottal))
        matrices.append(correlation_matrix(np.hstack([tvs[:frames], glottal[:frames]], dtype="f4")))
    return np.stack(matrices)


def use_one_thread() -> None:
    torch.set_num_threads(1)
    threadpool_limits(1)


def main() -> None:
    rows, epochs = read_rows(Path(sys.argv[1])), int(sys.argv[2])
    cores = len(os.sched_getaffinity(0))
    with multiprocessing.get_context("fork").Pool(cores, use_one_thread) as pool:
        sessions = [torch.from_numpy(matrices) for matrices in pool.imap(extract, rows)]
    torch.set_num_threads(cores)
    labels = torch.tensor([int(row["label"]) for row in rows])
    counts = torch.tensor([len(session) for session in sessions])
    parts = [
        torch.tensor([row["split"] == part for row in rows]) for part in ("train", "validation")
    ]

    x, y = torch.cat(sessions), labels.repeat_interleave(counts)
    training, validating = (part.repeat_interleave(counts) for part in parts)
    x = (x - x[training].mean(0)) / x[training].std(0).clamp(1e-3)
    cnn = networks.dilated_cnn(x.shape[1])
    networks.train(cnn, (x[training], y[training]), (x[validating], y[validating]), epochs)
    with torch.no_grad():
        embeddings = torch.cat([cnn[:-3](batch) for batch in x.split(networks.BATCH)])

    sequences, lstm = networks.padded(embeddings.split(counts.tolist())), networks.SessionLstm()
    training_set, validation_set = ((sequences[part], labels[part]) for part in parts)
    networks.train(lstm, training_set, validation_set, epochs)
    tested = ~(parts[0] | parts[1])
    print("accuracy", (lstm(sequences[tested]).argmax(1) == labels[tested]).float().mean().item())


if __name__ == "__main__":
    main()
