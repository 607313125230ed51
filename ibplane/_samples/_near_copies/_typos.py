"""Short texts that differ by typos. They share too few words, so their letters are compared."""

from collections import Counter
from collections.abc import Sequence
from itertools import pairwise

from ibplane._types import Longs

_LETTERS = range(12, 81)  # shorter texts are close by chance, and longer ones are found by their words
_EDITS = 2  # one typo in each of two copies
_RARE = 2  # texts that have a misspelt word
_TRIAL_PAIRS, _WORTHWHILE = 500, 0.02  # a smaller share of such copies cannot move a score


def within_edits(a: str, b: str, edits: int) -> bool:
    """Whether so many insertions, deletions and substitutions of a letter turn one into the other."""
    if a == b or not edits or abs(len(a) - len(b)) > edits:
        return a == b
    same = next((at for at, (x, y) in enumerate(zip(a, b, strict=False)) if x != y), min(len(a), len(b)))
    return any(within_edits(a[same + i :], b[same + j :], edits - 1) for i, j in ((1, 1), (1, 0), (0, 1)))


def misspelt_pairs(texts: Sequence[str], rows: Longs) -> list[tuple[int, int]]:
    """Pairs of these rows that are a typo or two apart.

    A typo leaves the start or the end alone, so copies are neighbours when sorted forwards or backwards.
    """
    short = [row for row in rows.tolist() if len(texts[row]) in _LETTERS]
    candidates = []
    for direction in (1, -1):
        order = sorted(short, key=lambda row: texts[row][::direction])
        trial = [*pairwise(order)][:: len(order) // _TRIAL_PAIRS + 1]
        if sum(within_edits(texts[a], texts[b], _EDITS) for a, b in trial) <= _WORTHWHILE * len(trial):
            return []
        candidates += [pair for gap in (1, 2) for pair in zip(order, order[gap:], strict=False)]
    holders = Counter(word for row in short for word in set(texts[row].split()))

    def by_typos(a: str, b: str) -> bool:
        """Common words in place of each other, such as "A" and "B", make another sample. So do numbers."""
        differing = set(a.split()) ^ set(b.split())
        rare = sum(holders[word] <= _RARE for word in differing)
        return 3 * rare >= len(differing) > 0 and not any(map(str.isdigit, "".join(differing)))

    return [
        (a, b)
        for a, b in candidates
        if within_edits(texts[a], texts[b], _EDITS) and by_typos(texts[a], texts[b])
    ]
