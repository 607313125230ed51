"""Codes as bytes: each number in its count of bits, the highest first, and zeros to fill the last byte."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from ibplane._types import Longs

_BLOCK_BITS = 2**22


def n_bytes(bits: Sequence[int]) -> int:
    return -(-sum(bits) // 8)


def _places(bits: Sequence[int]) -> tuple[Longs, NDArray[np.uint8]]:
    """For each stored bit, the number that it belongs to and its power of two there."""
    owners = np.repeat(np.arange(len(bits)), bits)
    return owners, (np.cumsum(bits)[owners] - 1 - np.arange(len(owners))).astype(np.uint8)


def pack(numbers: Any, bits: Sequence[int]) -> NDArray[np.uint8]:
    """`numbers` is dense or sparse, with a column for each entry of `bits`."""
    numbers = numbers.tocsr() if sparse.issparse(numbers) else numbers.reshape(-1, len(bits))
    (owners, powers), step = _places(bits), _BLOCK_BITS // sum(bits) + 1
    packed = np.empty((numbers.shape[0], n_bytes(bits)), np.uint8)
    for first in range(0, len(packed), step):
        block = numbers[first : first + step].astype(np.min_scalar_type(2 ** max(bits) - 1))
        block = block.toarray() if sparse.issparse(block) else block
        packed[first : first + step] = np.packbits(block[:, owners] >> powers & 1, axis=1)
    return packed


def checked_bytes(given: Any, bits: Sequence[int]) -> NDArray[np.uint8]:
    """A caller's packed codes: rows of whole numbers, or a `bytes` for each row, as from a database."""
    width = n_bytes(bits)
    problem = f"expected rows of {width} byte(s), whole numbers from 0 to 255, as this encoder packs them"
    if not isinstance(given, np.ndarray) or given.dtype.kind == "O":
        rows = np.asarray(given).tolist() if hasattr(given, "__array__") else given
        given = [list(row) if isinstance(row, bytes | bytearray | memoryview) else row for row in rows]
    try:
        values = np.asarray(given) if len(given) else np.zeros((0, width), np.uint8)
    except ValueError:
        raise ValueError(f"{problem}, and these rows differ in length") from None
    if values.shape[1:] != (width,):
        raise ValueError(f"{problem}, not an array of shape {values.shape}")
    if values.dtype != np.uint8 and (values.dtype.kind not in "iuf" or not np.isin(values, range(256)).all()):
        raise ValueError(f"{problem}, and some of these are not")
    packed = values.astype(np.uint8, copy=False)
    if sum(bits) % 8 and (packed[:, -1] % 2 ** (-sum(bits) % 8)).any():
        raise ValueError(f"{problem}, and these have bits set beyond the first {sum(bits)}")
    return packed


def unpack(packed: NDArray[np.uint8], bits: Sequence[int]) -> NDArray[Any]:
    """The reverse of `pack`, as a dense array."""
    if set(bits) == {8}:
        return packed.copy()
    (_, powers), step = _places(bits), _BLOCK_BITS // sum(bits) + 1
    numbers = np.empty((len(packed), len(bits)), np.min_scalar_type(2 ** max(bits) - 1))
    for first in range(0, len(packed), step):
        block = np.unpackbits(packed[first : first + step], axis=1, count=len(powers)).astype(numbers.dtype)
        if max(bits) > 1:
            block = np.add.reduceat(block << powers, np.cumsum(bits) - bits, axis=1, dtype=numbers.dtype)
        numbers[first : first + step] = block
    return numbers
