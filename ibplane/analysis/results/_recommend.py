"""From a held-out plane to a scheme and a size for each need."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

SUFFICIENT_SHARE = 0.95
NOTICEABLE_SHARE = 0.005  # of H(Y); less relevance than this is none
RULE = (
    f"For each need, the code of fewest bits that keeps {SUFFICIENT_SHARE:.0%} of the best relevance of its "
    "kind, chosen on validation rows; its figures are from the test rows."
)

_NEEDS: dict[str, Callable[[Any], bool]] = {
    "smallest": lambda path: True,
    "readable": lambda path: path.readable is True,
    "label-free": lambda path: path.uses_labels is False,
}


@dataclass(frozen=True, kw_only=True)
class Recommendation:
    """A scheme and size chosen on validation rows, with what they scored on the test rows.

    Attributes
    ----------
    scheme : str
    size : int
        In the scheme's own unit, as `ibplane.schemes.Encoder` takes it.
    complexity, relevance : float
        I(X;T) and I(Y;T), in bits.
    accuracy : float
        From 0 to 1.

    Examples
    --------
    >>> from ibplane import analyze, datasets
    >>> result = analyze(datasets.make_demo(200), None, "words-chi2", "held-out", sizes=[4, 16])
    >>> result.recommend()["smallest"].scheme
    'words-chi2'
    """

    scheme: str
    size: int
    complexity: float
    relevance: float
    accuracy: float


def check_max_bits(max_bits: float | None) -> None:
    if max_bits is not None and not 0 < max_bits < math.inf:
        raise ValueError(f"the most bits must be a positive number, not {max_bits}")


def recommend(plane: Any, max_bits: float | None) -> dict[str, Recommendation]:
    check_max_bits(max_bits)
    if plane is None or any(path.validation_relevance is None for path in plane.schemes.values()):
        raise ValueError(
            "a recommendation needs the held-out plane's validation rows, which this result lacks; "
            "run the analysis again with the held-out protocol"
        )
    chosen = {}
    for need, suits in _NEEDS.items():
        points = [
            (path.validation_complexity[at], path.validation_relevance[at], name, at)
            for name, path in plane.schemes.items()
            if suits(path) and plane.reference.informative
            for at in np.flatnonzero(path.complexity <= (max_bits or math.inf))
        ]
        if (best := max((point[1] for point in points), default=0)) > NOTICEABLE_SHARE * plane.label_entropy:
            enough = [point for point in points if point[1] >= SUFFICIENT_SHARE * best]
            _, _, name, at = min(enough, key=lambda point: (point[0], -point[1], point[2:]))
            path = plane.schemes[name]
            scores = {
                score: float(getattr(path, score)[at]) for score in ("complexity", "relevance", "accuracy")
            }
            if path.relevance_low[at] > 0:  # or it was the luckiest of codes that keep nothing
                chosen[need] = Recommendation(scheme=name, size=path.sizes[at], **scores)
    return chosen
