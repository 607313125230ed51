"""Accuracy and speed of the boundary solvers.

    python -m benchmarks.boundary [accuracy] [speed] [scale] [peer]

`speed` takes a few minutes, nearly all of it in embo. `peer` needs another checkout in $IBPLANE_PEER.
"""

import os
import subprocess
import sys
import tempfile
import time
from functools import partial
from itertools import combinations, product
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from scipy.special import comb, entr, softmax

from benchmarks._common import print_table, run_parts, timed
from benchmarks._peer import PEER, beside_peer
from ibplane.boundary import Boundary, ib_boundary
from ibplane.boundary._embo import _import_embo

Floats = NDArray[np.float64]


def shortfall(curve: Boundary, complexity: Floats, relevance: Floats) -> float:
    """How far the highest of these points lies above the curve's polyline, in bits."""
    return max(0.0, float(np.max(relevance - np.interp(complexity, curve.complexity, curve.relevance))))


def dirichlet_joint(n_rows: int, n_classes: int, concentration: float = 0.5) -> Floats:
    return np.random.default_rng(0).dirichlet([concentration] * n_classes, n_rows) / n_rows


def posteriors(n_rows: int, n_classes: int, separation: float) -> Floats:
    """The exact posteriors of a mixture of unit Gaussians, each `separation` along its own axis."""
    rng = np.random.default_rng(0)
    features = rng.normal(size=(n_rows, n_classes))
    features[np.arange(n_rows), rng.integers(n_classes, size=n_rows)] += separation
    return softmax(separation * features, axis=1)


def counted_joint(n_rows: int, n_classes: int, n_repeats: int = 3000) -> sparse.coo_array:
    """Documents by unbalanced labels; some documents recur, with labels drawn afresh."""
    rng = np.random.default_rng(0)
    documents = np.concatenate([np.arange(n_rows), rng.integers(n_repeats // 2, size=n_repeats)])
    labels = rng.choice(n_classes, len(documents), p=softmax(-1.5 * np.log(np.arange(1, n_classes + 1))))
    return sparse.coo_array((np.ones(len(documents)), (documents, labels)))


def plain_embo(joint: Floats) -> tuple[Floats, Floats]:
    """embo as its own users call it, with maxbeta=50."""
    np.random.seed(0)  # noqa: NPY002 - embo draws from the global generator
    with np.errstate(all="ignore"):
        return _import_embo().InformationBottleneck(pxy=joint.copy(), maxbeta=50).get_bottleneck()[:2]


def symmetric_channel_row(flip: float) -> list[str]:
    def capacity(p: Floats) -> Floats:
        return 1 - (entr(p) + entr(1 - p)) / np.log(2)

    noise = np.linspace(0, 0.5, 50_000)
    truth = capacity(noise), capacity(noise * (1 - flip) + flip * (1 - noise))
    joint = [[1 - flip, flip], [flip, 1 - flip]]
    native, embo = ib_boundary(joint), ib_boundary(joint, "embo")
    return [
        str(flip),
        *(f"{x:.6f}" for x in (shortfall(native, *truth), native.bound, shortfall(embo, *truth))),
    ]


def random_joints_row(n_classes: int) -> list[str]:
    gaps = []
    for n_rows, concentration in product((4, 16, 48), (0.1, 0.5, 2.0)):
        joint = dirichlet_joint(n_rows, n_classes, concentration)
        native, embo = ib_boundary(joint), ib_boundary(joint, "embo")
        below_adapter = shortfall(native, embo.complexity, embo.relevance)
        below_native = shortfall(embo, native.complexity, native.relevance)
        gaps.append([shortfall(native, *plain_embo(joint)), below_adapter, below_native, native.bound or 0.0])
    return [str(n_classes), *(f"{gap:.5f}" for gap in np.max(gaps, axis=0))]


def subsets_row(n_classes: int) -> list[str]:
    """A row for each set of m classes, against T as a random set of r classes that holds the row's."""
    gaps = []
    for m in range(2, n_classes):
        curve = ib_boundary(np.eye(n_classes)[np.array(list(combinations(range(n_classes), m)))].sum(axis=1))
        r = np.arange(m, n_classes + 1)
        gap = shortfall(
            curve, np.log2(comb(n_classes, r) / comb(n_classes - m, r - m)), np.log2(n_classes / r)
        )
        gaps.append([gap, curve.bound or 0.0])
    beaten = sum(gap > bound + 1e-9 for gap, bound in gaps)
    return [str(n_classes), *(f"{x:.5f}" for x in np.max(gaps, axis=0)), str(beaten)]


def accuracy() -> None:
    print_table(
        "Binary symmetric channel: largest distance below the closed form, in bits",
        ["Flip", "Native", "Its bound", "embo adapter"],
        map(symmetric_channel_row, (0.01, 0.05, 0.1, 0.2, 0.3, 0.4, 0.45)),
    )
    print_table(
        "Random joints: the worst of nine, in bits",
        [
            "Classes",
            "Native below plain embo",
            "Native below adapter",
            "Adapter below native",
            "Native bound",
        ],
        map(random_joints_row, (2, 4, 10)),
    )
    print_table(
        "Symmetric joints: the worst over all m and r, in bits",
        ["Classes", "Below the known encoders", "Bound", "Bounds beaten"],
        map(subsets_row, (4, 6, 8, 10, 12)),
    )


def speed_row(n_rows: int) -> list[str]:
    """Ours is timed before and after embo's minutes, so that a moment's other load does not set it."""
    joint = dirichlet_joint(n_rows, 4)
    curve, before = timed(partial(ib_boundary, joint), repeats=25)
    points, theirs = timed(partial(plain_embo, joint))
    ours = (before + timed(partial(ib_boundary, joint), repeats=25)[1]) / 2
    gap = shortfall(curve, *points)
    return [
        f"{n_rows:,} x 4",
        f"{ours:.3f}",
        f"{theirs:.1f}",
        f"{theirs / ours:.0f}",
        f"{gap:.5f}",
    ]


def first_calls(n_classes: int) -> list[str]:
    """A new process that imports the package and solves 256 rows, with numba's cache empty and then full."""
    script = f"from benchmarks.boundary import *; ib_boundary(dirichlet_joint(256, {n_classes}))"
    with tempfile.TemporaryDirectory() as cache:
        environment = {**os.environ, "NUMBA_CACHE_DIR": cache}
        run = partial(subprocess.run, [sys.executable, "-c", script], env=environment, check=True)
        return [str(n_classes), *(f"{timed(run)[1]:.1f}" for _ in range(2))]


def speed() -> None:
    print_table("Whole process", ["Classes", "First run (s)", "Later runs (s)"], map(first_calls, (2, 4)))
    print_table(
        "Whole boundary, Dirichlet(0.5) rows, against embo with maxbeta=50",
        ["Joint", "Native (s)", "embo (s)", "Times as fast", "Most below embo (bits)"],
        map(speed_row, (256, 1024)),
    )


def scale_row(joint: Any, solver: Any) -> list[str]:
    curve, seconds = timed(partial(ib_boundary, joint, solver))
    bound = "" if curve.bound is None else f"{curve.bound:.4f}"
    return ["{:,} x {}".format(*joint.shape), solver, f"{seconds:.2f}", f"{curve.information:.3f}", bound]


def scale() -> None:
    header = ["Joint", "Solver", "Seconds", "I(X;Y) (bits)", "Bound (bits)"]
    cases = (200_000, 2, 1), (200_000, 4, 2), (12_000, 100, 3), (20_000, 100, 3), (8000, 1000, 4)
    print_table("Posteriors", header, (scale_row(posteriors(*case), "native") for case in cases))
    print_table("Counted tables", header, (scale_row(counted_joint(10**6, m), "embo") for m in (2, 100)))


def cost(joint: Floats, repeats: int = 1) -> list[float]:
    """The median CPU seconds, the bound, and the mean height of the curve."""
    ib_boundary(joint[:300])  # loads the kernels
    seconds = []
    for _ in range(repeats):
        start = time.process_time()
        curve = ib_boundary(joint)
        seconds.append(time.process_time() - start)
    height = np.trapezoid(curve.relevance, curve.complexity) / curve.complexity[-1]
    return [float(np.median(seconds)), curve.bound or 0.0, float(height)]


def peer() -> None:
    def row(name: str, call: str) -> list[str]:
        ratio, *sides = beside_peer("benchmarks.boundary", call)
        return [
            name,
            f"{ratio:.2f}",
            *(f"{ours:.4f}, {theirs:.4f}" for ours, theirs in zip(*sides, strict=True)),
        ]

    calls = {
        "1,024 x 4": "cost(dirichlet_joint(1024, 4), 25)",
        "12,000 x 100": "cost(posteriors(12_000, 100, 3))",
    }
    print_table(
        "This checkout, then the peer",
        ["Joint", "Share of the peer's time", "CPU seconds", "Bound (bits)", "Mean height (bits)"],
        map(row, calls, calls.values()),
    )


if __name__ == "__main__":
    ib_boundary(dirichlet_joint(1024, 4))  # loads the kernels
    run_parts(
        {"accuracy": accuracy, "speed": speed, "scale": scale} | ({"peer": peer} if PEER else {}), __doc__
    )
