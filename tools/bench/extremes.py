"""Inputs of unusual size or shape, and the commands that no other benchmark times."""

from collections.abc import Iterator

from bench.measure import Bench, Row, Usage, fixed_epochs, session_lengths, usage_of
from peers import driver

HEADER = ["input or command", "time", "peak memory"]


def row(name: str, usage: Usage) -> Row:
    return [name, f"{usage.seconds:.2f} s", f"{usage.peak_megabytes:.0f} MB"]


def rows(bench: Bench) -> Iterator[Row]:
    graph = bench.folder / "extract.yaml"
    graph.write_text(
        "include: builtin:tv_lstm\n"
        "nodes: {scores: null, segments: {in: {split: null}, min_length: 0},\n"
        "        out: {type: export, in: acf}}"
    )
    stereo = bench.speech_corpus("stereo", session_lengths(40), 44100, 2)
    short = bench.speech_corpus("short", [1] * 5000)
    for name, manifest in (
        ("40 sessions (26 minutes) at 8 kHz", bench.speech_corpus("small", session_lengths(40))),
        ("those ten times over", bench.speech_corpus("large", session_lengths(40) * 10)),
        ("the 40 at 44.1 kHz, stereo", stereo),
        ("5,000 files of 1 s", short),
        ("one 3-hour file at 48 kHz, stereo", bench.speech_corpus("long", [3 * 3600], 48000, 2)),
    ):
        yield row(f"TV features and export: {name}", bench.run(graph, "--corpus", manifest))
    job = [
        "--corpus",
        bench.speech_corpus("job", session_lengths(250)),
        *fixed_epochs(5, "cnn", "lstm"),
    ]
    yield row("`tv_lstm`, 250 sessions, 5 epochs, `-j 64`", bench.run("tv_lstm", *job, "-j", 64))
    yield row("`eigen_svm` on the demo: 6 arms, leaving each speaker out", bench.run("eigen_svm"))

    arms = bench.folder / "arms.yaml"
    costs = [round(0.01 * (1 + i), 2) for i in range(1000)]
    arms.write_text(
        "include: builtin:eigen_svm\nnodes: {split: {method: holdout}, effect: null}\n"
        f"sweep: {{task: null, features: null, svm.c: {costs}}}"
    )
    yield row("1,000 SVM arms on the demo, cold", bench.run(arms, cache="arms"))
    cache = ["--cache", bench.folder / "arms"]
    commands: list[tuple[str, list[object]]] = [
        ("`plan` of those", ["plan", arms, *cache]),
        ("`draw` of those", ["draw", arms, "--format", "svg"]),
        ("`cache ls` afterwards", ["cache", "ls", *cache]),
        ("`cache verify`", ["cache", "verify", *cache]),
        ("`cache gc`", ["cache", "gc", "--max-size", 0, *cache]),
        ("`check` of the 5,000 files", ["check", graph, "--corpus", short]),
        ("`check` of the 44.1 kHz files", ["check", graph, "--corpus", stereo]),
        ("`import folders` of all these files", ["import", "folders", bench.folder.parent]),
        ("`nodes`", ["nodes"]),
    ]
    for name, arguments in commands:
        yield row(name, usage_of([driver.PROGRAM, *arguments], is_peer=False))
