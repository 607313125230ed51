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


def data_warnings(summary: dict[str, Any], study: Study) -> Iterator[str]:
    if summary["duplicates"] >= 0.01 * summary["rows"]:
        handling = (
            "As asked, each row is its own draw, so the held-out protocol may fit on copies of what it "
            "scores."
            if study.settings.repeats == "draws"
            else "In the held-out protocol copies share one unit of weight, and are never both fitted on and "
            "scored. If repeats are the distribution itself, set repeats to 'draws' (--repeats draws)."
        )
        yield (
            f"{summary['duplicates']:,} of {summary['rows']:,} rows are duplicates of an earlier one; the "
            f"most repeated has {np.bincount(study.data.identities).max():,} copies. {handling}"
        )
    yield from study.data.samples.warnings()
    if len(summary["splits"]) > 1 and "train" not in summary["splits"]:
        yield "The split has no training rows, so the held-out protocol ignores it and makes its own folds."
    if summary["subset"]:
        yield summary["subset"]


def scheme_warnings(name: str, trace: Trace) -> Iterator[str]:
    yield from trace.warnings.splitlines()
    if trace.random:
        yield (
            f"{name} is a random encoder: it gave one sample different codes. Its complexity is then H(T), "
            "only a loose upper bound on I(X;T) = H(T) - H(T|X), which may be as low as its relevance. "
            "Make encode deterministic to measure I(X;T)."
        )


def _beats_twin(path: Trajectory) -> bool:
    if path.ipar_exact is None or path.shuffled is None or path.shuffled.ipar_exact is None:
        return path.ipar_exact is not None
    return 1 / (1 + path.ipar_exact) - 1 / (1 + path.shuffled.ipar_exact) > CLEAR_LEAD


def paper_warnings(plane: Plane) -> Iterator[str]:
    for name, path in plane.schemes.items():
        if path.ipar is None:
            yield (
                f"{name}: the paper protocol's IPAR is undefined, as there is no area under its trajectory: "
                "it is a single point, or keeps no label information."
            )
        elif not _beats_twin(path) and path.shuffled is not None:
            real, twin = (1 / (1 + (one.ipar_exact or 0)) for one in (path, path.shuffled))
            yield (
                f"{name}: by the paper protocol, the real labels attain {real:.1%} of the feasible area and "
                f"shuffled ones {twin:.1%}. It takes a lead of {100 * CLEAR_LEAD:.0f} points to tell them "
                "apart, as two shuffles can differ by nearly that. That plane shows memorising; decide by "
                "the held-out one."
            )
        if path.above_boundary > _PAPER_TOLERANCE:
            yield (
                f"{name} lies up to {path.above_boundary:.3f} bits above the paper protocol's boundary, "
                "because the kernel blurs samples that are nearly alike, which lowers I(X;T); "
                "try a smaller bandwidth."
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
    flood = ", and counts a flood of them as one sample" * bool(
        len(firsts) - 1 > study.drawn.identities.max()
    )
    yield (
        f"{len(firsts) - len(sizes):,} of {len(data):,} rows are near copies of an earlier one: the same "
        f"{data.samples.noun} with small changes. The largest set has {sizes.max():,}, among them rows {one} "
        f"and {other}. The held-out protocol never fits on a near copy of a row that it scores, as that "
        f"would reward memorising{flood}. If they are separate samples, set repeats to 'draws' "
        "(--repeats draws)."
    )


def _shift_warnings(shifts: Sequence[str]) -> Iterator[str]:
    for shift in shifts:
        yield (
            f"In the given split, {shift}. What is learnt on the training rows may not suit the scored ones, "
            "which can lower every relevance, even below 0. Mend the split, or ignore it to measure without "
            "the shift."
        )


def _cause_of_no_information(reference: Reference, given_split: bool, shifted: bool) -> str:
    if reference.source == "user":
        return "Check that the reference's rows are in the data's order, and its columns in the classes'."
    if shifted:
        return "The likely cause is the shift between the parts of the given split."
    if given_split and reference.relevance_interval[1] < -_MISLED:
        return (
            "What held on the training rows misleads on the scored ones, so the labels follow another rule "
            "there; check the split, or ignore it."
        )
    return "The labels may be unrelated to the samples, or the rows too few."


def _fold_warnings(method: dict[str, Any], study: Study) -> Iterator[str]:
    if copies := method.get("copies_left_out"):
        nearly = " or are near copies of one" * (study.drawn.families is not None)
        yield (
            f"The given splits overlap: {copies:,} row(s) repeat a sample of a later split{nearly}, "
            "and were not fitted on."
        )
    if shared := method.get("groups_shared"):
        yield (
            f"The given split shares {shared:,} group(s) between the training rows and later ones, so the "
            "scores may be higher than on new groups; ignore the split to keep each group in one fold."
        )
    if study.data.groups is not None and (units := method["bootstrap_units"]) < _FEW_UNITS:
        yield f"The intervals rest on only {units} groups, and are likely to be too narrow."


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
            f"against {built_in:.3f}. Its lower boundary flatters every scheme's IPAR."
        )
    if plane.reference is not None and not plane.reference.informative:
        low, high = plane.reference.relevance_interval
        cause = _cause_of_no_information(plane.reference, given_split, bool(shifts))
        yield (
            "No label information was found: "
            f"the reference model keeps {plane.reference.relevance:.3f} bits on "
            f"held-out rows (95% interval {low:.3f} to {high:.3f}), so the held-out IPAR is undefined. "
            f"{cause}"
        )
        return
    for name, path in plane.schemes.items():
        if path.ipar is None:
            yield f"{name} keeps no label information on held-out rows, so its IPAR is undefined."
        if path.above_boundary > _HELD_OUT_TOLERANCE:
            yield (
                f"{name} rises up to {path.above_boundary:.3f} bits above the held-out boundary, "
                "which is the best known and not a proven ceiling. That stretch adds nothing to Region I."
            )
