"""The chart of one protocol's plane."""

import math
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from ibplane._types import Floats
from ibplane.analysis import Plane, Result, Trajectory, beyond_budget, polyline, regions, scored_line
from ibplane.reporting._decision import Choices, shown_choices
from ibplane.reporting._wording import (
    UNNAMED,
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
    CROWD,
    HEADROOM,
    X_AXES,
    Area,
    Chart,
    Guide,
    Look,
    Series,
    Upright,
    apart,
    boundary_guide,
    counting_limit,
    entropy_ceiling,
    floor,
    level,
    proven_ceiling,
)
from ibplane.reporting.figures._styles import (
    ENOUGH,
    GREY,
    REGION_I,
    REGION_II,
    RULE,
    TRUTH,
    TWIN,
    WHOLE,
    Style,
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


def _without_repeats(x: Floats, *heights: Floats) -> list[Floats]:
    table = np.array([x, *heights])
    return list(table[:, np.append(True, (abs(np.diff(table)) > 1e-9).any(axis=0))])


def _scored_line(path: Trajectory, budget: float | None) -> tuple[Floats, Floats]:
    """The curve that `regions` scores, and past the budget the curve that a larger one would score."""
    x, y = scored_line(path, from_origin=budget is not None)
    if budget is None:
        return x, y
    return np.append(x, max(budget, path.complexity.max())), np.append(y, y[-1])


def _regions(plane: Plane, path: Trajectory) -> list[Area]:
    if path.ipar is None:
        return []
    scored = regions(plane.boundary, path, plane.budget)
    x, upper, lower = _without_repeats(
        scored.x, np.maximum(scored.boundary, scored.trajectory), scored.trajectory
    )
    return [
        Area("Region I", x, lower, upper, REGION_I, "the area missed"),
        Area("Region II", x, 0 * x, lower, REGION_II, "the area attained"),
    ]


def _ends(plane: Plane, path: Trajectory) -> list[Upright]:
    a, b = float(path.complexity.min()), float(path.complexity.max())
    return [
        Upright(label, x, RULE, float(np.interp(x, plane.boundary.complexity, plane.boundary.relevance)))
        for x, label in ([(a, "a = b")] if math.isclose(a, b, abs_tol=1e-9) else [(a, "a"), (b, "b")])
    ]


def _score(path: Trajectory) -> str:
    return "IPAR undefined" if path.ipar is None else f"{percent(path.attained)} (IPAR {ratio(path.ipar)})"


def _series(plane: Plane, choices: Choices, name: str, style: Style, look: Look) -> Series:
    path, label = plane.schemes[name], look.name(name)
    chosen = [path.sizes.index(one.size) for one in choices.values() if one.scheme == name]
    low, high = path.relevance_low, path.relevance_high
    series = Series(
        name=name,
        label=label,
        style=style,
        x=path.complexity,
        y=path.relevance,
        line=_scored_line(path, plane.budget),
        readings=[_reading(label, path, index) for index in range(len(path.sizes))],
        unit="sizes" if path.size_unit == "bits" else one_line(path.size_unit),
        sizes=_sizes(path, chosen),
        recommended=list(dict.fromkeys(chosen)),
        interval=None if low is None or high is None else (low, high),
    )
    if look.x != COMPLEXITY:  # nothing is scored on this axis
        x = np.array(path.stored_bits, np.float64) / _BITS_PER_UNIT[look.x]
        return replace(series, x=x, line=polyline(x, path.relevance))
    if (twin := path.shuffled) is not None:
        twin_series = Series(
            name="",
            label="shuffled labels",
            style=TWIN,
            x=twin.complexity,
            y=twin.relevance,
            line=_scored_line(twin, plane.budget),
            readings=[_reading(f"{label} with shuffled labels", twin, i) for i in range(len(twin.sizes))],
            score=_score(twin),
        )
        series = replace(series, twin=twin_series)
    return replace(
        series,
        rank=best_first(plane).index(name) + 1 if plane.ranking and path.ipar is not None else None,
        score=_score(path) + ", starts beyond the budget" * (name in beyond_budget(plane)),
        regions=_regions(plane, path),
        ends=_ends(plane, path) if plane.budget is None else [],
    )


def _guides(plane: Plane, ceiling: Guide, truth: float | None, top: float) -> Iterator[Guide]:
    if (reference := plane.reference) is not None:
        detail = f"{reference_name(reference)}, {kept(reference)}"
        yield boundary_guide("best known boundary", plane.boundary, detail=detail)
        yield ceiling
    else:
        yield (boundary := boundary_guide("IB boundary", plane.boundary))
        if apart(boundary, ceiling, top):
            yield ceiling
        if plane.shuffled_boundary is not None:
            style = {"color": GREY, "linewidth": 0.7}
            twin = boundary_guide("shuffled labels' boundary", plane.shuffled_boundary, style)
            if apart(boundary, twin, top):
                yield twin
    if plane.whole is not None:
        yield level("whole vector", plane.whole.relevance, WHOLE, kept(plane.whole))
    if truth is not None:
        yield level("true I(X;Y)", truth, TRUTH)


def _heights(plane: Plane, drawn: list[Series], truth: float | None) -> tuple[float, float]:
    heights = [plane.boundary.relevance.max(), truth or 0, 1e-3]
    heights += [(one.y if one.interval is None else one.interval[1]).max() for one in drawn]
    heights += [] if plane.reference is None else plane.reference.relevance_interval
    heights += [] if plane.whole is None else [plane.whole.relevance]
    highest = float(max(heights))
    # H(Y) stays in view, unless there are curves to see and it would flatten them.
    flattening = plane.reference and plane.reference.informative and plane.label_entropy > 1.5 * highest
    top = HEADROOM * (highest if flattening else max(highest, plane.label_entropy))
    return floor(min(float(one.y.min()) for one in drawn), highest, top), top


def _leading(plane: Plane, choices: Choices, *, scored: bool) -> set[str]:
    """The recommended schemes, and by complexity also the first two in rank and those that lead somewhere."""
    names = {one.scheme for one in choices.values()}
    return names | {*best_first(plane)[:2], *(one.scheme for one in plane.leaders)} if scored else names


def has_stored_bits(plane: Plane) -> bool:
    return any(path.stored_bits is not None for path in plane.schemes.values())


def scheme_chart(result: Result, protocol: str, styles: dict[str, Style], look: Look) -> Chart:
    """The schemes that have a style; by stored size, those of them that say what they store."""
    plane, truth = result.planes[protocol], result.dataset.get("true_information")
    scored, held_out, unit = look.x == COMPLEXITY, protocol == "held-out", _BITS_PER_UNIT[look.x]
    chosen = [name for name in best_first(plane) if name in styles]
    known = [name for name in chosen if scored or plane.schemes[name].stored_bits is not None]
    choices = shown_choices(plane, result.settings)
    series = [_series(plane, choices, name, styles[name], look) for name in known]
    unknown = [look.name(name) for name in chosen if name not in known]
    if not series:
        raise ValueError(
            f"the {protocol} plane of {dataset_name(result)} holds no stored bits for these schemes; draw it "
            "by complexity, or run the held-out protocol with schemes that give them"
        )
    leading = _leading(plane, choices, scored=scored) & set(known)
    if (
        leading and plane.ranking and len(chosen) == len(plane.schemes) > CROWD
    ):  # an author's own choice stays
        series = [replace(one, faded=one.name not in leading) for one in series]
    drawn = [one for own in series for one in (own, own.twin) if one is not None]
    bottom, top = _heights(plane, drawn, truth)
    # A held-out boundary can be beaten, however well it is solved.
    ceiling = (
        entropy_ceiling(plane.label_entropy)
        if held_out
        else proven_ceiling(plane.boundary, plane.label_entropy)
    )
    # A code's stored bits cap its complexity, so the boundaries hold on that axis too.
    ceiling, *guides = (
        replace(one, x=one.x / unit) for one in [ceiling, *_guides(plane, ceiling, truth, top)]
    )
    if not scored and plane.whole is not None and (keep := result.settings.get("keep")):
        guides.append(level(f"{share(keep)} of the whole vector", keep * plane.whole.relevance, ENOUGH))
    band = None
    if (reference := plane.reference) is not None and reference.informative:
        low, high = (guides[0].y * end / reference.relevance for end in reference.relevance_interval)
        band = Area("", guides[0].x, low, high, "black")
    limit = counting_limit(plane.documents) if plane.budget is None else Upright("budget", plane.budget, RULE)
    least = min(float(one.x.min()) for one in drawn)
    return Chart(
        dataset="" if dataset_name(result) == UNNAMED else dataset_name(result),
        subject=f"{protocol} protocol",
        protocol=protocol,
        x=look.x,
        x_label=X_AXES[look.x] + ("" if scored else " of one code"),
        log=look.xscale == "log" if look.xscale else held_out or not scored,
        reach=max(limit.x if scored else 0, 1 / unit, *(float(one.x.max()) for one in drawn)),
        log_start=0 if scored or least < 2 else least / 1.3,
        bottom=bottom,
        top=top,
        series=series,
        guides=guides,
        ceiling=ceiling,
        band=band,
        uprights=[limit] if scored else [],
        scored=scored,
        note=f"Not shown, as their stored size is unknown: {', '.join(unknown)}." if unknown else "",
    )
