"""Warnings of the schemes themselves, and of the paper protocol's plane."""

from collections.abc import Iterator

from ibplane.analysis.results._result import Plane, Trajectory
from ibplane.analysis.running._traces import Trace

_PAPER_TOLERANCE = 0.01  # bits above the boundary that the KDE's smoothing explains
CLEAR_LEAD = 0.1  # of the feasible area; two shuffles of the labels can differ by nearly this


def scheme_warnings(name: str, trace: Trace) -> Iterator[str]:
    yield from trace["warnings"]
    if trace["facts"]["random"]:
        yield (
            f"{name} is a random encoder: it gave one sample different codes, so its complexity is only a "
            "loose upper bound. To measure it, make encode deterministic."
        )
    if trace["facts"]["undecoded"]:
        yield (
            f"The codes of {name} are opaque bytes, which cannot be decoded without `vectors`, so it is not "
            "ranked. Have encode return Code(codes, vectors=what_they_decode_to)."
        )


def _may_memorise(path: Trajectory) -> bool:
    if path.ipar_exact is None or path.shuffled is None or path.shuffled.ipar_exact is None:
        return False
    return 1 / (1 + path.ipar_exact) - 1 / (1 + path.shuffled.ipar_exact) <= CLEAR_LEAD


def paper_warnings(plane: Plane) -> Iterator[str]:
    if alike := [name for name, path in plane.schemes.items() if _may_memorise(path)]:
        yield (
            f"By the paper protocol, shuffled labels score about as well as the real ones for "
            f"{', '.join(alike)}, so that plane may show only memorising. Decide by the held-out protocol."
        )
    if above := [name for name, path in plane.schemes.items() if path.above_boundary > _PAPER_TOLERANCE]:
        yield (
            f"The KDE blurs samples that are nearly alike, which puts {', '.join(above)} above the paper "
            "protocol's boundary. Try a smaller bandwidth."
        )
