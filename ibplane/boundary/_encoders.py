"""Encoders p(t|x), kept in compact form until a caller asks for one."""

from dataclasses import dataclass
from typing import NamedTuple, Protocol

import numpy as np
from scipy.special import softmax

from ibplane._types import Floats, Ints
from ibplane.boundary._source import Indices, Mask, Source


class Encoder(Protocol):
    @property
    def n_codes(self) -> int: ...

    def table(self, source: Source) -> Floats:
        """p(t|x) for the source's rows, shape (n, n_codes)."""


@dataclass(frozen=True, eq=False)
class Constant:
    """One code for all rows."""

    n_codes: int = 1

    def table(self, source: Source) -> Floats:
        return np.ones((len(source), 1))


@dataclass(frozen=True, eq=False)
class Identity:
    """A code for each row."""

    n_codes: int

    def table(self, source: Source) -> Floats:
        return np.eye(self.n_codes)


@dataclass(frozen=True, eq=False)
class ByCell:
    """Each row is encoded as its cell is."""

    cell_of_row: Indices
    cell_table: Floats

    @property
    def n_codes(self) -> int:
        return self.cell_table.shape[1]

    def table(self, source: Source) -> Floats:
        return self.cell_table[self.cell_of_row]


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


@dataclass(frozen=True, eq=False)
class Gibbs:
    """p(t|x) proportional to q_t exp(-beta KL(p_x || r_t)), but for rows with a code of their own."""

    log_weight: Floats  # ln q_t
    tilt: Floats  # beta ln r_t(y)
    links: Links | None
    alone: Indices

    @property
    def n_codes(self) -> int:
        return len(self.log_weight) + len(self.alone)

    def table(self, source: Source) -> Floats:
        scores = np.einsum("xy,ty->xt", source.posterior, self.tilt) + self.log_weight
        if self.links is not None:
            scores[~self.links.table(len(self.log_weight))] = -np.inf
        table = np.pad(softmax(scores, axis=1), ((0, 0), (0, len(self.alone))))
        table[self.alone] = 0.0
        table[self.alone, np.arange(len(self.log_weight), self.n_codes)] = 1.0
        return table


@dataclass(frozen=True, eq=False)
class OfCells:
    """Each row is encoded as an encoder of the cells encodes its cell."""

    cell_of_row: Indices
    encoder: Encoder

    @property
    def n_codes(self) -> int:
        return self.encoder.n_codes

    def table(self, source: Source) -> Floats:
        return self.encoder.table(source.pooled(self.cell_of_row))[self.cell_of_row]
