"""A seeded sample of a corpus of any length, drawn in one pass.

Each unit (a group, or else the copies of one sample) gets a keyed hash, and the units of the smallest hashes
are the sample. So a unit is in or out as a whole, wherever its rows stand.
"""

from collections.abc import Iterable
from dataclasses import replace
from hashlib import blake2b

import numpy as np
from numpy.typing import NDArray

from ibplane.datasets._corpus import Corpus, concatenate, source_rows, take
from ibplane.datasets._table import Log
from ibplane.datasets._words import counted, option

Hashes = NDArray[np.uint64]

_LEFT_OUT_HELD = 20  # of the first part


def sampled(parts: Iterable[Corpus], size: int, rng: int | np.random.Generator | None, log: Log) -> Corpus:
    """At most `size` rows, in the source's order."""
    key = np.random.default_rng(rng).bytes(16)
    held: list[Corpus] = []
    hashes, oversized, bound = np.empty(0, np.uint64), np.empty(0, np.uint64), np.uint64(2**64 - 1)
    labelled = 0
    for part in parts:
        labelled += len(part.labels)
        own = _hashes(part, key)
        wanted = np.flatnonzero((own <= bound) & ~np.isin(own, oversized))
        held.append(
            replace(take(part, wanted.tolist()), left_out=part.left_out[: 0 if held else _LEFT_OUT_HELD])
        )
        hashes = np.concatenate([hashes, own[wanted]])
        if len(hashes) > 2.5 * size or len(held) > 1000:
            # Twice the rows are kept, to make up for a unit that later outgrows the sample.
            units, counts = np.unique(hashes, return_counts=True)
            oversized = np.union1d(oversized, units[counts > size])
            units, counts = units[counts <= size], counts[counts <= size]
            if (enough := np.searchsorted(np.cumsum(counts), 2 * size)) < len(units):
                bound = units[enough]
            wanted = np.flatnonzero((hashes <= bound) & ~np.isin(hashes, oversized))
            held, hashes = [take(concatenate(held), wanted.tolist())], hashes[wanted]
    corpus = concatenate(held)
    if labelled <= size:
        return corpus
    rows = _filling(hashes, size)
    if not rows:
        raise ValueError(
            f"whole groups or copies do not fit into {counted(size, 'row')}; give a larger {option('sample')}"
        )
    whole = "groups" if corpus.groups else f"equal {take(corpus, rows[:1]).samples().noun}s"
    if len(oversized) or np.unique(hashes, return_counts=True)[1].max() > size:
        log.warnings.append(
            f"{whole} of more rows than the sample cannot be drawn; a larger {option('sample')} may hold them"
        )
    seed = f" with seed {rng}" if isinstance(rng, int | np.integer) else ""
    subset = f"These data are a sample of {len(rows):,} of {source_rows(corpus):,} rows, drawn{seed}"
    return replace(take(corpus, rows), subset=f"{subset}, with {whole} kept together.")


def _hashes(part: Corpus, key: bytes) -> Hashes:
    names = part.groups or part.texts
    units = (name.encode(errors="surrogatepass") for name in names) if names else part.samples().keys()
    return np.frombuffer(b"".join([blake2b(key + unit, digest_size=8).digest() for unit in units]), "<u8")  # type: ignore[operator]


def _filling(hashes: Hashes, size: int) -> list[int]:
    """The rows of the units of the smallest hashes, passing over those that no longer fit."""
    _, unit, counts = np.unique(hashes, return_inverse=True, return_counts=True)
    chosen, room = np.zeros(len(counts), bool), size
    for index, count in enumerate(counts.tolist()):
        if count <= room:
            chosen[index], room = True, room - count
    return np.flatnonzero(chosen[unit]).tolist()
