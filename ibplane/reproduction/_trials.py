"""What every reading of a dataset gave, the default first, and the tables that list them."""

from collections import defaultdict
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


def trajectory(one: Measured, protocol: str) -> Trajectory | None:
    return one.planes.planes[protocol].schemes.get(SCHEME) if one.planes else None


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


def ipar_findings(one: Measured) -> list[Finding]:
    if not (path := trajectory(one, "paper")):
        return []
    trials = [IparTrial(DEFAULT, path.ipar), *(one.ipar_readings.trials if one.ipar_readings else ())]
    return [rules.same_number(trial.reading, trial.ipar, printed.IPAR.get(one.name, 0)) for trial in trials]


def genco_trials(one: Measured) -> list[GenCoTrial]:
    return (
        [one.genco.trial(), *(one.genco_readings.trials if one.genco_readings else ())] if one.genco else []
    )


class _Row(NamedTuple):
    dataset: str
    quantity: str
    printed: float | None
    finding: Finding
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
                yield _Row(one.name, f"accuracy {BY_LEVEL[level]}", theirs, finding, model)
        for finding in ipar_findings(one):
            yield _Row(one.name, IPAR, printed.IPAR.get(one.name), finding)
        theirs = printed.GENCO[one.name].accuracy if one.name in printed.GENCO else None
        for genco in genco_trials(one):
            yield _Row(one.name, GENCO, theirs, rules.same_accuracy(genco.reading, genco.score, theirs or 0))


def readings_table(found: Sequence[Measured]) -> Table:
    """A row for each dataset, pipeline and reading."""
    header = ["Dataset", "Quantity", "Choice", "Reading", "Departs from the text", "Printed", "Measured"]
    answers, rows = {True: "yes", False: "no"}, []
    for row in _rows(found):
        reading, numbers = row.finding.reading, map(row.shown, (row.finding.value, row.finding.margin))
        named = row.dataset, row.quantity, reading.choice, reading.name, answers[reading.departs]
        rows.append([*named, row.printed, *numbers, row.printed and answers[row.finding.matches], *row.model])
    return Table([*header, "Margin", "Matches", "Atoms scanned", "Atoms kept", "Classifier"], rows)


def reading_grids(found: Sequence[Measured]) -> dict[str, Table]:
    """For each quantity that has other readings, a row for each reading and a column for each dataset."""
    rows = list(_rows(found))
    tried = {(row.quantity, row.dataset) for row in rows if row.finding.reading != DEFAULT}
    grids: dict[str, dict[str, dict[str, str | None]]] = defaultdict(lambda: defaultdict(dict))
    for row in rows:
        if (row.quantity, row.dataset) in tried:
            grid, mark = grids[row.quantity], " ✓" if row.printed and row.finding.matches else ""
            if row.printed:
                grid["printed"][row.dataset] = row.shown(row.printed)
            grid[str(row.finding.reading)][row.dataset] = row.finding.shown.rstrip("%") + mark
    return {
        quantity: Table.of([{"Reading": reading, **cells} for reading, cells in grid.items()])
        for quantity, grid in grids.items()
    }
