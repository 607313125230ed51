"""From snapshots of a network's layers to their paths through the plane."""

import contextlib
import math
import sys
import warnings
from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import partial
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from ibplane._samples import Target, as_array, seed_of, sorted_ids
from ibplane._threads import check_jobs, one_blas_thread, thread_map
from ibplane.analysis._running import versions
from ibplane.analysis.layers._estimators import Estimator, LayerSettings, checked_range
from ibplane.analysis.layers._inputs import as_inputs
from ibplane.analysis.layers._snapshots import Snapshot, Snapshots
from ibplane.analysis.layers._warnings import (
    cap_warnings,
    clipping_warnings,
    estimator_warnings,
    joint_warning,
    width_warnings,
)
from ibplane.analysis.results._layer_result import LayerResult
from ibplane.analysis.results._result import Curve, curve_of
from ibplane.analysis.running._study import MIN_ROWS
from ibplane.analysis.running._traces import Point, listed
from ibplane.boundary import Boundary, ib_boundary

_WORTH_THREADS = 500_000  # values in a snapshot; fewer are counted before a thread wakes


def _column(given: Any, name: str) -> NDArray[Any]:
    if not (isinstance(given, Iterable) or hasattr(given, "__array__")):
        raise ValueError(f"give the {name} as an array with an entry for each sample, not {given!r:.40}")
    values = as_array(given)
    if values.ndim == 2 and values.shape[1] > 1:
        raise ValueError(
            f"the {name} have shape {values.shape}; give one for each sample, as by argmax(axis=1)"
        )
    return values[:, 0] if values.ndim == 2 else values


def _boundary(given: Any) -> tuple[Curve | None, float | None]:
    """The curve, and H(X) where its joint is known."""
    if given is None or isinstance(given, Curve):
        return given, None
    boundary = given if isinstance(given, Boundary) else ib_boundary(given)
    return curve_of(boundary), boundary.input_entropy if math.isfinite(boundary.input_entropy) else None


def _print_count(verb: str, done: int, total: int | None) -> None:
    """Keep count on one line of stderr, which a notebook shows as a terminal does."""
    of = f" of {total}" if total else ""
    print(f"\r{verb} {done}{of} steps", end="\n" if done == total else "", file=sys.stderr, flush=True)


def _reported(snapshots: Iterable[Snapshot], report: Any, total: int | None) -> Iterator[Snapshot]:
    done = 0  # `enumerate` would hold on to the last snapshot
    for snapshot in snapshots:
        yield snapshot
        del snapshot
        report(done := done + 1, total)
    if total is None:
        report(done, done)


def _trace(source: Snapshots, estimator: Estimator, n_jobs: int, progress: Any) -> dict[Any, list[Point]]:
    """The points of every step. Threads share the layers of one snapshot."""
    points: dict[Any, list[Point]] = {}
    settings, printing = estimator.settings, progress and not callable(progress)
    counting = settings.estimator == "binned"
    with contextlib.ExitStack() as stack:
        snapshots: Iterable[Snapshot] = source
        if counting and settings.bin_range is None:
            survey, snapshots = stack.enter_context(source.twice())
            estimator.survey(
                _reported(survey, partial(_print_count, "Read"), source.total) if printing else survey
            )
        if progress:
            snapshots = _reported(
                snapshots, partial(_print_count, "Measured") if printing else progress, source.total
            )
        for snapshot in snapshots:
            if not points:
                for text in width_warnings(settings.estimator, source.widths):
                    warnings.warn(text, stacklevel=3)  # now, while the long wait can still be spared
                estimator.begin(snapshot, source.widths)
            alone = counting and sum(one.size for one in snapshot.layers.values()) < _WORTH_THREADS
            # Only while measuring, since a generator of snapshots trains the network between two steps.
            with contextlib.nullcontext() if counting else one_blas_thread():
                points[snapshot.step] = thread_map(estimator, snapshot.layers.items(), 1 if alone else n_jobs)
            del snapshot
    return points


def analyze_layers(
    snapshots: Iterable[tuple[float, Mapping[Any, Any]]],
    y: Any,
    estimator: Literal["binned", "kde", "held-out"] = "held-out",
    *,
    bins: int = 30,
    bin_range: tuple[float, float] | Mapping[Any, tuple[float, float]] | None = None,
    noise_variance: float = 0.1,
    inputs: Any = None,
    target: Literal["classes", "number"] | None = None,
    groups: Any = None,
    repeats: Literal["shared", "draws"] = "shared",
    boundary: Any = None,
    rng: int | np.random.Generator | None = 0,
    n_jobs: int = -1,
    progress: Callable[[int, int | None], None] | bool | None = None,
) -> LayerResult:
    """Follow each layer of a network through the information plane as it trains.

    Parameters
    ----------
    snapshots : iterable of (step, {layer: activity})
        A list or a generator; memory holds one step. Activity is an array or tensor of shape (n, ...), of the
        same n samples at every step, and is flattened. `record_layers` gives it for a PyTorch model.
    y : array of shape (n,)
        The label of each sample: a class or a number.
    estimator
        "binned" counts patterns of binned activity. "kde" adds Gaussian noise, and bounds I(X;T) by pairwise
        distances. Both stall at log2 n, and find label information in noise. "held-out" fits models of the
        binned activity on some samples and scores them on others; give it samples that the network did not
        train on.
    bins
        How many equal bins each unit has, for "binned" and "held-out".
    bin_range : (low, high), or that for each layer by name
        What the bins cover at every step, such as (-1, 1) for tanh. Activity outside it goes to the end bins,
        with a warning. By default "held-out" follows each unit's activity at each step, without its outliers.
        "binned" covers its activity at all steps, so a generator's snapshots wait in a temporary file.
    noise_variance
        Of the noise that "kde" adds to each unit, in the activity's own units, squared.
    inputs : texts, an array of shape (n, ...), or a mapping of such arrays
        What the network was given. No layer can hold more than its input, so the input's own code length caps
        the complexity; continuous inputs give no cap. "held-out" keeps their near copies in one fold.
    target
        What the labels are; by default found from them. A number is cut into ordered bins of equal count.
    groups : array of shape (n,)
        For "held-out": the rows of one group, such as the views of one image, stay in one fold.
    repeats
        For "held-out". "shared": copies of a sample stay in one fold. Without
        `inputs` they are known by equal real activity in the first snapshot. "draws": each row is its own
        draw.
    boundary : Boundary, or a joint of shape (n_x, n_y)
        The task's information-bottleneck curve, where it is known, to draw with the paths. The joint needs a
        row for each input, and its H(X) caps the complexity.
    rng
        The seed of the folds.
    n_jobs
        The number of threads, or -1 for every core. It does not change the numbers.
    progress
        True counts the steps on stderr, as the default does in a terminal or a notebook. A function is called
        with the steps done and the steps in all, which is None until that is known.

    Returns
    -------
    LayerResult
        I(X;T) and I(Y;T) in bits, for each layer and step, in order of step.

    Examples
    --------
    A layer that comes to keep the label alone:

    >>> y, other = np.arange(400) % 2, np.arange(400) // 200
    >>> snapshots = [(0, {"hidden": np.c_[y, other]}), (10, {"hidden": np.c_[y, y]})]
    >>> layers = analyze_layers(snapshots, y, estimator="binned")
    >>> layers.complexity.round(3), layers.relevance.round(3)
    (array([[2., 1.]]), array([[1., 1.]]))
    """
    settings = LayerSettings(
        estimator=estimator,
        bins=bins,
        bin_range=None if bin_range is None else checked_range(bin_range),
        noise_variance=noise_variance,
        repeats=repeats,
        seed=seed_of(rng),
    )
    check_jobs(n_jobs)
    (labels := Target.of(_column(y, "labels"), target)).require_variety()
    n = len(labels)
    groups = None if groups is None else sorted_ids(_column(groups, "groups"), "groups")[1]
    if groups is not None and len(groups) != n:
        raise ValueError(f"there are {len(groups)} groups for {n} labels; give one for each sample")
    if n < MIN_ROWS and (estimator == "held-out" or inputs is not None):
        raise ValueError(f"too few samples: {n}; 'held-out' and inputs= need at least {MIN_ROWS}")
    samples = None if inputs is None else as_inputs(inputs, n)
    (curve, joint_bits), source = _boundary(boundary), Snapshots(snapshots, n)
    if progress is None:
        progress = "ipykernel" in sys.modules or bool(sys.stderr and sys.stderr.isatty())
    measure = Estimator(settings, labels, groups, samples)
    points = _trace(source, measure, n_jobs, progress)
    layers, steps = list(source.widths), sorted(points)
    tables = {
        name: np.column_stack([listed(points[step], name) for step in steps])
        for name, first in points[steps[0]][0].items()
        if first is not None
    }
    complexity, least = tables.pop("complexity"), tables.pop("least")
    for text in (clipped := clipping_warnings(layers, steps, tables.pop("outside"))):
        warnings.warn(text, stacklevel=2)
    notes = [
        *clipped,
        *width_warnings(estimator, source.widths),
        *estimator_warnings(measure, layers, complexity),
    ]
    if joint_bits is not None and (mismatch := joint_warning(joint_bits, layers, least)):
        notes.append(mismatch)
        joint_bits = None
    cap = min((bits for bits in (measure.input_bits, joint_bits) if bits is not None), default=None)
    if cap is None:
        notes += cap_warnings(measure, layers, complexity)
    return LayerResult(
        estimator=estimator,
        layers=layers,
        steps=steps,
        complexity=complexity.clip(0, cap),
        complexity_low=least.clip(0, cap) if estimator == "kde" else None,
        **tables,
        samples=n,
        label_entropy=measure.label_entropy,
        boundary=curve,
        input_bits=cap,
        warnings=notes,
        settings=settings.used() | ({"target": labels.kind} if labels.ordered else {}),
        versions=versions(),
    )
