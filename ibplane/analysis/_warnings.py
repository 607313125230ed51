"""What a reader of the result must know before trusting it."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from ibplane._samples import Fold, rare_class_warnings
from ibplane.analysis.results._result import Plane, Reference, Trajectory
from ibplane.analysis.running._scheme_steps import Trace
from ibplane.analysis.running._study import Study

_PAPER_TOLERANCE = 0.01  # bits above the boundary that the KDE's smoothing explains
_HELD_OUT_TOLERANCE = 0.001
CLEAR_LEAD = 0.1  # of the feasible area; two shuffles of the labels can differ by nearly this
_WEAKER_SHARE = 0.01  # of H(Y), by which a user's reference may trail the built-in one in silence
_FEW_UNITS = 30
_MISLED = 0.05  # bits under 0; a calibrated model of unrelated labels loses less
_UNDECIDED = 0.1  # bits; an interval from 0 to more than this leaves room for a useful model
_DRAWS = "count every row with --repeats draws (repeats='draws' in Python)"
_IGNORE_SPLIT = "ignore the split with --split-column none (in Python, pass no split)"


def data_warnings(summary: dict[str, Any], study: Study) -> Iterator[str]:
    if summary["duplicates"] >= 0.01 * summary["rows"]:
        handling = (
            "As you asked, every row counts separately, so the held-out protocol may fit on copies of its "
            "test rows. The scores hold only if new data will repeat these samples too."
            if study.settings.repeats == "draws"
            else "The held-out protocol counts all copies of a sample as one, and never fits on a copy of a "
            "test row, so its scores describe new samples. Usually there is nothing to do. If new data will "
            f"repeat these same samples, {_DRAWS}."
        )
        yield (
            f"{summary['duplicates']:,} of {summary['rows']:,} rows are duplicates of an earlier one; the "
            f"most repeated has {np.bincount(study.data.identities).max():,} copies. {handling}"
        )
    yield from study.data.samples.warnings()
    if len(summary["splits"]) > 1 and "train" not in summary["splits"]:
        yield "The split has no training rows, so the held-out protocol ignores it and makes its own folds."
    if summary["subset"]:
        yield f"{summary['subset']} Models fitted on all the rows may score higher."


def scheme_warnings(name: str, trace: Trace) -> Iterator[str]:
    yield from trace.warnings.splitlines()
    if trace.random:
        yield (
            f"{name} is a random encoder: it gave one sample different codes. The complexity shown counts "
            "that randomness too, so it is only a loose upper bound. The true I(X;T) may be as low as the "
            "relevance. To measure it, make encode deterministic."
        )


def _beats_shuffled(path: Trajectory) -> bool:
    if path.ipar_exact is None or path.shuffled is None or path.shuffled.ipar_exact is None:
        return path.ipar_exact is not None
    return 1 / (1 + path.ipar_exact) - 1 / (1 + path.shuffled.ipar_exact) > CLEAR_LEAD


def paper_warnings(plane: Plane) -> Iterator[str]:
    for name, path in plane.schemes.items():
        if path.ipar is None:
            yield (
                f"{name}: the paper protocol's IPAR is undefined, as there is no area under its curve: "
                "it is a single point, or keeps no label information."
            )
        elif not _beats_shuffled(path) and path.shuffled is not None:
            real, shuffled = (1 / (1 + (one.ipar_exact or 0)) for one in (path, path.shuffled))
            yield (
                f"{name}: by the paper protocol, the real labels attain {real:.1%} of the area and shuffled "
                f"ones {shuffled:.1%}. A lead of under {100 * CLEAR_LEAD:.0f} points could be chance, so "
                "that plane may show nothing but memorising. Base your decisions on the held-out protocol."
            )
        if path.above_boundary > _PAPER_TOLERANCE:
            yield (
                f"{name} lies up to {path.above_boundary:.3f} bits above the paper protocol's boundary. Its "
                "complexity comes out too low there, because the KDE blurs samples that are nearly alike. "
                "Try a smaller bandwidth."
            )


def _rare_classes(study: Study, folds: Sequence[Fold]) -> Iterator[str]:
    data, n_classes = study.drawn, len(study.data.classes)
    rows = np.arange(len(data)) if len(folds) > 1 else np.concatenate([folds[0].fit, folds[0].validation])
    pairs = np.unique(data.identities[rows] * n_classes + data.labels[rows])
    return rare_class_warnings(data.classes, np.bincount(pairs % n_classes, minlength=n_classes))


def _near_copy_warnings(study: Study) -> Iterator[str]:
    data = study.data
    families = study.drawn.families
    if families is None:
        return
    firsts = np.unique(data.identities, return_index=True)[1]
    sizes, family = np.bincount(families[firsts]), families[firsts]
    one, other = firsts[family == sizes.argmax()][:2] + 1
    merged = " A very large set counts as one sample." * bool(len(firsts) - 1 > study.drawn.identities.max())
    yield (
        f"{len(firsts) - len(sizes):,} of {len(data):,} rows are near copies of an earlier one: the same "
        f"{data.samples.noun} with small changes. The largest set has {sizes.max():,}, among them rows {one} "
        f"and {other}. The held-out protocol never fits on a near copy of a test row, since that would make "
        f"the scores too high.{merged} Usually there is nothing to do. If they are really separate samples, "
        f"{_DRAWS}."
    )


def _shift_warnings(shifts: Sequence[str]) -> Iterator[str]:
    for shift in shifts:
        yield (
            f"In the given split, {shift}. What is learnt on the training rows may not suit the test rows, "
            "which can lower every relevance, even below 0. To measure without the shift, "
            f"{_IGNORE_SPLIT}."
        )


def _cause_of_no_information(reference: Reference, given_split: bool, shifted: bool) -> str:
    if reference.source == "user":
        return "Check that the reference's rows are in the data's order, and its columns in the classes'."
    if shifted:
        return "The likely cause is the shift between the parts of the given split."
    if given_split and reference.relevance_interval[1] < -_MISLED:
        return (
            "What was learnt on the training rows misleads on the test rows, so the labels follow another "
            f"rule there. Check how those rows were labelled, or {_IGNORE_SPLIT}."
        )
    if reference.relevance_interval[1] > _UNDECIDED:
        return "The rows are too few to tell whether the samples bear on the label. Add rows if you can."
    return "The labels may be unrelated to the samples, or the rows too few."


def _fold_warnings(method: dict[str, Any], study: Study) -> Iterator[str]:
    if copies := method.get("copies_left_out"):
        nearly = " or are near copies of one" * (study.drawn.families is not None)
        yield (
            f"The given splits overlap: {copies:,} row(s) repeat a sample of a later split{nearly}. They "
            "were not fitted on, so they do not inflate the scores."
        )
    if shared := method.get("groups_shared"):
        yield (
            f"The given split shares {shared:,} group(s) between the training rows and the dev or test "
            "rows, so the scores may be higher than on new groups. To keep each group in one fold, "
            f"{_IGNORE_SPLIT}."
        )
    if study.data.groups is not None and (units := method["bootstrap_units"]) < _FEW_UNITS:
        yield (
            f"The intervals rest on only {units} groups, and are likely to be too narrow. Treat small "
            "differences between schemes as ties."
        )


def held_out_warnings(plane: Plane, study: Study, folds: Sequence[Fold]) -> Iterator[str]:
    given_split, fold = plane.method.get("split") == "given", folds[0]
    shifts = study.drawn.shifts(np.append(fold.fit, fold.validation), fold.test) if given_split else []
    yield from _near_copy_warnings(study)
    yield from _shift_warnings(shifts)
    yield from _fold_warnings(plane.method, study)
    yield from _rare_classes(study, folds)
    built_in = plane.method.get("built_in_relevance", -np.inf)
    if (
        plane.reference is not None
        and built_in - plane.reference.relevance > _WEAKER_SHARE * plane.label_entropy
    ):
        yield (
            f"Your reference is weaker than the built-in one: it keeps {plane.reference.relevance:.3f} bits "
            f"against {built_in:.3f}. That lowers the boundary, so every scheme looks better than it is. "
            "Give a better reference, or none."
        )
    if plane.reference is not None and not plane.reference.informative:
        low, high = plane.reference.relevance_interval
        cause = _cause_of_no_information(plane.reference, given_split, bool(shifts))
        yield (
            "No label information was found: "
            f"the reference model keeps {plane.reference.relevance:.3f} bits on "
            f"the test rows (95% interval {low:.3f} to {high:.3f}), so the held-out IPAR is undefined. "
            f"{cause}"
        )
        return
    for name, path in plane.schemes.items():
        if path.ipar is None:
            yield (
                f"{name} keeps no label information on the test rows, so its IPAR is undefined. Try larger "
                "sizes, or another scheme."
            )
    rises = [(path.above_boundary, name) for name, path in plane.schemes.items()]
    if above := [name for rise, name in sorted(rises, reverse=True) if rise > _HELD_OUT_TOLERANCE]:
        others = f" Also above it, by less: {', '.join(above[1:])}." if above[1:] else ""
        yield (
            f"{above[0]} rises up to {max(rises)[0]:.3f} bits above the held-out boundary, so there it beats "
            f"the reference model.{others} Such a scheme is scored as if it were on the boundary. A small "
            "excess can be chance; if it is large, give a better reference model (--reference, or --embed "
            "for texts)."
        )
