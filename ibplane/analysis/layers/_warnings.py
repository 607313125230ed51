"""What a reader of the layers' paths should be told."""

import math
from collections.abc import Iterator
from typing import Any

from ibplane._types import Floats
from ibplane.analysis.layers._estimators import Estimator

_STALLED = 0.5  # bits under log2 N; by then half of the samples or more have a pattern of their own


def clipping_warnings(layers: list[str], steps: list[Any], outside: Floats) -> list[str]:
    return [
        f"layer {name!r} leaves bin_range from step {steps[(shares > 0).argmax()]} on: up to "
        f"{100 * shares.max():.2g}% of its activity is counted in the end bins; widen the range, or give none"
        for name, shares in zip(layers, outside, strict=True)
        if shares.any()
    ]


def estimator_warnings(estimator: Estimator, layers: list[str], complexity: Floats) -> Iterator[str]:
    n, paths = len(estimator.labels), zip(layers, complexity, strict=True)
    if estimator.held_out:
        if copies := n - 1 - estimator.held_out.scorer.data.identities.max():
            yield (
                f"{copies:,} of {n:,} samples have the same activity as another in every layer; equal ones "
                "stay in one fold and share one unit of weight. If repeats are the distribution itself, set "
                "repeats to 'draws'"
            )
    elif stalled := [repr(name) for name, path in paths if path.max() > math.log2(n) - _STALLED]:
        yield (
            f"complexity stalls at log2 N = {math.log2(n):.1f} bits in {', '.join(stalled)}: there this "
            "estimator tells most samples apart, and finds label information even in noise; compare with "
            "'held-out'"
        )
    for layer, bins in enumerate(estimator.bins):
        width = (bins.high - bins.low).max() / bins.count
        if faint := [step for step, spans in estimator.spans.items() if 0 < spans[layer] < width]:
            yield (
                f"the activity of layer {layers[layer]!r} is narrower than a bin at {len(faint)} step(s) "
                f"from {min(faint)} to {max(faint)}, since the bins span all steps and any outlier, so the "
                "estimator sees little of it there; give bin_range or more bins, or analyse those steps apart"
            )
