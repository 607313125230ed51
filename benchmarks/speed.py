"""Whole commands and the KDE beside their peers, and the paper protocol on every dataset.

python -m benchmarks.speed [commands] [kde] [datasets]
"""

import os
import tempfile
from collections.abc import Iterator
from functools import partial
from itertools import product
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from sklearn.neighbors import KernelDensity

from benchmarks._common import DATASETS, print_table, run_command, run_parts, timed
from benchmarks.classifiers import splits_of, tfidf
from ibplane import load_result
from ibplane._references import kde_space
from ibplane._samples import Texts
from ibplane.datasets import load_corpus
from ibplane.estimators import estimate_kde, kde_information
from ibplane.estimators.codes._codes import as_codes
from ibplane.schemes._registry import as_scheme

_WARM_RUNS = 3


def _command_rows(folder: str) -> Iterator[list[str]]:
    """The peer is timed again before each run, so that a ratio is not moved by the machine's other load."""
    split = splits_of("sms-spam")[0]

    def peer() -> float:
        return tfidf().fit(split.texts, split.labels).score(split.test_texts, split.test_labels)

    for command in ("analyze", "compare"):
        environment = {**os.environ, "NUMBA_CACHE_DIR": f"{folder}/{command}"}
        runs = []
        for _ in range(1 + _WARM_RUNS):
            peer_seconds = timed(peer, 3)[1]
            seconds, gigabytes = run_command(
                command, "sms-spam", "--out", f"{folder}/{command}-results", environment=environment
            )
            runs.append((seconds / peer_seconds, seconds, peer_seconds, gigabytes))
        for cache, run in (("cold", runs[0]), ("warm", sorted(runs[1:])[_WARM_RUNS // 2])):
            yield [f"`ibplane {command}`, {cache}", *map(format, run, (".1f", ".1f", ".2f", ".2f"))]


def commands() -> None:
    header = ["Work", "Times the peer", "Seconds", "Peer, seconds", "Peak GB"]
    with tempfile.TemporaryDirectory() as folder:
        print_table("sms-spam, beside TF-IDF and LinearSVC", header, _command_rows(folder))


def _kernel_density(
    points: NDArray[np.float64], id_sets: list[NDArray[np.int64]], bandwidth: float
) -> list[float]:
    """The same estimate from scikit-learn: one density for all points, and one for each repeated code."""

    def log_density(some: NDArray[np.float64]) -> NDArray[np.float64]:
        return KernelDensity(bandwidth=bandwidth).fit(some).score_samples(some)

    everyone, alone, values = log_density(points), log_density(points[:1])[0], []
    for ids in id_sets:
        given = np.full(len(points), alone)
        for code in np.flatnonzero(np.bincount(ids) > 1):
            given[ids == code] = log_density(points[ids == code])
        values.append(float((given - everyone).mean() / np.log(2)))
    return values


def kde() -> None:
    corpus, scheme = load_corpus("movie-review"), as_scheme("lzw-dpm")
    texts, labels = Texts(corpus.texts[:10_000]), np.unique(corpus.labels[:10_000], return_inverse=True)[1]
    scheme.fit(texts, labels)
    id_sets = [as_codes(scheme.encode(texts, size)).ids for size in scheme.sizes]
    points = kde_space(texts, np.random.default_rng(0)).astype(np.float64)
    bandwidth = estimate_kde(points, id_sets, bandwidth=None, max_queries=100, rng=0).bandwidth
    ours, seconds = timed(partial(kde_information, points, id_sets, bandwidth=bandwidth), 3)
    theirs, peer = timed(partial(_kernel_density, points, id_sets, bandwidth))
    print_table(
        f"KDE of 10,000 movie reviews at {len(id_sets)} sizes",
        ["Seconds", "KernelDensity, seconds", "Times as fast", "Largest difference (bits)"],
        [
            [
                f"{seconds:.2f}",
                f"{peer:.1f}",
                f"{peer / seconds:.0f}",
                f"{np.abs(ours.information - theirs).max():.1e}",
            ]
        ],
    )


def _dataset_row(name: str, scheme: str, folder: str) -> list[str]:
    seconds, gigabytes = run_command(
        "analyze", name, "--scheme", scheme, "--protocol", "paper", "--out", folder
    )
    path = load_result(Path(folder, "result.json")).planes["paper"].schemes[scheme]
    above = max(path.above_boundary, path.shuffled.above_boundary)
    ratios = (f"{path.ipar:.3f}", f"{path.shuffled.ipar:.3f}")
    return [name, scheme, f"{seconds:.1f}", f"{gigabytes:.2f}", f"{above:.4f}", *ratios]


def datasets() -> None:
    header = ["Dataset", "Scheme", "Seconds", "Peak GB", "Above the boundary (bits)", "IPAR", "Shuffled"]
    with tempfile.TemporaryDirectory() as folder:
        cases = product(DATASETS, ("lzw-dpm", "lzw-dpm-word"))
        print_table("The paper protocol", header, (_dataset_row(*case, folder) for case in cases))


if __name__ == "__main__":
    run_parts({"commands": commands, "kde": kde, "datasets": datasets}, __doc__)
