"""A linear probe: ridge logistic regression on real vectors, dense or sparse."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import linalg, sparse

from ibplane._learning._calibration import Calibration, calibrate, smoothed_prior
from ibplane._learning._logistic import Logistic, tallies
from ibplane._learning._products import Factors
from ibplane._learning._spread import Spread
from ibplane._samples import Target
from ibplane._slices import slices
from ibplane._types import Floats, Longs, Singles

_MAX_CELLS = 25_000_000  # of the fitting rows, beyond the first _MIN_ROWS
_MIN_ROWS = 8_000
_MAX_AXES = 1536  # wider vectors are not rotated
_BLOCK_CELLS = 2**21
_ROTATED_WEIGHTS = 32  # columns for each class, from which rotating the weights is the cheaper way
_UNEVEN = 3.0  # columns whose spreads differ by more than this factor may be in different units
_RIDGE_STEP = 3.0
_RIDGES_TRIED = 10
_NOISE = 0.3  # nats on all validation rows; a smaller gain does not justify a weaker ridge


@dataclass(frozen=True, eq=False)
class Probe:
    weights: Floats  # (d, n_classes)
    intercepts: Floats
    ridge: float

    @classmethod
    def blended(cls, probes: list["Probe"], calibration: Calibration | Spread) -> "Probe":
        """A weighted sum of linear models is one too."""
        weights = np.tensordot(calibration.weights, [probe.weights for probe in probes], 1)
        return cls(weights, calibration.logits([probe.intercepts for probe in probes]), probes[-1].ridge)

    def logits(self, values: Any) -> Floats:
        if sparse.issparse(values):
            return values @ self.weights + self.intercepts
        step = _BLOCK_CELLS // max(values.shape[1], 1) + 1  # the product makes a copy in double precision
        return (
            np.vstack([values[rows] @ self.weights for rows in slices(len(values), step)]) + self.intercepts
        )


@dataclass(frozen=True, eq=False)
class _Axes:
    """Principal axes of scaled columns, with what least squares on them says of the ridge."""

    basis: Singles
    variances: Floats  # along each axis
    evidence: float
    ridge: float


def _axes(gram: Floats, sums: Floats, scale: Floats, n: int) -> _Axes:
    """`sums` holds each column's product with each class's indicator, scaled to unit length."""
    scale = scale / np.sqrt(np.mean(np.diag(gram) * scale**2) / n)
    variances, axes = linalg.eigh((gram * scale * scale[:, None]).astype(np.float32), driver="evd")
    kept = variances > 1e-6 * variances[-1]
    variances, basis = variances[kept].astype(np.float64), axes[:, kept] * scale[:, None]
    explained = np.square(basis.T @ sums).mean(axis=1)
    ridges = len(gram) * 2.0 ** np.arange(-12, 9)[:, None]
    unexplained = np.maximum(1 - (explained / (variances + ridges)).sum(axis=1), 1e-3)
    evidence = -n * np.log(unexplained) - np.log1p(variances / ridges).sum(axis=1)
    best = evidence.argmax()
    return _Axes(basis.astype(np.float32), variances / n, evidence[best], ridges[best, 0] * unexplained[best])


def _rotated(rows: Any, basis: Any, n_outputs: int, variances: Floats | None = None) -> Any:
    """`rows @ basis`. Many long rows stay as they are, and the few columns of weights are rotated instead."""
    width, kept = basis.shape
    in_place = width >= _ROTATED_WEIGHTS * n_outputs and len(rows) > 4 * width and 2 * kept > width
    return Factors(rows, basis, variances) if in_place else rows @ basis


def _dense_features(values: Any, counts: Any, scores: Floats | None) -> tuple[Any, Floats, Any, float]:
    """Uncorrelated features, the mean and the matrix that make them, and a ridge that is surely enough.

    The columns keep their relative scales or are standardised, whichever has the greater evidence.
    """
    n, width = values.shape
    low, high = values.min(axis=0).astype(np.float64), values.max(axis=0).astype(np.float64)
    varies, mean = high > low, values.mean(axis=0, dtype=np.float64)
    if not varies.any():
        return np.zeros((n, 0), np.float32), mean, np.zeros((width, 0)), 1.0
    reach = np.where(varies, high - low, np.inf)
    mean = mean.astype(np.result_type(values, np.float32))
    centred = values - mean
    centred *= (1 / reach).astype(centred.dtype)
    centred = centred.astype(np.float32, copy=False)
    spread = np.sqrt(np.einsum("nd,nd->d", centred, centred) / n, dtype=np.float64)
    standard = varies / np.where(varies, spread, 1)
    if width > _MAX_AXES:
        centred *= standard.astype(np.float32)
        return centred, mean, sparse.diags(standard / reach), 4.0 * width
    gram, sizes = (centred.T @ centred).astype(np.float64), np.ravel(counts.sum(axis=0))
    sums = (counts.T.tocsr() @ centred).T
    if scores is None:
        sums = sums / np.sqrt(np.maximum(sizes * (1 - sizes / n), 0.5))
    else:
        sums = sums @ scores[:, None] / np.sqrt(max(sizes @ scores**2 - (sizes @ scores) ** 2 / n, 0.5))
    units = (high - low) / (high - low).max()
    own = (spread * units)[varies]
    scales = [units, standard] if own.max() > _UNEVEN * own.min() else [units]
    best = max((_axes(gram, sums, scale, n) for scale in scales), key=lambda axes: axes.evidence)
    features = _rotated(centred, best.basis, sums.shape[1], best.variances)
    return features, mean, best.basis / reach[:, None], best.ridge * 2 / sums.shape[1]


def _sparse_features(values: Any) -> tuple[Any, Floats, Any, float]:
    """As `_dense_features`. Only columns far from the usual size of an entry are rescaled."""
    values = sparse.csr_matrix(values, dtype=np.float64)
    entries = np.bincount(values.indices, minlength=values.shape[1])
    size = np.sqrt(np.bincount(values.indices, values.data**2, len(entries)) / np.maximum(entries, 1))
    usual = np.median(size[size > 0]) if size.any() else 1.0
    scale = sparse.diags(np.clip(size / usual, 1 / _UNEVEN, _UNEVEN) / np.where(size > 0, size, np.inf))
    return (values @ scale).tocsr(), np.zeros(len(size)), scale, max(values.nnz / values.shape[0], 1.0)


def _tuned(
    model: Logistic, ridges: Iterable[float], features: Any, labels: Longs, prior: Floats, n_fit: int
) -> Probe:
    """Weaken the ridge for as long as that helps on validation rows."""
    best, highest = None, -np.inf
    for ridge in ridges:
        score = calibrate([model.fit(ridge).logits(features)], labels, prior, hedge=1 / n_fit).log_likelihood
        if best is None or score > highest:
            best = Probe(*model.coefficients(), ridge)
        if score < highest + _NOISE:
            break
        highest = score
    assert best is not None
    return best


def fit_probe(values: Any, target: Target, n_fit: int, ridge: float | None = None) -> Probe:
    """Fit on the first `n_fit` rows. Unless `ridge` is given, the rows after them choose it."""
    labels, n_classes = target.labels, target.n_classes
    dense = not sparse.issparse(values) or values.nnz > 0.1 * values.shape[0] * values.shape[1]
    values = values.tocsr() if sparse.issparse(values) else values
    most = max(_MIN_ROWS, _MAX_CELLS // max(values.shape[1], 1)) if dense else n_fit
    rows = np.s_[:n_fit] if n_fit <= most else np.sort(np.random.default_rng(0).permutation(n_fit)[:most])
    fitting, counts = values[rows], tallies(labels[rows], n_classes)
    if dense:
        fitting = fitting.toarray() if sparse.issparse(fitting) else fitting
    features, mean, basis, enough = (
        _dense_features(fitting, counts, target.scores) if dense else _sparse_features(fitting)
    )
    model = Logistic(features, counts, target.scores)
    if ridge is None and n_fit < len(labels):
        unseen = values[n_fit : len(labels)]
        unseen = _rotated(np.asarray(unseen - mean), basis, n_classes) if dense else unseen @ basis
        ridges = enough / _RIDGE_STEP ** np.arange(_RIDGES_TRIED)
        probe = _tuned(model, ridges, unseen, labels[n_fit:], smoothed_prior(labels, n_classes), n_fit)
    else:
        ridge = enough / _RIDGE_STEP**2 if ridge is None else ridge
        probe = Probe(*model.fit(ridge).coefficients(), ridge)
    weights = basis @ probe.weights
    return Probe(weights, probe.intercepts - mean @ weights, float(probe.ridge))
