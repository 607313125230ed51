"""What `analyze_layers` found, in bits."""

import math
from dataclasses import dataclass, field
from numbers import Real
from typing import Any

import numpy as np

from ibplane.analysis.results._file import Matrix, Rules, Saved
from ibplane.analysis.results._result import Curve


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class LayerResult(Saved):
    """The path of each layer of a network through the information plane, in order of time.

    Attributes
    ----------
    estimator : {"binned", "kde", "held-out"}
    layers : list of str
    steps : list of numbers, rising
    complexity, relevance : ndarray of shape (n_layers, n_steps)
        I(X;T) and I(Y;T) in bits. Under "held-out" they are an upper and a lower bound in expectation, and
        relevance can be negative.
    samples : int
        N. "binned" and "kde" stall at log2 N.
    label_entropy : float
        H(Y) in bits.
    complexity_low : ndarray of shape (n_layers, n_steps), or None
        Under "kde" the lower bound on I(X;T), where `complexity` is the upper.
    relevance_low, relevance_high : ndarray of shape (n_layers, n_steps), or None
        Under "held-out" the 95% interval of `relevance`, from a bootstrap over the samples or their groups.
    accuracy, r2 : ndarray of shape (n_layers, n_steps), or None
        Under "held-out", how well the label is predicted from the layer: `accuracy` for classes, and R² for a
        number.
    input_bits : float or None
        The cap on `complexity`: H(X) of the given joint, or the code length of the given inputs.
    boundary : Curve or None
    warnings : list of str
    settings, versions : dict
        What the numbers depend on.

    Examples
    --------
    >>> from ibplane import analyze_layers
    >>> analyze_layers([(0, {"out": [0.1, 0.1, 0.9, 0.9]})], ["a", "a", "b", "b"], "binned").relevance
    array([[1.]])
    """

    kind = "layers"

    estimator: str
    layers: list[str]
    steps: list[Any]  # whole numbers, or fractions of an epoch
    complexity: Matrix
    relevance: Matrix
    samples: int
    label_entropy: float
    complexity_low: Matrix | None = None
    relevance_low: Matrix | None = None
    relevance_high: Matrix | None = None
    accuracy: Matrix | None = None
    r2: Matrix | None = None
    input_bits: float | None = None
    boundary: Curve | None = None
    warnings: list[str] = field(default_factory=list)
    settings: dict[str, Any] = field(default_factory=dict)
    versions: dict[str, str] = field(default_factory=dict)

    def __post_init__(self) -> None:
        shapes = {table.shape for table in vars(self).values() if isinstance(table, np.ndarray)}
        if shapes != {(len(self.layers), len(self.steps))}:
            raise ValueError("each table needs a row for each layer and a column for each step")
        if (self.relevance_low is None) != (self.relevance_high is None):
            raise ValueError("an interval needs both of its ends")
        if not all(isinstance(step, Real) and math.isfinite(step) for step in self.steps):
            raise ValueError("each step must be a number")

    @property
    def uncapped(self) -> bool:
        """Whether the complexity is an upper bound that may be many times too high."""
        return self.estimator == "held-out" and self.input_bits is None

    def rules(self) -> Rules:
        yield "each layer has a name of its own", len(set(self.layers)) == len(self.layers)
        yield (
            "no complexity passes the input's bits",
            self.input_bits is None or self.complexity.max() <= self.input_bits,
        )
        yield "H(Y) is not negative", self.label_entropy >= 0
