"""From a caller's X to the form that a scheme takes, in the same way at fitting and ever after."""

import warnings
from collections import Counter
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Literal, Self

import numpy as np
from sklearn import preprocessing
from sklearn.utils import check_array, column_or_1d

from ibplane._files import Archive, require
from ibplane._samples import (
    KINDS,
    DataTable,
    Samples,
    TableScores,
    Target,
    Texts,
    Vectors,
    as_samples,
    as_texts,
    as_vectors,
    is_table,
    loosely,
)
from ibplane._text import embed
from ibplane._types import Floats
from ibplane.classifiers import classes_of
from ibplane.schemes._protocol import BuiltIn
from ibplane.schemes._registry import kind_taken, schemes_for

ColumnsAs = Literal["table", "vectors"]

_REMEDIES = {"texts": "give one column of texts", "vectors": "name a model to embed them"}


@dataclass(frozen=True)
class Named:
    """Samples with the names of their columns, as a file gave them."""

    samples: Samples
    columns: list[str] | None
    first_index: int | None = None  # of an SVMlight file, whose columns have indices for names
    groups: Any = None
    times: Any = None

    @classmethod
    def of(cls, rows: Any, samples: Samples | None = None) -> Self:
        """The samples of a corpus or a batch, or some of them, with what the reader decided."""
        return cls(rows.samples() if samples is None else samples, rows.columns, rows.first_index)

    def holding(self, samples: Samples) -> "Named":
        """Other samples of the same columns."""
        return Named(samples, self.columns, self.first_index)

    def __len__(self) -> int:
        return len(self.samples)

    def __getitem__(self, wanted: list[str]) -> Any:
        """These columns, in this order."""
        if isinstance(self.samples, DataTable):
            return self.samples.select(wanted)
        places = {name: at for at, name in enumerate(self.columns or ())}
        return self.samples.views()["vectors"].plain()[:, [places[name] for name in wanted]]


def bare(X: Any) -> Any:
    return X.samples if isinstance(X, Named) else X


def sized(X: Any) -> tuple[Any, int]:
    """X in a form that can be read twice, and its number of rows."""
    if isinstance(X, str | bytes):
        return X, 1
    if not hasattr(X, "shape") and not isinstance(X, (Named, *KINDS)):
        X = np.asarray(X) if hasattr(X, "__array__") else list(X)
    return X, (*X.shape, 1)[0] if hasattr(X, "shape") else len(X)


def _column_names(X: Any) -> list[str] | None:
    columns = getattr(X, "column_names", getattr(X, "columns", None))  # Arrow's `columns` are the values
    names = [] if columns is None else list(columns)
    return names if names and all(isinstance(name, str) for name in names) else None


def read_as(X: Any, columns_as: str | None, scheme: str) -> Any:
    """X as the kind of sample that the caller says it is, or as a table if the scheme takes nothing else."""
    if columns_as not in (None, "table", "vectors"):
        raise ValueError(f"columns_as must be 'table' or 'vectors', not {columns_as!r}")
    given = bare(X)
    if kind_taken(scheme) == DataTable.kind and not Texts.accepts(given):
        columns_as = "table"
    if columns_as is None:
        return X
    names, first_index = _column_names(X), X.first_index if isinstance(X, Named) else None
    if columns_as == "vectors":
        return Named(as_vectors(given), names, first_index)
    return Named(_as_table(given, names), names, first_index)


def read_labelled(
    X: Any, y: Any, columns_as: str | None, scheme: str, groups: Any = None, times: Any = None
) -> Named:
    """X as an analysis reads it, with its groups and times. Every row is kept."""
    X = read_as(sized(X)[0], columns_as or analysed_as(X), scheme)
    named = X if isinstance(X, Named) else Named(as_samples(X), _column_names(X))
    return replace(named, groups=groups, times=times)


def _as_table(given: Any, names: list[str] | None = None) -> DataTable:
    """Vectors have lost the `names` of their columns, which the rules should print."""
    if not isinstance(given, Vectors):
        return DataTable.of(given)
    table = DataTable.of(given.plain())
    return DataTable(names or table.names, table.levels, table.numbers, table.codes)


def analysed_as(X: Any) -> ColumnsAs | None:
    """An analysis takes a frame of plain numbers for a table, where `Encoder` codes it as it stands."""
    return "table" if is_table(X) else None


def _by_name(frame: Any, wanted: list[str] | None) -> Any:
    """The wanted columns in their order, where both they and the frame's have names."""
    if wanted is None or (names := _column_names(frame)) in (None, wanted):
        return frame
    here, then = Counter(names), Counter(wanted)
    if unmatched := [name for name in then if here[name] != 1 or then[name] != 1][:5]:
        raise ValueError(
            "the columns differ from those that the encoder was fitted on: "
            f"{', '.join(map(repr, unmatched))} must each be there once; give those of feature_names_in_"
        )
    return frame.select(wanted) if hasattr(frame, "column_names") else frame[wanted]


def _warn_of_respelling(table: DataTable, fitted: TableScores) -> None:
    """New categories are to be expected, but not those that are old ones spelt another way."""
    for name, known in zip(fitted.names, fitted.levels, strict=True):
        if known and (new := set(table.named(name).levels or ()).difference(known)):
            alike = {loosely(level): level for level in known}
            if level := min((level for level in new if loosely(level) in alike), default=None):
                warnings.warn(
                    f"{name!r} holds {level!r} where the fitted rows had {alike[loosely(level)]!r}, so it is "
                    "coded as a new category; spell them alike if they are one",
                    stacklevel=6,
                )


@dataclass
class Embedder:
    """A pretrained model that makes vectors of texts. Its first use settles the prefix and the revision."""

    model: str
    prefix: str | None
    revision: str | None = None

    def __call__(self, texts: Any) -> Vectors:
        made = embed(texts, self.model, self.prefix)
        if self.revision is None:
            self.prefix, self.revision = made.prefix, made.revision
        elif made.revision != self.revision:
            warnings.warn(
                f"the encoder was fitted on revision {self.revision:.12} of {self.model}, and this is "
                f"{made.revision:.12}; if the weights have changed, fit it again",
                stacklevel=5,
            )
        return Vectors(made.vectors)

    def header(self) -> dict[str, Any]:
        folder = Path(self.model).expanduser()
        return vars(self) | {"model": str(folder.resolve()) if folder.is_dir() else self.model}


@dataclass
class Inputs:
    """What a scheme was fitted on. Whatever fitting learns of X itself, and not of its code, is kept here."""

    scheme: BuiltIn
    embedder: Embedder | None
    normalize: bool = False  # scale each vector to unit length
    width: int | None = None  # the number of columns that the scheme is given
    names: list[str] | None = None  # of the columns of X, if they had any
    scores: TableScores | None = None  # if X was a table, which the scheme is given free of units
    first_index: int | None = None  # if X came from an SVMlight file

    def _checked(self, X: Any) -> Samples:
        try:
            return as_samples(X)
        except ValueError:
            if isinstance(X, np.ndarray) and self.scheme.reads_columns:
                check_array(X, ensure_all_finite=False)  # scikit-learn's tools know a fault by its own words
            raise

    def _form(self, samples: Samples, embeds: bool) -> Samples:
        views, wanted = samples.views(), "texts" if embeds else self.scheme.takes
        if wanted not in views:
            remedy = _REMEDIES.get(wanted, f"give {wanted}")
            remedy += f", or fit a scheme of {samples.kind}, such as {schemes_for([samples.kind])[0]}"
            raise ValueError(f"this {self.scheme.name} encoder takes {wanted}, not {samples.kind}; {remedy}")
        form: Any = self.embedder(views[wanted]) if embeds and self.embedder else views[wanted]
        return Vectors(preprocessing.normalize(form.values)) if self.normalize else form

    def learn(self, X: Any) -> Samples:
        """The samples to fit on."""
        samples = self._checked(bare(X))
        if self.scheme.takes == "vectors" and isinstance(samples, Vectors) and analysed_as(X):
            warnings.warn(
                "this frame's columns are coded in their own units, so the widest get most of the bits, and "
                "the code is not the one that analyze and Predictor make of a table; give "
                "columns_as='table' for that one, or columns_as='vectors' if all columns share one unit",
                stacklevel=4,
            )
        self.first_index = X.first_index if isinstance(X, Named) else None
        self.scores = samples.scores if isinstance(samples, DataTable) else None
        form = self._form(samples, self.embedder is not None)
        if self.scheme.reads_columns:
            self.width, self.names = form.dimensions, None if self.embedder else _column_names(X)
        return form

    @property
    def n_columns(self) -> int | None:
        """Of the X that was fitted on, if it had columns."""
        return None if self.embedder else len(self.scores.names) if self.scores else self.width

    def _wrong_width(self, found: int | None, wanted: int | None) -> ValueError:
        return ValueError(
            f"X has {found} features, but Encoder is expecting {wanted} features as input; "
            "give samples like those that it was fitted on"
        )

    def _table(self, given: Any, scores: TableScores) -> Samples:
        """The columns are in the fitted order by now, and take the fitted names."""
        table = _as_table(given)
        if table.dimensions != len(scores.names):
            raise self._wrong_width(table.dimensions, len(scores.names))
        if set(table.names) != set(scores.names):
            table = DataTable(scores.names, table.levels, table.numbers, table.codes)
        _warn_of_respelling(table, scores)
        return scores(table) if self.scheme.takes == "vectors" else scores.aligned(table)

    def read(self, X: Any) -> Samples:
        """Further samples, read as those were, whatever kind they look like alone.

        In place of texts to embed, their vectors will do.
        """
        given = bare(_by_name(X, self.names))
        if self.scores and not Texts.accepts(given):
            return self._form(self._table(given, self.scores), False)
        samples = self._checked(given)
        if isinstance(samples, DataTable):
            if any(samples.levels):
                raise ValueError(
                    "some columns hold text, which the encoder was not fitted on; leave them out"
                )
            samples = as_vectors(samples.numbers)
        form = self._form(samples, self.embedder is not None and "texts" in samples.views())
        if self.width not in (None, form.dimensions):
            raise self._wrong_width(form.dimensions, self.width)
        return form

    @property
    def coordinates(self) -> list[str]:
        """A name for each column that the scheme is given."""
        return (
            self.scores.coordinates
            if self.scores
            else self.names or [f"x{at}" for at in range(self.width or 0)]
        )

    def in_own_units(self, vectors: Floats) -> Floats:
        """Decoded vectors, in which the scores of a table's numbers become numbers again."""
        if scores := self.scores:
            places = {name: at for at, name in enumerate(scores.coordinates)}
            for name, levels, knots, heights in zip(
                scores.names, scores.levels, scores.knots, scores.heights, strict=True
            ):
                if levels is None and len(knots):
                    vectors[:, places[name]] = np.interp(vectors[:, places[name]], heights, knots)
        return vectors

    def reader_options(self) -> dict[str, Any]:
        """What makes `load_batches` read a file's columns as those were read."""
        options: dict[str, Any] = {"width": self.n_columns or self.width, "first_index": self.first_index}
        if self.names or self.scores:
            options |= {"columns_as": "table" if self.scores else "vectors", "columns": self.names}
        return options | {"categories": self.scores.categories} if self.scores and self.names else options

    def state(self) -> Archive:
        header = {
            "normalize": self.normalize,
            "width": self.width,
            "names": self.names,
            "embedding": self.embedder and self.embedder.header(),
        } | ({} if self.first_index is None else {"first_index": self.first_index})
        return (
            Archive(header, {}).holding("table", Archive({}, self.scores.state()))
            if self.scores
            else Archive(header, {})
        )

    @classmethod
    def restore(cls, scheme: BuiltIn, state: Archive) -> Self:
        width, names, model = (state.header[name] for name in ("width", "names", "embedding"))
        embedder = model and Embedder(*as_texts(map(model.get, ("model", "prefix", "revision"))))
        scores = TableScores.restore(state.inner("table").arrays) if "table" in state.header else None
        inputs = cls(scheme, embedder, bool(state.header.get("normalize")), width, names, scores)
        inputs.first_index = state.header.get("first_index")
        require(inputs.first_index in (None, 0, 1), "the first index")
        require(width is None or scheme.reads_columns, "the width")
        require(names is None or len(as_texts(names)) == inputs.n_columns, "the names")
        return inputs


def as_label_array(y: Any, n_samples: int) -> Any:
    """Numbers as numbers, so that they sort by value. Strings stay objects, so that NaN is not "nan"."""
    given = column_or_1d(np.asarray(y, dtype=object), warn=True)
    if len(given) != n_samples:
        raise ValueError(f"there are {n_samples} samples but {len(given)} labels; give one for each")
    return given if any(isinstance(label, str) for label in given) else np.array(given.tolist())


def as_target(y: Any, n_samples: int, reader: str, kind: str | None = None) -> Target:
    """Check the labels to fit on. `reader` is what needs them."""
    if y is None:
        raise ValueError(f"{reader} reads labels, so it requires y to be passed, but the target y is None")
    (target := Target.of(as_label_array(y, n_samples), kind)).require_variety()
    classes_of(target.labels)  # for its limit on their number
    return target
