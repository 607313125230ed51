"""Why a classifier gave a text its label."""

from collections.abc import Iterable
from dataclasses import dataclass
from itertools import filterfalse, islice
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ibplane._types import Floats

# An atom, the bits that it adds to each class's score, and its spans.
Part = tuple[str, Floats, Iterable[tuple[int, int]]]


class Evidence(NamedTuple):
    """One atom's part in a decision.

    Attributes
    ----------
    atom : str
    weight : float
        What it adds to the log odds of the label against its rival, in bits.
    spans : list of (start, end)
        Where it was found: `text[start:end]`.

    Examples
    --------
    >>> atom, weight, spans = Evidence("win", 2.5, [(4, 7)])
    >>> ["You win"[start:end] for start, end in spans]
    ['win']
    """

    atom: str
    weight: float
    spans: list[tuple[int, int]]


@dataclass(frozen=True, kw_only=True)
class Explanation:
    """A prediction, taken apart: `baseline` and all the weights add up to log2 P(label) / P(rival).

    Attributes
    ----------
    label, rival
        The likeliest class and the next.
    probability : float
        Of `label`.
    baseline : float
        The log odds that no atom of the text accounts for, in bits.
    evidence : list of Evidence
        From the most in favour of `label` to the most against it.

    Examples
    --------
    >>> from ibplane.classifiers import DictionaryClassifier
    >>> texts, labels = ["win cash", "win a car", "see you", "see me"], ["spam", "spam", "ham", "ham"]
    >>> why = DictionaryClassifier().fit(texts, labels).explain("win")
    >>> why.label, why.rival, why.evidence[0].atom
    ('spam', 'ham', 'win')
    """

    label: Any
    rival: Any
    probability: float
    baseline: float
    evidence: list[Evidence]


def explanation_of(classes: NDArray[Any], scores: Floats, parts: Iterable[Part]) -> Explanation:
    """`scores` are one text's log probabilities, in nats, up to a constant."""
    best, rival = np.argsort(-scores, kind="stable")[:2]
    found = [Evidence(atom, float(bits[best] - bits[rival]), sorted(spans)) for atom, bits, spans in parts]
    label, rival_label = classes[[best, rival]].tolist()
    return Explanation(
        label=label,
        rival=rival_label,
        probability=float(1 / np.exp(scores - scores[best]).sum()),
        baseline=float((scores[best] - scores[rival]) / np.log(2) - sum(part.weight for part in found)),
        evidence=sorted(found, key=lambda part: -part.weight),
    )


def check_one_text(text: object) -> None:
    if not isinstance(text, str):
        raise TypeError(f"explain takes one text as a string, not {type(text).__name__}")


def leading_atoms(atoms: NDArray[np.object_], weights: Floats, n: int) -> list[tuple[str, float]]:
    """The `n` atoms of most weight, without the fragments of an atom that has half their weight or more."""
    order = np.argsort(-weights, kind="stable")[: np.count_nonzero(weights > 0)].tolist()
    plain = [atoms[atom].lower().strip() for atom in order]
    ends = np.searchsorted(-weights[order], -weights[order] / 2, side="right")

    def is_fragment(place: int) -> bool:
        own, others = plain[place], enumerate(plain[: ends[place]])
        return any(at < place if own == other else len(own) > 1 and own in other for at, other in others)

    kept = islice(filterfalse(is_fragment, range(len(order))), n)
    return [(atoms[order[place]], float(weights[order[place]])) for place in kept]
