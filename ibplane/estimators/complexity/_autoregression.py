"""A model of a code in which each column is predicted from all earlier ones by ridge regression.

It finds dependence that is spread over many columns, as in the signs or levels of an embedding.
"""

from collections.abc import Callable

import numpy as np
from scipy import special
from scipy.linalg import lapack

from ibplane._slices import slices
from ibplane._types import Floats, Singles
from ibplane.estimators.codes._readings import Levels, spread_over

Model = Callable[[Levels], Floats]  # ln p of each row

_MAX_COLUMNS = 1024  # more are cut into blocks, which are taken as independent
_MAX_FIT_CELLS = 2**24
_BLOCK_CELLS = 2**18
_TUNING_CELLS = 2**14
_RIDGES = (1e-3, 0.1, 2.0)  # added to the diagonal of the correlations
_NEWTON_STEPS = 5
_HEDGES = 1e-3, 0.02, 0.2, 0.6, 1.0  # the marginal's share


def _correlations(scores: Singles) -> Floats:
    return (scores.T @ scores).astype(np.float64) / len(scores)


def _regressions(correlations: Floats, n: int, ridge: float) -> tuple[Floats, Floats]:
    """Row j predicts column j from earlier ones. One Cholesky factor holds all these regressions.

    Also each one's mean squared error on new rows, by generalised cross-validation.
    """
    ridge += 4e-6 * len(correlations)  # outweighs their rounding in single precision
    factor = np.linalg.cholesky(correlations + ridge * np.eye(len(correlations)))
    pivots = factor.diagonal()
    slopes = lapack.dtrtri(factor.T, lower=0)[0].T * -pivots[:, None]
    fitted, used = pivots**2 - ridge * np.einsum("jk,jk->j", slopes, slopes), 1 - ridge / pivots**2
    errors = np.maximum(fitted, 1e-4) / np.maximum(1 - (np.cumsum(used) - used) / n, 1e-3) ** 2
    np.fill_diagonal(slopes, 0)
    return slopes, errors


def _tuning_rows(validation: Levels) -> Levels:
    return spread_over(validation, max(_TUNING_CELLS // validation.shape[1], 64))


def _discriminants(share: Singles, slopes: Floats, errors: Floats, sample: Levels, n: int) -> Model:
    """Each bit's log odds by linear discriminant analysis, rescaled to suit the rows of `sample`."""
    spread, base = np.sqrt(share * (1 - share)), np.log(share / (1 - share))
    explained = np.maximum(1 - errors, 0).astype(np.float32)
    gain = (explained > 2 / n) / ((1 - explained) * spread**2)
    weights = slopes.T.astype(np.float32) * (spread * gain) / spread[:, None]
    offset, limit = share @ weights + explained * (0.5 - share) * gain, np.float32(np.log(4.0 * n) + 2)

    def evidence(bits: Levels) -> Singles:
        return np.clip(bits.astype(np.float32) @ weights - offset, -100, 100)

    # The factors of these terms would be 1 and 0 if the other bits were Gaussian given this one.
    found, factors = evidence(sample), np.array([0.5, 0], np.float32)
    terms, bases = np.array([found.ravel(), (found * explained).ravel()]), np.tile(base, len(sample))
    for _ in range(_NEWTON_STEPS):
        chances = 0.5 + 0.5 * np.tanh((bases + factors @ terms) / 2)
        hessian = (terms * (chances * (1 - chances) + 1e-5)) @ terms.T + np.eye(2)
        factors += np.linalg.solve(hessian, terms @ (sample.ravel() - chances)).clip(-0.5, 0.5)
    scale = np.maximum(factors[0] + factors[1] * explained, 0)

    def log_probability(bits: Levels) -> Floats:
        against = np.clip(base + scale * evidence(bits), -limit, limit) * (1 - np.float32(2) * bits)
        return -np.einsum("nk->n", np.log(1 + np.exp(against))).astype(np.float64)

    return log_probability


def _of_bits(fit: Levels, validation: Levels) -> Model:
    """The ridge is weakened while the code gets shorter. Squared error would ask for far too weak a one."""
    n, width = fit.shape
    scores = fit.astype(np.float32)
    share = (np.ones(n, np.float32) @ scores + 0.5) / (n + 1)
    scores -= share
    spread = np.sqrt(share * (1 - share), dtype=np.float64)
    correlations, sample = _correlations(scores) / spread / spread[:, None], _tuning_rows(validation)
    tried: list[tuple[float, Model]] = []
    for ridge in max(width / 256, 0.3) / 6.0 ** np.arange(4):
        model = _discriminants(share, *_regressions(correlations, n, ridge), sample, n)
        tried.append((model(sample).sum(), model))
        if len(tried) > 1 and tried[-1][0] < 0.99 * tried[-2][0]:
            break
    return max(tried, key=lambda entry: entry[0])[1]


def _marginals(fit: Levels, tops: Levels) -> Floats:
    """p(level) of each column: its counts, drawn towards their blur as far as leaving one out supports."""
    (n, width), size = fit.shape, int(tops.max()) + 1
    counts = np.bincount((fit + np.arange(width) * size).ravel(), minlength=width * size).reshape(width, size)
    possible, levels = np.arange(size) <= tops[:, None], np.arange(size)
    blur = np.exp(-0.5 * np.minimum(((levels - levels[:, None]) / (size / 64 + 0.5)) ** 2, 100))
    blur /= blur.sum(axis=0).max()
    smooth = (counts @ blur / (possible @ blur + 1e-9) + 0.1) * possible
    total = smooth.sum(axis=1, keepdims=True)
    others = np.maximum(smooth - blur[0, 0] / (possible @ blur + 1e-9), 0.1) / total
    worths = size * np.array([0.25, 4, 64])
    scores = [
        (counts * np.log((np.maximum(counts - 1, 0) + worth * others) / (n - 1 + worth))).sum(axis=1)
        for worth in worths
    ]
    worth = worths[np.argmax(scores, axis=0), None]
    return (counts + worth * smooth / total) / (n + worth)


def _normal_tanh(z: Singles) -> Singles:
    """A quick 2 Φ(z) - 1, right to 0.0004. Any rising function from -1 to 1 keeps the model proper."""
    z = z.clip(-8, 8, out=z)
    z *= np.float32(0.0356774) * z * z + np.float32(0.7978846)
    return np.tanh(z, out=z)


def _of_levels(fit: Levels, validation: Levels, tops: Levels) -> Model:
    """A Gaussian copula: each level is an interval of a standard normal variable, as wide as it is likely."""
    marginal = _marginals(fit, tops)
    edges = special.ndtri(np.clip(np.cumsum(np.pad(marginal, ((0, 0), (1, 0))), axis=1), 0, 1))
    edges[np.arange(edges.shape[1]) > tops[:, None]] = np.inf
    means = -np.diff(np.exp(-(edges**2) / 2), axis=1) / np.sqrt(2 * np.pi) / np.maximum(marginal, 1e-300)
    kept = (marginal * means**2).sum(axis=1)  # the share of the normal variable's variance
    scores = (means / np.sqrt(kept)[:, None]).astype(np.float32)
    lows, highs, shares = (
        table.astype(np.float32).ravel() for table in (edges[:, :-1], edges[:, 1:], marginal)
    )
    origin = np.arange(len(tops)) * marginal.shape[1]
    correlations = _correlations(scores.take(fit + origin))
    slopes, errors = np.zeros(correlations.shape, np.float32), np.ones(len(tops))
    for ridge in _RIDGES:
        found, error = _regressions(correlations, len(fit), ridge)
        better = error < errors - 2 / len(fit)
        slopes[better], errors[better] = found[better], error[better]
    slopes = slopes.T / np.sqrt(kept).astype(np.float32)
    unrounded = errors - (1 - kept) * (1 - errors)  # the error, less the part that rounding to levels made
    scale = 1 / np.sqrt(np.maximum(unrounded, errors / 4)).astype(np.float32)

    def chances(levels: Levels) -> tuple[Singles, Singles]:
        cells = levels + origin
        centre = scores.take(cells) @ slopes
        upper, lower = (_normal_tanh((ends.take(cells) - centre) * scale) for ends in (highs, lows))
        return np.maximum(upper - lower, 0) / 2, shares.take(cells)

    def hedged(predicted: Singles, alone: Singles, hedge: float) -> Floats:
        return np.log((1 - hedge) * predicted + hedge * alone).sum(axis=1, dtype=np.float64)

    tuning = chances(_tuning_rows(validation))
    _, hedge = max((hedged(*tuning, hedge).sum(), hedge) for hedge in _HEDGES)
    return lambda levels: hedged(*chances(levels), hedge)


def autoregressive_log_probability(levels: Levels, n_fit: int, n_validation: int) -> Floats:
    """ln p(t) of the rows after the first `n_fit`. The first `n_validation` of those tune the model."""
    log_p, tops = np.zeros(len(levels) - n_fit), levels.max(axis=0)
    if levels.dtype != np.uint8:
        shifts = np.array([max(int(top).bit_length() - 8, 0) for top in tops], levels.dtype)
        levels, tops = (levels >> shifts).astype(np.uint8), (tops >> shifts).astype(np.uint8)
        log_p -= np.log(2) * shifts.sum()
    if not len(tops):
        return log_p
    blocks = -(-len(tops) // _MAX_COLUMNS)
    for block, own in zip(np.array_split(levels, blocks, axis=1), np.array_split(tops, blocks), strict=True):
        fit, rest = spread_over(block[:n_fit], _MAX_FIT_CELLS // len(own)), block[n_fit:]
        validation, step = rest[:n_validation], _BLOCK_CELLS // len(own)
        model = _of_bits(fit, validation) if own.max() <= 1 else _of_levels(fit, validation, own)
        log_p += np.concatenate([model(rest[rows]) for rows in slices(len(rest), step)])
    return log_p
