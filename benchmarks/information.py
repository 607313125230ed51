"""`mutual_information` beside the truth, and beside other estimators.

python -m benchmarks.information [bmi] [sources] [independent] [flipped] [scale] [mixtures] [labels]

`bmi` reads the samples that `benchmarks/information_draw.py` writes, from the folder $BMI_SAMPLES.
"""

import os
import resource
import sys
import time
import warnings
from collections.abc import Callable, Iterator
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np
from scipy import stats
from sklearn.mixture import GaussianMixture
from threadpoolctl import threadpool_limits

from benchmarks._common import print_table, run_parts
from benchmarks.information_peers import canonical, ksg, scikit_learn
from benchmarks.information_sources import SOURCES
from ibplane import analyze, mutual_information
from ibplane._learning import mixtures
from ibplane._text import embed
from ibplane.datasets import load_corpus

_ESTIMATORS: dict[str, Callable[..., float]] = {
    "ibplane": mutual_information,
    "KSG": ksg,
    "Canonical correlations": canonical,
    "scikit-learn": scikit_learn,
}
_ROWS = 1000, 10_000


def _cpu(work: Callable[..., Any], *arguments: Any) -> tuple[Any, float]:
    start = time.process_time()
    return work(*arguments), time.process_time() - start


def _is_right(estimate: float, truth: float) -> bool:
    return abs(estimate - truth) <= max(0.1 * truth, 0.05)


def _with_interval(bits: Any) -> str:
    return f"{bits:.2f} ({bits.interval[0]:.2f} to {bits.interval[1]:.2f})"


def _bmi_rows(tasks: dict[str, Any], rows: int) -> Iterator[list[str]]:
    right, seconds, above = np.zeros(len(_ESTIMATORS), int), np.zeros(len(_ESTIMATORS)), 0
    for name, task in tasks.items():
        x, y, truth = task["x"][:rows].astype(float), task["y"][:rows].astype(float), float(task["bits"])
        found, times = zip(*(_cpu(estimate, x, y) for estimate in _ESTIMATORS.values()), strict=True)
        right += [_is_right(bits, truth) for bits in found]
        seconds += times
        above += found[0].interval[0] > truth
        yield [name, f"{truth:.2f}", *("" if np.isnan(bits) else f"{bits:.2f}" for bits in found)]
    yield [f"Right, of {len(tasks)}", "", *map(str, right)]
    yield ["CPU seconds", "", *(f"{total:.1f}" for total in seconds)]
    yield ["Intervals wholly above the truth", "", str(above), "", "", ""]


def bmi() -> None:
    folder = Path(os.environ.get("BMI_SAMPLES", "bmi-samples"))
    tasks = {path.stem: np.load(path) for path in sorted(folder.glob("*.npz"))}
    if not tasks:
        print(
            f"{folder} has no samples; benchmarks/information_draw.py says how to draw them", file=sys.stderr
        )
        return
    for rows in _ROWS:
        print_table(f"bmi's tasks, {rows:,} rows", ["Task", "Truth", *_ESTIMATORS], _bmi_rows(tasks, rows))


def sources() -> None:
    def row(name: str) -> list[str]:
        drawn = [SOURCES[name](np.random.default_rng(1), rows) for rows in _ROWS]
        return [name, f"{drawn[0][2]:.2f}", *(_with_interval(mutual_information(x, y)) for x, y, _ in drawn)]

    print_table("Our own sources", ["Source", "Truth", *(f"{n:,} rows" for n in _ROWS)], map(row, SOURCES))


def independent() -> None:
    def row(rows: int, columns: tuple[int, int]) -> list[str]:
        found = []
        for seed in range({100: 10, 1000: 4, 10_000: 1}[rows]):
            rng = np.random.default_rng([seed, rows, *columns])
            found.append(
                mutual_information(*(rng.standard_t(3, (rows, width)) for width in columns), rng=seed)
            )
        above = sum(bits.interval[0] > 0 for bits in found)
        return [
            f"{rows:,}",
            "{} and {}".format(*columns),
            f"{np.mean(found):.3f}",
            f"{above} of {len(found)}",
        ]

    sizes = product((100, *_ROWS), [(1, 1), (3, 3), (30, 30), (500, 1), (500, 500)])
    header = ["Rows", "Columns", "Mean bits", "Intervals above 0"]
    print_table("Independent arrays", header, (row(*size) for size in sizes))


def flipped() -> None:
    """The flips hide h(flip) bits of the label from any model. For the second label, that is all."""
    corpus, rng = load_corpus("sst2"), np.random.default_rng(0)
    vectors = embed(corpus.texts, "sentence-transformers/all-MiniLM-L6-v2").vectors
    along = vectors @ rng.normal(size=vectors.shape[1])
    labels = {
        "sentiment": np.array(corpus.labels) == corpus.labels[0],
        "side of a plane": along > np.median(along),
    }

    def row(name: str, flip: float) -> list[str]:
        noisy = labels[name] ^ (rng.random(len(vectors)) < flip)
        bound = np.subtract(*stats.entropy([[noisy.mean(), flip], [1 - noisy.mean(), 1 - flip]], base=2))
        return [name, f"{flip:.0%}", f"{bound:.3f}", _with_interval(mutual_information(vectors, noisy))]

    rows = (row(*case) for case in product(labels, (0.1, 0.3)))
    print_table("sst2's embeddings, with flipped labels", ["Label", "Flipped", "At most", "Estimate"], rows)


def scale() -> None:
    def row(rows: int) -> list[str]:
        x, y, _ = SOURCES["bent by squares"](np.random.default_rng(0), rows)
        bits, seconds = _cpu(mutual_information, x, y)
        peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / (1e9 if sys.platform == "darwin" else 1e6)
        return [f"{rows:,}", _with_interval(bits), f"{seconds:.1f}", f"{peak:.2f}"]

    header = ["Rows", "Estimate", "CPU seconds", "Peak GB so far"]
    print_table("Four columns a side, with 1.41 bits", header, map(row, (10**4, 10**5, 10**6)))


def own_mixtures() -> None:

    points = np.hstack(SOURCES["bent by squares"](np.random.default_rng(0), 8000)[:2])
    gains = iter(np.exp(np.arange(10.0)))  # so that no doubling is the last
    fitted, ours = _cpu(
        list, mixtures(points, 32, np.random.default_rng(0), lambda _: np.array([next(gains)]))
    )
    peers = [GaussianMixture(len(one.weights), max_iter=24, random_state=0) for one, _ in fitted]
    with warnings.catch_warnings(action="ignore"):
        theirs = sum(_cpu(peer.fit, points)[1] for peer in peers)
    header = ["ibplane", "scikit-learn", "Ratio"]
    row = [f"{ours:.2f}", f"{theirs:.2f}", f"{theirs / ours:.0f}"]
    print_table("CPU seconds for mixtures of 1 to 32 components, 8,000 rows of 8 columns", header, [row])


def labels() -> None:
    """What an analysis finds in a numeric label that the sample does not just move up or down."""

    def row(name: str) -> list[str]:
        x, y, truth = SOURCES[name](np.random.default_rng(1), 2000)
        plane = analyze(x.reshape(len(y), -1), y, "scalar", "held-out", sizes=[4]).planes["held-out"]
        found = plane.reference.relevance, plane.schemes["scalar"].relevance[0]
        return [name, *(f"{bits:.2f}" for bits in (truth, *found))]

    names = "random sign", "random sign along a direction", "spread alone", "zero in a fifth"
    print_table("2,000 rows", ["Label", "Truth", "Reference", "4 bits a column"], map(row, names))


if __name__ == "__main__":
    parts = scale, bmi, sources, independent, flipped, labels  # the peak memory of `scale` is then its own
    with threadpool_limits(1):
        mutual_information(*np.random.default_rng(0).normal(size=(2, 100)))  # compiles the kernel
        run_parts({part.__name__: part for part in parts} | {"mixtures": own_mixtures}, __doc__)
