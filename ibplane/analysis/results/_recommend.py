"""From a held-out plane to a scheme and a size for each need."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from operator import attrgetter
from typing import Any, NamedTuple

from ibplane._options import SUFFICIENT_SHARE as SUFFICIENT_SHARE

NOTICEABLE_SHARE = 0.005  # of H(Y); less relevance than this is none
FEWEST_BYTES = "fewest-bytes"
NEAREST = "nearest"  # takes the place of FEWEST_BYTES where no code keeps enough of the whole vector
# Of the best code's relevance. Rules that keep less are too poor to be a table's answer, however readable.
_READABLE_SHARE = 0.85
_LUCK = 7.0  # bits on all validation rows together, by which the best of many equal codes leads
_LEAST_UNITS = 30  # groups or blocks of time; among fewer, unrelated trends can predict each other
_CLEARLY = 3.0  # standard errors, which the luckiest of some dozens of useless codes seldom reaches

_NEEDS: dict[str, Callable[[Any], bool]] = {
    "smallest": lambda path: True,
    "readable": lambda path: path.readable is True,
    "label-free": lambda path: path.uses_labels is False,
}


@dataclass(frozen=True, kw_only=True)
class Recommendation:
    """A scheme and size chosen on validation rows, with what they scored on the test rows.

    Attributes
    ----------
    scheme : str
    size : int
        In the scheme's own unit, as `ibplane.schemes.Encoder` takes it.
    complexity, relevance : float
        I(X;T) and I(Y;T), in bits.
    accuracy : float
        From 0 to 1.
    r2 : float or None
        Where the label is a number, R² takes the place of `accuracy`, which is then None.
    stored_bits : float or None
        What one code takes on disk; packed, that is rounded up to whole bytes. None if it is not known.

    Examples
    --------
    >>> from ibplane import analyze, datasets
    >>> result = analyze(datasets.make_demo(200), None, "words-chi2", "held-out", sizes=[4, 16])
    >>> result.recommend()["smallest"].scheme
    'words-chi2'
    """

    scheme: str
    size: int
    complexity: float
    relevance: float
    accuracy: float | None
    r2: float | None = None
    stored_bits: float | None = None


class _Candidate(NamedTuple):
    """One size of one scheme, with its complexity and relevance on the validation rows."""

    scheme: str
    at: int
    complexity: float
    relevance: float
    n_bytes: float  # infinite if the scheme does not say


def packed_bytes(stored_bits: float) -> int:
    return math.ceil(stored_bits / 8)


def check_limits(max_bits: float | None, max_bytes: float | None, keep: float) -> None:
    if max_bits is not None and not 0 < max_bits < math.inf:
        raise ValueError(f"the most bits must be a positive number, not {max_bits}")
    if max_bytes is not None and not 1 <= max_bytes < math.inf:
        raise ValueError(f"the most bytes must be a number, at least 1, not {max_bytes:g}")
    if not 0 < keep <= 1:
        raise ValueError(
            f"the share to keep must be above 0 and at most 1, such as 0.9 for 90%, not {keep:g}"
        )


def _noticeable(plane: Any) -> float:
    return NOTICEABLE_SHARE * plane.label_entropy


def _count(plane: Any, name: str, unknown: float) -> float:
    """An entry of the plane's method, which a file need not have."""
    count = plane.method.get(name)
    return count if isinstance(count, int) and 0 < count < 2**53 else unknown


def _candidates(plane: Any, max_bits: float | None, max_bytes: float | None) -> list[_Candidate]:
    """The codes within the limits, but for those that no decoder could read."""
    found = []
    for name, path in plane.schemes.items():
        for at, complexity in enumerate(() if path.undecoded else path.complexity):
            n_bytes = math.inf if path.stored_bits is None else packed_bytes(path.stored_bits[at])
            if complexity <= (max_bits or math.inf) and n_bytes <= (max_bytes or math.inf):
                scores = path.validation_complexity[at], path.validation_relevance[at]
                found.append(_Candidate(name, at, *scores, n_bytes))
    return found


def _works(plane: Any, path: Any, at: int) -> bool:
    """Whether a code clearly tells something of the test rows' label."""
    # Where the reference is in doubt, a code must pass the reference's own test.
    least = 0 if plane.reference.informative else _noticeable(plane)
    if path.relevance_low[at] > least:
        return True
    # On a hundred rows a few sure mistakes cancel the relevance of a code whose predictions are good.
    n_units = _count(plane, "bootstrap_units", 0)
    if n_units < _LEAST_UNITS or (path.beats_majority and not path.beats_majority[at]):
        return False
    if path.r2 is not None:
        return n_units * path.r2[at] > _CLEARLY**2
    if path.accuracy is None or plane.majority is None:
        return False
    lead, variance = path.accuracy[at] - plane.majority, plane.majority * (1 - plane.majority)
    return lead * math.sqrt(n_units) > _CLEARLY * math.sqrt(max(variance, 0))


def _recommendation(plane: Any, code: _Candidate | None) -> Recommendation | None:
    """None also for a code that keeps nothing on the test rows: it was the luckiest of such codes."""
    if code is None or not _works(plane, path := plane.schemes[code.scheme], code.at):
        return None
    figures = {
        name: getattr(path, name) for name in ("complexity", "relevance", "accuracy", "r2", "stored_bits")
    }
    scores: Any = {name: None if one is None else float(one[code.at]) for name, one in figures.items()}
    return Recommendation(scheme=code.scheme, size=path.sizes[code.at], **scores)


def _enough(plane: Any, codes: list[_Candidate], keep: float) -> float:
    """This share of the best relevance; or less, where so few rows validate that luck picks the best."""
    best = max((code.relevance for code in codes), default=0)
    n_rows = _count(plane, "validation_documents", math.inf) * _count(plane, "folds", 1)
    return min(keep * best, max(best - _LUCK / n_rows, best / 2))


def _cheapest(plane: Any, codes: list[_Candidate], enough: float, *costs: str) -> _Candidate | None:
    """Of the codes with enough relevance the least in these costs, and of equal ones the most relevant."""
    codes = [code for code in codes if code.relevance >= enough and code.relevance > _noticeable(plane)]
    return min(codes, key=lambda code: (attrgetter(*costs)(code), -code.relevance, code[:2]), default=None)


def _in_place_of_whole(plane: Any, candidates: list[_Candidate], keep: float) -> dict[str, Any]:
    """The smallest code that can be stored instead of the vectors, or else the one that comes nearest."""
    whole, paths = plane.whole, plane.schemes.items()
    able = {name for name, path in paths if path.uses_labels is False and path.takes in (None, whole.kind)}
    codes = [code for code in candidates if code.scheme in able and code.n_bytes < math.inf]
    full = whole.relevance if whole.validation_relevance is None else whole.validation_relevance
    if fewest := _cheapest(plane, codes, keep * full, "n_bytes"):
        return {FEWEST_BYTES: fewest}
    if whole.relevance <= _noticeable(plane):
        return {}
    return {NEAREST: max(codes, key=lambda code: (code.relevance, -code.n_bytes), default=None)}


def recommend(
    plane: Any, max_bits: float | None, max_bytes: float | None = None, keep: float = SUFFICIENT_SHARE
) -> dict[str, Recommendation]:
    check_limits(max_bits, max_bytes, keep)
    if plane is None or any(path.validation_relevance is None for path in plane.schemes.values()):
        raise ValueError(
            "a recommendation needs the held-out plane's validation rows, which this result lacks; "
            "run the analysis again with the held-out protocol"
        )
    candidates, chosen = _candidates(plane, max_bits, max_bytes), {}
    for need, suits in _NEEDS.items():
        codes = [code for code in candidates if suits(plane.schemes[code.scheme])]
        chosen[need] = _cheapest(plane, codes, _enough(plane, codes, keep), "complexity")
    if plane.columns:  # Nobody stores a table's vectors, so every code competes.
        fewest = _cheapest(plane, candidates, _enough(plane, candidates, keep), "n_bytes", "complexity")
        # A poorer code that another need picked may be smaller still, and the name would then be false.
        others = (code.n_bytes for code in chosen.values() if code)
        if fewest and fewest.n_bytes <= min(others, default=math.inf) and fewest.n_bytes < math.inf:
            chosen[FEWEST_BYTES] = fewest
    elif plane.whole is not None:
        chosen |= _in_place_of_whole(plane, candidates, keep)
    made = {need: _recommendation(plane, code) for need, code in chosen.items()}
    return {need: one for need, one in made.items() if one}


def headline(plane: Any) -> str | None:
    """The need whose code is the answer: a table's rules, the stand-in for vectors, or the least complex."""
    found = plane.recommendations
    if not plane.columns:
        order = [FEWEST_BYTES, NEAREST, "smallest", *found]
    elif "readable" in found and _keeps_most(plane, found["readable"]):
        order = ["readable"]
    else:
        order = ["smallest", *found]
    return next((need for need in order if need in found), None)


def _keeps_most(plane: Any, choice: Recommendation) -> bool:
    """Whether a code is nearly as relevant as any that is recommended, on the validation rows."""

    def validated(one: Recommendation) -> float:
        path = plane.schemes[one.scheme]
        return path.validation_relevance[path.sizes.index(one.size)]

    return validated(choice) >= _READABLE_SHARE * max(map(validated, plane.recommendations.values()))
