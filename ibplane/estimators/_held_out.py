"""Complexity and relevance of codes on samples that nothing was fitted on."""

import warnings
from dataclasses import dataclass, replace
from numbers import Integral
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse

from ibplane._samples import Target
from ibplane._types import Floats
from ibplane.estimators._labels import as_target, check_shuffled
from ibplane.estimators.codes._codes import Codes, as_codes
from ibplane.estimators.codes._readings import AS_THEY_STAND, Reading, plain
from ibplane.estimators.complexity._models import CodeSample
from ibplane.estimators.complexity._pilots import likely_readings
from ibplane.estimators.complexity._selection import code_lengths
from ibplane.estimators.complexity._stored_size import fits_stored_bits, stored_bits_warning
from ibplane.estimators.plugin._counting import entropy_of
from ibplane.estimators.relevance._blend import BlendedDecoder, blend_decoders, fit_decoders
from ibplane.estimators.relevance._protocol import Training

DECODER_ROWS = 150_000, 30_000  # the most fitting and validation rows that a decoder or a code model needs
# Learning a table costs about half a nat for each entry, so with this many fitting rows for each distinct
# code, no other model can gain more than 0.005 bits.
_ROWS_PER_ENTRY = 150


@dataclass(frozen=True, kw_only=True, eq=False)
class HeldOutEstimate:
    """What `held_out_information` returns: bits for each test row, and their means.

    Parameters
    ----------
    code_length : array of shape (n_test,)
        -log2 p(t). Its mean is `complexity`.
    label_loss : array of shape (n_test,)
        -log2 p(y|t). `relevance` is `label_entropy` less its mean.
    correct : array of shape (n_test,)
        1 if the likeliest class is right. A tie among k classes that holds the right one counts 1/k.
    label_entropy : float
        H(Y) of the test rows, in bits.
    stored_bits : float, optional
        What one code takes on disk, which caps `complexity`.

    Examples
    --------
    >>> labels = np.arange(300) % 2
    >>> held_out_information(labels, labels, n_fit=200, n_validation=50).correct.shape
    (50,)
    """

    code_length: Floats
    label_loss: Floats
    correct: Floats
    label_entropy: float
    stored_bits: float | None = None

    @property
    def complexity(self) -> float:
        """In expectation an upper bound on I(X;T) = H(T)."""
        cap = np.inf if self.stored_bits is None else self.stored_bits
        return float(min(self.code_length.mean(), self.code_length.max(), cap))  # a mean may round up

    @property
    def relevance(self) -> float:
        """In expectation a lower bound on I(Y;T). It can be negative."""
        return self.label_entropy - float(self.label_loss.mean())


def _read(code: Any, n_classes: int, n_fit: int, n_validation: int) -> tuple[Codes, list[Reading]]:
    """The code in the format that is quickest to work on, and its likely readings."""
    codes = as_codes(code)
    codes = replace(codes, values=plain(codes.values))
    distinct = codes.ids[: n_fit + n_validation].max() + 1
    if sparse.issparse(codes.values) or distinct * (n_classes - 1) * _ROWS_PER_ENTRY <= n_fit:
        return codes, []
    return codes, [AS_THEY_STAND] if codes.ordered else likely_readings(codes.values, n_fit, n_validation)


def held_out_lengths(code: Any, n_fit: int, n_validation: int) -> Floats:
    """The test rows' code lengths alone, where no label is to be decoded."""
    codes, readings = _read(code, 2, n_fit, n_validation)
    return code_lengths(CodeSample(codes, next(iter(readings), None), n_fit, n_validation))[n_validation:]


@dataclass(frozen=True, eq=False)
class FittedCode:
    codes: Codes
    readings: list[Reading]
    decoder: BlendedDecoder
    on_validation: Floats  # p(y|t)


def fit_decoder(
    code: Any,
    target: Target,
    n_fit: int,
    n_validation: int,
    *,
    flexible: bool = False,
    shaped: bool = True,
    idle_trees: int | None = None,
) -> FittedCode:
    """Fit one fold, from its fitting and validation rows. An analysis scores it, and a Predictor keeps it."""
    codes, readings = _read(code, target.n_classes, n_fit, n_validation)
    known = np.s_[: n_fit + n_validation]
    training = Training(codes.take(known), target.take(known), n_fit, readings, flexible, idle_trees, shaped)
    return FittedCode(codes, readings, *blend_decoders(fit_decoders(training), training))


def estimate_held_out(
    code: Any, target: Target, n_fit: int, n_validation: int, **options: Any
) -> tuple[HeldOutEstimate, HeldOutEstimate]:
    """The estimates on the test rows and on the validation rows. The options are those of `fit_decoder`."""
    fitted = fit_decoder(code, target, n_fit, n_validation, **options)
    codes, test = fitted.codes, np.s_[n_fit + n_validation :]
    lengths = code_lengths(CodeSample(codes, next(iter(fitted.readings), None), n_fit, n_validation))

    def estimate(lengths: Floats, own: Target, posteriors: Floats) -> HeldOutEstimate:
        return HeldOutEstimate(
            code_length=lengths,
            label_loss=own.loss(posteriors),
            correct=own.credit(posteriors),
            label_entropy=entropy_of(np.bincount(own.labels)),
            stored_bits=codes.stored_bits,
        )

    return (
        estimate(lengths[n_validation:], target.take(test), fitted.decoder.probabilities(codes.take(test))),
        estimate(lengths[:n_validation], target.take(np.s_[n_fit : test.start]), fitted.on_validation),
    )


def held_out_information(codes: Any, labels: ArrayLike, *, n_fit: int, n_validation: int) -> HeldOutEstimate:
    """Estimate I(X;T) and I(Y;T) in bits on the rows that follow the fitting and the validation rows.

    Models of the codes and decoders of the label are fitted on the first rows, and the next rows choose
    among them. Whatever made the codes must have seen the labels of the fitting rows only. The rows must
    be in random order, and equal samples belong in one part.

    Parameters
    ----------
    codes : Code, array of shape (n,), or dense or sparse whole numbers of shape (n, k)
        Whole numbers are tried as categories, as ordered levels and as packed bits. Bytes, strings and
        integers of any size are read as the numbers that they spell.
    labels : array of shape (n,)
        Classes, not continuous values.
    n_fit, n_validation : int
        How many rows fit the models, and how many choose among them.

    Returns
    -------
    HeldOutEstimate
        Its `complexity` is an upper bound on I(X;T) and its `relevance` a lower bound on I(Y;T), both in
        expectation.

    Examples
    --------
    >>> labels = np.arange(3000) % 2
    >>> estimate = held_out_information(labels, labels, n_fit=2000, n_validation=500)
    >>> round(estimate.complexity, 2), round(estimate.relevance, 2)
    (1.0, 1.0)
    """
    t = as_codes(codes)
    y = as_target(labels, len(t))
    if not all(isinstance(count, Integral) for count in (n_fit, n_validation)):
        raise ValueError(f"n_fit and n_validation are whole numbers of rows, not {n_fit} and {n_validation}")
    if min(n_fit, n_validation) < 1 or n_fit + n_validation >= len(y):
        raise ValueError(
            f"n_fit and n_validation must be positive and leave some of the {len(y)} rows to test on"
        )
    y.require_variety()
    check_shuffled(y.labels, n_fit, n_validation)
    if not fits_stored_bits(t):
        warnings.warn(f"the codes {stored_bits_warning(t)}", stacklevel=2)
        t = replace(t, stored_bits=None)
    return estimate_held_out(t, y, int(n_fit), int(n_validation), flexible=True)[0]
