"""Compiled loops for more than two classes; `_rows` has the same in NumPy. They trust their input. Nats.

Posteriors come in blocks, `rows[block, class, row]`, with a row in each lane.
"""

# In kernels, NumPy integers pin a type for numba and behave as plain ones.
# mypy: disable-error-code="arg-type, assignment, operator, call-arg, return-value, var-annotated"

import math

import numpy as np

from ibplane._kernels import kernel
from ibplane._lanes import (
    REAL_LANES as LANES,
    aligned,
    any_greater,
    exp,
    highest,
    if_greater,
    like,
    load,
    store,
    total,
)
from ibplane._types import Floats, Ints, Longs, Singles
from ibplane.boundary import _rows
from ibplane.boundary._rows import TINY
from ibplane.boundary._source import Mask

Reals = Floats | Singles

_LANE_SUMS = 6000  # bytes in each lane; more would leave the cache, so lanes are then added up at once
_ROOT_HALF, _LN_2 = int(np.sqrt(0.5).view(np.int64)), math.log(2)

# Sums may be reordered for SIMD, in an order fixed at compilation. Infinities keep their meaning.
_kernel = kernel(error_model="numpy", fastmath={"reassoc", "contract", "nsz"})
_aligned, _alive, extrapolate = map(_kernel, (aligned, _rows.alive, _rows.extrapolate))


@_kernel
def _log(x: float) -> float:
    """ln x for normal x > 0, as k ln 2 + 2 atanh((m - 1) / (m + 1)) with x = m 2^k. It vectorises."""
    bits = np.float64(x).view(np.int64)
    k = (bits - _ROOT_HALF) >> 52
    m = np.int64(bits - (k << 52)).view(np.float64)
    s = (m - 1) / (m + 1)
    u = s * s
    v = u * u
    odd = 1 / 3 + v * (1 / 7 + v * (1 / 11 + v * (1 / 15)))
    even = 1 + v * (1 / 5 + v * (1 / 9 + v * (1 / 13 + v * (1 / 17))))
    return np.int32(k) * _LN_2 + 2 * s * (even + u * odd)


@_kernel
def parameters(clusters: Floats, beta: float) -> tuple[Floats, Floats]:
    """ln q_t and beta ln r_t(y) of a table proportional to p(t, y)."""
    size, width = clusters.shape
    log_weight, tilt = np.empty(size), np.empty((size, width))
    total = 0.0
    for t in range(size):
        weight = 0.0
        for y in range(width):
            weight += clusters[t, y] + TINY
        for y in range(width):
            tilt[t, y] = beta * _log((clusters[t, y] + TINY) / weight)
        log_weight[t] = weight
        total += weight
    for t in range(size):
        log_weight[t] = _log(log_weight[t] / total)
    return log_weight, tilt


@_kernel
def step(
    rows: Reals,
    place: Longs,
    mass: Floats,
    own: Floats,
    log_weight: Floats,
    tilt: Reals,
    linked: Mask,
    reach: float,
) -> tuple[Floats, Floats, Floats, float]:
    """One Blahut-Arimoto step, in the precision of `rows` and `tilt`. `place` says where each row is.

    A block joins only its `linked` clusters, and loses its link to one that scores `reach` below the best in
    each of its rows. A row whose `own` score reaches ln Z(x) joins none, and that score becomes its ln Z(x).
    Returns the encoder's p(t, y), the mean of p(t|x)^2 for each t, ln Z(x), and its mean.
    """
    size, width = tilt.shape
    clusters, squares, log_z = np.zeros((size, width)), np.zeros(size), np.empty(len(place))
    by_lane = size * (width + 1) * rows.itemsize <= _LANE_SUMS
    room = _aligned((1 + size + by_lane * size * (width + 1)) * LANES, rows.dtype)
    sums, scores, moments = room, room[LANES:], room[(1 + size) * LANES :]
    chosen = np.empty(size, np.uint32)
    logs, value = np.empty(len(own)), like(own, 0)
    for block in range(len(rows)):
        first, top, count = block * width * LANES, like(rows, -math.inf), np.uint32(0)
        for t in range(size):
            chosen[count] = t
            count = np.uint32(count + linked[t, block])
        for j in range(count):
            t = chosen[j]
            score = like(rows, log_weight[t])
            for y in range(width):
                score = score + load(rows, first + y * LANES) * tilt[t, y]
            store(scores, j * LANES, score)
            top = if_greater(score, top, score, top)
        scored, count, z = count, np.uint32(0), like(rows, 0)
        for j in range(scored):
            t, score = chosen[j], load(scores, j * LANES) - top
            linked[t, block] = within = any_greater(score, like(rows, -reach))
            store(scores, count * LANES, score)
            chosen[count] = t
            count = np.uint32(count + within)
        for j in range(count):
            share = exp(load(scores, j * LANES))
            store(scores, j * LANES, share)
            z = z + share
        store(sums, 0, z)
        for i in range(LANES):
            logs[np.uint64(block * LANES + i)] = _log(np.float64(sums[i]))
        joined, alone = load(logs, block * LANES) + like(own, top), load(own, block * LANES)
        store(logs, block * LANES, if_greater(joined, alone, joined, alone))
        value = value + load(mass, block * LANES) * load(logs, block * LANES)
        scale = if_greater(joined, alone, like(rows, 1) / z, like(rows, 0))
        masses = like(rows, load(mass, block * LANES))
        for j in range(count):
            t, share = chosen[j], load(scores, j * LANES) * scale
            weight = share * masses
            if by_lane:
                at = t * (width + 1) * LANES
                store(moments, at, load(moments, at) + weight * share)
                for y in range(width):
                    at += LANES
                    store(moments, at, load(moments, at) + weight * load(rows, first + y * LANES))
            else:
                squares[t] += total(weight * share)
                for y in range(width):
                    clusters[t, y] += total(weight * load(rows, first + y * LANES))
    for t in range(size * by_lane):
        squares[t] = total(load(moments, t * (width + 1) * LANES))
        for y in range(width):
            clusters[t, y] = total(load(moments, (t * (width + 1) + 1 + y) * LANES))
    for x in range(len(place)):
        log_z[x] = logs[np.uint64(place[x])]
    return clusters, squares, log_z, total(value)


@_kernel
def demand(rows: Reals, order: Longs, log_price: Floats, tilt: Reals) -> tuple[Floats, Floats]:
    """ln c(r) for each candidate centre r, and a centre (not normalised) where c is no lower."""
    size, width = tilt.shape
    log_c, centres = np.empty(size), np.empty((size, width))
    prices, terms = _aligned(len(order), rows.dtype), _aligned(len(order), rows.dtype)
    for at in range(len(order)):
        prices[at] = log_price[np.uint64(order[at])] if at < len(log_price) else -math.inf
    for t in range(size):
        top, weight = like(rows, -math.inf), 0.0
        for at in range(0, len(order), LANES):
            score = load(prices, at)
            for y in range(width):
                score = score + load(rows, at * width + y * LANES) * tilt[t, y]
            store(terms, at, score)
            top = if_greater(score, top, score, top)
        scale = highest(top)
        for at in range(0, len(order), LANES):
            store(terms, at, exp(load(terms, at) - scale))
        for y in range(width):
            moment = like(rows, 0)
            for at in range(0, len(order), LANES):
                moment = moment + load(terms, at) * load(rows, at * width + y * LANES)
            centres[t, y] = total(moment)
            weight += centres[t, y]
        log_c[t] = scale + _log(weight)
    return log_c, centres


@_kernel
def near(scores: Singles, log_weight: Singles, reach: float, most: int) -> tuple[Ints, Ints]:
    """Each row's clusters within `reach` of its best, as counts and targets. Adds `log_weight` in place.

    The reach of a row that would have more than `most` is shortened.
    """
    n_rows, size = scores.shape
    counts, targets = np.empty(n_rows, np.int32), np.empty(n_rows * size + 1, np.int32)
    end = 0
    for x in range(n_rows):
        row = scores[x]
        for t in range(size):
            row[t] += log_weight[t]
        # No score is positive, so the best has the least bits, and a minimum of integers vectorises.
        bits, least = row.view(np.uint32), np.uint32(0xFFFFFFFF)
        for t in range(size):
            least = min(least, bits[t])
        top, start = np.uint32(least).view(np.float32), end
        floor = np.float32(top - reach)
        for first in range(0, size, 32):
            part, found = row[first : first + 32], False
            for t in range(len(part)):
                found |= part[t] >= floor
            if found:
                for t in range(len(part)):
                    targets[end] = first + t
                    end += part[t] >= floor
        shorter = reach
        while end - start > most and shorter > 0.1:
            shorter *= 0.9
            stop, end = end, start
            for j in range(start, stop):
                targets[end] = targets[j]
                end += row[targets[j]] >= top - shorter
        counts[x] = end - start
    return counts, targets[:end].copy()


@_kernel
def linked_step(
    posterior: Floats,
    mass: Floats,
    own: Floats,
    log_weight: Floats,
    tilt: Floats,
    counts: Ints,
    targets: Ints,
) -> tuple[Floats, Floats, Floats, float]:
    """`step`, where each row may join only its linked clusters. A repeated link counts once."""
    size, width = tilt.shape
    clusters, squares, log_z = np.zeros((size, width)), np.zeros(size), np.empty(len(mass))
    scores, chosen, seen = np.zeros(size + LANES), np.empty(size, np.uint32), np.zeros(size, np.int64)
    value, end = 0.0, 0
    for x in range(len(mass)):
        count, top, z = 0, -math.inf, 0.0
        for j in range(end, end + counts[x]):
            t = np.uint32(targets[j])
            if seen[t] <= x:
                score = log_weight[t]
                for y in range(width):
                    score += tilt[t, y] * posterior[x, y]
                seen[t], chosen[count], scores[count] = x + 1, t, score
                top = score if score > top else top
                count += 1
        end += counts[x]
        for j in range(0, count, LANES):
            store(scores, j, exp(load(scores, j) - top))
        for j in range(count):
            z += scores[j]
        log_z[x] = top + _log(z)
        if own[x] >= log_z[x]:
            log_z[x], count = own[x], 0
        value += mass[x] * log_z[x]
        for j in range(count):
            t, share = chosen[j], scores[j] / z
            weight = share * mass[x]
            squares[t] += weight * share
            for y in range(width):
                clusters[t, y] += weight * posterior[x, y]
    return clusters, squares, log_z, value


@_kernel
def merge(
    clusters: Floats, previous: Floats, log_weight: Floats, squares: Floats, spare_dying: bool, radius: float
) -> tuple[Floats, Floats, Ints]:
    """Both tables, with each living cluster merged into the nearest within `radius`; and where each went.

    The distance is squared, between the square roots of the centres. The dead are said to go to 0.
    """
    size, width = clusters.shape
    merged, earlier, into = np.zeros((size, width)), np.zeros((size, width)), np.zeros(size, np.int32)
    room = size + LANES
    roots, by_class, close = np.empty((size, width)), np.zeros((width, room)), np.empty(size, np.uint32)
    kept, apart = 0, np.empty(LANES)
    for t in range(size):
        weight, first, second = 0.0, 0, 1
        for y in range(width):
            weight += clusters[t, y]
            if clusters[t, y] > clusters[t, first]:
                first, second = y, first
            elif y != first and clusters[t, y] > clusters[t, second]:
                second = y
        if not _alive(weight, log_weight[t], squares[t], spare_dying):
            continue
        for y in range(width):
            roots[kept, y] = by_class[y, kept] = math.sqrt(clusters[t, y] / weight)
        count, a, b = 0, roots[kept, first], roots[kept, second]
        for start in range(0, kept, LANES):  # the two likeliest classes rule out most
            ones, twos = load(by_class, first * room + start) - a, load(by_class, second * room + start) - b
            gaps = ones * ones + twos * twos
            if any_greater(like(gaps, radius), gaps):
                store(apart, 0, gaps)
                for s in range(min(LANES, kept - start)):
                    close[np.uint64(count)] = start + s
                    count += apart[s] < radius
        target, nearest = kept, radius
        for j in range(count):
            distance = 0.0
            for y in range(width):
                gap = roots[close[j], y] - roots[kept, y]
                distance += gap * gap
            if distance < nearest:
                target, nearest = close[j], distance
        for y in range(width):
            merged[target, y] += clusters[t, y]
            earlier[target, y] += previous[t, y]
        into[t] = target
        kept += target == kept
    return merged[:kept], earlier[:kept], into


@_kernel
def merged_links(linked: Mask, into: Ints, size: int) -> Mask:
    """A block keeps its link to a cluster that went `into` another."""
    merged = np.zeros((size, linked.shape[1]), np.bool_)
    for t in range(len(linked)):
        for block in range(linked.shape[1]):
            merged[np.uint32(into[t]), block] |= linked[t, block]
    return merged
