"""Recall@10 and nDCG@10 of each query's results."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy import sparse

from ibplane._types import Floats, Longs
from ibplane.analysis.search._collection import TOP

_TIE = 1e-6  # scores are of about unit size, and single precision cannot order closer ones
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

    mean_grades: sparse.csr_matrix  # of queries by distinct documents
    copies: Longs  # how many rows hold each document
    ideal: Floats  # each query's gain from the best possible ranking

    @classmethod
    def of(cls, grades: sparse.csr_matrix, document_of: Longs) -> Self:
        """`grades` has a column for each row of the data, and `document_of` says which document that is."""
        ideal = []
        for own in np.split(grades.data, grades.indptr[1:-1]):
            highest = np.sort(own)[::-1][:TOP]
            ideal.append(highest @ _DISCOUNTS[: len(highest)])
        copies, judged = np.bincount(document_of), grades.tocoo()
        documents = document_of[judged.col]
        shares = judged.data / copies[documents], (judged.row, documents)
        return cls(sparse.csr_matrix(shares, (grades.shape[0], len(copies))), copies, np.array(ideal))

    def ndcg(self, ranking: Longs) -> Floats:
        queries = np.arange(len(ranking)).repeat(TOP)
        gains = np.asarray(self.mean_grades[queries, ranking.ravel()]).reshape(ranking.shape)
        last_places = self.copies[ranking].cumsum(axis=1).clip(max=TOP)
        discounts = np.diff(np.cumsum(_DISCOUNTS)[last_places - 1], axis=1, prepend=0)
        return (gains * discounts).sum(axis=1) / np.where(self.ideal > 0, self.ideal, 1)
