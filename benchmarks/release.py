"""Whole commands beside an earlier release, whose checkout $IBPLANE_PEER names.

python -m benchmarks.release [texts] [first] [table] [wide] [vectors] [million]

The two versions take turns, and each row gives the pair whose ratio is the median. $IBPLANE_PAIRS sets the
number of pairs, which is 3 by default. `table` reads raw/housing.csv.gz from $IBPLANE_DATA. It and `wide` run
on one job, so that their seconds are CPU seconds.
"""

import os
import sys
import tempfile
from pathlib import Path

import numpy as np

from benchmarks._common import print_table, run_command, run_parts
from benchmarks._peer import PAIRS, PEER
from benchmarks.scale import SHORT, write_corpus
from benchmarks.vectors import embeddings
from ibplane import SearchResult, load_result

_HEADER = ["Work", "Share of the peer's time", "Seconds", "The peer's", "Peak GB", "The peer's"]
_CHANGES = ["Largest fall of relevance (bits) or recall", "Largest rise of complexity"]
_EARLIER_SCHEMES = "sign", "scalar", "prefix", "pca", "pq", "rq", "posterior"


def _changes(ours: Path, theirs: Path) -> list[str]:
    """Over every held-out point that both versions have, or of a search every recall."""
    new, old = (load_result(folder / "result.json") for folder in (ours, theirs))
    if isinstance(new, SearchResult):
        return [
            f"{max(max(old.schemes[name].recall - own.recall) for name, own in new.schemes.items()):.4f}",
            "",
        ]
    new, old = new.planes["held-out"].schemes, old.planes["held-out"].schemes
    falls, rises = [], []
    for name in new.keys() & old.keys():
        _, here, there = np.intersect1d(new[name].sizes, old[name].sizes, return_indices=True)
        falls.extend(old[name].relevance[there] - new[name].relevance[here])
        before = old[name].complexity[there]
        rises.extend((new[name].complexity[here] - before) / np.maximum(before, 1))
    return [f"{max(falls):.4f}", f"{max(rises):.1%}"]


def _row(work: str, *arguments: object, first_run: bool = False) -> list[str]:
    pairs = []
    for _ in range(PAIRS):
        with tempfile.TemporaryDirectory() as folder:
            environment = {**os.environ, "NUMBA_CACHE_DIR": f"{folder}/kernels"} if first_run else None
            ours, theirs = Path(folder, "ours"), Path(folder, "theirs")
            old, new = (
                run_command(*arguments, "--out", out, environment=environment, checkout=checkout)
                for out, checkout in ((theirs, PEER), (ours, None))
            )
            pairs.append((new[0] / old[0], new[0], old[0], new[1], old[1]))
            changes = _changes(ours, theirs)
    median = sorted(pairs)[len(pairs) // 2]
    return [work, *map(format, median, (".2f", ".1f", ".1f", ".2f", ".2f")), *changes]


def _compile(*arguments: object) -> None:
    for checkout in None, PEER:
        with tempfile.TemporaryDirectory() as out:
            run_command(*arguments, "--out", out, checkout=checkout)


def texts() -> None:
    _compile("compare", "sms-spam", "--folds", 2)
    _compile("analyze", "sms-spam", "--folds", 2)
    rows = (_row(f"`ibplane {command} sms-spam`", command, "sms-spam") for command in ("analyze", "compare"))
    print_table("Texts", _HEADER + _CHANGES, rows)


def first() -> None:
    row = _row("`ibplane analyze sms-spam`, first run", "analyze", "sms-spam", first_run=True)
    print_table("With nothing compiled", _HEADER + _CHANGES, [row])


def table() -> None:
    path = Path(os.environ["IBPLANE_DATA"], "raw", "housing.csv.gz")
    words = "compare", path, "--label-column", "median_house_value", "--jobs", 1
    _compile(*words, "--sample", 500, "--folds", 2)
    row = _row("`ibplane compare`, 6,000 rows of housing", *words, "--sample", 6000)
    print_table("A table", _HEADER + _CHANGES, [row])


def wide() -> None:
    with tempfile.TemporaryDirectory() as folder:
        words = (
            "search",
            (path := Path(folder, "wide.npy")),
            "--scheme",
            "trellis",
            "--sizes",
            384,
            "--jobs",
            1,
        )
        np.save(path, embeddings(600, 400, 4)[0])
        _compile(*words)
        np.save(path, embeddings(3000, 3072, 4)[0])
        row = _row("`ibplane search`, 3,000 vectors of 3,072 coordinates", *words)
    print_table("Wide vectors", _HEADER + _CHANGES, [row])


def vectors() -> None:
    schemes = [word for name in _EARLIER_SCHEMES for word in ("--scheme", name)]
    with tempfile.TemporaryDirectory() as folder:
        for path, shape in (
            (small := Path(folder, "small.npz"), (600, 200)),
            (large := Path(folder, "large.npz"), (100_000, 768)),
        ):
            np.savez(path, **dict(zip("Xy", embeddings(*shape, 4), strict=True)))
        _compile("compare", small, "--folds", 2, *schemes)
        row = _row("`ibplane compare`, 100,000 vectors of 768 coordinates", "compare", large, *schemes)
    print_table("Vectors", _HEADER + _CHANGES, [row])


def million() -> None:
    with tempfile.TemporaryDirectory() as folder:
        write_corpus(path := Path(folder, "data.csv"), 300, SHORT, 4)
        _compile("analyze", path)
        write_corpus(path, 1_000_000, SHORT, 4)
        row = _row("`ibplane analyze`, a million documents", "analyze", path)
    print_table("A million documents", _HEADER + _CHANGES, [row])


if __name__ == "__main__":
    if not PEER:
        sys.exit(__doc__)
    run_parts({part.__name__: part for part in (texts, first, table, wide, vectors, million)}, __doc__)
