"""Tables and numeric labels: beside scikit-learn, beside a closed form, and on large data.

python -m benchmarks.tables [quality] [gaussian] [speed] [scale]

raw/adult.csv.gz and raw/housing.csv.gz are read from $IBPLANE_DATA.
"""

import os
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.csv
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.feature_selection import mutual_info_classif
from threadpoolctl import threadpool_limits

from benchmarks._common import print_table, run_command, run_parts
from ibplane import analyze
from ibplane.datasets import load_corpus
from ibplane.estimators import Code
from ibplane.schemes import built_in

_LABELS = {"adult": "income-per-year", "housing": "median_house_value"}
_BITS = (8, 16)


def path_of(name: str) -> Path:
    return Path(os.environ["IBPLANE_DATA"], "raw", f"{name}.csv.gz")


class BestInQuartiles:
    """The usual recipe: the columns of highest `mutual_info_classif`, each in four quantile bins.

    Categories have no quantiles, so they are first put in the order of their mean labels.
    """

    name, sizes = "quartiles", _BITS

    def fit(self, table: Any, labels: np.ndarray) -> None:
        values = pd.DataFrame(np.asarray(table)).fillna(-1)
        categorical = [levels is not None for levels in table.levels]
        scores = mutual_info_classif(values, labels, discrete_features=categorical, random_state=0)
        self.order = np.argsort(-scores)
        self.means = {at: pd.Series(labels).groupby(values[at]).mean() for at in np.flatnonzero(categorical)}
        self.edges = self._numbers(table).quantile([0.25, 0.5, 0.75])

    def _numbers(self, table: Any) -> pd.DataFrame:
        values = pd.DataFrame(np.asarray(table)).fillna(-1)
        for at, means in self.means.items():
            values[at] = values[at].map(means).fillna(means.mean())
        return values

    def encode(self, table: Any, size: int) -> Code:
        values = self._numbers(table)
        bins = [np.searchsorted(self.edges[at], values[at]) for at in self.order[: size // 2]]
        return Code(np.column_stack(bins), stored_bits=size)


def quality() -> None:
    rows = []
    for name, label in _LABELS.items():
        schemes = [built_in("columns", _BITS), BestInQuartiles(), "posterior"]
        corpus = load_corpus(path_of(name), label_column=label)
        plane = analyze(corpus, None, schemes, "held-out").planes["held-out"]
        best = plane.reference
        score = f"R² {best.r2:.3f}" if best.accuracy is None else f"{best.accuracy:.1%}"
        kept = [plane.schemes[scheme].relevance[at] for at in (0, 1) for scheme in ("columns", "quartiles")]
        attained = f"{plane.schemes['posterior'].attained:.1%}"
        rows.append([name, f"{best.relevance:.3f}", score, *(f"{bits:.3f}" for bits in kept), attained])
    header = [f"{scheme}, {bits} bits" for bits in _BITS for scheme in ("`columns`", "Quartiles")]
    header = ["Data", "Reference", "Its score", *header, "`posterior` attains"]
    print_table("Held-out relevance, in bits", header, rows)


def gaussian() -> None:
    rng, complexity, rows = np.random.default_rng(0), np.linspace(0, 10, 101), []
    for bits in (0, 0.1, 1, 2):
        X, explained = rng.normal(size=(4000, 10)), 1 - 4.0**-bits
        y = np.sqrt(explained / 10) * X.sum(axis=1) + np.sqrt(1 - explained) * rng.normal(size=4000)
        exact, errors = -np.log2(1 - explained * (1 - 4.0**-complexity)) / 2, []
        for given, label in (X, y), (pd.DataFrame(X, columns=[*"abcdefghij"]), y):
            found = analyze(given, label, "sign", "held-out", sizes=[2]).planes["held-out"].boundary
            errors.append(np.abs(np.interp(complexity, found.complexity, found.relevance) - exact).max())
        rows.append([f"{bits:g}", *(f"{error:.3f}" for error in errors)])
    title = "The boundary's greatest distance from the closed form, in bits, on 4,000 Gaussian rows"
    print_table(title, ["True I(X;Y)", "Vectors", "Table"], rows)


def cpu_seconds(work: Callable[[], object]) -> float:
    """Of this process and its children."""
    start = sum(os.times()[:4])
    work()
    return sum(os.times()[:4]) - start


def speed() -> None:
    frame = pd.read_csv(path_of("adult"))
    y = frame.pop(_LABELS["adult"])
    frame = frame.astype(dict.fromkeys(frame.select_dtypes(exclude="number"), "category"))
    with tempfile.TemporaryDirectory() as folder, threadpool_limits(1):
        peer = np.median(
            [cpu_seconds(lambda: HistGradientBoostingClassifier().fit(frame, y)) for _ in range(5)]
        )
        words = "compare", path_of("adult"), "--label-column", _LABELS["adult"], "--jobs", 1, "--out", folder
        own = cpu_seconds(lambda: run_command(*words))
    header = ["Times the peer", "CPU seconds", "Peer, CPU seconds"]
    row = [f"{own / peer:.0f}", f"{own:.1f}", f"{peer:.2f}"]
    print_table("`ibplane compare` on adult, beside one fit of HistGradientBoostingClassifier", header, [row])


def large_table(n: int) -> pd.DataFrame:
    """24 columns of numbers, a third of them with gaps, 6 of up to 1,000 categories, and a label."""
    rng = np.random.default_rng(0)
    frame = pd.DataFrame({f"size {at}": rng.lognormal(size=n).round(3) for at in range(24)})
    logit = np.log(frame.iloc[:, :6] + 0.01) @ rng.normal(size=6)
    for at, count in enumerate((2, 5, 12, 40, 200, 1000)):
        codes = rng.integers(count, size=n)
        frame[f"kind {at}"] = np.array([f"k{code}" for code in range(count)], object)[codes]
        logit += rng.normal(size=count)[codes]
    for name in frame.columns[:24:3]:
        frame.loc[rng.random(n) < 0.05, name] = np.nan
    return frame.assign(label=np.where(logit > rng.logistic(size=n), "yes", "no"))


def scale() -> None:
    with tempfile.TemporaryDirectory() as folder:
        pyarrow.csv.write_csv(pa.table(large_table(1_000_000)), path := Path(folder, "table.csv"))
        seconds, gigabytes = run_command("compare", path, "--out", Path(folder, "out"))
    row = [f"{seconds:.0f}", f"{gigabytes:.1f}"]
    print_table("`ibplane compare` on a CSV of a million rows and 30 columns", ["Seconds", "Peak GB"], [row])


if __name__ == "__main__":
    run_parts({"quality": quality, "gaussian": gaussian, "speed": speed, "scale": scale}, __doc__)
