"""What a reader of the ranking must know of each scheme's curve."""

from collections.abc import Iterator

import numpy as np

from ibplane.analysis.results._result import Plane, Trajectory
from ibplane.analysis.running._study import Study

_SHORT = 0.9  # of the budget; a curve that ends past this can gain little area
_RISE = 0.02  # of the reference's relevance, which is the two points of area that can change a rank


def _still_rising(path: Trajectory, budget: float, reference: float) -> bool:
    """Whether the last step gained clearly, on the test and the validation rows, and left as much to gain."""
    if path.complexity.max() >= _SHORT * budget or reference - path.relevance.max() < _RISE * reference:
        return False
    gains = [own[-1] - max([0, *own[:-1]]) for own in (path.relevance, np.asarray(path.validation_relevance))]
    return bool(np.mean(gains) > _RISE * reference and min(gains) > 0)


def short_curve_warnings(plane: Plane, study: Study) -> Iterator[str]:
    """Of schemes whose sizes the user chose. Default sizes reach the budget, if the scheme can."""
    if plane.reference is None or not plane.reference.informative or plane.budget is None:
        return
    for name, path in plane.schemes.items():
        chosen = path.sizes[-1] == max(study.settings.sizes or [0]) if path.built_in else len(path.sizes) > 1
        if (
            chosen
            and path.size_unit != "code"
            and _still_rising(path, plane.budget, plane.reference.relevance)
        ):
            yield (
                f"{name} is still rising at the last of its sizes ({', '.join(map(str, path.sizes))}), where "
                f"its complexity is {path.complexity[-1]:.1f} bits, short of the budget of {plane.budget:g}. "
                "It is scored as level from there on, so its share of the area and its rank may be too low. "
                "Add larger sizes, or lower the budget."
            )
