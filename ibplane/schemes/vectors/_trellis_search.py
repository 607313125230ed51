"""The kernels of `trellis`: Viterbi's algorithm finds each row's best states, which are then packed as bits.

A state is the content of the shift register. Several rows are encoded at once, one in each lane of the
processor's vector registers.
"""

# mypy: disable-error-code="call-arg, var-annotated"

from typing import Any

import numpy as np
from numpy.typing import NDArray

from ibplane._kernels import kernel
from ibplane._lanes import REAL_LANES, aligned, greater_bits, if_greater, load, store
from ibplane._types import Longs, Singles
from ibplane.schemes._packing import pack
from ibplane.schemes.vectors._quantisers import Bytes

REGISTER = 8  # bits; 10 took three times as long, and gained no recall on clinc150
STATES = 2**REGISTER
_LAST_STATE = STATES - 1  # masking an index with this spares numba's test for a negative one


@kernel(inline="always")
def _cost(before: Singles, shift: int, target: Any, values: Singles, state: int) -> Any:
    """The least squared error of any path that reaches this state, up to and including this axis."""
    error = target - values[state & _LAST_STATE]
    return load(before, (state >> shift) * REAL_LANES) + error * error


@kernel(inline="always")
def _step(
    before: Singles, shift: int, target: Any, values: Singles, rivals: int, after: Singles, won: NDArray[Any]
) -> None:
    """Extend the best paths by one axis.

    States are rivals if they differ only in the bits that the next axis shifts out. Their futures are the
    same, so only the cheapest can lie on the best path. `after` gets its cost, for each value of the bits
    that stay in the register, as `before` has for the previous axis. `won[state]` gets a bit for each lane in
    which that state was cheaper than the rivals before it.
    """
    stride = STATES // rivals
    for staying in range(stride):
        best = _cost(before, shift, target, values, staying)
        for rival in range(1, rivals):
            state = staying + rival * stride
            cost = _cost(before, shift, target, values, state)
            won[state & _LAST_STATE] = greater_bits(best, cost)
            best = if_greater(best, cost, cost, best)
        store(after, staying * REAL_LANES, best)


@kernel
def _forward(
    targets: Singles, table: Singles, shifts: Longs, before: Singles, after: Singles, won: NDArray[Any]
) -> None:
    """Run through the axes, and record in `won` which states were cheapest. Every path starts at state 0."""
    before[:] = np.inf
    before[:REAL_LANES] = 0
    for axis in range(len(table)):
        shift, target, rivals = shifts[axis], load(targets, axis * REAL_LANES), 1 << shifts[axis + 1]
        if rivals == 1:  # with the usual counts written out, the compiler unrolls the loop over the rivals
            _step(before, shift, target, table[axis], 1, after, won[axis])
        elif rivals == 2:
            _step(before, shift, target, table[axis], 2, after, won[axis])
        elif rivals == 4:
            _step(before, shift, target, table[axis], 4, after, won[axis])
        else:
            _step(before, shift, target, table[axis], rivals, after, won[axis])
        before, after = after, before


@kernel
def _backward(won: NDArray[Any], shifts: Longs, states: Bytes) -> None:
    """Trace the best path from the last axis to the first. Among rivals, the last one that won is best."""
    staying, best = np.zeros(REAL_LANES, np.uint32), np.empty(REAL_LANES, np.uint32)
    for axis in range(len(won) - 1, -1, -1):
        stride, own = STATES >> shifts[axis + 1], won[axis]
        for lane in range(REAL_LANES):
            best[lane] = staying[lane]
        for offset in range(stride, STATES, stride):
            for lane in range(REAL_LANES):
                state = (staying[lane] + offset) & _LAST_STATE
                best[lane] = max(best[lane], state * (own[state] >> lane & 1))  # no branch to mispredict
        for lane in range(len(states)):
            states[lane, axis], staying[lane] = best[lane], best[lane] >> shifts[axis]


@kernel
def _search(
    rows: Singles, weights: Singles, table: Singles, shifts: Longs, costs: Singles, states: Bytes
) -> None:
    targets, won = np.zeros((len(table), REAL_LANES), np.float32), np.empty(table.shape, np.uint32)
    for first in range(0, len(rows), REAL_LANES):
        for lane in range(min(REAL_LANES, len(rows) - first)):
            for axis in range(len(table)):
                targets[axis, lane] = rows[first + lane, axis] * weights[axis]
        _forward(targets, table, shifts, costs[0], costs[1], won)
        _backward(won, shifts, states[first : first + REAL_LANES])


def best_states(rows: Singles, table: Singles, shifts: Bytes, weights: Singles) -> Bytes:
    """For each row, the states for which `table[axis, state]` has the least weighted squared error."""
    states = np.empty(rows.shape, np.uint8)
    _search(
        np.ascontiguousarray(rows),
        np.array(weights),
        table * weights[:, None],
        np.append(shifts, REGISTER).astype(np.int64),  # after the last axis, all states are rivals
        aligned(2 * STATES * REAL_LANES, np.float32).reshape(2, -1),
        states,
    )
    return states


def best_codes(rows: Singles, table: Singles, shifts: Bytes, weights: Singles) -> Bytes:
    """The bits that lead through the best states, highest first, eight to a column."""
    codes = pack(best_states(rows, table, shifts, weights), shifts.tolist())  # each state's newest bits
    codes[:, -1] >>= -int(shifts.sum()) % 8
    return codes


@kernel
def _look_up(padded: Bytes, table: Singles, ends: Longs, values: Singles) -> None:
    for row in range(len(padded)):
        for axis, end in enumerate(ends):
            pair = np.int64(padded[row, end >> 3]) << 8 | padded[row, (end >> 3) + 1]
            values[row, axis] = table[axis, pair >> 8 - (end & 7) & _LAST_STATE]


def decoded(codes: Bytes, table: Singles, shifts: Bytes) -> Singles:
    """The coordinates that codes stand for. An axis's state is the 8 bits that end with its own.

    A byte of zeros in front stands for the register's start.
    """
    ends, padded = np.cumsum(shifts, dtype=np.int64), np.pad(codes, ((0, 0), (1, 1)))
    padded[:, -2] <<= -int(ends[-1]) % 8
    values = np.empty((len(codes), len(table)), np.float32)
    _look_up(np.ascontiguousarray(padded), np.array(table), ends, values)
    return values
