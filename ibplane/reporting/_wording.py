"""Numbers and names as every output spells them."""

import math
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import chain, count
from typing import Any

from ibplane.analysis import Curve, Interval, Plane, Reference, Trajectory, Whole, packed_bytes

UNNAMED = "data"  # what a result calls samples that came as arrays
SUBSET = " (subset)"  # follows the name of a dataset of which only some rows were read
PLANE_TERMS = {
    "complexity": "I(X;T): how much a code, or a layer, keeps of the sample, in bits.",
    "relevance": "I(Y;T): how much it tells about the label, in bits. Up and to the left is better.",
}
NOISY_IPAR = 20  # above this, under 5% of the area is attained, and the ratio is mostly noise

# Controls, line separators, overrides of the writing direction, lone surrogates and non-characters
_UNPRINTABLE = re.compile(r"[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]")


def one_line(text: object) -> str:
    r"""The user's text, with an escape for each character that would break the line it stands in.

    >>> print(one_line("a\nb"))
    a\nb
    """
    return _UNPRINTABLE.sub(lambda match: ascii(match.group())[1:-1], str(text))


def shortened(name: str, most: int) -> str:
    """Both ends of a long name stay, since long names often differ only at their end.

    >>> shortened("Mortgage: trouble during the payment process", 30)
    'Mortgage: trouble…ment process'
    """
    return name if len(name) <= most else f"{name[: most - 13]}…{name[-12:]}"


def visible_atom(atom: str) -> str:
    """An atom with its outer spaces and its invisible characters shown.

    >>> visible_atom(" to be  ")
    '␣to be␣␣'
    """
    shown = "".join(symbol if symbol.isprintable() else ascii(symbol)[1:-1] for symbol in atom)
    return re.sub(r"^ +| +$", lambda match: "␣" * len(match.group()), shown)


def bits(value: float) -> str:
    return f"{value:z.3f}"


def percent(share: float | None) -> str:
    return "" if share is None else f"{share:.1%}"


def share(chosen: float) -> str:
    """A share that the user chose, with all its digits."""
    return f"{100 * chosen:g}%"


@dataclass(frozen=True)
class Measure:
    """How well the label is predicted. Every output takes that word and that number from here."""

    name: str
    field: str  # its attribute in a trajectory, a rank, a recommendation, a reference or the whole vector
    baseline: str  # the prediction that ignores the sample
    form: str  # the format of its number

    def value(self, scored: Any, at: int | None = None) -> float | None:
        """`at` is the place of one size in a trajectory."""
        found = getattr(scored, self.field, None)
        return found if found is None or at is None else found[at]

    def spelt(self, value: float | None) -> str:
        return "" if value is None else format(value, self.form)

    def number(self, scored: Any, at: int | None = None) -> str:
        return self.spelt(self.value(scored, at))

    def named(self, scored: Any, at: int | None = None) -> str:
        """Such as "accuracy 95.0%"; nothing where it was not measured."""
        return "" if self.value(scored, at) is None else f"{self.name} {self.number(scored, at)}"


_MEASURES = [
    Measure(name="accuracy", field="accuracy", baseline="Always predicting the largest class", form="z.1%"),
    Measure(name="R²", field="r2", baseline="Always predicting the mean", form="z.3f"),
]


def measure_of(scored: Any) -> Measure:
    """The measure that a plane, or any scored part of one, holds."""
    scored = scored.reference if isinstance(scored, Plane) else scored
    return next((one for one in _MEASURES if one.value(scored) is not None), _MEASURES[0])


def ratio(value: float | None) -> str:
    if value is None:
        return "undefined"
    return f"{value:.3f}" if value < NOISY_IPAR else f"{value:.0f}"


def ratio_range(ends: Interval | None) -> str:
    return " to ".join("∞" if end is None else ratio(end) for end in ends or ())


def ratio_with_error(path: Trajectory) -> str:
    """IPAR with its Monte Carlo error or its interval, whichever the protocol gives."""
    if path.ipar is not None and (error := path.ipar_error) is not None:
        fixed = error >= 0.0005 and path.ipar < NOISY_IPAR
        return f"{ratio(path.ipar)} ± {error:{'.3f' if fixed else '.2g'}}"
    if path.ipar is not None and path.ipar_interval is not None:
        return f"{ratio(path.ipar)} ({ratio_range(path.ipar_interval)})"
    return ratio(path.ipar)


def heading(dataset: str, subject: str) -> str:
    return f"{dataset}, {subject}" if dataset else subject[0].upper() + subject[1:]


def sized(size: int, unit: str) -> str:
    return f"{size:,} {one_line(unit).removesuffix('s') if size == 1 else one_line(unit)}"


def size_name(size: int, unit: str) -> str:
    """A scheme's size. The unit "bits" is left out, or a reader would take the size for a complexity.

    >>> size_name(4, "atoms"), size_name(32, "bits")
    ('4 atoms', 'size 32')
    """
    return f"size {size:,}" if unit == "bits" else sized(size, unit)


def stored_bytes(stored_bits: float) -> str:
    return sized(packed_bytes(stored_bits), "bytes")


def step_name(step: float) -> str:
    return f"{step:,.0f}" if step == int(step) else f"{step:,.6g}"


def solver_error(boundary: Curve) -> str | None:
    if boundary.bound is None:
        return None
    gap = f"{math.ceil(1000 * boundary.bound) / 1000:.3f} bits"
    return f"at most {gap} (proven)" if boundary.rigorous else f"about {gap} (an estimate, not proven)"


def kept(model: Reference | Whole) -> str:
    return f"{bits(model.relevance)} bits, {measure_of(model).named(model)}"


def dataset_name(result: Any) -> str:
    return one_line(result.dataset["name"]) + (SUBSET if result.dataset.get("subset") else "")


def given_name(result: Any) -> str:
    """Of the dataset; nothing for samples that came as arrays."""
    return "" if result.dataset["name"] == UNNAMED else one_line(result.dataset["name"])


def best_first(plane: Plane) -> list[str]:
    ranked = [rank.scheme for rank in plane.ranking]
    others = (name for name in plane.schemes if name not in ranked)
    return ranked + sorted(others, key=lambda name: -(plane.schemes[name].attained or 0))


def file_stem(name: str) -> str:
    """A name that is safe for files and folders."""
    return re.sub(r"[^\w-]+", "-", name).strip("-") or UNNAMED


def distinct(names: Iterable[str], separator: str = " ") -> list[str]:
    """A name that comes again, even in other letter case, gets a number, as in "sms-spam 2"."""
    taken: dict[str, str] = {}
    for name in names:
        candidates = chain([name], (f"{name}{separator}{copy}" for copy in count(2)))
        free = next(one for one in candidates if one.casefold() not in taken)
        taken[free.casefold()] = free
    return list(taken.values())


def check_names(given: Iterable[str], known: Sequence[str]) -> None:
    """Of the names by which an author refers to datasets, schemes and layers."""
    for name in given:
        if name not in known:
            choices = one_line(", ".join(dict.fromkeys(known)))
            raise ValueError(f"nothing is named {name!r}; choose from {choices}")
