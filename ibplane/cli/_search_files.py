"""Reading the documents or the queries of `ibplane search`, and their ids."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from itertools import chain
from typing import Any

from ibplane.cli._console import note
from ibplane.cli._reader import Reader

_LAYOUT = ("format", "encoding", "separator", "header", "quotes", "skip_rows", "sheet")


@dataclass(frozen=True, eq=False)
class SearchRows:
    samples: Any
    columns: list[str] | None
    reader: Reader  # with these options, `fit` and `encode` read the same samples
    total: int = 0  # of a sample: how many rows the file has
    rows: Any = ()  # and which of them were drawn

    def drawn_ids(self, ids: list[str]) -> list[str]:
        if len(ids) != self.total:
            raise ValueError(
                f"there are {len(ids):,} document ids for {self.total:,} rows; give one for each"
            )
        return [ids[row] for row in self.rows]

    def renumbered(self, judgments: str) -> list[tuple[str, Any, float]]:
        """Judgments that name rows of the file, as judgments that name rows of the sample.

        One past the last row stays so, since the analysis knows numbers from 1 by it.
        """
        from ibplane.datasets import load_judgments

        places = {str(row): place for place, row in enumerate([*self.rows, self.total])}
        return [(query, places.get(row, row), grade) for query, row, grade in load_judgments(judgments)]

    def ordered_like(self, other: "SearchRows") -> Any:
        """The samples, with their columns in the other's order if both have the same names."""
        own, wanted = self.columns or [], other.columns or []
        if own == wanted or sorted(own) != sorted(wanted) or getattr(self.samples, "ndim", 0) != 2:
            return self.samples
        return self.samples[:, [own.index(name) for name in wanted]]


def _joined(blocks: Iterable[Any]) -> Any:
    """Dense vectors grow in place, as two copies of them might not fit in memory."""
    import numpy as np
    from scipy import sparse

    blocks = iter(blocks)
    first = next(blocks)
    if sparse.issparse(first):
        return sparse.vstack([first, *blocks], "csr")
    if first.ndim == 1:  # texts
        return np.concatenate([first, *blocks])
    kind, grown = np.result_type(first, np.float32), bytearray()
    for block in chain([first], blocks):
        grown += block.astype(kind, copy=False).tobytes()
    return np.frombuffer(grown, kind).reshape(-1, first.shape[1])


def _drawn(blocks: Iterable[Any], count: int, also: list[int], seed: int) -> tuple[Any, Any, int]:
    """`count` random rows and those in `also`, their numbers, and how many rows there are, in one pass.

    Each row gets a random key, and the rows of the smallest keys are the sample.
    """
    import numpy as np

    rng, count = np.random.default_rng([seed, *b"sample"]), count + len(also)
    held: list[Any] = []
    rows, keys, bound, total = np.zeros(0, int), np.zeros(0), 1.0, 0

    def thin() -> None:
        nonlocal held, rows, keys, bound
        chosen = np.sort(np.argsort(keys)[:count])
        held, rows, keys = [_joined(held)[chosen]], rows[chosen], keys[chosen]
        bound = keys.max()

    for block in blocks:
        numbers, total = total + np.arange(block.shape[0]), total + block.shape[0]
        own = np.where(np.isin(numbers, also), -1, rng.random(len(numbers)))
        held.append(block[own < bound])
        rows, keys = np.append(rows, numbers[own < bound]), np.append(keys, own[own < bound])
        if len(rows) > 2 * count:
            thin()
    thin()
    return held[0], rows, total


def read_rows(source: str, reader: Reader, embed: str | None, quiet: bool, judged: list[int]) -> SearchRows:
    """The texts if there are no vectors or a model is named, and else the vectors.

    A sample of them also has the `judged` rows.
    """
    import numpy as np

    whole = replace(reader, sample=None)
    batches: Iterator[Any] = whole.batches(source, quiet)
    first = next(batches)
    if first.other is not None:
        if first.other.numbers.shape[1] < first.other.dimensions or np.isnan(first.other.numbers).any():
            return SearchRows(first.other, None, whole)  # the analysis says why it cannot be searched
        whole = replace(whole, vector_column=first.columns)  # else `fit` would read a table

    def blocks() -> Iterator[Any]:
        for batch in chain([first], batches):
            vectors = batch.vectors if batch.other is None else batch.other.numbers
            yield np.array(batch.texts, object) if vectors is None or (embed and batch.texts) else vectors

    if reader.sample is None:
        return SearchRows(_joined(blocks()), first.columns, whole)
    if reader.sample < 1:
        raise ValueError(f"--sample must be at least 1, not {reader.sample}")
    samples, rows, total = _drawn(blocks(), reader.sample, judged, reader.seed)
    return SearchRows(samples, first.columns, whole, total, rows)


def judged_rows(judgments: str, ids: list[str] | None) -> list[int]:
    """The rows of the documents that a file of judgments names.

    Where row numbers may count from 1, the row before each is among them, so that the analysis can tell.
    """
    from ibplane.datasets import load_judgments

    named = {document for _, document, _ in load_judgments(judgments)}
    if ids is None:
        rows = [int(name) for name in named if name.isdecimal()]
        return rows if 0 in rows else list({*rows, *(row - 1 for row in rows)})
    return [row for row, name in enumerate(ids) if name in named]


def read_ids(source: str, reader: Reader, file: str | None, noun: str, quiet: bool) -> list[str] | None:
    """The ids in `file` if it is given, or else those in the source's id column, or else None."""
    from ibplane.datasets import load_id_list, load_ids

    if file is not None:
        return load_id_list(file, noun)
    if (ids := load_ids(source, noun, **{name: getattr(reader, name) for name in _LAYOUT})) is None:
        note(
            f"{source} has no id column, so a {noun}'s id is its row number, from 0; "
            f"--{noun}-ids gives others",
            quiet=quiet,
        )
    return ids
