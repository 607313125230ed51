"""The layers' estimators beside other ways to find the same numbers.

    python -m benchmarks.layers [speed] [accuracy] [transformer] [peer]

`peer` needs another checkout in $IBPLANE_PEER.
"""

import time
import tracemalloc
import warnings
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import numpy as np
from scipy import stats
from threadpoolctl import threadpool_limits

from benchmarks._common import print_table, run_parts, timed
from benchmarks._peer import PEER, beside_peer
from ibplane import analyze_layers, record_layers
from ibplane.datasets import load_corpus

SAMPLES, STEPS, WIDTHS = 4096, 100, (10, 7, 5, 4, 3)
PEER_STEPS = {"binned": 20, "kde": 2}  # evenly spread; the peer's time is scaled up to all the steps


def network() -> tuple[list[tuple[int, dict[str, np.ndarray]]], np.ndarray]:
    """Every 12-bit input through tanh layers whose weights grow, and labels that follow the last layer."""
    rng = np.random.default_rng(0)
    inputs = (np.arange(SAMPLES)[:, None] >> np.arange(12) & 1) * 2.0 - 1
    weights = [
        rng.normal(size=shape) / np.sqrt(shape[0]) for shape in zip((12, *WIDTHS), WIDTHS, strict=False)
    ]
    snapshots = []
    for step, gain in enumerate(np.geomspace(0.7, 4, STEPS)):
        activity, layers = inputs, {}
        for depth, matrix in enumerate(weights):
            layers[f"layer {depth}"] = activity = np.tanh(gain * activity @ matrix).astype(np.float32)
        snapshots.append((step, layers))
    return snapshots, (activity[:, 0] + 0.3 * rng.normal(size=SAMPLES) > 0).astype(int)


def by_unique(activity: np.ndarray, y: np.ndarray) -> tuple[float, float]:
    """One call of `np.unique` over rows."""
    levels = np.minimum((activity.astype(float) + 1) * 15, 29).astype(int)
    ids = np.unique(levels, axis=0, return_inverse=True)[1].ravel()
    of_t, of_y, joint = (stats.entropy(np.bincount(one), base=2) for one in (ids, y, 2 * ids + y))
    return of_t, of_t + of_y - joint


def by_matrix(activity: np.ndarray, y: np.ndarray) -> tuple[float, float, float]:
    """One matrix of distances, and a kernel of it for each bound."""
    points = activity.astype(float)
    squares = np.square(points).sum(axis=1)
    distances = squares[:, None] + squares - 2 * points @ points.T
    kernel, member = np.exp(distances / -0.2), np.eye(2)[y]
    upper, lower = (-np.log2(one.mean(axis=1)).mean() for one in (kernel, np.exp(distances / -0.8)))
    within = -np.log2((kernel @ member / member.sum(axis=0))[np.arange(len(y)), y]).mean()
    return upper, upper - within, lower


def cpu_timed(work: Callable[[], Any]) -> tuple[Any, float, float]:
    start = time.process_time()
    return *timed(work), time.process_time() - start


def speed() -> None:
    snapshots, y = network()

    def row(estimator: str, label: str, peer: Any = None, **options: Any) -> list[str]:
        run = partial(analyze_layers, y=y, estimator=estimator, progress=False, **options)
        run(snapshots[:1])  # compiles
        found, seconds, cpu = cpu_timed(lambda: run(iter(snapshots)))
        tracemalloc.start()
        run(iter(snapshots[:2]))
        cells = [label, f"{seconds:.2f}", f"{cpu:.2f}", f"{tracemalloc.get_traced_memory()[1] / 1e6:.0f}"]
        tracemalloc.stop()
        if peer is None:
            return [*cells, "", "", "", ""]
        steps = np.linspace(0, STEPS - 1, PEER_STEPS[estimator], dtype=int)
        plain, *times = cpu_timed(
            lambda: [[peer(one, y) for one in snapshots[at][1].values()] for at in steps]
        )
        wall, peer_cpu = np.multiply(times, STEPS / len(steps))
        ours = np.array([found.complexity, found.relevance])[:, :, steps]
        same = estimator == "kde" or "bin_range" in options
        difference = f"{np.abs(np.transpose(plain)[:2] - ours).max():.0e}" if same else ""
        return [*cells, f"{wall:.1f}", f"{wall / seconds:.0f}", f"{peer_cpu / cpu:.0f}", difference]

    def rows() -> Iterator[list[str]]:
        yield row("binned", "binned", by_unique)
        yield row("binned", "binned, range given", by_unique, bin_range=(-1, 1))
        yield row("kde", "kde", by_matrix)
        yield row("held-out", "held-out")

    print_table(
        f"{SAMPLES:,} samples, {len(WIDTHS)} layers, {STEPS} steps, from a generator. The peers, np.unique "
        f"over rows and a full distance matrix, are timed on {PEER_STEPS['binned']} and {PEER_STEPS['kde']} "
        "steps",
        [
            "Estimator",
            "Seconds",
            "CPU s",
            "Peak MB",
            "Peer's seconds",
            "Ratio",
            "CPU ratio",
            "Difference, bits",
        ],
        rows(),
    )


def accuracy() -> None:
    z, weights = np.polynomial.hermite_e.hermegauss(80)

    def row(width: int, distance: float) -> list[str]:
        truth = 1 - np.average(np.logaddexp(0, -2 * distance * (distance + z)), weights=weights) / np.log(2)
        rng, y = np.random.default_rng(width), np.arange(2000) % 2
        shift = (2 * y[:, None] - 1) * distance / np.sqrt(width)
        draws = [(0, {seed: rng.normal(size=(2000, width)) + shift for seed in range(10)})]
        found = [
            analyze_layers(draws, y, one, progress=False).relevance for one in ("binned", "kde", "held-out")
        ]
        worst = np.abs(found[-1] - truth).max()
        return [str(width), f"{abs(truth):.3f}", *(f"{one.mean():.3f}" for one in found), f"{worst:.3f}"]

    print_table(
        "I(Y;T) in bits of Gaussian layers at 2,000 samples, as the mean of 10 draws",
        ["Units", "True", "binned", "kde", "held-out", "held-out's largest error"],
        (row(width, distance) for width in (2, 10, 32) for distance in (0, 1, 2)),
    )


def transformer() -> None:
    """Needs the extra `pretrained`, and sst2."""
    from sklearn.linear_model import LogisticRegressionCV
    from sklearn.metrics import log_loss
    from sklearn.model_selection import StratifiedKFold, cross_val_predict
    from sklearn.pipeline import make_pipeline
    from sklearn.preprocessing import StandardScaler
    from transformers import AutoModel, AutoTokenizer

    corpus, name = load_corpus("sst2"), "sentence-transformers/all-MiniLM-L6-v2"
    rows = np.random.default_rng(0).permutation(len(corpus.labels))[:2000]
    texts, y = [corpus.texts[row] for row in rows], np.array(corpus.labels)[rows]
    batch = AutoTokenizer.from_pretrained(name)(texts, padding=True, return_tensors="pt")
    names = ["embeddings", *(f"encoder.layer.{depth}" for depth in range(6))]
    layers = record_layers(AutoModel.from_pretrained(name), batch, names, pool="mean", batch_size=128)
    analyze_layers([(0, {"compiles": layers[names[0]][:300]})], y[:300], progress=False)
    found, _, cpu = cpu_timed(lambda: analyze_layers([(0, layers)], y, n_jobs=1, progress=False))

    probe = make_pipeline(StandardScaler(), LogisticRegressionCV(scoring="neg_log_loss", max_iter=1000))
    folds, entropy = StratifiedKFold(5, shuffle=True, random_state=0), found.label_entropy
    table, peer_cpu = [], 0.0
    with threadpool_limits(1), warnings.catch_warnings(action="ignore", category=FutureWarning):
        for layer, ours in zip(names, found.relevance[:, 0], strict=True):
            scored = partial(cross_val_predict, probe, layers[layer], y, cv=folds, method="predict_proba")
            chances, _, seconds = cpu_timed(scored)
            theirs, peer_cpu = entropy - log_loss(y, chances) / np.log(2), peer_cpu + seconds
            table.append([layer, f"{ours:.3f}", f"{theirs:.3f}", f"{ours - theirs:+.3f}"])
    print_table(
        f"I(Y;T) in bits of the pooled layers of {name} on 2,000 sst2 sentences. The analysis took {cpu:.1f} "
        f"CPU seconds, and the probes, which are scored on five folds too, {peer_cpu:.1f}",
        ["Layer", "held-out", "LogisticRegressionCV", "Difference"],
        table,
    )


def held_out_cost() -> list[float]:
    """The CPU seconds on one thread, and the mean relevance and complexity over all layers and steps."""
    snapshots, y = network()
    run = partial(analyze_layers, y=y, n_jobs=1, progress=False)
    run(snapshots[:1])  # compiles
    found, _, cpu = cpu_timed(lambda: run(snapshots))
    return [cpu, float(found.relevance.mean()), float(found.complexity.mean())]


def peer() -> None:
    ratio, *sides = beside_peer("benchmarks.layers", "held_out_cost()")
    print_table(
        f"held-out on {len(WIDTHS)} layers and {STEPS} steps: this checkout, then the peer",
        ["Share of the peer's time", "CPU seconds", "Mean I(Y;T) (bits)", "Mean I(X;T) (bits)"],
        [[f"{ratio:.2f}", *(f"{ours:.3f}, {theirs:.3f}" for ours, theirs in zip(*sides, strict=True))]],
    )


if __name__ == "__main__":
    parts = {"speed": speed, "accuracy": accuracy, "transformer": transformer}
    run_parts(parts | ({"peer": peer} if PEER else {}), __doc__)
