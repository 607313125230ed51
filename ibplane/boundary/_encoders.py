"""Encoders p(t|x), kept in compact form until a caller asks for one."""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np
from scipy.special import softmax

from ibplane._types import Floats, Ints
from ibplane.boundary._source import Indices, Mask, Source


class Encoder(NamedTuple):
    n_codes: int
    table: Callable[[Source], Floats]  # p(t|x) for the source's rows, of shape (n, n_codes)


def _in_turn(n_codes: int, source: Source) -> Floats:
    return np.eye(n_codes)[np.arange(len(source)) % n_codes]


def in_turn(n_codes: int) -> Encoder:
    """Deals the codes to the rows. One code, and a code for each row, are the two ends of a curve."""
    return Encoder(n_codes, partial(_in_turn, n_codes))


def _by_cell(cell_of_row: Indices, of_cells: Encoder | Floats, source: Source) -> Floats:
    table = of_cells.table(source.pooled(cell_of_row)) if isinstance(of_cells, Encoder) else of_cells
    return table[cell_of_row]


def by_cell(cell_of_row: Indices, of_cells: Encoder | Floats) -> Encoder:
    """Each row is encoded as its cell is, by an encoder of the cells or by its table."""
    n_codes = of_cells.n_codes if isinstance(of_cells, Encoder) else of_cells.shape[1]
    return Encoder(n_codes, partial(_by_cell, cell_of_row, of_cells))


class RowLinks(NamedTuple):
    """The clusters that each row may join: `counts[x]` of the targets for row x, row after row."""

    counts: Ints
    targets: Ints

    def table(self, size: int) -> Mask:
        linked = np.zeros((len(self.counts), size), bool)
        linked[np.arange(len(linked)).repeat(self.counts), self.targets] = True
        return linked


class BlockLinks(NamedTuple):
    """The clusters that each block of rows may join."""

    linked: Mask  # of shape (clusters, blocks)
    block_of_row: Indices

    def table(self, size: int) -> Mask:
        return self.linked.T[self.block_of_row]


Links = RowLinks | BlockLinks


def _gibbs(log_weight: Floats, tilt: Floats, links: Links | None, alone: Indices, source: Source) -> Floats:
    scores = np.einsum("xy,ty->xt", source.posterior, tilt) + log_weight
    if links is not None:
        scores[~links.table(len(log_weight))] = -np.inf
    table = np.pad(softmax(scores, axis=1), ((0, 0), (0, len(alone))))
    table[alone] = 0.0
    table[alone, len(log_weight) + np.arange(len(alone))] = 1.0
    return table


def gibbs(log_weight: Floats, tilt: Floats, links: Links | None, alone: Indices) -> Encoder:
    """p(t|x) proportional to q_t exp(-beta KL(p_x || r_t)), but the rows `alone` have a code each.

    `log_weight` is ln q_t, and `tilt` is beta ln r_t(y).
    """
    return Encoder(len(log_weight) + len(alone), partial(_gibbs, log_weight, tilt, links, alone))
