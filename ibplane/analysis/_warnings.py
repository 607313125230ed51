"""What a reader of the result must know before trusting it."""

from collections.abc import Iterator
from typing import Any

from ibplane.analysis._result import Plane, Trajectory

_PAPER_TOLERANCE = 0.01  # bits above the boundary that the KDE's smoothing explains
_HELD_OUT_TOLERANCE = 0.001
_CLEAR_LEAD = 0.1  # of the feasible area; two shuffles of the labels can differ by nearly this


def data_warnings(summary: dict[str, Any]) -> Iterator[str]:
    if summary["duplicates"] >= 0.01 * summary["rows"]:
        yield (
            f"{summary['duplicates']:,} of {summary['rows']:,} rows are duplicates of an earlier text. "
            "The held-out protocol never fits on a text that it scores."
        )
    if len(summary["splits"]) > 1 and "train" not in summary["splits"]:
        yield "The split has no training rows, so the held-out protocol ignores it and makes its own folds."
    if summary["subset"]:
        yield summary["subset"]


def _beats_twin(path: Trajectory) -> bool:
    if path.ipar_exact is None or path.shuffled is None or path.shuffled.ipar_exact is None:
        return path.ipar_exact is not None
    return 1 / (1 + path.ipar_exact) - 1 / (1 + path.shuffled.ipar_exact) > _CLEAR_LEAD


def _paper_warnings(plane: Plane) -> Iterator[str]:
    for name, path in plane.schemes.items():
        if path.ipar is None:
            yield (
                f"{name}: the paper protocol's IPAR is undefined, as there is no area under its trajectory: "
                "it is a single point, or keeps no label information."
            )
        elif not _beats_twin(path) and path.shuffled is not None:
            twin = path.shuffled.ipar_exact if path.shuffled.ipar is None else path.shuffled.ipar
            yield (
                f"{name}: by the paper protocol, the real labels do no better than shuffled ones, "
                f"or too little to tell (IPAR {path.ipar:.3f} against {twin:.3f}). "
                "That plane shows memorising; decide by the held-out one."
            )
        if path.above_boundary > _PAPER_TOLERANCE:
            yield (
                f"{name} lies up to {path.above_boundary:.3f} bits above the paper protocol's boundary, "
                "because the kernel blurs texts that are nearly alike, which lowers I(X;T); "
                "try a smaller bandwidth."
            )


def _held_out_warnings(plane: Plane) -> Iterator[str]:
    if copies := plane.method.get("copies_left_out"):
        yield (
            f"The given splits overlap: {copies:,} row(s) repeat a text of a later split, "
            "and were not fitted on."
        )
    if plane.reference is not None and not plane.reference.informative:
        low, high = plane.reference.relevance_interval
        cause = (
            "Check that the reference's rows are in the data's order, and its columns in the classes'."
            if plane.reference.source == "user"
            else "The labels may be unrelated to the texts, or the documents too few."
        )
        yield (
            "No label information was found: "
            f"the reference model keeps {plane.reference.relevance:.3f} bits on "
            f"held-out documents (95% interval {low:.3f} to {high:.3f}), so the held-out IPAR is undefined. "
            f"{cause}"
        )
        return
    for name, path in plane.schemes.items():
        if path.ipar is None:
            yield f"{name} keeps no label information on held-out documents, so its IPAR is undefined."
        if path.above_boundary > _HELD_OUT_TOLERANCE:
            yield (
                f"{name} rises up to {path.above_boundary:.3f} bits above the held-out boundary, "
                "which is the best known and not a proven ceiling. That stretch adds nothing to Region I."
            )


PLANE_WARNINGS = {"paper": _paper_warnings, "held-out": _held_out_warnings}
