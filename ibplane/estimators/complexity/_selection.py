"""Held-out complexity: the length of each code under the model that does best on the validation rows."""

import numpy as np

from ibplane._types import Floats, Longs
from ibplane.estimators.complexity._models import CODE_MODELS, CodeSample
from ibplane.estimators.complexity._pilots import MARGIN

# Pitman-Yor (discount, concentration): from the plain table to, in effect, the model of spellings alone.
_ESCAPES = np.reshape(np.meshgrid([0, 0.5, 0.9], [1, 10, 1e2, 1e3, 1e4, 1e5, 1e12]), (2, -1, 1))


def _with_table(log_spelling: Floats, ids: Longs, n_fit: int, n_validation: int) -> Floats:
    """ln p under a table of the codes seen, whose escape leads to a model of their spelling."""
    counts = np.bincount(ids[:n_fit], minlength=ids.max() + 1)
    seen, distinct = counts[ids[n_fit:]], np.count_nonzero(counts)

    def log_probability(rows: slice, discount: Floats, concentration: Floats) -> Floats:
        escape, known = concentration + discount * distinct, seen[rows] > 0
        log_mass = np.log(escape) + log_spelling[rows]
        log_mass[:, known] = np.log(escape * np.exp(log_spelling[rows][known]) + seen[rows][known] - discount)
        return np.minimum(log_mass - np.log(n_fit + concentration), 0)

    best = log_probability(np.s_[:n_validation], *_ESCAPES).sum(axis=1).argmax()
    return log_probability(np.s_[:], *_ESCAPES[:, [best]])[0]


def code_lengths(sample: CodeSample) -> Floats:
    """-log2 p(t) of the rows after the fitting rows."""
    codes, n_fit, n_validation = sample.codes, sample.n_fit, sample.n_validation
    spellings = (model.log_probability(sample) for model in CODE_MODELS if model.suits(sample))
    best, *others = (_with_table(log_p, codes.ids, n_fit, n_validation) for log_p in spellings)
    for other in others:
        if (other - best)[:n_validation].sum() > MARGIN:
            best = other
    lengths = -best / np.log(2)
    # The stored form is a code too. It replaces the model for all rows: taking the shorter row by row would
    # break Kraft's inequality.
    stored = codes.stored_bits
    if stored is not None and lengths[:n_validation].mean() > stored - MARGIN / n_validation:
        return np.full(len(lengths), float(stored))
    return lengths + 0.0
