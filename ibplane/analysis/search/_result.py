"""What `analyze_search` found, and the code that it recommends."""

import math
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from ibplane._options import SUFFICIENT_SHARE
from ibplane.analysis.results._file import Rules, Saved
from ibplane.analysis.results._recommend import check_limits, packed_bytes
from ibplane.analysis.search._checks import search_rules


@dataclass(frozen=True, kw_only=True)
class Lead:
    """How much better a code searches than the best code of another scheme at the same bytes."""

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
        For each size, a comparison with the best code of another scheme at the same bytes, or None if
        there is none. It has that code's `scheme` and `stored_bits`, the `difference` in quality, and the
        ends `low` and `high` of the difference's paired interval.
    rescore_needed : list
        For each size, the fewest candidates to rescore that keep the share `keep` of exact search's quality.
        It is at least 10, or None if ``dataset["most_rescored"]`` are too few.
    setting, rescored_setting : list of str, or None
        For each size of an engine's code, what to paste into that engine: for the search that was measured,
        and for one that rescores `rescore_needed` candidates.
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
    rescore_needed: list[int | None] = field(default_factory=list)
    setting: list[str] | None = None
    rescored_setting: list[str] | None = None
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
    rescore_needed: int | None = None


def _check_needs(max_bytes: float | None, keep: float | None) -> None:
    check_limits(None, max_bytes, SUFFICIENT_SHARE if keep is None else keep)


def _wanted_share(max_bytes: float | None, keep: float | None) -> float | None:
    """The share of quality to keep; None if only `max_bytes` was given, which asks for the best code."""
    return SUFFICIENT_SHARE if keep is None and max_bytes is None else keep


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class SearchResult(Saved):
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

    kind = "search"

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

    @property
    def measures(self) -> list[str]:
        return ["recall"] if self.whole.ndcg is None else ["recall", "ndcg"]

    @property
    def corpus_size(self) -> int:
        """The number of documents for which the figures hold."""
        return self.dataset["corpus_size"] or self.dataset["searched"]

    @property
    def wanted_share(self) -> float | None:
        return _wanted_share(self.settings["max_bytes"], self.settings["keep"])

    @property
    def rescoring_share(self) -> float:
        """The share of quality that `rescore_needed` reaches."""
        return self.wanted_share or SUFFICIENT_SHARE

    @property
    def rescored_recommendation(self) -> SearchChoice | None:
        """The code with which a query reads the fewest bytes, if it rescores `rescore_needed` candidates.

        A query reads every code, and the original vector of each candidate. This is None if the recommended
        code does as well alone, or if the number to rescore was given.
        """

        def bytes_read(choice: SearchChoice, candidates: int | None) -> int:
            return self.corpus_size * choice.stored_bytes + (candidates or 0) * self.whole.stored_bits // 8

        alone, share = self.recommendation, self.rescoring_share
        choices = self.choices(self.settings["max_bytes"])
        choices = [one for one in choices if one.rescore_needed and one.share < share]
        if self.settings["rescore"] or not choices or alone is None:
            return None
        best = min(choices, key=lambda one: bytes_read(one, one.rescore_needed))
        return (
            best
            if alone.share < share or bytes_read(best, best.rescore_needed) < bytes_read(alone, 0)
            else None
        )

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
                    rescore_needed=curve.rescore_needed[at],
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
        _check_needs(max_bytes, keep)
        choices = self.choices(max_bytes)
        best = max((choice.share for choice in choices), default=0)
        enough = min(_wanted_share(max_bytes, keep) or math.inf, best)
        return next((choice for choice in choices if choice.share >= enough), None)

    @staticmethod
    def upgrade(content: dict[str, Any]) -> None:
        """Format 2 had no engines and no candidates to rescore."""
        content["settings"]["engine"] = None
        content["dataset"] |= {
            "unit_length": content["settings"]["metric"] == "cosine",
            "corpus_size": None,
            "most_rescored": 0,
            "queries_left_out_of_results": 0,
        }
        for curve in content["schemes"].values():
            curve["rescore_needed"] = [None] * len(curve["sizes"])

    def rules(self) -> Rules:
        yield from search_rules(self)
        _check_needs(self.settings["max_bytes"], self.settings["keep"])
