"""What a reader of the held-out plane must act on."""

from collections.abc import Iterator, Sequence

import numpy as np

from ibplane._samples import Fold, rare_class_warnings
from ibplane.analysis.results._result import Plane, Reference, Trajectory
from ibplane.analysis.running._study import Study

_SHORT = 0.9  # of the budget; a curve that ends past this can gain little area
_RISE = 0.02  # of the reference's relevance, which is the two points of area that can change a rank
_WEAKER_SHARE = 0.01  # of H(Y), by which a user's reference may trail the built-in one in silence
_MISLED = 0.05  # bits under 0; a calibrated model of unrelated labels loses less
_UNDECIDED = 0.1  # bits; an interval from 0 to more than this leaves room for a useful model
_IGNORE_SPLIT = "ignore the split (--split-column none)"


def _still_rising(path: Trajectory, budget: float, reference: float) -> bool:
    """Whether the last step gained clearly, on the test and the validation rows, and left as much to gain."""
    if path.complexity.max() >= _SHORT * budget or reference - path.relevance.max() < _RISE * reference:
        return False
    gains = [own[-1] - max([0, *own[:-1]]) for own in (path.relevance, np.asarray(path.validation_relevance))]
    return bool(np.mean(gains) > _RISE * reference and min(gains) > 0)


def _cut_short(plane: Plane, study: Study, reference: Reference) -> Iterator[str]:
    """Schemes whose sizes the user chose too small. Default sizes reach the budget, if the scheme can."""
    for name, path in plane.schemes.items():
        chosen = path.sizes[-1] == max(study.settings.sizes or [0]) if path.built_in else len(path.sizes) > 1
        if chosen and path.ipar is not None and _still_rising(path, plane.budget or 0, reference.relevance):
            yield name


def _rare_classes(study: Study, folds: Sequence[Fold]) -> Iterator[str]:
    data, n_classes = study.drawn, len(study.data.classes)
    rows = np.arange(len(data)) if len(folds) > 1 else np.concatenate([folds[0].fit, folds[0].validation])
    pairs = np.unique(data.identities[rows] * n_classes + data.labels[rows])
    return rare_class_warnings(data.classes, np.bincount(pairs % n_classes, minlength=n_classes))


def _cause_of_no_information(reference: Reference, given_split: bool, shifted: bool) -> str:
    if reference.source == "user":
        return "Check that the reference's rows are in the data's order, and its columns in the classes'."
    if shifted:
        return "The likely cause is the shift between the parts of the given split."
    if given_split and reference.relevance_interval[1] < -_MISLED:
        return f"On the test rows the labels follow another rule. Check them, or {_IGNORE_SPLIT}."
    if reference.relevance_interval[1] > _UNDECIDED:
        return "The rows are too few to tell whether the samples bear on the label. Add rows if you can."
    return "The labels may be unrelated to the samples, or the rows too few."


def held_out_warnings(
    plane: Plane, study: Study, folds: Sequence[Fold], above_boundary: Sequence[str]
) -> Iterator[str]:
    given_split, fold, reference = plane.method.get("split") == "given", folds[0], plane.reference
    assert reference is not None
    shifts = study.drawn.shifts(np.append(fold.fit, fold.validation), fold.test) if given_split else []
    for shift in shifts:
        yield f"In the given split, {shift}. That can lower every score; if it is not meant, {_IGNORE_SPLIT}."
    yield from _rare_classes(study, folds)
    built_in = plane.method.get("built_in_relevance", -np.inf)
    if built_in - reference.relevance > _WEAKER_SHARE * plane.label_entropy:
        yield (
            f"Your reference is weaker than the built-in one, at {reference.relevance:.3f} bits against "
            f"{built_in:.3f}, so every scheme looks better than it is. Give a better reference, or none."
        )
    if not reference.informative:
        low, high = reference.relevance_interval
        yield (
            "The rows are too few to draw the boundary, so IPAR is undefined. Add rows if you can."
            if plane.recommendations and reference.source != "user"
            else f"No label information was found (the reference keeps {low:.3f} to {high:.3f} bits), so "
            f"IPAR is undefined. {_cause_of_no_information(reference, given_split, bool(shifts))}"
        )
        return
    if above_boundary:
        yield (
            f"The reference model is too weak for {', '.join(above_boundary)}, whose rise above the held-out "
            "boundary is not scored. Give a better one with --reference."
        )
    if short := list(_cut_short(plane, study, reference)):
        yield (
            f"Relevance is still rising at the last size of {', '.join(short)}, short of the budget, so the "
            "share attained may be too low. Add larger sizes, or lower the budget."
        )
