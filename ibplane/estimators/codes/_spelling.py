"""Strings, bytes, huge integers and other objects as rows of whole numbers."""

import re
import string
from collections.abc import Callable, Sequence
from contextlib import suppress
from numbers import Integral
from typing import Any

import numpy as np
from numpy.typing import NDArray

Octets = NDArray[np.uint8]

MAX_RAGGED_BYTES = 256  # of strings of unequal lengths, only so many become columns

_DIGITS = (  # each in the order of its values
    "01",
    "0123",
    "01234567",
    "0123456789abcdef",
    "0123456789ABCDEF",
    string.ascii_uppercase + "234567",
    string.ascii_uppercase + string.ascii_lowercase + string.digits + "+/",
    string.ascii_uppercase + string.ascii_lowercase + string.digits + "-_",
)
_NUMBER = re.compile(r"-?\d+")
_LIST = re.compile(r"[\[(]?\s*-?\d{1,18}(?:(?:\s*[,;|]\s*|\s+)-?\d{1,18})+\s*[\])]?")


def _padded(strings: Sequence[bytes], width: int) -> Octets:
    joined = b"".join(one[:width].ljust(width, b"\0") for one in strings)
    return np.frombuffer(joined, np.uint8).reshape(len(strings), width)


def _integers(rows: Sequence[Sequence[int]]) -> NDArray[Any]:
    """As machine integers where they fit, and otherwise as bytes."""
    flat = [int(number) for row in rows for number in row]
    low, high = min(flat, default=0), max(flat, default=0)
    for kind in (np.int64, np.uint64):
        if np.iinfo(kind).min <= low and high <= np.iinfo(kind).max:
            return np.array(flat, kind).reshape(len(rows), -1)
    width = (max(high, ~low).bit_length() + (low < 0) + 7) // 8
    return _padded([number.to_bytes(width, signed=low < 0) for number in flat], width).reshape(len(rows), -1)


def _listed(texts: Sequence[str]) -> NDArray[Any] | None:
    """Such as "3,14,15" or "[0 1 1]"."""
    if not all(map(_LIST.fullmatch, texts)):
        return None
    rows = [[int(number) for number in _NUMBER.findall(text)] for text in texts]
    return _integers(rows) if len(set(map(len, rows))) == 1 else None


def _numerals(texts: Sequence[str]) -> NDArray[Any] | None:
    """What `str`, `bin` and `hex` make of integers. Digits of one length, without a 9, are not those."""
    if len(set(map(len, texts))) == 1 and not (all(map(str.isdecimal, texts)) and "9" in "".join(texts)):
        return None
    for base in (2, 10, 0, 16):  # base 0 goes by the prefix
        with suppress(ValueError):
            return _integers([[int(text, base)] for text in texts])
    return None


def _digits(texts: Sequence[str]) -> NDArray[Any] | None:
    """Bit strings, hexadecimal, base 32 and base 64, as the bytes that they stand for."""
    if len(set(map(len, texts))) > 1 or not all(map(str.isascii, texts)):
        return None
    letters = _padded([text.encode() for text in texts], len(texts[0]))
    # A prefix, dashes or padding, but not a digit that happens never to change.
    fixed = (letters == letters[0]).all(axis=0) & np.isin(letters[0], list(b"-:=_ x"))
    fixed[:2] |= all(text.startswith(("0b", "0x")) for text in texts)
    letters = letters[:, ~fixed]
    used = set(map(chr, np.flatnonzero(np.bincount(letters.ravel()))))
    for digits in _DIGITS:
        if used <= set(digits) and 2 * len(used) > len(digits):
            values = np.zeros(256, np.uint8)
            values[list(digits.encode())] = np.arange(len(digits))
            depth = (len(digits) - 1).bit_length()
            if depth in (1, 2, 3) or (depth == 4 and letters.shape[1] % 2):
                return values[letters]
            bits = np.unpackbits(values[letters][:, :, None], axis=2)[:, :, -depth:]
            return np.packbits(bits.reshape(len(texts), -1), axis=1)
    return None


def _is_whole(value: Any) -> bool:
    return isinstance(value, Integral | np.bool_) or (isinstance(value, float) and value.is_integer())


def _columns(rows: Sequence[tuple[Any, ...]]) -> NDArray[Any] | None:
    """Rows of whole numbers, or of names of which each column has a few."""
    if all(_is_whole(value) for row in rows for value in row):
        return _integers(rows)
    indexes: list[dict[Any, int]] = [{} for _ in rows[0]]
    numbers = [
        [own.setdefault(name, len(own)) for own, name in zip(indexes, row, strict=True)] for row in rows
    ]
    return np.array(numbers) if max(map(len, indexes)) <= min(256, len(rows) // 2) else None


def spell(distinct: Sequence[Any], differ: Callable[[Any], bool]) -> tuple[NDArray[Any], list[bytes] | None]:
    """A row of whole numbers for each of these unequal objects; and their bytes, if of unequal lengths.

    A way of reading them is taken only if `differ` finds that it keeps all the rows apart.
    """
    if all(map(_is_whole, distinct)):
        return _integers([[value] for value in distinct]), None
    tuples = all(isinstance(row, tuple) and len(row) == len(distinct[0]) for row in distinct)
    if tuples and (rows := _columns(distinct)) is not None:
        return rows, None
    if all(isinstance(value, bytes) for value in distinct):
        strings = list(distinct)
        texts = [value.decode() for value in strings] if all(map(bytes.isascii, strings)) else []
    else:
        texts = (
            list(distinct) if all(isinstance(value, str) for value in distinct) else [*map(repr, distinct)]
        )
        encoding = "latin-1" if max("".join(texts), default="") <= "\xff" else "utf-8"  # a byte a letter
        strings = [text.encode(encoding, "surrogatepass") for text in texts]
    for parse in (_listed, _numerals, _digits) if texts else ():
        if (rows := parse(texts)) is not None and differ(rows):
            return rows, None
    lengths = set(map(len, strings))
    if len(lengths) == 1:
        return _padded(strings, max(lengths)), None
    rows = _padded(strings, min(max(lengths), MAX_RAGGED_BYTES))
    if max(lengths) <= MAX_RAGGED_BYTES and not differ(rows):  # some end in zero bytes
        rows = np.column_stack([rows, np.array([len(one) % 256 for one in strings], np.uint8)])
    return rows, strings
