"""The three ways to place one layer at one step in the plane."""

import math
import numbers
from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cache, partial
from typing import Any

import numpy as np

from ibplane._options import Options
from ibplane._samples import Samples, Target
from ibplane._types import Longs
from ibplane.analysis.layers._held_out import FOLDS, HeldOut, bins_without_outliers, counted_rows, fold_count
from ibplane.analysis.layers._snapshots import Activity, Snapshot
from ibplane.analysis.running._study import checked_options
from ibplane.estimators import Bins, PatternCounter, entropy_of, extents, pairwise_information

_USUAL_ROWS = 64  # so few random rows are unlikely to include an outlier
_MOST_BINS = 65_536


@dataclass(frozen=True, kw_only=True)
class LayerSettings(Options):
    """Of the options of an analysis, only `repeats` and `seed` apply."""

    estimator: str
    bins: int
    bin_range: Any
    noise_variance: float

    def __post_init__(self) -> None:
        if self.estimator not in ("binned", "kde", "held-out"):
            raise ValueError(f"the estimator must be 'binned', 'kde' or 'held-out', not {self.estimator!r}")
        if not isinstance(self.bins, numbers.Integral) or not 2 <= self.bins <= _MOST_BINS:
            raise ValueError(f"bins must be a whole number from 2 to {_MOST_BINS:,}, not {self.bins!r}")
        if not isinstance(self.noise_variance, numbers.Real) or not 0 < self.noise_variance < math.inf:
            raise ValueError(f"noise_variance must be a positive number, not {self.noise_variance!r}")
        checked_options(self)

    def used(self) -> dict[str, Any]:
        """Those that this estimator's numbers depend on, as JSON holds them."""
        if self.estimator == "kde":
            return {"noise_variance": float(self.noise_variance)}
        folding = {"repeats": self.repeats, "seed": self.seed} if self.estimator == "held-out" else {}
        return {"bins": int(self.bins), "bin_range": self.bin_range, **folding}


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


def _stated_bins(bin_range: Any, widths: Mapping[str, int], count: int) -> dict[str, Bins]:
    ranges = bin_range if isinstance(bin_range, Mapping) else dict.fromkeys(widths, bin_range)
    if missing := [name for name in widths if name not in ranges]:
        raise ValueError(f"bin_range lacks layer {missing[0]!r}; give a range for each of {list(widths)}")
    return {
        name: Bins(np.full(width, ranges[name][0]), np.full(width, ranges[name][1]), count)
        for name, width in widths.items()
    }


class Estimator:
    """Turns the activity of a layer into a point. Threads may share it."""

    def __init__(
        self, settings: LayerSettings, target: Target, groups: Longs | None, inputs: Samples | None
    ) -> None:
        self.settings, self.target, self.groups, self.inputs = settings, target, groups, inputs
        self.bins: dict[str, Bins] = {}
        self.spans: dict[str, dict[Any, float]] = defaultdict(
            dict
        )  # at each step, a unit's widest usual activity
        self.held_out: dict[str, HeldOut] = {}
        self.label_entropy = entropy_of(np.bincount(target.labels))
        self.input_bits: float | None = None
        self._count = PatternCounter(target.labels)

    def survey(self, snapshots: Iterable[Snapshot]) -> None:
        """Let each unit's bins run from its least activity at any step to its greatest."""
        usual = np.random.default_rng(0).permutation(len(self.target))[:_USUAL_ROWS]
        for snapshot in snapshots:
            for name in snapshot.layers:
                low, high = extents(snapshot.layers[name])
                if earlier := self.bins.get(name):
                    low, high = np.minimum(low, earlier.low), np.maximum(high, earlier.high)
                self.bins[name] = Bins(low, high, self.settings.bins)
                self.spans[name][snapshot.step] = np.ptp(snapshot.layers[name][usual], axis=0).max()
            del snapshot

    def begin(self, first: Snapshot, widths: Mapping[str, int]) -> None:
        settings = self.settings
        if settings.estimator != "kde" and settings.bin_range is not None:
            self.bins = _stated_bins(settings.bin_range, widths, settings.bins)
        if settings.estimator != "held-out" and self.inputs is None:
            return
        data = counted_rows(self.target, self.groups, self.inputs, first.layers.values(), settings.repeats)
        in_folds = cache(partial(HeldOut, data, settings.seed))
        if self.inputs is not None:
            self.input_bits = in_folds(FOLDS).input_bits(self.inputs)
        if settings.estimator == "held-out":
            self.held_out = {name: in_folds(fold_count(data, width)) for name, width in widths.items()}
            self.label_entropy = next(iter(self.held_out.values())).scorer.label_entropy

    def __call__(self, layer: tuple[str, Activity]) -> dict[str, Any]:
        """An entry for each table of a `LayerResult`, and two for the warnings.

        "least" is what the samples alone show of I(X;T): the counted entropy, or the lower bound of "kde".
        "outside" is the share of the activity that lay outside the range of the bins.
        """
        name, values = layer
        if self.settings.estimator == "kde":
            found = pairwise_information(values, self.target.labels, self.settings.noise_variance)
            return {
                "complexity": found.upper,
                "relevance": found.relevance,
                "least": found.lower,
                "outside": 0,
            }
        count, bins = self.settings.bins, self.bins.get(name)
        levels, outside = (bins or bins_without_outliers(values, count)).cut(values)
        entropy, relevance = self._count(levels)
        share = outside / values.size if bins else 0
        counted = {"complexity": entropy, "relevance": relevance, "least": entropy, "outside": share}
        return counted | self.held_out[name](values, count, bins) if self.held_out else counted
