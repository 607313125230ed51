"""The chart of one protocol's plane."""

import math
from dataclasses import replace

import numpy as np
from rich import filesize

from ibplane.analysis import Plane, Result, Trajectory, beyond_budget, regions, scored_line
from ibplane.reporting._wording import (
    best_first,
    bits,
    dataset_name,
    given_name,
    kept,
    measure_of,
    one_line,
    percent,
    ratio,
    ratio_with_error,
    share,
    size_name,
    stored_bytes,
)
from ibplane.reporting.figures._chart import (
    COMPLEXITY,
    COUNTING_LIMIT,
    DEPTH,
    X_AXES,
    Chart,
    Guide,
    Series,
    Upright,
    apart,
    boundary_guide,
    counting_limit,
    entropy_ceiling,
    level,
    shaded,
)
from ibplane.reporting.figures._pens import (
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
        facts.append(f"encoder {filesize.decimal(path.encoder_bytes[index])}")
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


def _ends(plane: Plane, path: Trajectory) -> list[Upright]:
    a, b = float(path.complexity.min()), float(path.complexity.max())
    return [
        Upright(label, x, RULE, float(np.interp(x, plane.boundary.complexity, plane.boundary.relevance)))
        for x, label in ([(a, "a = b")] if math.isclose(a, b, abs_tol=1e-9) else [(a, "a"), (b, "b")])
    ]


def _score(path: Trajectory) -> str:
    return "IPAR undefined" if path.ipar is None else f"{percent(path.attained)} (IPAR {ratio(path.ipar)})"


def _readings(name: str, path: Trajectory) -> list[str]:
    return [_reading(one_line(name), path, index) for index in range(len(path.sizes))]


def _series(plane: Plane, name: str, axis: str) -> Series:
    path = plane.schemes[name]
    chosen = [path.sizes.index(one.size) for one in plane.recommendations.values() if one.scheme == name]
    low, high = path.relevance_low, path.relevance_high
    series = Series(
        name,
        path.complexity if axis == COMPLEXITY else np.array(path.stored_bits) / _BITS_PER_UNIT[axis],
        path.relevance,
        readings=_readings(name, path),
        unit="sizes" if path.size_unit == "bits" else one_line(path.size_unit),
        sizes=_sizes(path, chosen),
        recommended=list(dict.fromkeys(chosen)),
        interval=None if low is None or high is None else (low, high),
        faded=bool(plane.recommendations) and not chosen and path.built_in is not False,
    )
    if axis != COMPLEXITY:  # nothing is scored on this axis
        return series
    order, twin, envelope = best_first(plane), None, None
    if (shuffled := path.shuffled) is not None:
        twin = Series(
            "shuffled labels",
            shuffled.complexity,
            shuffled.relevance,
            style=TWIN,
            readings=_readings(f"{name} with shuffled labels", shuffled),
            score=_score(shuffled),
        )
    if plane.budget is not None:  # the scored curve is level from its last corner to the budget
        x, y = scored_line(path, from_origin=True)
        envelope = np.append(x, max(plane.budget, x[-1])), np.append(y, y[-1])
    leads = name in order[:2] or any(one.scheme == name for one in plane.leaders)
    attained = "" if path.attained is None else f"{percent(path.attained)} attained, "
    return replace(
        series,
        twin=twin,
        envelope=envelope,
        rank=order.index(name) + 1 if plane.ranking and path.ipar is not None else None,
        faded=bool(plane.ranking) and not (chosen or leads) and path.built_in is not False,
        score=_score(path) + (", starts beyond the budget" if name in beyond_budget(plane) else ""),
        verdict=f"{attained}IPAR {ratio_with_error(path)}",
        regions=[] if path.ipar is None else shaded(regions(plane.boundary, path, plane.budget)),
        ends=_ends(plane, path) if plane.budget is None else [],
    )


def _boundary(plane: Plane) -> Guide:
    if (reference := plane.reference) is None:
        return boundary_guide("IB boundary", plane.boundary)
    guide, interval = boundary_guide("best known boundary", plane.boundary), None
    if reference.informative:
        low, high = (guide.y * end / reference.relevance for end in reference.relevance_interval)
        interval = low, high
    return replace(guide, detail=f"{one_line(reference.name)}, {kept(reference)}", interval=interval)


def _caption(plane: Plane, *, scored: bool) -> str:
    if plane.reference is None:
        return (
            "Each marker is a scheme at one size, measured on the samples that it was fitted on. The black "
            f"line is the boundary of those samples. {COUNTING_LIMIT}"
        )
    budget = f" IPAR is scored up to the vertical line, at {plane.budget:g} bits." if scored else ""
    return (
        "Each marker is a scheme at one size, measured on held-out samples. The black line is the "
        f"boundary of a reference model ({one_line(plane.reference.name)}).{budget}"
    )


def scheme_chart(result: Result, protocol: str, axis: str) -> Chart:
    """By stored size, it has only the schemes that say what they store."""
    plane = result.planes[protocol]
    if axis == DEPTH:
        raise ValueError("only layers have a depth; draw this result by complexity")
    scored, unit = axis == COMPLEXITY, _BITS_PER_UNIT[axis]
    known = [name for name, path in plane.schemes.items() if scored or path.stored_bits is not None]
    unknown = [name for name in plane.schemes if name not in known]
    if not known:
        raise ValueError(
            f"the {protocol} plane of {dataset_name(result)} holds no stored bits; draw it by complexity, "
            "or run the held-out protocol with schemes that give them"
        )
    ceiling = entropy_ceiling(plane.label_entropy)  # a boundary is only as good as its model and its solver
    boundary = _boundary(plane)
    guides = [boundary, ceiling] if plane.reference or apart(boundary, ceiling) else [boundary]
    # A code's stored bits cap its complexity, so the boundaries hold on that axis too.
    ceiling, *guides = (replace(one, x=one.x / unit) for one in [ceiling, *guides])
    if plane.whole is not None and not plane.columns:  # a table's row is no vector
        guides.append(level("whole vector", plane.whole.relevance, WHOLE, kept(plane.whole)))
        if not scored and (keep := result.settings.get("keep")):
            guides.append(level(f"{share(keep)} of the whole vector", keep * plane.whole.relevance, ENOUGH))
    if (truth := result.dataset.get("true_information")) is not None:
        guides.append(level("true I(X;Y)", truth, TRUTH))
    limit = counting_limit(plane.documents) if plane.budget is None else Upright("budget", plane.budget, RULE)
    return Chart(
        dataset=given_name(result),
        subset=bool(result.dataset.get("subset")),
        subject=f"{protocol} protocol",
        protocol=protocol,
        x=axis,
        x_label=X_AXES[axis] if scored else f"{X_AXES[axis]} of one code",
        log=protocol == "held-out",
        top=0 if boundary.interval else plane.label_entropy,  # or mere noise would fill the plane
        series=[_series(plane, name, axis) for name in known],
        unshown=unknown,
        guides=guides,
        ceiling=ceiling,
        uprights=[limit] if scored else [],
        scored=scored,
        note=f"Not shown, as their stored size is unknown: {one_line(', '.join(unknown))}."
        if unknown
        else "",
        caption=_caption(plane, scored=scored),
    )
