"""What a result file must hold beyond its fields' types, so that nothing that reads one needs to check."""

import math
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, Required, TypedDict

from ibplane._options import LARGEST, SMALLEST, Options
from ibplane._samples import KINDS
from ibplane.analysis.results._file import Rules, structured
from ibplane.analysis.results._recommend import check_limits

if TYPE_CHECKING:
    from ibplane.analysis.results._result import Plane, Result, Trajectory


class _Dataset(TypedDict, total=False):
    """The entries of `Result.dataset` that are read again."""

    name: Required[str]
    rows: Required[int]
    classes: Required[dict[str, int]]
    label_entropy: float
    label_bins: int
    label_range: tuple[float, float, float] | None
    true_information: float | None
    kind: Required[str]
    sha256: str
    subset: str | None
    dimensions: int | None
    duplicates: int | None
    conflicts: int | None
    groups: int | None
    splits: dict[str, Any] | None
    split_overlap: dict[str, Any] | None


@dataclass(frozen=True, kw_only=True)
class _Settings(Options):
    schemes: list[str] = field(default_factory=list)


class _Summaries(TypedDict):
    dataset: _Dataset
    settings: _Settings


def check_numbers(content: Any, place: str = "$") -> None:
    """Every number is finite, and every measured one is small enough to be squared and drawn."""
    if isinstance(content, dict | list):
        for key, value in content.items() if isinstance(content, dict) else enumerate(content):
            check_numbers(value, f"{place}.{key}")
    elif isinstance(content, int | float):
        given = place.startswith(("$.settings.", "$.dataset.label_range.")) or ".method." in place
        if not abs(content) < (math.inf if given else 1000 * LARGEST):
            raise ValueError(f"the number @ {place} is out of range")


def _trajectory(path: "Trajectory", *, validated: bool) -> Rules:
    yield "sizes are positive", min(path.sizes) > 0
    yield "no cost is negative", min(path.stored_bits or [0]) >= 0 and min(path.encoder_bytes or [0]) >= 0
    yield "the envelope is made of its points", all(0 <= at < len(path.sizes) for at in path.envelope or ())
    yield "the sufficient size is one of its sizes", path.sufficient_size in (None, *path.sizes)
    yield "IPAR and the share attained are defined together", (path.ipar is None) == (path.attained is None)
    ratios = [path.ipar, path.ipar_exact, *(path.ipar_interval or ())]
    yield "no IPAR is negative", min(one or 0 for one in ratios) >= -SMALLEST
    needed = path.validation_complexity, path.validation_relevance, path.relevance_low
    yield (
        "it has both validation scores and intervals",
        not validated or all(one is not None for one in needed),
    )
    if path.shuffled is not None:
        yield from _trajectory(path.shuffled, validated=False)


def _plane(plane: "Plane", protocol: str) -> Rules:
    yield "the protocol is paper or held-out", protocol in ("paper", "held-out")
    yield "it has a trajectory", plane.schemes
    held_out = protocol == "held-out"
    yield (
        "it has a budget and a reference if it is held out, and not otherwise",
        ({plane.budget is not None, plane.reference is not None} == {held_out}),
    )
    counts = [plane.method.get(name, 1) for name in ("folds", "validation_documents", "bootstrap_units")]
    yield "its method's counts are positive", all(type(one) is int and 0 < one < LARGEST for one in counts)
    yield "the budget is positive", plane.budget is None or plane.budget >= SMALLEST
    yield "H(Y) is not negative", plane.label_entropy >= 0
    if (reference := plane.reference) is not None:
        yield (
            "an informative reference has relevance",
            reference.relevance > SMALLEST or not reference.informative,
        )
    scored = [plane.reference, plane.whole, *plane.recommendations.values(), *plane.ranking]
    yield (
        "each score has an accuracy or an R²",
        all((one.accuracy is None) != (one.r2 is None) for one in scored if one),
    )
    ranked = [rank.scheme for rank in plane.ranking]
    decoded = [name for name, path in plane.schemes.items() if not path.undecoded]
    yield "a ranking has each decoded scheme once", sorted(ranked) == (sorted(decoded) if held_out else [])
    yield "each rank has the same complexities", len({tuple(rank.relevance_at) for rank in plane.ranking}) < 2
    yield "each leader is one of its schemes", {one.scheme for one in plane.leaders} <= plane.schemes.keys()
    points = {(name, size) for name, path in plane.schemes.items() for size in path.sizes}
    chosen = {(one.scheme, one.size) for one in plane.recommendations.values()}
    yield "each recommendation is one of its points", chosen <= points
    validated = plane.whole is not None or any(
        one.validation_relevance is not None for one in plane.schemes.values()
    )
    for name, path in plane.schemes.items():
        yield from within(f"of {name}", _trajectory(path, validated=validated))


def within(place: str, rules: Rules) -> Rules:
    return ((f"{place}, {rule}", holds) for rule, holds in rules)


def plane_rules(result: "Result") -> Rules:
    settings = structured(vars(result), _Summaries)["settings"]
    check_limits(settings.max_bits, settings.max_bytes, settings.keep)
    yield "it has a plane", result.planes
    yield "it has rows", result.dataset["rows"] > 0
    yield "its kind of sample is known", result.dataset["kind"] in [kind.kind for kind in KINDS]
    for protocol, plane in result.planes.items():
        yield from within(f"in the {protocol} plane", _plane(plane, protocol))
