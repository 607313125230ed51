"""Each claim of the papers: what is printed, what the default reading measured, and the verdict."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from itertools import chain
from typing import NamedTuple

import numpy as np

from ibplane.reporting import Table, wording
from ibplane.reproduction import _printed as printed, _verdicts as rules
from ibplane.reproduction._lzw_experiments import ABLATION_SIZES, LEVELS
from ibplane.reproduction._records import DEFAULT, Atoms, GenCoTrial, Measured, Reading, Score
from ibplane.reproduction._trials import BY_LEVEL, accuracy_trials, genco_trials, ipar_findings, trajectory
from ibplane.reproduction._verdicts import Finding, Verdict

SAME_SIZE, LARGER_SIZE = ABLATION_SIZES[-2:]


class Claim(NamedTuple):
    """A row without a verdict is there for context, or is of a corpus that the papers do not use."""

    subject: str
    measured: str
    printed: str = ""
    verdict: Verdict | None = None
    dataset: str = ""

    def judged(self, printed: str, findings: Iterable[Finding], readings: object = True) -> "Claim":
        """`readings` is the record of the other readings, or None if they were not run."""
        return self._replace(printed=printed, verdict=rules.verdict(list(findings), complete=bool(readings)))

    def holding(self, printed: str, matches: bool) -> "Claim":
        """Of a claim with one reading."""
        return self.judged(printed, [Finding(DEFAULT, self.measured, matches)])


def _with_margin(score: Score) -> str:
    return f"{score.percent:.2f}% ± {rules.margin(score):.2f}"


def _scans(one: Measured, atoms: Atoms) -> dict[Reading, int]:
    """The paper does not say at which level it counts, so the readings of both are tried."""
    scans = {DEFAULT: atoms.scanned["char"], Reading("level", BY_LEVEL["word"]): atoms.scanned["word"]}
    for trial in one.accuracy_readings.trials if one.accuracy_readings else ():
        if trial.scanned != atoms.scanned[trial.level]:
            name = f"{BY_LEVEL[trial.level]}, {trial.reading.name}"
            scans[Reading(trial.reading.choice, name, trial.reading.departs)] = trial.scanned
    return scans


def _example(one: Measured) -> Iterator[Claim]:
    if not one.atoms or (one.name != printed.EXAMPLE and one.name in printed.DATASETS):
        return
    scans, few, readings = _scans(one, one.atoms), one.atoms.few, one.accuracy_readings
    scanned = Claim("atoms scanned, by character", f"{scans[DEFAULT]:,}")
    accuracy = Claim(f"accuracy from {few.atoms} atoms", _with_margin(few.score))
    seconds = Claim(f"CPU seconds with {few.atoms} atoms", f"{few.seconds:.1f}")
    parameters = Claim(f"parameters with {few.atoms} atoms", f"{few.parameters:,}")
    if one.name == printed.EXAMPLE:
        counts = (rules.same_number(*scan, printed.SCANNED_ATOMS) for scan in scans.items())
        scanned = scanned.judged(f"{printed.SCANNED_ATOMS:,}", counts, readings)
        others = (trial for trial in (readings.trials if readings else ()) if trial.level == "char")
        scores = {DEFAULT: few.score} | {trial.reading: trial.few for trial in others if trial.few}
        findings = (rules.same_accuracy(*pair, printed.KEPT_ACCURACY) for pair in scores.items())
        accuracy = accuracy.judged(f"{printed.KEPT_ACCURACY:.2f}%", findings, readings)
        size, time = printed.COST.parameters, printed.COST.cpu_seconds or 0
        seconds = seconds.holding(str(time), rules.no_more_than(few.seconds, time))
        parameters = parameters.holding(f"{size:,}", rules.no_more_than(few.parameters, size))
    yield from (scanned, accuracy, seconds, parameters)
    yield Claim("accuracy with eq. 5 as printed", _with_margin(one.atoms.few_unbalanced.score))
    for reading, count in list(scans.items())[1:]:
        yield Claim(f"atoms scanned, {reading}", f"{count:,}")


def _table_ii(one: Measured, found: Sequence[Measured]) -> Iterator[Claim]:
    if not one.accuracy:
        return
    for level in LEVELS:
        trials, theirs = accuracy_trials(one, level, found), printed.ACCURACY[level].get(one.name)
        row = Claim(f"{BY_LEVEL[level]}, {trials[0].atoms:,} atoms", _with_margin(trials[0].score))
        if theirs:
            findings = (rules.same_accuracy(trial.reading, trial.score, theirs) for trial in trials)
            row = row.judged(f"{theirs:.2f}%", findings, one.accuracy_readings)
        yield row
        if level == "char" and one.name in printed.NEAR_THE_BEST:
            best = max(rival[one.name] for rival in printed.RIVALS.values())
            gaps = [_gap(trial.reading, best - trial.score.percent) for trial in trials]
            row = Claim(f"by character, points behind the best printed rival ({best:.2f}%)", gaps[0].shown)
            yield row.judged(f"at most {printed.NEAR_POINTS:g}", gaps, one.accuracy_readings)


def _gap(reading: Reading, points: float) -> Finding:
    return Finding(reading, f"{points:z.2f}", points <= printed.NEAR_POINTS, points)


def chance_of_a_match(found: Sequence[Measured]) -> tuple[float, float] | None:
    """That a random accuracy above the commonest class's matches the default reading, and any reading."""
    chances = [
        [
            rules.chance_of_a_match(scores, one.accuracy.split.majority.percent)
            for scores in (tried[:1], tried)
        ]
        for one in found
        if one.name in printed.LZW_DATASETS and one.accuracy and one.accuracy_readings
        for tried in ([trial.score for trial in accuracy_trials(one, level, found)] for level in LEVELS)
    ]
    return tuple(np.mean(chances, axis=0)) if chances else None


def _shift(one: Measured) -> Iterator[Claim]:
    if joint := one.joint:
        subject = f"largest shift, of I(X;Y) = {joint.boundary[1][-1]:.3f} bits"
        yield Claim(subject, f"{joint.largest_shift:z.3f} bits")


def _ipar(one: Measured) -> Iterator[Claim]:
    if not (paper := trajectory(one, "paper")) or not (held_out := trajectory(one, "held-out")):
        return
    row = Claim("paper protocol", wording.ratio_with_error(paper))
    theirs = printed.IPAR.get(one.name)
    yield row.judged(f"{theirs:.4f}", ipar_findings(one), one.ipar_readings) if theirs else row
    if paper.shuffled:
        yield Claim("paper protocol, shuffled labels", wording.ratio_with_error(paper.shuffled))
    yield Claim("held-out protocol", wording.ratio_with_error(held_out))


def _orders(one: Measured) -> Iterator[Claim]:
    if not one.orders:
        return
    percents, p_value = [score.percent for score in one.orders.scores], one.orders.p_value
    spread = f"{min(percents):.2f}% to {max(percents):.2f}%, p = {p_value:.2g}"
    row = Claim(f"accuracy over {len(percents)} orders", spread)
    if one.name in printed.LZW_DATASETS:
        tests = {DEFAULT: p_value, Reading("test", "an unpaired test"): rules.unpaired_p(one.orders.scores)}
        findings = (
            Finding(test, f"p = {p:.2g}", p >= rules.ORDER_SIGNIFICANCE, p) for test, p in tests.items()
        )
        row = row.judged("no effect", findings)
    yield row


def _cause(one: Measured) -> Iterator[Claim]:
    if not one.ablation:
        return
    control = one.ablation.control
    for level in LEVELS:
        scores = {(arm.coding, arm.size): arm.score for arm in one.ablation.arms if arm.level == level}
        weak = scores["mdlm", SAME_SIZE]
        shortfall = f"{BY_LEVEL[level]}, shortfall of {control.percent - weak.percent:z.2f} points"
        changes = {
            DEFAULT: scores["presence", LARGER_SIZE],
            Reading("ablation", "the coding alone changed"): scores["presence", SAME_SIZE],
        }
        findings = [
            Finding(reading, f"{share:z.0%}", share < rules.MOST_OF_THE_SHORTFALL, share)
            for reading, score in changes.items()
            if (share := rules.recovered(weak, score, control)) is not None
        ]
        if not findings:
            yield Claim(shortfall, "within the margin")
            continue
        row = Claim(
            shortfall,
            f"{findings[1].shown} made up by the coding, {findings[0].shown} with the size too",
        )
        yield row.judged("due to LZW", findings) if one.name in printed.BLAMED_ON_LZW else row


def _genco(one: Measured) -> Iterator[Claim]:
    if not (trials := genco_trials(one)):
        return
    ours, study = trials[0], printed.GENCO.get(one.name)
    accuracy = Claim("accuracy", _with_margin(ours.score))
    ceiling = Claim("ceiling of these features", _with_margin(ours.ceiling))
    best = Claim("class of highest recall", ours.best_class)
    top = Claim("segment of highest combined mutuality", f"X{ours.top_segment + 1}")
    if not study:
        yield from (accuracy, ceiling, best, top)
        return

    def judged(row: Claim, theirs: str, finding: Callable[[GenCoTrial], Finding]) -> Claim:
        return row.judged(theirs, map(finding, trials), one.genco_readings)

    def named(row: Claim, theirs: str, name: Callable[[GenCoTrial], str]) -> Claim:
        return judged(row, theirs, lambda t: Finding(t.reading, name(t), name(t) == theirs))

    target = study.accuracy
    yield judged(accuracy, f"{target:.2f}%", lambda t: rules.same_accuracy(t.reading, t.score, target))
    yield judged(ceiling, f"at least {target:.2f}%", lambda t: rules.reaches(t.reading, t.ceiling, target))
    yield named(best, study.best_class, lambda t: t.best_class)
    yield named(top, f"X{study.top_segment}", lambda t: f"X{t.top_segment + 1}")
    if one.name == printed.MOSTLY_BELOW_ONE:
        row = Claim("neighbouring segments with mutuality below 1", _mostly_below(ours).shown)
        yield judged(row, "most", _mostly_below)


def _mostly_below(trial: GenCoTrial) -> Finding:
    below, pairs = sum(trial.below_one), len(trial.below_one)
    return Finding(trial.reading, f"{below} of {pairs}", 2 * below > pairs, below)


def ipar_and_accuracy(found: Sequence[Measured], protocol: str) -> dict[str, tuple[float, float]]:
    """Of the character pipeline, for each of the LZW paper's datasets that has both."""
    return {
        one.name: (path.ipar, one.accuracy.models["char"].score.percent)
        for one in found
        if one.name in printed.LZW_DATASETS and one.accuracy
        if (path := trajectory(one, protocol)) and path.ipar is not None
    }


def _falls(reading: Reading, ipars: Sequence[float], accuracies: Sequence[float]) -> Finding:
    rho, p_value = rules.rank_correlation(ipars, accuracies)
    return Finding(reading, f"ρ = {rho:z.2f}, p = {p_value:.2g}", p_value < rules.SIGNIFICANCE, rho, p_value)


def _trend(found: Sequence[Measured], protocol: str) -> Iterator[Claim]:
    pairs = ipar_and_accuracy(found, protocol)
    if len(pairs) < 4:  # fewer can never be significant
        return
    ipars, accuracies = zip(*pairs.values(), strict=True)
    row = Claim(
        f"{protocol} protocol", _falls(DEFAULT, ipars, accuracies).shown, dataset=f"{len(pairs)} datasets"
    )
    if protocol == "paper":
        used, by_reading = [one for one in found if one.name in pairs], defaultdict(list)
        for finding in chain.from_iterable(map(ipar_findings, used)):
            if finding.value is not None:
                by_reading[finding.reading].append(finding.value)
        findings = (_falls(*pair, accuracies) for pair in by_reading.items() if len(pair[1]) == len(used))
        theirs = _falls(
            DEFAULT,
            [printed.IPAR[name] for name in pairs],
            [printed.ACCURACY["char"][name] for name in pairs],
        )
        complete = all(one.ipar_readings for one in used)
        row = row.judged(f"falls (its numbers give {theirs.shown})", findings, complete)
    yield row


def claims(found: Sequence[Measured]) -> dict[str, list[Claim]]:
    """The rows of each section of the page."""

    def of_each(rows: Callable[[Measured], Iterator[Claim]]) -> list[Claim]:
        return [row._replace(dataset=one.name) for one in found for row in rows(one)]

    return {
        "The dictionary's size and cost": of_each(_example),
        "Accuracy of the dictionary": of_each(partial(_table_ii, found=found)),
        "The constrained boundary": of_each(_shift),
        "IPAR of each dataset": of_each(_ipar),
        "Does IPAR fall as accuracy rises?": [*_trend(found, "paper"), *_trend(found, "held-out")],
        "Is the order of the texts without effect?": of_each(_orders),
        "Does LZW cause the weak results?": of_each(_cause),
        "GenCo": of_each(_genco),
    }


def claims_table(rows: Sequence[Claim]) -> Table:
    if not any(row.verdict for row in rows):
        return Table(
            ["Dataset", "Quantity", "Measured"], [[row.dataset, row.subject, row.measured] for row in rows]
        )
    return Table(
        ["Dataset", "Quantity", "Printed", "Default reading", "Reproduces by"],
        [
            [row.dataset, row.subject, row.printed, row.measured, row.verdict and row.verdict.text]
            for row in rows
        ],
    )


def tally(sections: dict[str, list[Claim]]) -> Table:
    """How many claims of each section got each verdict."""
    header = ["Claims", "By the default reading", "By another", "By none tried", "Others not run"]
    rows, notes = [], []
    for title, section in sections.items():
        verdicts = [row.verdict for row in section if row.verdict]
        counts = Counter(verdict.answer for verdict in verdicts)
        another: int | str = counts[rules.BY_ANOTHER]
        if departing := sum(verdict.departs for verdict in verdicts):
            another = f"{another} ({departing}†)"
            notes = ["† By a reading that departs from the paper's text."]
        if verdicts:
            not_run = counts[rules.NOT_RUN] or None
            rows.append([title, counts[rules.BY_DEFAULT], another, counts[rules.BY_NONE], not_run])
    return Table(header, rows, notes).without_empty_columns()
