"""From a caller's X to the form that a scheme takes, in the same way at fitting and ever after."""

import warnings
from collections import Counter
from collections.abc import Mapping
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any, Literal, Self

import cattrs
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
    is_frame,
    reads_as_table,
    usual_spellings,
)
from ibplane._text import default_prompt, embed
from ibplane._types import Floats
from ibplane.classifiers import classes_of
from ibplane.datasets import Schema, read_frame
from ibplane.schemes._protocol import BuiltIn
from ibplane.schemes._registry import kind_taken, schemes_for

ColumnsAs = Literal["table", "vectors"]

_converter = cattrs.Converter(detailed_validation=False)
_REMEDIES = {"texts": "give one column of texts", "vectors": "name a model to embed them"}


@dataclass(frozen=True)
class Named:
    """Samples with what the reader decided of their columns."""

    samples: Samples
    schema: Schema
    groups: Any = None
    times: Any = None


def sized(X: Any) -> tuple[Any, int]:
    """X in a form that can be read twice, and its number of rows."""
    if isinstance(X, str | bytes):
        return X, 1
    if hasattr(X, "shape"):
        return X, (*X.shape, 1)[0]
    if any(isinstance(X, kind) for kind in KINDS):
        return X, len(X)
    rows = np.asarray(X) if hasattr(X, "__array__") else list(X)
    if isinstance(X, Mapping) or isinstance(next(iter(rows), None), Mapping):
        raise ValueError("X is made of dicts; give its rows as a data frame, such as pandas.DataFrame(rows)")
    return rows, len(rows)


def _checked(X: Any, scheme: str) -> Samples:
    try:
        return as_samples(X)
    except ValueError:
        if isinstance(X, np.ndarray) and kind_taken(scheme) != "texts":
            check_array(X, ensure_all_finite=False)  # scikit-learn's tools know a fault by its own words
        raise


def read_as(
    X: Any, columns_as: str | None, scheme: str, y: Any = None, groups: Any = None, times: Any = None
) -> Named:
    """Every row of X as an analysis reads it, or as a table if the scheme takes nothing else.

    An array in unlike units is taken for a table only if it has labels `y`.
    """
    if columns_as not in (None, "table", "vectors"):
        raise ValueError(f"columns_as must be 'table' or 'vectors', not {columns_as!r}")
    may_have_units = columns_as is None and y is not None and not isinstance(X, Named)
    X, schema = (X.samples, X.schema) if isinstance(X, Named) else (X, Schema())
    X, n_rows = sized(X)
    if not n_rows:
        raise ValueError("there are no samples to fit on; give some")
    as_table = columns_as == "table" or (kind_taken(scheme) == DataTable.kind and not Texts.accepts(X))
    if not is_frame(X) and not as_table:
        X = as_vectors(X) if columns_as == "vectors" else _checked(X, scheme)
        as_table = may_have_units and isinstance(X, Vectors) and reads_as_table(X.values)
    if is_frame(X) or (as_table and not isinstance(X, DataTable)):
        labels, columns_as = y if is_frame(X) else None, "table" if as_table else columns_as
        rows = read_frame(X, labels, groups, times, columns_as=columns_as, schema=schema)
        return Named(rows.samples(), rows.schema, rows.groups, rows.times)
    if groups is None and times is None:
        return Named(X, schema)
    rows = read_frame(X, None, groups, times)
    return Named(X, schema, rows.groups, rows.times)


@dataclass
class Embedder:
    """A pretrained model that makes vectors of texts. Its first use settles the prefix and the revision."""

    model: str
    prefix: str | None
    revision: str | None = None
    literal: bool = True  # Up to format 2, an empty prefix meant the model's default prompt.

    def __call__(self, texts: Any) -> Vectors:
        made = embed(
            texts, self.model, self.prefix if self.literal or self.prefix else default_prompt(self.model)
        )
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
    schema: Schema  # how the columns of X were read
    normalize: bool  # scale each vector to unit length
    width: int | None = None  # the number of columns that the scheme is given
    scores: TableScores | None = None  # if X was a table, which the scheme is given free of units

    def _form(self, samples: Samples, embeds: bool) -> Samples:
        views, wanted = samples.views(), "texts" if embeds else self.scheme.takes
        if wanted not in views:
            remedy = _REMEDIES.get(wanted, f"give {wanted}")
            remedy += f", or fit a scheme of {samples.kind}, such as {schemes_for([samples.kind])[0]}"
            raise ValueError(f"this {self.scheme.name} encoder takes {wanted}, not {samples.kind}; {remedy}")
        form: Any = self.embedder(views[wanted]) if embeds and self.embedder else views[wanted]
        return Vectors(preprocessing.normalize(form.values)) if self.normalize else form

    def learn(self, samples: Samples) -> Samples:
        """The samples to fit on."""
        if self.normalize and isinstance(samples, DataTable):  # Only vectors have a length.
            samples, self.schema = _as_vectors(samples), replace(self.schema, tabular=False)
        self.scores = samples.scores if isinstance(samples, DataTable) else None
        form = self._form(samples, self.embedder is not None)
        if self.scheme.reads_columns:
            self.width = form.dimensions
        self._complete_schema()
        return form

    def _complete_schema(self, names: list[str] | None = None) -> None:
        """Older files, and samples that were typed elsewhere, give only the columns' names and categories."""
        if self.embedder or not self.scheme.reads_columns:
            # The place of an unnamed text says nothing of other files. There the likeliest text is read.
            texts = tuple(title for title in self.schema.texts if not title.startswith("column "))
            self.schema = Schema(texts=texts or ("text",))
        elif not self.schema.types:
            known = (
                Schema.of(self.scores.names, self.scores.categories)
                if self.scores
                else Schema.of(names or ())
            )
            self.schema = replace(
                self.schema, types=known.types, named=bool(names), tabular=bool(self.scores)
            )
        self.schema = replace(self.schema, width=self.n_columns or self.width)

    @property
    def names(self) -> list[str] | None:
        """Of the columns that were fitted on, if they had any."""
        return list(self.schema.types) if self.schema.named else None

    @property
    def n_columns(self) -> int | None:
        """Of the X that was fitted on, if it had columns."""
        return None if self.embedder else len(self.scores.names) if self.scores else self.width

    def _check_width(self, found: int | None, wanted: int | None) -> None:
        if wanted not in (None, found):
            raise ValueError(
                f"X has {found} features, but Encoder is expecting {wanted} features as input; "
                "give samples like those that it was fitted on"
            )

    def read(self, X: Any) -> Samples:
        """Further samples, read as those were, whatever kind they look like alone.

        In place of texts to embed, their vectors will do.
        """
        if is_frame(X) or (self.scores and not isinstance(X, DataTable) and not Texts.accepts(X)):
            if not is_frame(X):
                self._check_width(
                    X.dimensions if isinstance(X, Vectors) else DataTable.of(X[:1]).dimensions, self.n_columns
                )
            X = read_frame(X, schema=self.schema).samples()
        samples = _checked(X, self.scheme.name)
        if isinstance(samples, DataTable) and self.scores:
            samples = self.scores(samples) if self.scheme.takes == "vectors" else self.scores.aligned(samples)
        elif isinstance(samples, DataTable):
            samples = _as_vectors(samples)
        form = self._form(samples, self.embedder is not None and "texts" in samples.views())
        self._check_width(form.dimensions, self.width)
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

    def state(self) -> Archive:
        schema = asdict(self.schema)
        header = {
            "normalize": self.normalize,
            "width": self.width,
            "embedding": self.embedder and self.embedder.header(),
            "schema": schema | {"types": list(schema["types"].items())},  # a list, since their order counts
        }
        archive = Archive(header, {})
        return archive.holding("table", Archive({}, self.scores.state())) if self.scores else archive

    @classmethod
    def restore(cls, scheme: BuiltIn, state: Archive) -> Self:
        header, model = state.header, state.header["embedding"]
        embedder = _converter.structure({"literal": False} | model, Embedder) if model else None
        scores = TableScores.restore(state.inner("table").arrays) if "table" in header else None
        stored = header.get("schema", {"types": [], "first_index": header.get("first_index")})
        schema = _converter.structure(stored | {"types": dict(stored["types"])}, Schema)
        inputs = cls(scheme, embedder, schema, bool(header.get("normalize")), header["width"], scores)
        inputs._complete_schema(header.get("names"))
        require(schema.first_index in (None, 0, 1), "the first index")
        require(inputs.width is None or scheme.reads_columns, "the width")
        require(inputs.names is None or len(as_texts(inputs.names)) == inputs.n_columns, "the names")
        return inputs


def _as_vectors(table: DataTable) -> Vectors:
    if any(table.levels):
        raise ValueError("some columns hold text, which this encoder does not take; leave them out")
    return as_vectors(table.numbers)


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
    labels = as_label_array(y, n_samples)
    if all(isinstance(label, str) for label in labels) and kind != "number":
        usual = usual_spellings(Counter(labels.tolist()))
        labels = np.array([usual[label] for label in labels], object)
    target = Target.of(labels, kind)
    target.require_variety()
    classes_of(target.labels)  # for its limit on their number
    return target
