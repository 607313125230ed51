"""What every reading of a dataset gave, the default first, and the tables that list them."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from ibplane.analysis import Trajectory
from ibplane.reporting import Table
from ibplane.reproduction import _printed as printed, _verdicts as rules
from ibplane.reproduction._lzw_experiments import LEVELS, SCHEME
from ibplane.reproduction._records import DEFAULT, AccuracyTrial, GenCoTrial, IparTrial, Measured, Reading
from ibplane.reproduction._verdicts import Finding

BY_LEVEL = {"word": "by word", "char": "by character"}
IPAR, GENCO = "IPAR by character", "GenCo's accuracy"


def trajectory(one: Measured, protocol: str, scheme: str = SCHEME) -> Trajectory | None:
    return one.planes.planes[protocol].schemes.get(scheme) if one.planes else None


def variant_of(one: Measured, found: Sequence[Measured]) -> Measured | None:
    """The other data of that name, if the same code measured them with the same seed."""
    wanted = printed.VARIANTS.get(one.name), one.key.seed, one.key.code
    return next((other for other in found if (other.name, other.key.seed, other.key.code) == wanted), None)


def _as_trial(one: Measured, level: str, reading: Reading) -> Iterator[AccuracyTrial]:
    if one.accuracy:
        model, candidates = one.accuracy.models[level], one.accuracy.candidates.get(level)
        scanned = candidates[-1].atoms if candidates else one.atoms.scanned[level] if one.atoms else 0
        yield AccuracyTrial(reading, level, scanned, model.atoms, model.decoder, model.score)


def accuracy_trials(one: Measured, level: str, found: Sequence[Measured]) -> list[AccuracyTrial]:
    trials = list(_as_trial(one, level, DEFAULT))
    if trials and one.accuracy_readings:
        trials += [trial for trial in one.accuracy_readings.trials if trial.level == level]
        if variant := variant_of(one, found):
            trials += _as_trial(variant, level, Reading("dataset", variant.name))
    return trials


def ipar_trials(one: Measured) -> list[IparTrial]:
    if not (path := trajectory(one, "paper")):
        return []
    return [IparTrial(DEFAULT, path.ipar), *(one.ipar_readings.trials if one.ipar_readings else ())]


def genco_trials(one: Measured) -> list[GenCoTrial]:
    return (
        [one.genco.trial(), *(one.genco_readings.trials if one.genco_readings else ())] if one.genco else []
    )


class _Row(NamedTuple):
    dataset: str
    quantity: str
    printed: float | None
    finding: Finding
    margin: float | None = None
    model: tuple[object, ...] = (None, None, None)

    def shown(self, value: float | None) -> str | None:
        return None if value is None else f"{value:.{4 if self.quantity == IPAR else 2}f}"


def _rows(found: Sequence[Measured]) -> Iterator[_Row]:
    for one in found:
        for level in LEVELS:
            theirs = printed.ACCURACY[level].get(one.name)
            for trial in accuracy_trials(one, level, found):
                finding = rules.same_accuracy(trial.reading, trial.score, theirs or 0)
                model = trial.scanned or None, trial.atoms, trial.decoder
                yield _Row(
                    one.name, f"accuracy {BY_LEVEL[level]}", theirs, finding, rules.margin(trial.score), model
                )
        theirs = printed.IPAR.get(one.name)
        for other in ipar_trials(one):
            yield _Row(one.name, IPAR, theirs, rules.same_number(other.reading, other.ipar, theirs or 0))
        theirs = printed.GENCO[one.name].accuracy if one.name in printed.GENCO else None
        for genco in genco_trials(one):
            finding = rules.same_accuracy(genco.reading, genco.score, theirs or 0)
            yield _Row(one.name, GENCO, theirs, finding, rules.margin(genco.score))


def readings_table(found: Sequence[Measured]) -> Table:
    """A row for each dataset, pipeline and reading."""
    header = ["Dataset", "Quantity", "Choice", "Reading", "Departs from the text", "Printed", "Measured"]
    answers, rows = {True: "yes", False: "no"}, []
    for row in _rows(found):
        reading, numbers = row.finding.reading, map(row.shown, (row.finding.value, row.margin))
        named = row.dataset, row.quantity, reading.choice, reading.name, answers[reading.departs]
        matches = None if row.printed is None else answers[row.finding.matches]
        rows.append([*named, row.printed, *numbers, matches, *row.model])
    return Table([*header, "Margin", "Matches", "Atoms scanned", "Atoms kept", "Classifier"], rows)


def reading_grids(found: Sequence[Measured]) -> dict[str, Table]:
    """For each quantity that has other readings, a row for each reading and a column for each dataset."""
    cells: dict[str, dict[str, dict[str, str | None]]] = {}
    for row in _rows(found):
        grid, finding = cells.setdefault(row.quantity, {"printed": {}}), row.finding
        mark = " ✓" if row.printed and finding.matches else ""
        grid.setdefault(str(finding.reading), {})[row.dataset] = finding.shown.rstrip("%") + mark
        if row.printed:
            grid["printed"][row.dataset] = row.shown(row.printed)
    grids = {}
    for quantity, grid in cells.items():
        if names := [one.name for one in found if any(one.name in line for line in list(grid.values())[2:])]:
            lines = [[reading, *map(line.get, names)] for reading, line in grid.items()]
            grids[quantity] = Table(["Reading", *names], [line for line in lines if any(line[1:])])
    return grids
