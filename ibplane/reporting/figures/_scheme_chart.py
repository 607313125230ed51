"""The chart of one protocol's plane."""

import math
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from ibplane.analysis import Plane, Result, Trajectory, beyond_budget, regions, scored_line
from ibplane.reporting._wording import (
    UNNAMED,
    attained,
    best_first,
    bits,
    byte_size,
    dataset_name,
    kept,
    measure_of,
    one_line,
    percent,
    ratio,
    reference_name,
    share,
    size_name,
    stored_bytes,
)
from ibplane.reporting.figures._chart import (
    COMPLEXITY,
    COUNTING_LIMIT,
    DEPTH,
    X_AXES,
    Area,
    Chart,
    Guide,
    Line,
    Series,
    Upright,
    apart,
    boundary_guide,
    counting_limit,
    entropy_ceiling,
    level,
    shaded,
    through,
)
from ibplane.reporting.figures._styles import (
    ENOUGH,
    RULE,
    TRUTH,
    TWIN,
    WHOLE,
)

_BITS_PER_UNIT = {COMPLEXITY: 1, "stored-bits": 1, "stored-bytes": 8}


def _reading(name: str, path: Trajectory, index: int) -> str:
    facts = [measure_of(path).named(path, index)]
    if path.stored_bits is not None:
        facts.append(f"stored in {stored_bytes(path.stored_bits[index])}")
    if path.encoder_bytes is not None:
        facts.append(f"encoder {byte_size(path.encoder_bytes[index])}")
    return (
        f"{name}, {size_name(path.sizes[index], path.size_unit)}\n"
        f"{'H(T)' if path.random else 'complexity'} {bits(path.complexity[index])} bits, "
        f"relevance {bits(path.relevance[index])} bits\n{', '.join(filter(None, facts))}"
    ).rstrip()


def _sizes(path: Trajectory, recommended: list[int]) -> dict[int, str]:
    telling = [*(path.sizes[i] for i in recommended[:1])] or [path.sufficient_size or path.sizes[0]]
    round_sizes = [size for size in path.sizes if size.bit_count() == 1]
    order = [*telling, path.sizes[0], path.sizes[-1], *round_sizes, *path.sizes]
    return {path.sizes.index(size): f"{size:,}" for size in order}


def _envelope(path: Trajectory, budget: float) -> Line:
    """The curve that `regions` scores, which is level from its last corner to the budget."""
    x, y = scored_line(path, from_origin=True)
    return np.append(x, max(budget, x[-1])), np.append(y, y[-1])


def _ends(plane: Plane, path: Trajectory) -> list[Upright]:
    a, b = float(path.complexity.min()), float(path.complexity.max())
    return [
        Upright(label, x, RULE, float(np.interp(x, plane.boundary.complexity, plane.boundary.relevance)))
        for x, label in ([(a, "a = b")] if math.isclose(a, b, abs_tol=1e-9) else [(a, "a"), (b, "b")])
    ]


def _score(path: Trajectory) -> str:
    return "IPAR undefined" if path.ipar is None else f"{percent(path.attained)} (IPAR {ratio(path.ipar)})"


def _series(plane: Plane, name: str, axis: str) -> Series:
    path, label = plane.schemes[name], one_line(name)
    chosen = [path.sizes.index(one.size) for one in plane.recommendations.values() if one.scheme == name]
    low, high = path.relevance_low, path.relevance_high
    x = path.complexity if axis == COMPLEXITY else np.array(path.stored_bits) / _BITS_PER_UNIT[axis]
    series = through(
        name,
        x,
        path.relevance,
        readings=[_reading(label, path, index) for index in range(len(path.sizes))],
        unit="sizes" if path.size_unit == "bits" else one_line(path.size_unit),
        sizes=_sizes(path, chosen),
        recommended=list(dict.fromkeys(chosen)),
        interval=None if low is None or high is None else (low, high),
        faded=bool(plane.recommendations) and not chosen and path.built_in is not False,
    )
    if axis != COMPLEXITY:  # nothing is scored on this axis
        return series
    if (twin := path.shuffled) is not None:
        twin_series = through(
            "",
            twin.complexity,
            twin.relevance,
            label="shuffled labels",
            style=TWIN,
            readings=[_reading(f"{label} with shuffled labels", twin, i) for i in range(len(twin.sizes))],
            score=_score(twin),
        )
        series = replace(series, twin=twin_series)
    order = best_first(plane)
    leads = name in order[:2] or any(one.scheme == name for one in plane.leaders)
    return replace(
        series,
        envelope=None if plane.budget is None else _envelope(path, plane.budget),
        rank=order.index(name) + 1 if plane.ranking and path.ipar is not None else None,
        faded=bool(plane.ranking) and not (chosen or leads) and path.built_in is not False,
        score=_score(path) + (", starts beyond the budget" if name in beyond_budget(plane) else ""),
        verdict=attained(path),
        regions=[] if path.ipar is None else shaded(regions(plane.boundary, path, plane.budget)),
        ends=_ends(plane, path) if plane.budget is None else [],
    )


def _guides(plane: Plane, ceiling: Guide, truth: float | None) -> Iterator[Guide]:
    if (reference := plane.reference) is not None:
        detail = f"{reference_name(reference)}, {kept(reference)}"
        yield boundary_guide("best known boundary", plane.boundary, detail=detail)
        yield ceiling
    else:
        yield (boundary := boundary_guide("IB boundary", plane.boundary))
        if apart(boundary, ceiling):
            yield ceiling
    if plane.whole is not None and not plane.columns:  # a table's row is no vector
        yield level("whole vector", plane.whole.relevance, WHOLE, kept(plane.whole))
    if truth is not None:
        yield level("true I(X;Y)", truth, TRUTH)


def _caption(plane: Plane, *, scored: bool) -> str:
    if plane.reference is None:
        return (
            "Each marker is a scheme at one size, measured on the samples that it was fitted on. The black "
            f"line is the boundary of those samples. {COUNTING_LIMIT}"
        )
    budget = f" IPAR is scored up to the vertical line, at {plane.budget:g} bits." if scored else ""
    return (
        "Each marker is a scheme at one size, measured on held-out samples. The black line is the "
        f"boundary of a reference model ({reference_name(plane.reference)}).{budget}"
    )


def scheme_chart(result: Result, protocol: str, x: str | None = None) -> Chart:
    """By stored size, it has only the schemes that say what they store."""
    plane, axis = result.planes[protocol], x or COMPLEXITY
    if axis == DEPTH:
        raise ValueError("only layers have a depth; draw this result by complexity")
    scored, unit = axis == COMPLEXITY, _BITS_PER_UNIT[axis]
    known = [name for name, path in plane.schemes.items() if scored or path.stored_bits is not None]
    unknown = one_line(", ".join(name for name in plane.schemes if name not in known))
    if not known:
        raise ValueError(
            f"the {protocol} plane of {dataset_name(result)} holds no stored bits; draw it by complexity, "
            "or run the held-out protocol with schemes that give them"
        )
    ceiling = entropy_ceiling(plane.label_entropy)  # a boundary is only as good as its model and its solver
    # A code's stored bits cap its complexity, so the boundaries hold on that axis too.
    truth = result.dataset.get("true_information")
    ceiling, *guides = (replace(one, x=one.x / unit) for one in [ceiling, *_guides(plane, ceiling, truth)])
    if not scored and plane.whole is not None and not plane.columns and (keep := result.settings.get("keep")):
        guides.append(level(f"{share(keep)} of the whole vector", keep * plane.whole.relevance, ENOUGH))
    band = None
    if (reference := plane.reference) is not None and reference.informative:
        low, high = (guides[0].y * end / reference.relevance for end in reference.relevance_interval)
        band = Area("", guides[0].x, low, high, "black")
    limit = counting_limit(plane.documents) if plane.budget is None else Upright("budget", plane.budget, RULE)
    return Chart(
        dataset="" if dataset_name(result) == UNNAMED else dataset_name(result),
        subject=f"{protocol} protocol",
        protocol=protocol,
        x=axis,
        x_label=X_AXES[axis] if scored else f"{X_AXES[axis]} of one code",
        log=protocol == "held-out",
        top=plane.label_entropy if band is None else 0,  # or mere noise would fill the plane
        series=[_series(plane, name, axis) for name in known],
        guides=guides,
        ceiling=ceiling,
        band=band,
        uprights=[limit] if scored else [],
        scored=scored,
        note=f"Not shown, as their stored size is unknown: {unknown}." if unknown else "",
        caption=_caption(plane, scored=scored),
    )
