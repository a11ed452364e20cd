"""What stays serial in the paper-size ablation, and the scaling that this implies."""

import json
from collections.abc import Iterator

from bench.measure import Bench, Row, fixed_epochs
from bench.whole_job import PAPER_SIZE, entry_seconds

HEADER = ["paper-size ablation", "figure"]
EPOCHS = 16  # The fewest that a patience of 15 allows, so the parallel work is at its least.
CHUNKS = 16  # A batch is shared among at most this many threads.


def rows(bench: Bench) -> Iterator[Row]:
    ablation = ["ablation", *PAPER_SIZE, *fixed_epochs(EPOCHS, "cnn", "lstm")]
    cold = bench.run(*ablation, cache="ablation")
    events = json.loads((bench.out / "trace.json").read_text())["traceEvents"]
    longest = max(event["dur"] for event in events) / 1e6
    entries = sum(1 for _ in (bench.folder / "ablation").rglob("*.h5"))
    around = bench.run(*ablation, cache="ablation").seconds
    locked = entries * entry_seconds(bench)
    serial, total = around + locked, cold.cpu_seconds
    yield [
        "all work",
        f"{total:.0f} CPU s, in {cold.seconds:.0f} s and {cold.peak_megabytes:.0f} MB",
    ]
    yield ["planning, statistics and the report (a whole rerun)", f"{around:.2f} s"]
    yield [
        f"under the HDF5 lock, at most ({entries:,} entries at their whole cost)",
        f"{locked:.2f} s",
    ]
    yield ["serial share, at most", f"**{100 * serial / total:.2f}%**"]
    yield ["the longest task, one training", f"{longest:.0f} s"]
    for cores in (8, 32, 128):
        seconds = serial + max((total - serial) / cores, longest / CHUNKS)
        yield [f"estimated speed-up on {cores} cores, at best", f"{total / seconds:.0f}x"]
