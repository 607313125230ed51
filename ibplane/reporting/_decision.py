"""Which scheme and size to use, in words."""

from dataclasses import dataclass

from ibplane.analysis import RULE, Plane, Recommendation, Result
from ibplane.reporting._commands import fit_command
from ibplane.reporting._wording import bits, byte_size, one_line, percent, reference_name, sized, stored
from ibplane.reporting.tables._table import Table

_NEEDS = {"smallest": "smallest code", "readable": "readable", "label-free": "reads no labels"}


@dataclass(frozen=True)
class Decision:
    verdict: str
    beside: str  # the accuracies to compare its own with
    table: Table | None = None
    winners: str = ""  # where the best scheme changes with the budget
    command: str | None = None

    @property
    def meaning(self) -> str:
        accuracy = "Accuracy is the share of held-out rows whose label is told from the code alone. "
        return accuracy * (self.table is not None) + self.beside


def _size(plane: Plane, choice: Recommendation) -> str:
    return sized(choice.size, plane.schemes[choice.scheme].size_unit)


def _row(plane: Plane, need: str, choice: Recommendation) -> list[str | None]:
    path = plane.schemes[choice.scheme]
    at = path.sizes.index(choice.size)
    return [
        _NEEDS.get(need, need),
        choice.scheme,
        _size(plane, choice),
        f"{choice.complexity:,.1f}",
        percent(choice.accuracy),
        bits(choice.relevance),
        None if path.stored_bits is None else stored(path.stored_bits[at]),
        None if path.encoder_bytes is None else byte_size(path.encoder_bytes[at]),
    ]


def _table(plane: Plane, limit: str) -> Table:
    rows = [_row(plane, need, choice) for need, choice in plane.recommendations.items()]
    for name, model in ("whole vector", plane.whole), ("reference model", plane.reference):
        if model is not None:
            rows.append([name, None, None, None, percent(model.accuracy), bits(model.relevance), None, None])
    rows.append(["largest class", None, None, "0.0", percent(plane.majority), bits(0), None, None])
    notes = [RULE, f"Only codes{limit} are considered." if limit else ""]
    if len(plane.schemes) > 1 and (unmet := [_NEEDS[n] for n in _NEEDS if n not in plane.recommendations]):
        notes.append(f"No scheme here meets the need: {'; '.join(unmet)}.")
    notes.append("Bits are I(X;T), the mean length of a compressed code; relevance is I(Y;T), in bits too.")
    return Table(
        ["need", "scheme", "size", "bits", "accuracy", "relevance", "stored bits", "encoder"],
        rows,
        notes=list(filter(None, notes)),
    ).without_empty_columns()


def _winners(plane: Plane) -> str:
    if len(plane.schemes) < 2 or not plane.leaders:
        return ""
    first, *later = plane.leaders
    if not later:
        return f"No scheme clearly beats {one_line(first.scheme)} at any budget up to {plane.budget:,g} bits."
    turns = ", ".join(f"{one_line(one.scheme)} from {one.from_bits:,g}" for one in later)
    order = f"{one_line(first.scheme)} at the fewest bits, then {turns} bits"
    return f"On validation rows the winner changes with the budget: {order}."


def decision(result: Result) -> Decision | None:
    """None without a held-out plane, or for a result from before there were recommendations."""
    plane = result.planes.get("held-out")
    if plane is None or plane.majority is None or plane.reference is None:
        return None
    most = result.settings.get("max_bits")
    limit = "" if most is None else f" of at most {most:,g} bits"
    beside = (
        f"Always naming the largest class scores {percent(plane.majority)}, and the reference model "
        f"({reference_name(plane.reference)}) {percent(plane.reference.accuracy)}."
    )
    if (choice := plane.recommendations.get("smallest")) is None:
        cause = f"no code{limit} keeps" if plane.reference.informative else "the reference model finds no"
        return Decision(f"Nothing is recommended: {cause} label information.", beside)
    return Decision(
        f"Use {one_line(choice.scheme)} with {_size(plane, choice)}: "
        f"{choice.complexity:,.1f} bits a sample, {percent(choice.accuracy)} accuracy.",
        beside,
        _table(plane, limit),
        _winners(plane),
        fit_command(result, choice),
    )
