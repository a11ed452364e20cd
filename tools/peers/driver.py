"""Runs the graphrun program and reads what it writes."""

import csv
import json
import subprocess
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import h5py
import numpy as np
from numpy.typing import NDArray

ROOT = Path(__file__).resolve().parents[2]
PROGRAM = ROOT / "build/bin/graphrun"

Array = NDArray[Any]
Nodes = Mapping[str, Mapping[str, Any]]


@dataclass
class Track:
    frames: Array
    rate: float
    start: float
    channels: list[str]

    @property
    def times(self) -> Array:
        return self.start + np.arange(len(self.frames)) / self.rate


def graphrun(*arguments: object) -> None:
    done = subprocess.run(
        [PROGRAM, *map(str, arguments)], capture_output=True, text=True, check=False
    )
    if done.returncode != 0:
        raise RuntimeError(done.stderr)


def write_manifest(path: Path, rows: Sequence[Mapping[str, object]]) -> Path:
    with path.open("w", newline="") as file:
        writer = csv.DictWriter(file, list(rows[0]))
        writer.writeheader()
        writer.writerows(rows)
    return path


def read_rows(path: Path) -> list[dict[str, str]]:
    with path.open(newline="") as file:
        return list(csv.DictReader(file))


def write_graph(path: Path, manifest: object, nodes: Nodes) -> Path:
    """JSON is YAML. The graph starts with the node `corpus`."""
    corpus = {"corpus": {"type": "manifest", "path": str(manifest)}}
    path.write_text(json.dumps({"nodes": corpus | dict(nodes)}))
    return path


def exports(names: Iterable[str]) -> Nodes:
    return {f"{name}_out": {"type": "export", "in": name} for name in names}


def read_export(run: Path, name: str) -> dict[str, Track]:
    """Each session's first segment."""
    with h5py.File(run / f"{name}_out.h5") as file:
        first = {session: group["0"] for session, group in file.items()}
        return {
            session: Track(
                data[()], data.attrs["rate"], data.attrs["start"], list(data.attrs["channels"])
            )
            for session, data in first.items()
        }


def markdown_table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    lines = [header, ["---"] * len(header), *rows]
    return "".join(f"| {' | '.join(cells)} |\n" for cells in lines)


def replace_section(page: Path, name: str, text: str) -> None:
    """Puts text between the page's <!-- name --> and <!-- /name --> lines."""
    before, opening, rest = page.read_text().partition(f"<!-- {name} -->\n")
    _, closing, after = rest.partition(f"<!-- /{name} -->")
    if not closing:
        raise ValueError(f"{page} has no section {name}")
    page.write_text(before + opening + text + closing + after)
