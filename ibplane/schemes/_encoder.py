"""A built-in scheme at one size, to use and to keep."""

import numbers
import warnings
from os import PathLike
from pathlib import Path
from typing import Any, Literal, Self, get_args

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy import sparse
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from ibplane._files import Archive, reading_archive, require, write_archive
from ibplane._samples import Texts, Vectors, as_samples, as_texts
from ibplane._text import embed
from ibplane._types import Floats, Longs
from ibplane.classifiers import as_labels, class_indices, classes_of
from ibplane.schemes._posterior import Posterior
from ibplane.schemes._protocol import MAX_SIZE, BuiltIn
from ibplane.schemes._registry import built_in
from ibplane.schemes.vectors._projection import dense
from ibplane.schemes.vectors._quantisers import VectorScheme

Output = Literal["dense", "sparse", "decoded"]

FORMAT = 1


def _column_names(X: Any) -> list[str] | None:
    names = list(getattr(X, "columns", ()))
    return names if names and all(isinstance(name, str) for name in names) else None


def _sized(X: Any) -> tuple[Any, int]:
    """X in a form that can be read twice, and its number of rows."""
    if not hasattr(X, "shape") and not isinstance(X, str | bytes):
        X = np.asarray(X) if hasattr(X, "__array__") else list(X)
    return X, (*X.shape, 1)[0] if hasattr(X, "shape") else 1 if isinstance(X, str | bytes) else len(X)


class Encoder(TransformerMixin, BaseEstimator):
    """A built-in scheme at one size, as a scikit-learn transformer of texts or vectors.

    Parameters
    ----------
    scheme : str
        Any built-in name, or ``"faiss:FACTORY"``.
    size : int
        In the scheme's own unit, as in a result or a recommendation. A faiss codec ignores it.
    embed : str, optional
        The sentence-transformers model that gives a scheme of vectors its vectors, so that it takes texts.
    embed_prefix : str, optional
        What that model wants before each text.
    output : {"dense", "sparse", "decoded"}
        The codes as a uint8 array or as a CSR matrix; or, for a quantiser, the vectors that they decode to.
        Those suit a model better than the centroid indices of `pq`, `rq` or faiss.

    Attributes
    ----------
    stored_bits_ : int
        What one code takes once packed.
    classes_ : ndarray of shape (n_classes,)
        If the scheme reads labels.
    n_features_in_ : int
        If it was fitted on vectors; and `feature_names_in_`, if their columns had names.

    Notes
    -----
    `lzw-posterior` and `posterior` give a column for each cell, of which one is set. Their training samples
    keep the cells of a cross-fitted classifier, so a model that is fitted on those codes is not misled.

    Examples
    --------
    >>> texts, labels = ["win cash", "win a car", "see you", "see me"], ["spam", "spam", "ham", "ham"]
    >>> encoder = Encoder("words-chi2", size=2).fit(texts, labels)
    >>> encoder.get_feature_names_out().tolist(), encoder.transform(["Win now"]).tolist()
    (['win', 'see'], [[1, 0]])
    """

    _scheme: BuiltIn
    _size: int
    _width: int | None  # of the vectors that the scheme takes

    def __init__(
        self,
        scheme: str = "lzw-greedy",
        size: int = 32,
        *,
        embed: str | None = None,
        embed_prefix: str | None = None,
        output: Output = "dense",
    ) -> None:
        self.scheme = scheme
        self.size = size
        self.embed = embed
        self.embed_prefix = embed_prefix
        self.output = output

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.string = tags.input_tags.sparse = True
        tags.transformer_tags.preserves_dtype = []
        return tags

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "stored_bits_")

    def _start(self) -> None:
        """Check the parameters, and forget any earlier fit."""
        if not isinstance(self.size, numbers.Integral) or not 1 <= self.size <= MAX_SIZE:
            raise ValueError(f"the size must be a whole number from 1 to {MAX_SIZE:,}, not {self.size!r}")
        for name in ("stored_bits_", "classes_", "n_features_in_", "feature_names_in_"):
            vars(self).pop(name, None)
        self._size, self._scheme = int(self.size), built_in(self.scheme, [int(self.size)])
        self._embedding: dict[str, str] | None = None
        self._check_output()

    def _check_output(self) -> None:
        if self.output not in get_args(Output):
            raise ValueError(f"output must be 'dense', 'sparse' or 'decoded', not {self.output!r}")
        if self.output == "decoded":
            self._quantiser()

    def _quantiser(self) -> VectorScheme:
        if not isinstance(self._scheme, VectorScheme):
            raise ValueError(
                f"the codes of {self._scheme.name} do not decode to vectors; use them as they are"
            )
        return self._scheme

    def _embedded(self, texts: Texts) -> Vectors:
        known = self._embedding
        made = embed(texts, str(self.embed), self.embed_prefix if known is None else known["prefix"])
        if known is None:
            self._embedding = {"prefix": made.prefix, "revision": made.revision}
        elif made.revision != known["revision"]:
            warnings.warn(
                f"the encoder was fitted on revision {known['revision']:.12} of {self.embed}, and this is "
                f"{made.revision:.12}; if the weights have changed, fit it again",
                stacklevel=4,
            )
        return Vectors(made.vectors)

    def _samples(self, X: Any) -> Texts | Vectors:
        embeds = self.embed is not None and self._scheme.takes == "vectors"
        wanted, samples = "texts" if embeds else self._scheme.takes, as_samples(X)
        if samples.kind != wanted:
            remedy = "name a model to embed them" if wanted == "vectors" else "give one column of texts"
            raise ValueError(f"this {self._scheme.name} encoder takes {wanted}, not {samples.kind}; {remedy}")
        return self._embedded(as_texts(samples)) if embeds and isinstance(samples, Texts) else samples

    def _labels(self, y: ArrayLike | None, n_samples: int) -> Longs:
        if not self._scheme.uses_labels:
            return np.zeros(n_samples, np.int64)
        if y is None:
            raise ValueError(
                f"{self.scheme} reads labels, so it requires y to be passed, but the target y is None"
            )
        self.classes_ = classes_of(labels := as_labels(y, n_samples))
        return class_indices(labels, self.classes_)

    def fit(self, X: Any, y: ArrayLike | None = None) -> Self:
        """Fit the scheme.

        Parameters
        ----------
        X : sequence of n str, or dense or sparse array of shape (n, d)
        y : array of shape (n,), optional
            Needed if the scheme reads labels.

        Returns
        -------
        Encoder
        """
        self._start()
        X, n_rows = _sized(X)
        if not n_rows:
            raise ValueError("there are no samples to fit on; give some")
        samples = self._samples(X)
        self._scheme.fit(samples, self._labels(y, len(samples)))
        if not self._scheme.columns(self._size):
            raise ValueError(
                f"{self.scheme} finds nothing in the texts, as they are blank or all alike; check them"
            )
        self._width = samples.values.shape[1] if isinstance(samples, Vectors) else None
        self._adopt(self._scheme.state(self._size), _column_names(X))
        return self

    def fit_transform(self, X: Any, y: ArrayLike | None = None) -> Any:
        """`fit`, then `transform` the same samples, which may come from an iterator."""
        X, _ = _sized(X)
        return self.fit(X, y).transform(X)

    def _adopt(self, state: Archive, names: list[str] | None) -> None:
        """Keep no more than a file does, so that the codes are the same before and after saving."""
        self._scheme = built_in(self._scheme.name, [self._size])
        self._scheme.restore(state, self._size)
        trial = Texts([""]) if self._width is None else Vectors(sparse.csr_matrix((1, self._width)))
        if self._width is not None and self._embedding is None:
            self.n_features_in_ = self._width
            if names is not None:
                self.feature_names_in_ = np.array(names, object)
        self.stored_bits_ = int(self._scheme.encode(trial, self._size).stored_bits or 0)

    def _checked(self, X: Any) -> Texts | Vectors:
        samples, names = self._samples(X), _column_names(X)
        if isinstance(samples, Vectors) and (width := samples.values.shape[1]) != self._width:
            raise ValueError(
                f"X has {width} features, but Encoder is expecting {self._width} features as input; "
                "give vectors like those that it was fitted on"
            )
        if names is not None and names != list(getattr(self, "feature_names_in_", names)):
            raise ValueError(
                "the columns differ from those that the encoder was fitted on; order them as "
                "feature_names_in_"
            )
        return samples

    def transform(self, X: Any) -> Any:
        """Code samples, each by itself alone.

        Parameters
        ----------
        X : sequence of n str, or dense or sparse array of shape (n, d)

        Returns
        -------
        array of shape (n, len(get_feature_names_out()))
            Whole numbers from 0 to 255, unless `output` is "decoded".
        """
        check_is_fitted(self)
        self._check_output()
        X, n_rows = _sized(X)
        if not n_rows:
            codes = np.zeros((0, len(self._scheme.columns(self._size))), np.uint8)
        else:
            codes = self._scheme.encode(self._checked(X), self._size).values
        if codes.ndim == 1:
            shape = len(codes), len(self._scheme.columns(self._size))
            codes = sparse.csr_matrix((np.ones(len(codes)), codes, np.arange(len(codes) + 1)), shape)
        codes = codes.astype(np.uint8, copy=False)
        if self.output == "decoded":
            return self.inverse_transform(codes)
        return (
            sparse.csr_matrix(codes).sorted_indices()
            if self.output == "sparse"
            else np.ascontiguousarray(dense(codes))
        )

    def inverse_transform(self, X: Any) -> Floats:
        """Decode the codes of a quantiser: any scheme of vectors but `posterior`.

        Parameters
        ----------
        X : whole numbers of shape (n, k)
            As `transform` gives them.

        Returns
        -------
        ndarray of shape (n, d)
        """
        check_is_fitted(self)
        quantiser, given = self._quantiser(), np.asarray(dense(X))
        width = len(quantiser.columns(self._size))
        if given.ndim != 2 or given.shape[1] != width or (given != (codes := given.astype(np.uint8))).any():
            raise ValueError(f"expected rows of {width} whole numbers from 0 to 255, as transform gives them")
        return quantiser.reconstruct(codes, self._size, self._width or 0)

    def get_feature_names_out(self, input_features: object = None) -> NDArray[np.object_]:
        """What each column stands for: an atom, a cluster's words, or a cell's likeliest class.

        Parameters
        ----------
        input_features
            Not used.

        Returns
        -------
        ndarray of str
        """
        check_is_fitted(self)
        names = self._scheme.columns(self._size)
        if self.output == "decoded":
            names = list(
                getattr(self, "feature_names_in_", [f"x{column}" for column in range(self._width or 0)])
            )
        elif isinstance(self._scheme, Posterior):
            cells = zip(names, self._scheme.beliefs(self._size), strict=True)
            names = [f"{name}: {self.classes_[belief.argmax()]} {belief.max():.0%}" for name, belief in cells]
        return np.array(names, object)

    def save(self, path: str | PathLike[str]) -> None:
        """Write the fitted encoder, atomically and without pickle. An embedding model is only named.

        Parameters
        ----------
        path : str or path
        """
        check_is_fitted(self)
        state, model = self._scheme.state(self._size), str(self.embed)
        model = str(folder.resolve()) if (folder := Path(model).expanduser()).is_dir() else model
        header = {
            "scheme": self._scheme.name,
            "size": self._size,
            "output": self.output,
            "classes": getattr(self, "classes_", None),
            "width": self._width,
            "names": getattr(self, "feature_names_in_", None),
            "embedding": self._embedding and {"model": model, **self._embedding},
        }
        write_archive(path, "encoder", FORMAT, Archive(header | {"state": state.header}, state.arrays))

    @classmethod
    def load(cls, path: str | PathLike[str]) -> Self:
        """Read what `save` or `ibplane fit` wrote. Nothing in the file is executed.

        Parameters
        ----------
        path : str or path

        Returns
        -------
        Encoder
            Fitted.
        """
        with reading_archive(path, "encoder", FORMAT) as archive:
            name = archive.header["scheme"]
        built_in(name)  # a missing extra is no damage
        with reading_archive(path, "encoder", FORMAT) as archive:
            header, embedding = archive.header, archive.header["embedding"]
            encoder = cls(name, header["size"], output=header["output"])
            encoder._start()
            encoder._width, names = header["width"], header["names"]
            require((encoder._width is None) == (encoder._scheme.takes == "texts"), "the width")
            require(names is None or len(as_texts(names)) == encoder._width, "the names")
            if embedding is not None:
                encoder.embed, encoder.embed_prefix, revision = as_texts(
                    map(embedding.get, ("model", "prefix", "revision"))
                )
                encoder._embedding = {"prefix": encoder.embed_prefix, "revision": revision}
            if encoder._scheme.uses_labels:
                encoder.classes_ = as_labels(header["classes"], len(header["classes"]))
            encoder._adopt(Archive(header["state"], archive.arrays), names)
            encoder.get_feature_names_out()
            return encoder
