"""Pairs of arrays whose mutual information is known. The estimator's constants were chosen on these.

Each function draws `n` rows, and returns x, y and the true bits.
"""

from collections.abc import Callable
from typing import Any

import numpy as np
from scipy import special, stats

from ibplane._types import Floats

Drawn = tuple[Any, Any, float]
SOURCES: dict[str, Callable[[np.random.Generator, int], Drawn]] = {}

_SHARES = (np.arange(1000)[:, None] + 0.5) / 1000  # equally likely quantiles of x, for the integrals
_NORMAL = special.ndtri(_SHARES)
_GRID = np.sinh(np.linspace(-4, 4, 1001))  # of y, fine near 0


def _source(draw: Callable[[np.random.Generator, int], Drawn]) -> Callable[[np.random.Generator, int], Drawn]:
    SOURCES[draw.__name__.replace("_", " ")] = draw
    return draw


def _bits(conditional: Floats) -> float:
    """I(X;Y) of p(y|x), with a row for each of some equally likely x. The rows need not sum to 1."""
    conditional = conditional / conditional.sum(axis=1, keepdims=True)
    return float(stats.entropy(conditional, conditional.mean(axis=0), base=2, axis=1).mean())


def _normal(mean: Any, spread: Any) -> Floats:
    """Chances on the grid of y."""
    return stats.norm.pdf(_GRID, mean, spread) * np.gradient(_GRID) + 1e-200


def _gaussian_bits(correlations: Any) -> float:
    return float(-np.log2(1 - np.square(correlations)).sum() / 2)


def _correlated(rng: np.random.Generator, x: Floats, correlation: Any) -> Floats:
    return correlation * x + np.sqrt(1 - np.square(correlation)) * rng.normal(size=x.shape)


def _with_random_sign(rng: np.random.Generator, x: Floats) -> tuple[Floats, float]:
    chances = _normal(0.9 * _NORMAL, 0.19**0.5) + _normal(-0.9 * _NORMAL, 0.19**0.5)
    return _correlated(rng, x, rng.choice([-0.9, 0.9], len(x))), _bits(chances)


@_source
def random_sign(rng: np.random.Generator, n: int) -> Drawn:
    x = rng.normal(size=n)
    return x, *_with_random_sign(rng, x)


@_source
def random_sign_along_a_direction(rng: np.random.Generator, n: int) -> Drawn:
    x = rng.normal(size=(n, 16))
    return x, *_with_random_sign(rng, x.sum(axis=1) / 4)


@_source
def random_sign_among_100_columns(rng: np.random.Generator, n: int) -> Drawn:
    x, y = rng.normal(size=(2, n, 100))
    y[:, 60], bits = _with_random_sign(rng, x[:, 30])
    return x, y, bits


@_source
def spread_alone(rng: np.random.Generator, n: int) -> Drawn:
    x = rng.normal(size=n)
    return x, np.exp(x / 2) * rng.normal(size=n), _bits(_normal(0, np.exp(_NORMAL / 2)))


@_source
def wave(rng: np.random.Generator, n: int) -> Drawn:
    x = rng.uniform(0, 8 * np.pi, n)
    return x, np.sin(x) + 0.3 * rng.normal(size=n), _bits(_normal(np.sin(8 * np.pi * _SHARES), 0.3))


@_source
def checkerboard(rng: np.random.Generator, n: int) -> Drawn:
    x = rng.uniform(0, 4, n)
    return x, x // 1 % 2 + rng.choice([0, 2], n) + rng.random(n), 1.0


@_source
def sum_modulo_one(rng: np.random.Generator, n: int) -> Drawn:
    x = rng.random((n, 2))
    return x, (x.sum(axis=1) + rng.random(n) / 4) % 1, 2.0


@_source
def product_among_10_columns(rng: np.random.Generator, n: int) -> Drawn:
    x = rng.normal(size=(n, 10))
    products = np.quantile(_NORMAL * _NORMAL.T, _SHARES)
    return x, x[:, 2] * x[:, 7] + 0.5 * rng.normal(size=n), _bits(_normal(products, 0.5))


@_source
def poisson_counts(rng: np.random.Generator, n: int) -> Drawn:
    rates = rng.gamma(1, 3, size=(n, 2))
    chances = stats.poisson.pmf(np.arange(80), stats.gamma.ppf(_SHARES, 1, scale=3))
    return rates, rng.poisson(rates), 2 * _bits(chances + 1e-200)


@_source
def zero_in_a_fifth(rng: np.random.Generator, n: int) -> Drawn:
    x = rng.normal(size=n)
    return x, np.exp(_correlated(rng, x, 0.98)) * (rng.random(n) > 0.2), 0.8 * _gaussian_bits(0.98)


@_source
def missing_values(rng: np.random.Generator, n: int) -> Drawn:
    x = rng.normal(size=(n, 2))
    y = _correlated(rng, x, 0.9)
    return np.where(rng.random((n, 2)) < 0.3, np.nan, x), y, 0.7 * _gaussian_bits([0.9, 0.9])


@_source
def shared_clusters(rng: np.random.Generator, n: int) -> Drawn:
    cluster = rng.integers(12, size=n)
    x, y = 4 * rng.normal(size=(2, 12, 8))[:, cluster] + rng.normal(size=(2, n, 8))
    return x, y, float(np.log2(12))  # the clusters all but never overlap


@_source
def mixed_into_100_columns(rng: np.random.Generator, n: int) -> Drawn:
    x, correlations = rng.normal(size=(n, 100)), np.pad([0.9, 0.8, 0.7, 0.6, 0.5, 0.4], (0, 94))
    y = _correlated(rng, x, correlations)
    turn_x, turn_y = stats.ortho_group.rvs(100, 2, rng) / np.sqrt(np.arange(1, 101))[:, None]
    return x @ turn_x, y @ turn_y, _gaussian_bits(correlations)


@_source
def turned_by_a_class(rng: np.random.Generator, n: int) -> Drawn:
    points, turns = rng.normal(size=(n, 2)), rng.integers(3, size=n)
    turned = points @ [1, 1j] * np.exp(2j * np.pi * turns / 3)
    y = _correlated(rng, np.column_stack([turned.real, turned.imag]), 0.8)
    return np.column_stack([points, turns]), y, _gaussian_bits([0.8, 0.8])


@_source
def direction_on_a_sphere(rng: np.random.Generator, n: int) -> Drawn:
    """y has the von Mises-Fisher distribution around the direction of x."""
    x, firmness = rng.normal(size=(n, 3)) * rng.lognormal(size=(n, 1)), 6.0
    centres, aside = x / np.linalg.norm(x, axis=1, keepdims=True), np.cross(x, rng.normal(size=(n, 3)))
    cosines = 1 + np.log(rng.uniform(np.exp(-2 * firmness), 1, (n, 1))) / firmness
    y = cosines * centres + np.sqrt(1 - cosines**2) * aside / np.linalg.norm(aside, axis=1, keepdims=True)
    return x, y, (np.log(4 * np.pi) - stats.vonmises_fisher([0, 0, 1], firmness).entropy()) / np.log(2)


@_source
def gain_set_by_length(rng: np.random.Generator, n: int) -> Drawn:
    """Two columns pass to y with a gain that the length of the ten others sets."""
    x = rng.normal(size=(n, 12))
    gains = 0.95 * np.tanh(2 * stats.chi2.cdf(np.square(x[:, 2:]).sum(axis=1, keepdims=True), 10))
    return (
        x,
        _correlated(rng, x[:, :2], gains),
        2 * _gaussian_bits(0.95 * np.tanh(2 * _SHARES)) / len(_SHARES),
    )


@_source
def bent_by_squares(rng: np.random.Generator, n: int) -> Drawn:
    """Adding one column's square to another can be undone, so it changes no information."""
    x, correlations = rng.normal(size=(n, 4)), np.array([0.85, 0.7, 0, 0])
    y = _correlated(rng, x, correlations)
    x[:, 0] += 0.7 * x[:, 2] ** 2
    y[:, 1] += 0.7 * y[:, 3] ** 2
    return x, y, _gaussian_bits(correlations)


@_source
def noisy_copy_of_40_classes(rng: np.random.Generator, n: int) -> Drawn:
    names, x = np.array([f"class {index}" for index in rng.permutation(40)]), rng.integers(40, size=n)
    y = np.where(rng.random(n) < 0.7, x, rng.integers(40, size=n))
    return x.astype(str), names[y], _bits(0.7 * np.eye(40) + 0.3 / 40)
