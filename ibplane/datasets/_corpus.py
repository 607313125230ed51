"""A labelled corpus, one made of several, and a part of one."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from itertools import chain
from typing import Any, NamedTuple

import numpy as np

from ibplane._samples import Labelled, Samples, Texts, Vectors, as_vectors
from ibplane.datasets._options import Schema

_LISTS = "texts", "labels", "split", "groups", "times", "positions"  # with an entry for each sample


class LeftOut(NamedTuple):
    """A row that did not become a document.

    Attributes
    ----------
    place : str
        The file, and the line, row or record.
    reason : str

    Examples
    --------
    >>> LeftOut("mail.csv, line 3", "no label").reason
    'no label'
    """

    place: str
    reason: str


@dataclass(frozen=True, kw_only=True, repr=False)
class Batch:
    """Some rows that `load_batches` read. `samples()` gives them, whatever their kind.

    Attributes
    ----------
    texts : list of str
        Empty where the samples are no texts.
    vectors : dense or sparse array of shape (n, d), or None
        The texts' embeddings; or, where `texts` is empty, the samples themselves.
    other : samples or None
        The samples, where they are neither texts nor vectors, such as a table.
    notes, warnings : list of str
        What the reader chose and did, and what the user should check.
    schema
        Which columns made the samples, and how each was read.

    Examples
    --------
    >>> Batch(texts=["see you"]).samples().kind
    'texts'
    """

    texts: list[str]
    vectors: Any = None
    other: Samples | None = None
    notes: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    schema: Schema = field(default_factory=Schema)

    @property
    def columns(self) -> list[str] | None:
        """The names of the columns of the table or the vectors, in order; None where they have none."""
        return list(self.schema.types) if self.schema.named else None

    def samples(self) -> Samples:
        """X as the analysis takes it."""
        vectors = None if self.vectors is None else as_vectors(self.vectors)
        if self.texts:
            return Texts(self.texts, vectors)
        return vectors or self.other or Texts()


@dataclass(frozen=True, kw_only=True, repr=False)
class Corpus(Batch):
    """Labelled samples of any kind, and how they were read. It has the attributes of a `Batch` too.

    Attributes
    ----------
    name : str
    labels : list of str
    target : str
        "classes", or "number" if each label is a string that `float` reads.
    split : list of str or None
        "train", "dev" or "test" for each sample, if the data come with a split.
    groups : list of str or None
        The group of each sample, such as its author.
    times : list of float or None
        When each sample arose, in any unit, with NaN where that is unknown.
    left_out : list of (place, reason)
        Each row that did not become a sample; with `sample`, the first few.
    positions : list of int or None
        Each sample's index, from 0, among the source's data rows; None if no row was left out.
        Empty rows, titles and the header are not data rows.
    source_rows : int or None
        The number of data rows that `positions` counts in.
    subset : str or None
        A sentence, if the data are a sample, or only a part of the dataset that they are named after.
    true_information : float or None
        I(X;Y) in bits, for a generated corpus.

    Examples
    --------
    >>> Corpus(name="mail", texts=["win now", "see you"], labels=["spam", "ham"])
    <Corpus 'mail': 2 documents, 2 classes>
    """

    name: str
    labels: list[str]
    target: str = "classes"
    split: list[str] | None = None
    groups: list[str] | None = None
    times: list[float] | None = None
    left_out: list[LeftOut] = field(default_factory=list)
    positions: list[int] | None = None
    source_rows: int | None = None
    subset: str | None = None
    true_information: float | None = None

    def labelled(self) -> Labelled:
        """The samples with their labels, groups, split and times, as the folds are made of them."""
        if not any(map(str.strip, self.texts)) and self.vectors is None and self.other is None:
            raise ValueError("every text is empty; check the text column")
        return Labelled.of(self.samples(), self.labels, self.groups, self.split, self.target, self.times)

    def __repr__(self) -> str:
        kind = "documents" if self.texts or not self.labels else f"{self.samples().noun}s"
        labels = "numeric labels" if self.target == "number" else f"{len(set(self.labels)):,} classes"
        return f"<Corpus {self.name!r}: {len(self.labels):,} {kind}, {labels}>"


def source_rows(corpus: Corpus) -> int:
    """The data rows that the corpus was read from, those left out included."""
    return corpus.source_rows or len(corpus.labels) + len(corpus.left_out)


def concatenate(parts: Iterable[Corpus]) -> Corpus:
    """One corpus of the parts that one reader gave, whose positions count on from part to part."""
    every = list(parts)
    filled = [part for part in every if part.labels] or every
    first = filled[0]
    matrices = [Vectors(part.vectors) for part in filled if part.vectors is not None]
    others = [part.other for part in filled if part.other is not None]
    if first.schema.first_index is not None:  # An SVMlight file need not use the last column.
        for matrix in matrices:
            matrix.values.resize(len(matrix), max(one.dimensions for one in matrices))
    forms = {(bool(part.texts), np.shape(part.vectors)[1:], type(part.other)) for part in filled}
    if len(forms) > 1:
        raise ValueError("the files hold unlike samples; give all texts, or all the same columns")
    lists: dict[str, Any] = {}
    for name in _LISTS:
        own = [getattr(part, name) for part in filled]
        lists[name] = None if None in own else list(chain(*own))
    # Joining a table merges the spellings of its categories, so a single part needs it too.
    return replace(
        first,
        **lists,
        vectors=Vectors.joined(matrices).values if len(matrices) > 1 else first.vectors,
        other=others[0].joined(others) if others and (others[1:] or first.schema.tabular) else first.other,
        left_out=[row for part in every for row in part.left_out],
        source_rows=every[-1].source_rows,
    )


def take(corpus: Corpus, rows: list[int]) -> Corpus:
    lists: dict[str, Any] = {
        name: getattr(corpus, name) and [getattr(corpus, name)[row] for row in rows] for name in _LISTS
    }
    return replace(
        corpus,
        **lists,
        vectors=None if corpus.vectors is None else corpus.vectors[np.array(rows, int)],
        other=corpus.other and corpus.other.take(np.array(rows, int)),
    )
