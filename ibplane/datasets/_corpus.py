"""A labelled corpus, one made of several, and a part of one."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from itertools import accumulate, chain
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from ibplane.datasets._words import counted

if TYPE_CHECKING:
    from ibplane._samples import Labelled, Samples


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


class HoldsSamples:
    """Texts and vectors are held as plain lists and arrays, and any other kind of sample as `other`."""

    texts: list[str]
    vectors: Any
    other: "Samples | None"

    def samples(self) -> "Samples":
        """X as the analysis takes it."""
        from ibplane._samples import Texts, as_vectors  # late, so that reading texts never loads SciPy

        if self.other is not None:
            return self.other
        vectors = None if self.vectors is None else as_vectors(self.vectors)
        return Texts(self.texts, vectors) if self.texts or vectors is None else vectors


@dataclass(frozen=True, kw_only=True, repr=False)
class Corpus(HoldsSamples):
    """Labelled documents, and how they were read.

    Attributes
    ----------
    name : str
    texts, labels : list of str
        One of each for a document. `texts` is empty where the samples are vectors alone.
    split : list of str or None
        "train", "dev" or "test" for each document, if the data come with a split.
    notes : list of str
        What the reader chose: format, encoding, separator, columns, rows.
    warnings : list of str
        What the user should check.
    left_out : list of (place, reason)
        Each row that did not become a document; in a sample, the first few.
    positions : list of int or None
        Each document's index, from 0, among the source's data rows; None if no row was left out.
        Empty rows, titles and the header are not data rows.
    subset : str or None
        A sentence, if the data are a sample, or only a part of the dataset that they are named after.
    true_information : float or None
        I(X;Y) in bits, for a generated corpus.
    vectors : dense or sparse array of shape (n, d), or None
        The documents' embeddings; or, where `texts` is empty, the samples themselves. For a table, its
        numeric columns in their own units, with NaN for a missing value.
    groups : list of str or None
        The group of each row, such as its author.
    times : float array or None
        When each row arose, in any unit, with NaN where that is unknown.
    source_rows : int or None
        The number of data rows that `positions` counts in.
    other : samples or None
        The samples, where they are neither texts nor vectors, such as a table. `samples()` gives any kind.
    columns : list of str or None
        The names of the columns of the table or the vectors, in order; None where the source gives none.
    first_index : int or None
        For an SVMlight file, the index of its first column: 0 or 1.
    target : str
        "classes", or "number" if each label is a string that `float` reads.

    Examples
    --------
    >>> Corpus(name="mail", texts=["win now", "see you"], labels=["spam", "ham"])
    <Corpus 'mail': 2 documents, 2 classes>
    """

    name: str
    texts: list[str]
    labels: list[str]
    split: list[str] | None = None
    notes: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    left_out: list[LeftOut] = field(default_factory=list)
    positions: list[int] | None = None
    subset: str | None = None
    true_information: float | None = None
    vectors: Any = None
    groups: list[str] | None = None
    times: Any = None
    source_rows: int | None = None
    other: "Samples | None" = None
    columns: list[str] | None = None
    first_index: int | None = None
    target: str = "classes"

    def __post_init__(self) -> None:
        numbers = getattr(self.other, "numbers", None)
        if self.vectors is None and numbers is not None and numbers.shape[1]:
            object.__setattr__(self, "vectors", numbers)
        elif self.other is not None and (
            self.texts or (self.vectors is not None and self.vectors is not numbers)
        ):
            object.__setattr__(self, "other", None)  # `dataclasses.replace` was given other samples.

    def labelled(self) -> "Labelled":
        """The samples with their labels, groups and split, as the dealer of folds takes them."""
        from ibplane._samples import Labelled

        if not any(map(str.strip, self.texts)) and self.vectors is None and self.other is None:
            raise ValueError("every text is empty; check the text column")
        return Labelled.of(self.samples(), self.labels, self.groups, self.split, self.target, self.times)

    def __repr__(self) -> str:
        kind = "documents" if self.texts or not self.labels else f"{self.samples().noun}s"
        labels = "numeric labels" if self.target == "number" else f"{len(set(self.labels)):,} classes"
        return f"<Corpus {self.name!r}: {len(self.labels):,} {kind}, {labels}>"


def remarks(notes: Iterable[str] = (), warnings: Iterable[str] = ()) -> Corpus:
    """A part of a corpus that has no rows, but something to say."""
    return Corpus(name="", texts=[], labels=[], notes=list(notes), warnings=list(warnings))


def source_rows(corpus: Corpus) -> int:
    """The data rows that the corpus was read from, those left out included."""
    if corpus.positions is None:
        return len(corpus.labels)
    return len(corpus.labels) + len(corpus.left_out) if corpus.source_rows is None else corpus.source_rows


def concatenate(name: str, parts: Iterable[Corpus]) -> Corpus:
    every = list(parts)
    starts = [0, *accumulate(map(source_rows, every))]
    filled = [part for part in every if part.labels]
    others = [part.other for part in filled if part.other is not None]
    if (
        len({(bool(part.texts), getattr(part.vectors, "shape", ())[1:], type(part.other)) for part in filled})
        > 1
    ):
        raise ValueError(f"the parts of {name} hold unlike samples; give all texts, or all the same columns")

    def joined(column: str, parts: list[Corpus]) -> Any:
        columns = [getattr(part, column) for part in parts]
        return None if None in columns else columns[0] if len(columns) == 1 else list(chain(*columns))

    places = (
        start + position
        for start, part in zip(starts, every, strict=False)
        for position in part.positions or range(len(part.labels))
    )
    whole = sum(len(part.labels) for part in filled) == starts[-1]
    return Corpus(
        name=name,
        **{column: joined(column, filled) for column in ("texts", "labels", "split", "groups")},
        **{column: joined(column, every) for column in ("notes", "warnings", "left_out")},
        vectors=None if others else _stacked([part.vectors for part in filled if part.vectors is not None]),
        other=others[0].joined(others) if others else None,
        columns=filled[0].columns if filled else None,
        first_index=filled[0].first_index if filled else None,
        positions=None if whole else list(places),
        source_rows=None if whole else starts[-1],
    )


def _stacked(matrices: list[Any]) -> Any:
    if len(matrices) < 2:
        return next(iter(matrices), None)
    from ibplane._samples import Vectors

    return Vectors.joined([*map(Vectors, matrices)]).values


def take(corpus: Corpus, rows: Sequence[int]) -> Corpus:
    """These rows, which remember where they stood."""

    def own(column: Any) -> Any:
        return column and [column[row] for row in rows]

    return replace(
        corpus,
        **{column: own(getattr(corpus, column)) for column in ("texts", "labels", "split", "groups")},
        vectors=None
        if corpus.vectors is None or corpus.other is not None
        else corpus.vectors[np.array(rows, int)],
        other=None if corpus.other is None else corpus.other.take(np.array(rows, int)),
        positions=own(corpus.positions) or list(rows),
        source_rows=source_rows(corpus),
    )


def left_out_warnings(left_out: list[LeftOut], counts: Counter[str] | None = None) -> list[str]:
    first = {row.reason: row.place for row in reversed(left_out)}
    return [
        f"left out {counted(count, 'row')}: {reason} "
        f"({first[reason]}{f' and {count - 1:,} more' * (count > 1)})"
        for reason, count in (counts or Counter(row.reason for row in left_out)).items()
    ]
