"""The summary of a corpus that `ibplane inspect` prints and the result file keeps."""

import math
from collections import Counter
from collections.abc import Hashable, Sequence
from itertools import combinations, compress
from statistics import median
from typing import Any

from ibplane.datasets._corpus import Corpus


def describe(corpus: Corpus) -> dict[str, Any]:
    """Summarise a corpus in plain JSON types, in linear time.

    Parameters
    ----------
    corpus : Corpus

    Returns
    -------
    dict
        ``name``; ``rows``; ``dimensions``, the columns of the vectors or the table, or None; ``target``;
        ``classes``, the count of each label, and ``label_entropy``, H(Y) in bits, or for numeric labels
        nothing and None; ``label_range``, their least, median and greatest, or for classes None;
        ``duplicates``, the rows whose sample is in an earlier row;
        ``conflicts``, the distinct samples with more than one label; ``groups``, their number, or None;
        ``splits``, the rows of each split; ``split_overlap`` and ``group_overlap``, the distinct samples and
        the groups shared by each pair of splits, as ``{"train/test": 2}``; and ``subset``. Without a split,
        ``splits`` and both overlaps are empty.

    Examples
    --------
    >>> from ibplane.datasets import as_corpus
    >>> summary = describe(as_corpus(["win", "win", "hi", "hi"], ["spam", "spam", "spam", "ham"]))
    >>> summary["classes"], summary["duplicates"], summary["conflicts"]
    ({'ham': 1, 'spam': 3}, 2, 1)
    """
    samples = corpus.samples()
    rows, keys = len(corpus.labels), samples.keys()
    numbers = sorted(map(float, corpus.labels)) if corpus.target == "number" else []
    classes = {} if numbers else dict(sorted(Counter(corpus.labels).items()))
    entropy = math.fsum(count / rows * math.log2(rows / count) for count in classes.values())
    first_label: dict[Hashable, str] = {}
    conflicts = {
        key
        for key, label in zip(keys, corpus.labels, strict=True)
        if first_label.setdefault(key, label) != label
    }
    split, sizes = corpus.split or [], Counter(corpus.split or ())
    splits = {name: sizes[name] for name in ("train", "dev", "test") if name in sizes}

    def overlap(values: Sequence[Hashable]) -> dict[str, int]:
        parts = {name: set(compress(values, map(name.__eq__, split))) for name in splits}
        return {f"{a}/{b}": len(parts[a] & parts[b]) for a, b in combinations(parts, 2)}

    return {
        "name": corpus.name,
        "rows": rows,
        "dimensions": samples.dimensions,
        "target": corpus.target,
        "classes": classes,
        "label_entropy": None if numbers else entropy,
        "label_range": [numbers[0], median(numbers), numbers[-1]] if numbers else None,
        "duplicates": rows - len(first_label),
        "conflicts": len(conflicts),
        "groups": None if corpus.groups is None else len(set(corpus.groups)),
        "splits": splits,
        "split_overlap": overlap(keys),
        "group_overlap": {} if corpus.groups is None else overlap(corpus.groups),
        "subset": corpus.subset,
    }
