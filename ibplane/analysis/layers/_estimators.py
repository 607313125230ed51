"""The three ways to place one layer at one step in the plane."""

import math
import numbers
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from ibplane._samples import Labelled, Target, Vectors, make_folds, numbered
from ibplane._types import Floats, Longs
from ibplane.analysis.held_out._measuring import FoldRows, measure
from ibplane.analysis.held_out._scoring import Scorer
from ibplane.analysis.layers._snapshots import Activity, Snapshot
from ibplane.estimators import (
    Bins,
    Code,
    PatternCounter,
    entropy_of,
    extents,
    pairwise_information,
    whole_numbers,
)

_FOLDS = 5
_USUAL_ROWS = 64
_MOST_BINS = 65_536
_MOST_COPIES = 10  # of the average sample; past that, equal rows are the few states of a layer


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
    complexity_low: float = math.nan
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


def _identities(layers: list[Activity]) -> Longs:
    """Equal for copies of one sample, which are known by real activity that is equal in every layer.

    Whole numbers agree by chance, and so do the many samples that leave every unit dead or saturated.
    """
    rows = np.arange(len(layers[0]))
    if all(map(whole_numbers, layers)):
        return rows
    patterns = numbered(zip(*(Vectors(values).keys() for values in layers), strict=True))
    counts = np.bincount(patterns)
    if len(counts) * _MOST_COPIES < len(rows):
        return rows
    common = counts[patterns] > max(_MOST_COPIES, len(rows) / 100)
    return numbered(np.where(common, len(rows) + rows, patterns).tolist())


@dataclass(frozen=True, eq=False)
class _HeldOut:
    """The same folds for every layer and step, so that a path moves only where the layer does."""

    scorer: Scorer
    folds: list[FoldRows]

    @classmethod
    def of(cls, first: Snapshot, labels: Longs, groups: Longs | None, repeats: str, seed: int) -> Self:
        rows = np.arange(len(labels))
        identities = _identities(first.layers) if repeats == "shared" else rows
        data = Labelled(
            Vectors(rows[:, None]), Target(np.arange(labels.max() + 1), labels), identities, groups
        )
        folds = make_folds(data, _FOLDS, rng := np.random.default_rng(seed))[0]
        return cls(Scorer(data, folds, rng), [FoldRows.of(fold, data, rng) for fold in folds])

    def __call__(self, levels: Any, count: int) -> tuple[float, float]:
        stored_bits = levels.shape[1] * math.log2(count)
        folds = [
            measure([Code(levels[one.rows], None, stored_bits)], one, flexible=True) for one in self.folds
        ]
        lengths = np.concatenate([fold.code_length[:, 0] for fold in folds])
        gains = self.scorer.gains(np.concatenate([fold.label_loss[:, 0] for fold in folds]))
        return float(self.scorer.mean(lengths)), float(self.scorer.mean(gains))


class Estimator:
    """Turns the activity of a layer, given by its position, into a point. Threads may share it."""

    def __init__(self, settings: LayerSettings, labels: Longs, groups: Longs | None) -> None:
        self.settings, self.labels, self.groups = settings, labels, groups
        self.bins: list[Bins] = []
        self.spans: dict[Any, list[float]] = {}  # by step, the widest usual activity of a unit of each layer
        self.held_out: _HeldOut | None = None
        self._count = PatternCounter(labels)

    def survey(self, snapshots: Iterable[Snapshot]) -> None:
        """Let each unit's bins run from its least activity at any step to its greatest."""
        ends: dict[int, tuple[Floats, Floats]] = {}
        usual = np.random.default_rng(0).permutation(len(self.labels))[
            :_USUAL_ROWS
        ]  # unlikely to be outliers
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
        if settings.estimator != "kde" and not self.bins:
            self.bins = _stated_bins(settings.bin_range, widths, settings.bins)
        if settings.estimator == "held-out":
            self.held_out = _HeldOut.of(first, self.labels, self.groups, settings.repeats, settings.seed)

    @property
    def label_entropy(self) -> float:
        return self.held_out.scorer.label_entropy if self.held_out else entropy_of(np.bincount(self.labels))

    def __call__(self, layer: int, values: Activity) -> Point:
        if self.settings.estimator == "kde":
            found = pairwise_information(values, self.labels, self.settings.noise_variance)
            return Point(found.upper, found.relevance, complexity_low=found.lower)
        levels, outside = self.bins[layer].cut(values)
        place = self.held_out(levels, self.settings.bins) if self.held_out else self._count(levels)
        return Point(*place, outside=outside / values.size)
