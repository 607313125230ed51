"""Recall@10 and nDCG@10 of each query's results, with any number of candidates rescored."""

from bisect import bisect_left
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
from scipy import sparse

from ibplane._kernels import kernel
from ibplane._types import Floats, Longs, Singles
from ibplane.analysis.search._collection import TOP

_TIE = 1e-6  # scores are of about unit size, and single precision cannot order closer ones
_FAR = -1e30  # the score of a document that is not among the exact search's candidates
_DISCOUNTS = 1 / np.log2(np.arange(TOP) + 2)


def recall(found: Floats, nearest: Floats) -> Floats:
    """Each query's recall, from the exact scores of the ten documents found and of the true nearest ten.

    Where several documents tie for the last places of the true ten, any of them counts as a hit. But they
    fill only those places, and cannot make up for a nearer document that was missed.
    """
    tenth = nearest.min(axis=1, keepdims=True)
    places_for_ties = (nearest <= tenth + _TIE).sum(axis=1)
    nearer, tied = (found > tenth + _TIE).sum(axis=1), (np.abs(found - tenth) <= _TIE).sum(axis=1)
    return np.minimum(nearer + np.minimum(tied, places_for_ties), TOP) / TOP


@dataclass(frozen=True, eq=False)
class Gains:
    """nDCG as trec_eval defines it: a document gains its grade, and a query with nothing relevant scores 0.

    Each copy of a document takes its own place in the ranking. Copies tie, so each is given their mean
    grade, which is what putting them in a random order would give on average.
    """

    grades: sparse.csr_matrix  # of queries by distinct documents, summed over a document's copies
    copies: Longs  # how many rows hold each document
    ideal: Floats  # each query's gain from the best possible ranking

    @classmethod
    def of(cls, grades: sparse.csr_matrix, document_of: Longs) -> Self:
        """`grades` has a column for each row of the data, then for each judged document that is absent."""
        ideal = []
        for own in np.split(grades.data, grades.indptr[1:-1]):
            highest = np.sort(own)[::-1][:TOP]
            ideal.append(highest @ _DISCOUNTS[: len(highest)])
        copies, judged = np.bincount(document_of), grades[:, : len(document_of)].tocoo()
        cells = judged.data, (judged.row, document_of[judged.col])
        return cls(sparse.csr_matrix(cells, (grades.shape[0], len(copies))), copies, np.array(ideal))

    def of_documents(self, documents: Longs) -> Floats:
        """Each query's grades for the documents in its row."""
        queries = np.arange(len(documents)).repeat(documents.shape[1])
        return np.asarray(self.grades[queries, documents.ravel()]).reshape(documents.shape) * (documents >= 0)

    def ndcg(self, ranking: Longs, own: Longs) -> Floats:
        """One copy of a query's `own` document is the query itself, and takes no place."""
        copies = (self.copies[ranking] - (ranking == own[:, None])).clip(min=1)
        last_places = copies.cumsum(axis=1).clip(max=TOP)
        discounts = np.diff(np.cumsum(_DISCOUNTS)[last_places - 1], axis=1, prepend=0)
        gains = self.of_documents(ranking) / copies * discounts
        return gains.sum(axis=1) / np.where(self.ideal > 0, self.ideal, 1)


@kernel
def _exact_ranks(candidates: Longs, exact: Longs, rank_of: Longs, ranks: Longs) -> None:
    """Each candidate's place in its query's row of `exact`. Those that are not there come after, in order."""
    depth = exact.shape[1]
    for query in range(len(exact)):
        for place in range(candidates.shape[1]):
            rank_of[candidates[query, place]] = depth + place
        for place in range(depth):
            rank_of[exact[query, place]] = place
        for place in range(candidates.shape[1]):
            document = candidates[query, place]
            ranks[query, place] = rank_of[document] if document >= 0 else depth + place


@kernel
def _keep_members(ranks: Longs, members: np.ndarray, kept: Longs) -> None:
    for query in range(len(ranks)):
        count = 0
        for rank in ranks[query]:
            if members[query, rank] and count < kept.shape[1]:
                kept[query, count] = rank
                count += 1


def _of_members(ranks: Longs, members: np.ndarray, count: int) -> Longs:
    """The first `count` ranks whose documents are members. The last rank, which has no document, fills up."""
    kept = np.full((len(ranks), count), members.shape[1] - 1)
    _keep_members(ranks, members, kept)
    return kept


def _recall_at_one(ranks: Longs, nearest: Longs, candidates: float) -> Floats:
    """Whether each query's nearest document is among its first candidates; the last may count in part."""
    shares = (candidates - np.arange(np.ceil(candidates))).clip(max=1)[: ranks.shape[1]]
    return ((ranks[:, : len(shares)] == nearest[:, :1]) * shares).max(axis=1)


def _followed(now: Floats, before: Floats, after: Floats, steps: float) -> Floats:
    """Values whose mean is that of `now`, moved by `steps` times the change from `before` to `after`.

    The means move on the arcsine scale, on which a share's changes do not slow down near 0 and 1.
    """
    angles = np.arcsin(np.sqrt([now.mean(), before.mean(), after.mean()]).clip(max=1))
    mean = np.sin(np.clip(angles[0] + steps * (angles[2] - angles[1]), 0, np.pi / 2)) ** 2
    values = now + steps * (after - before).reshape(-1, len(now)).mean(axis=0)
    return values - values.mean() + mean


@dataclass(frozen=True, eq=False)
class Judge:
    """What every searcher's results are compared with."""

    exact: Longs  # each query's best documents by the original vectors
    scores: Singles  # and their scores
    own: Longs  # the document that each query itself is, or -1
    gains: Gains | None
    n_documents: int
    n_asked: int  # the queries after these serve only to find the trend with the collection's size
    growth: float  # how many times larger the collection is that the figures are for

    @property
    def measures(self) -> list[str]:
        return ["recall"] if self.gains is None else ["recall", "ndcg"]

    @cached_property
    def exact_quality(self) -> dict[str, Floats]:
        """By measure, each query's quality in exact search."""
        return {measure: Candidates(self, self.exact).quality(measure, None) for measure in self.measures}

    @property
    def deciding(self) -> str:
        """Quality means nDCG if exact search finds any relevant document."""
        return self.measures[-1] if self.exact_quality[self.measures[-1]].mean() else "recall"

    def wanted(self, share: float) -> float:
        return share * self.exact_quality[self.deciding].mean()


class Candidates:
    """A searcher's ranking, as the ranks that exact search gives to the same documents."""

    def __init__(self, judge: Judge, documents: Longs) -> None:
        self.judge, depth = judge, judge.exact.shape[1]
        ranks = np.empty_like(documents)
        _exact_ranks(documents, judge.exact, np.empty(judge.n_documents + 1, np.int64), ranks)
        self.documents = np.column_stack([judge.exact, documents, np.full(len(documents), -1)])  # by rank
        searched = self.documents >= 0
        if judge.gains is None:
            searched &= self.documents != judge.own[:, None]
        else:  # another row may hold a copy of the query, which can be found and be relevant
            searched &= (self.documents != judge.own[:, None]) | (judge.gains.copies[judge.own] > 1)[:, None]
        exact_ranks = np.broadcast_to(np.arange(depth), judge.exact.shape).copy()
        self.whole = _of_members(ranks, searched, ranks.shape[1]), _of_members(exact_ranks, searched, TOP)
        self.tenths = []
        if judge.growth > 1:  # a query's relevant documents are in every tenth, as in any larger collection
            self.relevant = (
                np.zeros_like(searched)
                if judge.gains is None
                else judge.gains.of_documents(self.documents) > 0
            )
            tenth_of, count = (self.documents % TOP).astype(np.uint8), max(ranks.shape[1] // TOP, TOP) * 2
            for tenth in range(TOP):
                members = searched & ((tenth_of == tenth) | self.relevant)
                self.tenths.append(
                    (_of_members(ranks, members, count), _of_members(exact_ranks, members, TOP))
                )

    def _scores(self, ranks: Longs) -> Floats:
        known = ranks < self.judge.scores.shape[1]
        return np.where(known, np.take_along_axis(self.judge.scores, ranks * known, axis=1), _FAR)

    def _measured(self, measure: str, rescore: int | None, ranks: Longs, nearest: Longs) -> Floats:
        first = np.sort(np.partition(ranks[:, :rescore], TOP - 1)[:, :TOP]) if rescore else ranks[:, :TOP]
        if measure == "recall" or self.judge.gains is None:
            return recall(self._scores(first), self._scores(nearest))
        return self.judge.gains.ndcg(np.take_along_axis(self.documents, first, axis=1), self.judge.own)

    def quality(self, measure: str, rescore: int | None) -> Floats:
        """Each query's "recall" or "ndcg". For a larger collection, only their mean is meaningful.

        A query's nearest document among n is about as near as its nearest ten among 10 n. So recall@10
        changes from n to 10 n documents as recall@1 does from n / 10 to n, where that can be measured.
        """
        now = self._measured(measure, rescore, *self.whole)[: self.judge.n_asked]
        if not self.tenths:
            return now
        steps, count = np.log10(self.judge.growth), rescore or TOP
        if measure == "recall":
            after, *before = (_recall_at_one(*part, count / TOP) for part in [self.whole, *self.tenths])
            return _followed(now, np.mean(before, axis=0), after, steps)
        before = [self._measured(measure, rescore, *part) for part in self.tenths]
        followed = _followed(now, np.mean(before, axis=0), now, steps)
        if not rescore:
            return followed
        # Among so few documents, the candidates may be too many to show a trend. So also count how many
        # remain once each irrelevant document stands for `growth` of them.
        ranks = self.whole[0][:, :count]
        places = np.where(np.take_along_axis(self.relevant, ranks, axis=1), 1, self.judge.growth).cumsum(
            axis=1
        )
        remaining = np.where(places <= count, ranks, self.documents.shape[1] - 1)
        fewer = self._measured(measure, count, remaining, self.whole[1])
        exact = self._measured(measure, None, self.whole[1], self.whole[1])
        return min(
            followed, fewer * self.judge.exact_quality[measure].mean() / (exact.mean() or 1), key=np.mean
        )

    def fewest_to_rescore(self, share: float, most: int) -> int | None:
        measure, wanted, counts = self.judge.deciding, self.judge.wanted(share), range(TOP, most + 1)
        at = bisect_left(counts, True, key=lambda count: self.quality(measure, count).mean() >= wanted)
        return counts[at] if at < len(counts) else None
