"""A Chow-Liu forest: each variable of a code is predicted from at most one other."""

# In kernels, NumPy integers pin a type for numba and behave as plain ones.
# mypy: disable-error-code="assignment, call-overload"

from typing import Any

import numpy as np
from scipy import sparse, special

from ibplane._kernels import kernel
from ibplane._slices import slices
from ibplane._types import Floats, Ints, Longs
from ibplane.estimators.codes._readings import indicators

_MAX_COLUMNS = 1024  # variables of less entropy than those that fill these are taken as independent
_DENSE_SHARE = 0.09  # of cells set; with more, a matrix product counts pairs faster
_TILE = 8  # rows that are walked side by side
_BLOCK_ROWS = 4096
_BLOCK_CELLS = 2**21
_MAX_DENSE_CELLS = 2**23  # wider dense codes are cut into blocks of columns, with a forest each


@kernel
def _add_pairs(starts: Longs, columns: Ints, together: Ints) -> None:
    for row in range(starts.size - 1):
        first = np.uint64(starts[row])
        for one in range(first, np.uint64(starts[row + 1])):
            column = np.uint32(columns[one])
            together[column, column] += 1
            for other in range(first, one):
                together[column, np.uint32(columns[other])] += 1
    for top in range(0, len(together), _TILE):  # each pair was counted on one side of the diagonal
        for u in range(top, len(together)):
            for v in range(top, min(top + _TILE, u)):
                together[u, v] = together[v, u] = together[u, v] + together[v, u]


def _together(bits: sparse.csr_matrix, n: int) -> Ints:
    """In how many of the first `n` rows each pair of columns is set."""
    width = bits.shape[1]
    together = np.zeros((width, width), np.int32)
    if width <= 32 or bits.indptr[n] < _DENSE_SHARE * n * width:
        _add_pairs(bits.indptr[: n + 1].astype(np.int64), bits.indices.astype(np.int32, copy=False), together)
        return together
    for first in range(0, n, _BLOCK_ROWS):
        block = bits[first : min(first + _BLOCK_ROWS, n)].toarray()
        together += (block.T @ block).astype(np.int32)
    return together


@kernel
def _grow(
    together: Ints, starts: Longs, zeros: Longs, n_log_n: Floats, own: Floats, best: Floats, parents: Longs
) -> None:
    """Prim's algorithm on n I(u;v) less the edge's description length. A root's parent stays -1.

    Variable v owns the columns starts[v]:starts[v + 1], and is 0 in zeros[v] rows. `own` is its sum of
    n ln n. `best` comes in as zeros.
    """
    n, u = n_log_n.size - 1, np.uint32(0)
    price, outside = (n_log_n[n] / n) / 2, np.empty(parents.size, np.uint32)
    for v in range(parents.size):
        outside[v] = v
    binary = len(together) == parents.size
    for left in range(parents.size, 1, -1):
        following, highest, kept = u, -1.0, np.uint32(0)
        for at in range(left):
            v = outside[at]
            if v == u:
                continue
            outside[kept], kept = v, np.uint32(kept + 1)
            gain = n_log_n[n] - own[u] - own[v]
            if binary:
                both = together[u, v]
                gain = gain - price + n_log_n[np.uint32(both)] + n_log_n[np.uint32(n - zeros[u] - both)]
                gain += n_log_n[np.uint32(n - zeros[v] - both)]
                neither = zeros[u] + zeros[v] + both - n
            else:
                gain -= price * (starts[u + 1] - starts[u]) * (starts[v + 1] - starts[v])
                neither = zeros[u]
                for a in range(starts[u], starts[u + 1]):
                    alone = np.int64(together[a, a])
                    for b in range(starts[v], starts[v + 1]):
                        gain += n_log_n[together[a, b]]
                        alone -= together[a, b]
                    gain += n_log_n[alone]
                for b in range(starts[v], starts[v + 1]):
                    alone = np.int64(together[b, b])
                    for a in range(starts[u], starts[u + 1]):
                        alone -= together[a, b]
                    gain += n_log_n[alone]
                    neither -= alone
            gain += n_log_n[np.uint32(neither)]
            if gain > best[v]:
                best[v], parents[v] = gain, u
            if best[v] > highest:
                following, highest = v, best[v]
        u = following


def _parents(together: Ints, owner: Longs, zeros: Longs, n: int) -> Longs:
    size, whole = len(zeros), np.arange(n + 1.0)
    n_log_n, parents = whole * np.log(np.maximum(whole, 1)), np.full(size, -1)
    own = n_log_n[zeros] + np.bincount(owner, n_log_n[together.diagonal()], size)
    _grow(together, np.searchsorted(owner, np.arange(size + 1)), zeros, n_log_n, own, np.zeros(size), parents)
    return parents


def _savings(
    bits: sparse.csr_matrix, owner: Longs, zeros: Longs, p_zero: Floats, p_level: Floats, n: int
) -> Any:
    """The sum over edges of ln p(value | parent's value) - ln p(value), for the rows after the first `n`.

    It is a constant, plus a term for each column that is set, plus one for each such pair on an edge.
    """
    together, width, size = _together(bits, n), len(owner), len(zeros)
    parents, counts = _parents(together, owner, zeros, n), together.diagonal()
    if parents.max() < 0:
        return 0.0
    half = (np.bincount(owner) + 1) / 2  # half a row for each level follows the marginal

    def saving(child: Longs, joint: Any, given: Any, marginal: Floats) -> Floats:
        """For values of these variables, each seen `joint` times with a parent's value of `given` rows."""
        ratio = (joint / marginal + half[child]) / (given + half[child])
        return np.log(np.where(parents[child] < 0, 1, ratio))  # a root has no parent, and saves nothing

    # An edge joins each column a of the parent to each column b of the child. A link is an a with a child.
    a, b = np.divmod(np.flatnonzero(owner[:, None] == parents[owner]), width)
    links, link = np.unique(a * size + owner[b], return_inverse=True)
    above, child = np.divmod(links, size)
    joint, given = together[a, b], zeros[parents]
    only_above, only_below = counts[above] - np.bincount(link, joint), counts - np.bincount(b, joint, width)
    neither = saving(np.arange(size), given - np.bincount(owner, only_below), given, p_zero)
    first = saving(child, only_above, counts[above], p_zero[child]) - neither[child]
    second = saving(owner, only_below, given[owner], p_level) - neither[owner]
    pairs, single = np.zeros((width, width), np.float32), np.bincount(above, first, width) + second
    pairs[a, b] = saving(owner[b], joint, counts[a], p_level[b]) - first[link] - second[b] - neither[owner[b]]

    savings = []
    for rows in slices(bits.shape[0] - n, _BLOCK_CELLS // size + 1):
        ends = bits.indptr[n:][rows.start : rows.stop + 1]
        columns, row = bits.indices[ends[0] : ends[-1]], np.repeat(np.arange(len(ends) - 1), np.diff(ends))
        holder = np.zeros((len(ends), size + 1), np.int16)  # 1 + a variable's set column
        variables = owner[columns]
        holder[row, variables] = columns + 1
        found = holder[row, parents[variables]]
        savings.append(
            np.bincount(row, single[columns] + (found > 0) * pairs[found - 1, columns], len(ends) - 1)
        )
    return neither.sum() + np.concatenate(savings)


def _marginals(counts: Longs, owner: Longs, alphabet: Floats, n: int) -> Floats:
    """p(level). Unseen values share an escape, as likely as values seen once were (Good-Turing)."""
    unseen = alphabet - np.bincount(owner, counts > 0)
    escape = np.where(unseen > 0, 0.5 + np.bincount(owner, counts == 1), 0.0)
    return np.where(counts > 0, counts, (escape / np.maximum(unseen, 1))[owner]) / (n + escape)[owner]


def forest_log_probability(values: Any, n_fit: int) -> Floats:
    """ln p(t) of the rows after the first `n_fit`, under a forest fitted on those."""
    if not sparse.issparse(values) and values.size > _MAX_DENSE_CELLS and values.shape[1] > 16:
        return np.add(*(forest_log_probability(half, n_fit) for half in np.array_split(values, 2, axis=1)))
    categories = indicators(values)
    bits, owner, size = categories.bits, categories.owner, len(categories.alphabet)
    if not len(owner):
        return np.zeros(bits.shape[0] - n_fit)
    fitted = bits.indices[: bits.indptr[n_fit]]
    parts = np.array_split(fitted, len(fitted) // _BLOCK_CELLS + 1)  # bincount copies them as int64
    counts = np.sum([np.bincount(part, minlength=len(owner)) for part in parts], axis=0)
    zeros, widths = (
        n_fit - np.bincount(owner, counts, size).astype(np.int64),
        np.bincount(owner, minlength=size),
    )
    every_owner = np.concatenate([np.arange(size), owner])
    marginal = _marginals(np.concatenate([zeros, counts]), every_owner, categories.alphabet, n_fit)
    p_zero, p_level = marginal[:size], marginal[size:]
    log_p = np.log(p_zero).sum() + bits[n_fit:] @ np.log(p_level / p_zero[owner])

    spread = (
        np.bincount(every_owner, special.entr(marginal)) * (zeros < n_fit) * (widths <= _MAX_COLUMNS // 2)
    )
    ranked = np.argsort(-spread, kind="stable")[: np.count_nonzero(spread)]
    linked = np.sort(ranked[np.cumsum(widths[ranked]) <= _MAX_COLUMNS])
    if len(linked) > 1:
        columns = np.flatnonzero(np.isin(owner, linked))
        bits = bits if len(columns) == len(owner) else bits[:, columns]
        local_owner = np.searchsorted(linked, owner[columns])
        log_p += _savings(bits, local_owner, zeros[linked], p_zero[linked], p_level[columns], n_fit)
    return log_p
