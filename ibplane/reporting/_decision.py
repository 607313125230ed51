"""Which scheme and size to use, in words."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

from ibplane._options import Options
from ibplane.analysis import (
    FEWEST_BYTES,
    NOTICEABLE_SHARE,
    Plane,
    Recommendation,
    Result,
    compresses_whole,
    nearest_to_whole,
    packed_bytes,
)
from ibplane.reporting._commands import fit_command
from ibplane.reporting._wording import (
    bits,
    byte_size,
    measure_of,
    one_line,
    percent,
    reference_name,
    share,
    size_name,
    stored_bytes,
)
from ibplane.reporting.tables._table import Table

_NEAREST = "nearest"  # shown in place of the need "fewest bytes", where no code keeps enough
_NEEDS = {
    FEWEST_BYTES: "fewest bytes",
    _NEAREST: "nearest to whole",
    "smallest": "least complex",
    "readable": "readable",
    "label-free": "reads no labels",
}
_COLUMNS = (
    "Size is the scheme's own setting. Bytes is the room that one code takes on disk, and encoder is the "
    "room that the fitted scheme takes. Relevance, I(Y;T), is how much a code tells about the label. "
    "Complexity, I(X;T), is how much it keeps of the sample. Both are in bits."
)
_NOTICEABLY_MORE = 0.02  # share of the area; a scheme needs the same margin to become a plane's leader

Choices = dict[str, Recommendation]  # by need, the headline first


@dataclass(frozen=True)
class TakeAway:
    """A command that fits a recommended code, and the line that introduces it."""

    title: str
    command: str | None  # None where the title says why there is none


@dataclass(frozen=True)
class Decision:
    verdict: str
    beside: str  # the scores to compare the verdict's with, such as the largest class's
    definition: str = ""  # of those scores
    table: Table | None = None
    winners: str = ""  # where the best scheme changes with the complexity
    take_aways: list[TakeAway] = field(default_factory=list)

    @property
    def meaning(self) -> str:
        return f"{self.definition} {self.beside}".lstrip()


def _stored_bits(plane: Plane, choice: Recommendation) -> float | None:
    """From the trajectory, since a recommendation in an older file lacks them."""
    path = plane.schemes[choice.scheme]
    return None if path.stored_bits is None else path.stored_bits[path.sizes.index(choice.size)]


def _limits(settings: dict[str, Any]) -> str:
    """The user's limits, as words that follow "code" in a sentence."""
    parts = []
    if (most := settings.get("max_bytes")) is not None:
        parts.append(f"stored in at most {most:,g} byte{'s' * (most != 1)}")
    if (most := settings.get("max_bits")) is not None:
        parts.append(f"with a complexity of at most {most:,g} bits")
    return f" {' and '.join(parts)}".rstrip()


def _asks_for_bytes(plane: Plane, settings: dict[str, Any]) -> bool:
    """Whether the analysis looked for the fewest bytes, and had a scheme and a whole vector to look with."""
    if "keep" not in settings or plane.whole is None or plane.columns:
        return False
    able = any(compresses_whole(plane, path) for path in plane.schemes.values())
    return able and plane.whole.relevance > NOTICEABLE_SHARE * plane.label_entropy


def shown_choices(plane: Plane, settings: dict[str, Any]) -> Choices:
    """The plane's recommendations, and the nearest code where none keeps enough of the whole vector."""
    found = dict(plane.recommendations)
    missed = FEWEST_BYTES not in found and _asks_for_bytes(plane, settings)
    if missed and (nearest := nearest_to_whole(plane, settings.get("max_bits"), settings.get("max_bytes"))):
        found[_NEAREST] = nearest
    first = ["readable"] if plane.columns else []  # of a table, one asks which columns to keep
    return {need: found[need] for need in [*first, *_NEEDS, *found] if need in found}


def _verdict(plane: Plane, settings: dict[str, Any], need: str, choice: Recommendation) -> str:
    code, score = f"{one_line(choice.scheme)} at size {choice.size:,}", measure_of(choice).named(choice)
    stored = _stored_bits(plane, choice)
    cost = "" if stored is None else f" Each sample then takes {stored_bytes(stored)}"
    if need in (FEWEST_BYTES, _NEAREST) and plane.whole is not None and plane.whole.relevance > 0:
        kept = round(choice.relevance / plane.whole.relevance, 2)
        cost += f", and keeps {kept:.0%} of the whole vector's relevance"
        if need == FEWEST_BYTES and kept < (keep := settings.get("keep", Options.keep)):
            cost += f" (it reached {share(keep)} on validation rows, but not on test rows)"
    verdict = f"{code}: {score}.{cost}{'.' * bool(cost)}"
    if need == FEWEST_BYTES or not _asks_for_bytes(plane, settings):
        return f"Use {verdict}"
    miss = (
        f"Without reading labels, no code{_limits(settings)} keeps {share(settings['keep'])} of the whole "
        "vector's relevance on validation rows."
    )
    return (
        f"{miss} The nearest is {verdict}"
        if need == _NEAREST
        else f"{miss} For this label alone, use {verdict}"
    )


def _row(plane: Plane, need: str, choice: Recommendation) -> list[str | None]:
    path, stored = plane.schemes[choice.scheme], _stored_bits(plane, choice)
    return [
        _NEEDS.get(need, need),
        choice.scheme,
        size_name(choice.size, path.size_unit).removeprefix("size "),
        None if stored is None else f"{packed_bytes(stored):,}",
        measure_of(choice).number(choice),
        bits(choice.relevance),
        f"{choice.complexity:,.1f}",
        None if path.encoder_bytes is None else byte_size(path.encoder_bytes[path.sizes.index(choice.size)]),
    ]


def _notes(plane: Plane, settings: dict[str, Any], choices: Choices) -> Iterator[str]:
    enough = share(settings.get("keep", Options.keep))
    if FEWEST_BYTES in choices:
        yield (
            f"Fewest bytes: of the codes that read no labels and keep {enough} of the whole vector's "
            "relevance, the one that is smallest on disk."
        )
    needs = "Each other need" if choices.keys() & {FEWEST_BYTES, _NEAREST} else "Each need"
    yield (
        f"{needs} gets the least complex code that keeps {enough} of the best relevance among the schemes "
        "that meet that need."
    )
    yield "Codes are chosen on validation rows, and their figures are from the test rows."
    if limits := _limits(settings):
        yield f"Only codes{limits} are considered."
    if (most := settings.get("max_bits")) and any(
        (_stored_bits(plane, one) or 0) > most for one in choices.values()
    ):
        yield "A code can take more bits on disk than its complexity; to limit those, give --max-bytes."
    unmet = [_NEEDS[need] for need in ("readable", "label-free") if need not in choices]
    if len(plane.schemes) > 1 and unmet:
        yield f"No scheme here meets the need: {'; '.join(unmet)}."
    yield _COLUMNS


def _table(plane: Plane, settings: dict[str, Any], choices: Choices) -> Table:
    rows, measure = [_row(plane, *pair) for pair in choices.items()], measure_of(plane)
    for name, model in ("whole vector", plane.whole), ("reference model", plane.reference):
        if model is not None:
            rows.append([name, None, None, None, measure.number(model), bits(model.relevance), None, None])
    rows.append([measure.baseline, None, None, None, measure.spelt(plane.majority), bits(0), "0.0", None])
    header = ["need", "scheme", "size", "bytes", measure.name, "relevance", "complexity", "encoder"]
    return Table(header, rows, list(_notes(plane, settings, choices))).without_empty_columns()


def _winners(plane: Plane, settings: dict[str, Any]) -> str:
    """Which scheme leads at which complexity. `Plane.leaders` covers only validation rows, from 1 bit on."""
    if len(plane.schemes) < 2 or not plane.leaders:
        return ""
    # An old result, which has no setting "keep", followed the leaders only up to max_bits.
    end = ("keep" not in settings and settings.get("max_bits")) or plane.budget or 0
    span = f"complexities from 1 to {end:,g} bits" if end > 1 else f"a complexity of {end:,g} bits"
    first, *later = plane.leaders
    if later:
        turns = ", ".join(f"{one_line(one.scheme)} from {one.from_bits:,g}" for one in later)
        order = f"{one_line(first.scheme)} at first, then {turns} bits"
        return f"On validation rows, at {span}, the scheme with the most relevance changes: {order}."
    text = f"On validation rows, at {span}, no scheme clearly beats {one_line(first.scheme)}."
    best = max(plane.schemes, key=lambda name: plane.schemes[name].attained or 0)
    most, own = (plane.schemes[name].attained or 0 for name in (best, first.scheme))
    if most > own + _NOTICEABLY_MORE:
        text += (
            f" But on test rows it attains {percent(own)} of the area, and {one_line(best)} {percent(most)}."
        )
    return text


def _take_aways(result: Result, choices: Choices) -> Iterator[TakeAway]:
    """One for each distinct code, each saved under a name of its own."""
    needs: dict[Recommendation, list[str]] = {}
    for need, choice in choices.items():
        needs.setdefault(choice, []).append(need)
    for place, (choice, own) in enumerate(needs.items()):
        command = fit_command(result, choice, f"model-{own[0]}.ibp" if place else "model.ibp")
        if command is None:
            name = f"{one_line(choice.scheme)} at size {choice.size:,}"
            yield TakeAway(f"{name} is your own code, so there is nothing for ibplane to fit.", None)
        elif place:
            yield TakeAway(
                f"For another need ({'; '.join(_NEEDS.get(need, need) for need in own)}):", command
            )
        else:
            yield TakeAway("To fit and save it:", command)


def decision(result: Result) -> Decision | None:
    """None without a held-out plane, or for a result from before there were recommendations."""
    plane, settings = result.planes.get("held-out"), result.settings
    if plane is None or plane.majority is None or plane.reference is None:
        return None
    measure = measure_of(plane)
    beside = (
        f"{measure.baseline_rule} scores {measure.spelt(plane.majority)}. The reference model "
        f"({reference_name(plane.reference)}) sees the uncompressed samples, and scores "
        f"{measure.number(plane.reference)}."
    )
    unsized = [one_line(name) for name, path in plane.schemes.items() if path.stored_bits is None]
    if unsized and settings.get("max_bytes") is not None:
        beside += f" These schemes are left out, as their stored size is unknown: {', '.join(unsized)}."
    if not (choices := shown_choices(plane, settings)):
        cause = (
            f"no code{_limits(settings)} keeps"
            if plane.reference.informative
            else "the reference model finds no"
        )
        return Decision(f"Nothing is recommended: {cause} label information.", beside)
    return Decision(
        _verdict(plane, settings, *next(iter(choices.items()))),
        beside,
        measure.meaning,
        _table(plane, settings, choices),
        _winners(plane, settings),
        list(_take_aways(result, choices)),
    )
