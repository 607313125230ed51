"""`RowSteps` for more than two classes, on compiled loops. Nats."""

from collections.abc import Iterator
from functools import cached_property
from itertools import pairwise
from math import log, sqrt

import numpy as np
import scipy

from ibplane._lanes import REAL_LANES, aligned
from ibplane._types import Floats, Ints, Singles
from ibplane.boundary import _kernels
from ibplane.boundary._curve import Point
from ibplane.boundary._encoders import BlockLinks, Links, RowLinks
from ibplane.boundary._kernels import Reals
from ibplane.boundary._rows import TINY, RowSteps, Step, Thinned, demand
from ibplane.boundary._source import Indices, Source

_SINGLE_FROM = 1e-4  # a tolerance; beside a finer one, the rounding of single precision would show
_SINGLE_ROWS = 64  # with no more, single precision would save less time than it takes to compile
_EXACT_REACH = 36.0  # exp of a score so far below the best is lost in rounding
_LINKED_FROM = 2400  # clusters * (classes + 8): scoring a row against more costs more than following links
_FEW_ENTRIES = 3600  # rows * classes; links would save less time than they take to compile
_BLOCKS_ENOUGH = 2048  # rows of few classes, for which the blocks' links are as fast as their own
_LINK_COST = 30  # of following one row's link, in scores of a block's row
_LINK_WORK = 40_000_000  # links * classes, in one step
_FEW_LINKS = 16  # a row may always have this many
_SCREENED = 2**16  # scores at a time
_SHORTLIST_FROM = 1024  # clusters; scoring a row against fewer takes no longer than a few steps
# Of a row's own p(x, y). On mixtures of 100 Gaussians this kept the links that scoring every cluster finds.
_NEXT_TO_NOTHING = 0.02
_MANY_CLASSES = 16  # from here on BLAS is faster than the loops, and no block's rows are alike


class BlockSteps(RowSteps):
    """The rows in blocks of similar ones, so that a step can skip the clusters far from a block.

    The last block is filled up with massless copies of its last row. `cells` labels similar rows, where
    they are known. With a coarse `tolerance` the search, though never a measurement, is in single precision.
    """

    parameters = staticmethod(_kernels.parameters)
    extrapolate = staticmethod(_kernels.extrapolate)

    def __init__(self, source: Source, tolerance: float = 0.0, cells: Indices | None = None) -> None:
        super().__init__(source)
        self._many = source.n_classes >= _MANY_CLASSES
        if cells is None:
            order = scipy.spatial.KDTree(np.sqrt(source.posterior), leafsize=REAL_LANES).indices
        else:
            order = np.argsort(cells, kind="stable")
        filling = 0, -len(order) % REAL_LANES
        self._order, self._mass = np.pad(order, filling, "edge"), np.pad(source.mass[order], filling)
        self._place, self._never = np.argsort(order), np.full(len(self._order), -np.inf)
        self._block_of_row = self._place // REAL_LANES
        self._all_linked = np.ones((1, len(self._order) // REAL_LANES), bool)
        self._single = tolerance > _SINGLE_FROM and len(source) > _SINGLE_ROWS
        self._links_rows = source.posterior.size > _FEW_ENTRIES and (
            self._many or (cells is None and len(source) > _BLOCKS_ENOUGH)
        )

    def _in_blocks(self, posterior: Reals) -> Reals:
        n_classes = self.source.n_classes
        blocks = aligned(len(self._order) * n_classes, posterior.dtype).reshape(-1, n_classes, REAL_LANES)
        blocks[:] = posterior[self._order].reshape(-1, REAL_LANES, n_classes).transpose(0, 2, 1)
        return blocks

    @cached_property
    def _exact(self) -> Reals:
        return self._in_blocks(self.source.posterior)

    @cached_property
    def _rough(self) -> Reals:
        return self._in_blocks(self._singles) if self._single else self._exact

    @cached_property
    def _singles(self) -> Singles:
        """Without the entries whose products would be subnormal, and slow."""
        return np.where(self.source.posterior > 1e-11, self.source.posterior, 0).astype(np.float32)

    def link(self, clusters: Floats, beta: float, allowed: float) -> Links | None:
        """Chosen in single precision: any choice makes an encoder, which `step` measures exactly."""
        (n_rows, n_classes), size = self.source.posterior.shape, len(clusters)
        if not self._links_rows or size * (n_classes + 8) < _LINKED_FROM:
            return None
        log_weight, tilt = (part.astype(np.float32) for part in self.parameters(clusters, beta))
        # With many classes, the other classes' clusters are about equally far, so what they lose adds up.
        equally_far = min(size, 4 * n_classes) if self._many else sqrt(size)
        reach = max(log(equally_far / allowed), 4.0) + 1e-6 * beta * n_classes
        most, counts, targets = max(_FEW_LINKS, _LINK_WORK // (n_rows * n_classes)), [], []
        for rows, chosen in self._candidates(clusters):
            found = _kernels.near(self._singles[rows] @ tilt[chosen].T, log_weight[chosen], reach, most)
            counts.append(found[0])
            targets.append(chosen[found[1]])
        return RowLinks(np.concatenate(counts), np.concatenate(targets))

    def _candidates(self, clusters: Floats) -> Iterator[tuple[slice, Ints]]:
        """Runs of rows, each with the clusters that are worth scoring against it.

        A cluster that holds next to nothing of a row's likeliest class is far from that row.
        """
        source, every = self.source, np.arange(len(clusters), dtype=np.int32)
        length = max(_SCREENED // len(clusters), 4 * source.n_classes)
        starts = np.arange(0, len(source), length)
        if len(clusters) <= _SHORTLIST_FROM:
            yield from ((np.s_[first : first + length], every) for first in starts)
            return
        likeliest, by_class = source.posterior.argmax(axis=1), np.ascontiguousarray(clusters.T)
        starts = np.union1d(starts, np.unique(likeliest, return_index=True)[1])
        for first, end in pairwise([*starts, len(source)]):
            wanted = np.zeros(len(clusters), bool)
            for one in np.unique(likeliest[first:end]):
                least = _NEXT_TO_NOTHING * source.joint[first:end, one][likeliest[first:end] == one].min()
                wanted |= by_class[one] >= min(least, by_class[one].max())
            yield np.s_[first:end], every[wanted]

    def step(
        self,
        clusters: Floats,
        beta: float,
        links: Links | None = None,
        leeway: float = 0.0,
        own: Floats | None = None,
    ) -> Step:
        """A row whose `own` score reaches ln Z(x) joins no cluster, and that score becomes its ln Z(x)."""
        source, (log_weight, tilt) = self.source, _kernels.parameters(clusters, beta)
        if own is not None:
            log_weight += log(min(1.0, clusters.sum() + TINY))  # less the rows that are alone
        if isinstance(links, RowLinks):
            own = self._never if own is None else own
            found = _kernels.linked_step(source.posterior, source.mass, own, log_weight, tilt, *links)
            return Step(log_weight, tilt, links, *found)
        rows, reach = (self._rough, max(log(30 / leeway), 5.0)) if leeway else (self._exact, _EXACT_REACH)
        linked = links.linked if links else self._all_linked.repeat(len(clusters), axis=0)
        own = self._never if own is None else own[self._order]
        found = _kernels.step(
            rows, self._place, self._mass, own, log_weight, tilt.astype(rows.dtype), linked, reach
        )
        if leeway and not links:  # an exact step cuts only what is lost in rounding, which need not be stored
            links = BlockLinks(linked, self._block_of_row)
        return Step(log_weight, tilt, links, *found)

    def demand(self, log_price: Floats, tilt: Floats) -> tuple[Floats, Floats]:
        if not self._many:
            return _kernels.demand(self._rough, self._order, log_price, tilt.astype(self._rough.dtype))
        if self.source.information < 0.1:  # too little for single precision
            return super().demand(log_price, tilt)
        return demand(self._singles, log_price.astype(np.float32), tilt.astype(np.float32))

    def thin(self, step: Step, previous: Floats, spare_dying: bool, radius: float) -> Thinned:
        clusters, previous, into = _kernels.merge(
            step.clusters, previous, step.log_weight, step.squares, spare_dying, radius
        )
        links = step.links
        if isinstance(links, BlockLinks):
            links = BlockLinks(_kernels.merged_links(links.linked, into, len(clusters)), links.block_of_row)
        elif links and (self._many or len(links.targets) * _LINK_COST <= len(self.source) * len(clusters)):
            links = RowLinks(links.counts, into[links.targets])
        else:
            links = None
        return clusters, previous, links

    def measure(self, clusters: Floats, beta: float, allowed: float, refits: int) -> Point:
        """Encode the rows by clusters that were found among cells, after `refits` further steps.

        A row gets a code of its own where that is cheaper. Many do at large beta, which carries
        the curve on past the number of cells.
        """
        # The score of a cluster that holds x only, less the 1 by which leaving raises the others' cost.
        own = self.log_mass - 1 - beta * self.source.row_entropy
        links = self.link(clusters, beta, allowed)
        step = self.step(clusters, beta, links, own=own)
        for _ in range(refits):
            step = self.step(step.clusters, beta, links, own=own)
        return self.point(step, beta, np.flatnonzero(step.log_z == own))
