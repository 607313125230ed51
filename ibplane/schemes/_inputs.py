"""From a caller's X to the form that a scheme takes, in the same way at fitting and ever after."""

import warnings
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

import numpy as np
from sklearn.utils import column_or_1d

from ibplane._files import require
from ibplane._samples import KINDS, Samples, Vectors, as_samples, as_texts
from ibplane._text import embed
from ibplane.schemes._protocol import BuiltIn

_REMEDIES = {"texts": "give one column of texts", "vectors": "name a model to embed them"}


def sized(X: Any) -> tuple[Any, int]:
    """X in a form that can be read twice, and its number of rows."""
    if isinstance(X, str | bytes):
        return X, 1
    if not hasattr(X, "shape") and not isinstance(X, tuple(KINDS)):
        X = np.asarray(X) if hasattr(X, "__array__") else list(X)
    return X, (*X.shape, 1)[0] if hasattr(X, "shape") else len(X)


def _column_names(X: Any) -> list[str] | None:
    names = list(getattr(X, "columns", ()))
    return names if names and all(isinstance(name, str) for name in names) else None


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
    width: int | None = None  # the number of columns that the scheme is given
    names: list[str] | None = None  # theirs, if they had any

    def _form(self, samples: Samples) -> Samples:
        views, wanted = samples.views(), "texts" if self.embedder else self.scheme.takes
        if wanted not in views:
            remedy = _REMEDIES.get(wanted, f"give {wanted}")
            raise ValueError(f"this {self.scheme.name} encoder takes {wanted}, not {samples.kind}; {remedy}")
        return self.embedder(views[wanted]) if self.embedder else views[wanted]

    def learn(self, X: Any) -> Samples:
        """The samples to fit on."""
        form = self._form(as_samples(X))
        if self.scheme.reads_columns:
            self.width, self.names = form.dimensions, None if self.embedder else _column_names(X)
        return form

    def read(self, X: Any) -> Samples:
        """Further samples, which must be like those."""
        form, names = self._form(as_samples(X)), _column_names(X)
        if self.width not in (None, form.dimensions):
            raise ValueError(
                f"X has {form.dimensions} features, but Encoder is expecting {self.width} features as input; "
                f"give {form.kind} like those that it was fitted on"
            )
        if names and self.names and names != self.names:
            raise ValueError(
                "the columns differ from those that the encoder was fitted on; order them as "
                "feature_names_in_"
            )
        return form

    def header(self) -> dict[str, Any]:
        return {
            "width": self.width,
            "names": self.names,
            "embedding": self.embedder and self.embedder.header(),
        }

    @classmethod
    def restore(cls, scheme: BuiltIn, header: dict[str, Any]) -> Self:
        width, names, model = header["width"], header["names"], header["embedding"]
        require(width is None or scheme.reads_columns, "the width")
        require(names is None or len(as_texts(names)) == width, "the names")
        embedder = model and Embedder(*as_texts(map(model.get, ("model", "prefix", "revision"))))
        return cls(scheme, embedder, width, names)


def as_label_array(y: Any) -> Any:
    """Numbers as numbers, so that they sort by value. Strings stay objects, so that NaN is not "nan"."""
    given = column_or_1d(np.asarray(y, dtype=object), warn=True)
    return given if any(isinstance(label, str) for label in given) else np.array(given.tolist())
