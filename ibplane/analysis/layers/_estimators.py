"""The three ways to place one layer at one step in the plane."""

import math
import numbers
from collections.abc import Iterable, Mapping
from dataclasses import KW_ONLY, dataclass, replace
from typing import Any

import numpy as np

from ibplane._samples import Samples, Target
from ibplane._types import Floats, Longs
from ibplane.analysis.layers._held_out import HeldOut, bins_without_outliers, counted_rows, fold_count
from ibplane.analysis.layers._snapshots import Activity, Snapshot
from ibplane.estimators import Bins, PatternCounter, entropy_of, extents, pairwise_information

_USUAL_ROWS = 64  # so few random rows are unlikely to include an outlier
_MOST_BINS = 65_536


@dataclass(frozen=True, kw_only=True)
class LayerSettings:
    estimator: str
    bins: int
    bin_range: Any
    noise_variance: float
    repeats: str
    seed: int

    def __post_init__(self) -> None:
        if self.estimator not in ("binned", "kde", "held-out"):
            raise ValueError(f"the estimator must be 'binned', 'kde' or 'held-out', not {self.estimator!r}")
        if not isinstance(self.bins, numbers.Integral) or not 2 <= self.bins <= _MOST_BINS:
            raise ValueError(f"bins must be a whole number from 2 to {_MOST_BINS:,}, not {self.bins!r}")
        if not isinstance(self.noise_variance, numbers.Real) or not 0 < self.noise_variance < math.inf:
            raise ValueError(f"noise_variance must be a positive number, not {self.noise_variance!r}")
        if self.repeats not in ("shared", "draws"):
            raise ValueError(f"repeats must be 'shared' or 'draws', not {self.repeats!r}")
        if self.seed < 0:
            raise ValueError(f"the seed must not be negative, but is {self.seed}")

    def used(self) -> dict[str, Any]:
        """Those that this estimator's numbers depend on, as JSON holds them."""
        if self.estimator == "kde":
            return {"noise_variance": float(self.noise_variance)}
        folding = {"repeats": self.repeats, "seed": self.seed} if self.estimator == "held-out" else {}
        return {"bins": int(self.bins), "bin_range": self.bin_range, **folding}


@dataclass(frozen=True)
class Point:
    complexity: float
    relevance: float
    _: KW_ONLY
    relevance_low: float | None = None
    relevance_high: float | None = None
    accuracy: float | None = None
    r2: float | None = None
    least: float  # what the samples alone show of I(X;T): the counted entropy, or the lower bound of "kde"
    outside: float = 0.0  # the share of the activity that lay outside the range of the bins


def checked_range(given: Any) -> Any:
    """[low, high], or that for each layer by name."""
    if isinstance(given, Mapping):
        return {str(name): checked_range(pair) for name, pair in given.items()}
    try:
        low, high = map(float, given)
    except (TypeError, ValueError):
        low = high = math.nan
    if not 0 < high - low < math.inf:
        raise ValueError(f"a bin_range must be two finite numbers (low, high), rising, not {given!r:.40}")
    return [low, high]


def _stated_bins(bin_range: Any, widths: Mapping[str, int], count: int) -> list[Bins]:
    ranges = bin_range if isinstance(bin_range, Mapping) else dict.fromkeys(widths, bin_range)
    if missing := [name for name in widths if name not in ranges]:
        raise ValueError(f"bin_range lacks layer {missing[0]!r}; give a range for each of {list(widths)}")
    return [
        Bins(np.full(width, ranges[name][0]), np.full(width, ranges[name][1]), count)
        for name, width in widths.items()
    ]


class Estimator:
    """Turns the activity of a layer, given by its position, into a point. Threads may share it."""

    def __init__(
        self, settings: LayerSettings, target: Target, groups: Longs | None, inputs: Samples | None
    ) -> None:
        self.settings, self.target, self.groups, self.inputs = settings, target, groups, inputs
        self.bins: list[Bins] = []
        self.spans: dict[Any, list[float]] = {}  # by step, the widest usual activity of a unit of each layer
        self.held_out: list[HeldOut] = []  # for each layer
        self.input_bits: float | None = None
        self._count = PatternCounter(target.labels)

    def survey(self, snapshots: Iterable[Snapshot]) -> None:
        """Let each unit's bins run from its least activity at any step to its greatest."""
        ends: dict[int, tuple[Floats, Floats]] = {}
        usual = np.random.default_rng(0).permutation(len(self.target))[:_USUAL_ROWS]
        for snapshot in snapshots:
            for layer, (low, high) in enumerate(map(extents, snapshot.layers)):
                lowest, highest = ends.get(layer, (low, high))
                ends[layer] = np.minimum(low, lowest), np.maximum(high, highest)
                self.spans.setdefault(snapshot.step, []).append(
                    np.ptp(snapshot.layers[layer][usual], axis=0).max()
                )
            del snapshot
        self.bins = [Bins(low, high, self.settings.bins) for low, high in ends.values()]

    def begin(self, first: Snapshot, widths: Mapping[str, int]) -> None:
        settings = self.settings
        if settings.estimator != "kde" and settings.bin_range is not None:
            self.bins = _stated_bins(settings.bin_range, widths, settings.bins)
        if settings.estimator == "held-out" or self.inputs is not None:
            data = counted_rows(self.target, self.groups, self.inputs, first.layers, settings.repeats)
            if self.inputs is not None:
                self.input_bits = HeldOut.of(data, settings.seed).input_bits(self.inputs)
            if settings.estimator == "held-out":
                counts = [fold_count(data, width) for width in widths.values()]
                by_count = {count: HeldOut.of(data, settings.seed, count) for count in set(counts)}
                self.held_out = [by_count[count] for count in counts]

    @property
    def label_entropy(self) -> float:
        if self.held_out:
            return self.held_out[0].scorer.label_entropy
        return entropy_of(np.bincount(self.target.labels))

    def __call__(self, layer: int, values: Activity) -> Point:
        if self.settings.estimator == "kde":
            found = pairwise_information(values, self.target.labels, self.settings.noise_variance)
            return Point(found.upper, found.relevance, least=found.lower)
        count, bins = self.settings.bins, self.bins[layer] if self.bins else None
        levels, outside = (bins or bins_without_outliers(values, count)).cut(values)
        entropy, relevance = self._count(levels)
        counted = Point(entropy, relevance, least=entropy, outside=outside / values.size if bins else 0.0)
        if not self.held_out:
            return counted
        return replace(counted, **self.held_out[layer](values, count, bins))
