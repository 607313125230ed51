"""What `analyze_search` found, and the code that it recommends."""

import math
from dataclasses import dataclass, field
from os import PathLike
from typing import Any

import numpy as np

from ibplane._columns import aligned
from ibplane._options import SUFFICIENT_SHARE
from ibplane.analysis.results._file import write_result
from ibplane.analysis.results._recommend import check_limits, packed_bytes


@dataclass(frozen=True, kw_only=True)
class Lead:
    """How much better a code searches than the best code of another scheme that stores no more bits."""

    scheme: str
    stored_bits: int | float
    difference: float
    low: float
    high: float


@dataclass(frozen=True, kw_only=True, eq=False)
class SearchCurve:
    """The quality of search at each size of a scheme, or of the Gaussian limit.

    Attributes
    ----------
    sizes : list of int
        In `size_unit`, as `ibplane.schemes.Encoder` takes them.
    stored_bits : list of numbers
        The bits that one vector's code takes.
    recall, recall_low, recall_high : ndarray
        Recall@10, and the ends of its 95% interval.
    ndcg, ndcg_low, ndcg_high : ndarray or None
        nDCG@10, if there are judgments. The interval is paired: it is that of the ratio to the exact search's
        nDCG on the same queries, times that nDCG.
    leads : list
        For each size, a comparison with the best code of another scheme that stores no more bits, or None if
        there is none. It has that code's `scheme` and `stored_bits`, the `difference` in quality, and the
        ends `low` and `high` of the difference's paired interval.
    encoder_bytes : list of int, or None
        The size of the fitted encoder, which is stored once for all vectors.
    built_in : bool
        False for a scheme of your own.

    Examples
    --------
    >>> from ibplane import analyze_search
    >>> vectors = np.random.default_rng(0).normal(size=(200, 8))
    >>> analyze_search(vectors, schemes="pca", sizes=[8, 32]).schemes["pca"].stored_bits
    [8, 32]
    """

    sizes: list[int]
    size_unit: str
    stored_bits: list[int | float]  # whole numbers, unless a user's scheme gives a mean
    recall: np.ndarray
    recall_low: np.ndarray
    recall_high: np.ndarray
    ndcg: np.ndarray | None = None
    ndcg_low: np.ndarray | None = None
    ndcg_high: np.ndarray | None = None
    leads: list[Lead | None] = field(default_factory=list)
    encoder_bytes: list[int] | None = None
    built_in: bool = False

    @property
    def stored_bytes(self) -> list[int]:
        """The bytes that one packed code takes, at each size."""
        return [*map(packed_bytes, self.stored_bits)]

    def measured(self, measure: str) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The values of "recall" or "ndcg", and the lower and the upper ends of their intervals."""
        return getattr(self, measure), getattr(self, f"{measure}_low"), getattr(self, f"{measure}_high")


@dataclass(frozen=True, kw_only=True)
class ExactSearch:
    """Search by the original vectors, taken to be stored in single precision."""

    stored_bits: int
    recall: float = 1.0
    ndcg: float | None = None
    ndcg_low: float | None = None
    ndcg_high: float | None = None


@dataclass(frozen=True, kw_only=True)
class SearchChoice:
    """One scheme at one size, with its figures."""

    scheme: str
    size: int
    stored_bits: int | float
    stored_bytes: int
    recall: float
    ndcg: float | None
    share: float  # of the exact search's quality
    share_low: float
    share_high: float
    lead: Lead | None


def check_needs(max_bytes: float | None, keep: float | None) -> None:
    check_limits(None, max_bytes, SUFFICIENT_SHARE if keep is None else keep)


def wanted_share(max_bytes: float | None, keep: float | None) -> float | None:
    """The share of quality to keep; None if only `max_bytes` was given, which asks for the best code."""
    return SUFFICIENT_SHARE if keep is None and max_bytes is None else keep


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class SearchResult:
    """How well compressed vectors can be searched, by the bytes that each takes.

    Attributes
    ----------
    schemes : dict of str to SearchCurve
    limit : SearchCurve
        The Gaussian limit, at each number of stored bits that a scheme has. It is a guide, not a bound.
    whole
        The exact search: its `stored_bits`, and with judgments its `ndcg`, `ndcg_low` and `ndcg_high`.
    recommendation
        What `recommend` gives for the `max_bytes` and `keep` of the analysis.
    dataset, settings, versions : dict
        What the numbers depend on.
    warnings : list of str
    failures : dict of str to str
        Why each scheme that is left out failed.
    command : str or None
    data_arguments : list of str, or None
        The command line, and those of its arguments that say how to read the documents.

    Examples
    --------
    >>> from ibplane import analyze_search
    >>> vectors = np.random.default_rng(0).normal(size=(200, 8))
    >>> found = analyze_search(vectors, schemes="pca", sizes=[8, 32])
    >>> found.recommend(max_bytes=2).size
    8
    """

    dataset: dict[str, Any]
    schemes: dict[str, SearchCurve]
    limit: SearchCurve
    whole: ExactSearch
    recommendation: SearchChoice | None = None
    warnings: list[str] = field(default_factory=list)
    failures: dict[str, str] = field(default_factory=dict)
    settings: dict[str, Any] = field(default_factory=dict)
    versions: dict[str, str] = field(default_factory=dict)
    command: str | None = None
    data_arguments: list[str] | None = None

    @property
    def measure(self) -> str:
        """What quality means: "ndcg" where exact search finds relevant documents, and else "recall"."""
        return "ndcg" if self.whole.ndcg else "recall"

    def choices(self, max_bytes: float | None = None) -> list[SearchChoice]:
        """Every code of at most `max_bytes`, the smallest first. Among equal sizes, the best comes first."""
        exact, found = getattr(self.whole, self.measure), []
        for name, curve in self.schemes.items():
            share, low, high = (values / exact for values in curve.measured(self.measure))
            found += [
                SearchChoice(
                    scheme=name,
                    size=curve.sizes[at],
                    stored_bits=curve.stored_bits[at],
                    stored_bytes=stored_bytes,
                    recall=float(curve.recall[at]),
                    ndcg=None if curve.ndcg is None else float(curve.ndcg[at]),
                    share=float(share[at]),
                    share_low=float(low[at]),
                    share_high=float(high[at]),
                    lead=curve.leads[at],
                )
                for at, stored_bytes in enumerate(curve.stored_bytes)
                if max_bytes is None or stored_bytes <= max_bytes
            ]
        return sorted(found, key=lambda choice: (choice.stored_bytes, -choice.share, -choice.recall))

    def recommend(self, *, max_bytes: float | None = None, keep: float | None = None) -> SearchChoice | None:
        """The code of fewest bytes that keeps enough of the exact search's quality, or else the best one.

        Quality is nDCG@10 where there are judgments, and recall@10 where there are none.

        Parameters
        ----------
        max_bytes
            Only codes of at most this many bytes are considered. Given alone, it asks for the best of them.
        keep
            The share of the quality that is enough; by default 0.95.

        Returns
        -------
        SearchChoice or None
            Its `scheme`, `size`, `stored_bits`, `stored_bytes`, `recall` and `ndcg`, and the `share` that it
            keeps, with a 95% interval from `share_low` to `share_high`. None if no code is small enough.
        """
        check_needs(max_bytes, keep)
        choices = self.choices(max_bytes)
        best = max((choice.share for choice in choices), default=0)
        enough = min(wanted_share(max_bytes, keep) or math.inf, best)
        return next((choice for choice in choices if choice.share >= enough), None)

    def __repr__(self) -> str:
        data, best = self.dataset, self.recommendation
        lines = [f"{data['name']}: search of {data['documents']:,} documents by {data['queries']:,} queries"]
        if best:
            lines.append(
                f"{best.scheme} at size {best.size:,} takes {best.stored_bytes:,} byte(s) and keeps "
                f"{best.share:.1%} of the exact search's {self.measure}"
            )
        rows = [["scheme", f"{self.measure}@10 by stored bytes"]]
        for name, curve in {**self.schemes, "Gaussian limit": self.limit}.items():
            points = zip(curve.stored_bytes, getattr(curve, self.measure), strict=True)
            rows.append([name, ", ".join(f"{count}: {value:.3f}" for count, value in points)])
        return "\n".join([*lines, *aligned(rows), *(f"warning: {text}" for text in self.warnings)])

    def save(self, path: str | PathLike[str]) -> None:
        """Write strict JSON, atomically."""
        write_result(self, path)
