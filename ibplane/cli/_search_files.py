"""Reading the documents or the queries of `ibplane search`, and their ids."""

from dataclasses import dataclass, replace
from typing import Any

from ibplane.cli._console import note
from ibplane.cli._reader import Reader

_LAYOUT = ("format", "encoding", "separator", "header", "quotes", "skip_rows", "sheet")


@dataclass(frozen=True, eq=False)
class SearchRows:
    samples: Any
    columns: list[str] | None
    reader: Reader  # with these options, `fit` and `encode` read the same samples

    def ordered_like(self, other: "SearchRows") -> Any:
        """The samples, with their columns in the other's order if both have the same names."""
        own, wanted = self.columns or [], other.columns or []
        if own == wanted or sorted(own) != sorted(wanted) or not hasattr(self.samples, "shape"):
            return self.samples
        return self.samples[:, [own.index(name) for name in wanted]]


class _Stack:
    """Blocks of vectors as one matrix. Dense ones grow in place, as two copies might not fit in memory."""

    def __init__(self) -> None:
        self.buffer, self.others = bytearray(), list[Any]()
        self.first: Any = None

    def add(self, block: Any) -> None:
        self.first = first = block if self.first is None else self.first
        alike = type(block) is type(first) and (block.dtype, block.shape[1]) == (first.dtype, first.shape[1])
        if alike and hasattr(block, "tobytes") and not self.others:
            self.buffer += block.tobytes()
        else:
            self.others.append(block)

    def matrix(self) -> Any:
        import numpy as np

        from ibplane._samples import Vectors

        grown = np.frombuffer(self.buffer, self.first.dtype).reshape(-1, self.first.shape[1])
        return Vectors.joined([*map(Vectors, [grown, *self.others])]).values if self.others else grown


def read_rows(source: str, reader: Reader, embed: str | None, quiet: bool) -> SearchRows:
    """The texts if there are no vectors or a model is named, and else the vectors."""
    texts: list[str] = []
    stack, columns, exact = _Stack(), None, reader
    for batch in reader.batches(source, quiet):
        if batch.other is not None:
            if batch.vectors is None or batch.vectors.shape[1] != batch.other.dimensions:
                return SearchRows(batch.other, None, reader)  # the analysis says why it cannot be searched
            exact = replace(reader, vector_column=batch.columns)  # else `fit` would read a table
        if batch.vectors is None or (embed and batch.texts):
            texts += batch.texts
        else:
            stack.add(batch.vectors)
            columns = batch.columns
    return SearchRows(texts if stack.first is None else stack.matrix(), columns, exact)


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
