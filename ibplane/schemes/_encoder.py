"""A built-in scheme at one size, to use and to keep."""

import numbers
from os import PathLike
from typing import Any, Literal, Self, get_args

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy import sparse
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from ibplane._files import Archive, reading_archive, require, write_archive
from ibplane._samples import Target
from ibplane._types import Floats, Longs
from ibplane.classifiers import classes_of
from ibplane.schemes._inputs import Embedder, Inputs, as_label_array, sized
from ibplane.schemes._posterior import Posterior
from ibplane.schemes._protocol import MAX_SIZE, BuiltIn
from ibplane.schemes._registry import built_in
from ibplane.schemes.vectors._projection import dense
from ibplane.schemes.vectors._quantisers import VectorScheme

Output = Literal["dense", "sparse", "decoded"]

FORMAT = 1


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
    _inputs: Inputs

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

    def _labels(self, y: ArrayLike | None, n_samples: int) -> Longs:
        if not self._scheme.uses_labels:
            return np.zeros(n_samples, np.int64)
        if y is None:
            raise ValueError(
                f"{self.scheme} reads labels, so it requires y to be passed, but the target y is None"
            )
        if len(labels := as_label_array(y)) != n_samples:
            raise ValueError(f"there are {n_samples} samples but {len(labels)} labels; give one for each")
        (target := Target.of(labels)).require_variety()
        classes_of(target.labels)  # for its limit on their number
        self.classes_ = target.classes
        return target.labels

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
        X, n_rows = sized(X)
        if not n_rows:
            raise ValueError("there are no samples to fit on; give some")
        embeds = self.embed is not None and self._scheme.reads_columns
        self._inputs = Inputs(self._scheme, Embedder(str(self.embed), self.embed_prefix) if embeds else None)
        samples = self._inputs.learn(X)
        self._scheme.fit(samples, self._labels(y, len(samples)))
        if not self._scheme.columns(self._size):
            raise ValueError(
                f"{self.scheme} finds nothing in the texts, as they are blank or all alike; check them"
            )
        self._adopt(self._scheme.state(self._size))
        return self

    def fit_transform(self, X: Any, y: ArrayLike | None = None) -> Any:
        """`fit`, then `transform` the same samples, which may come from an iterator."""
        X, _ = sized(X)
        return self.fit(X, y).transform(X)

    def _adopt(self, state: Archive) -> None:
        """Keep no more than a file does, so that the codes are the same before and after saving."""
        self._scheme = self._inputs.scheme = built_in(self._scheme.name, [self._size])
        self._scheme.restore(state, self._size)
        if self._inputs.width is not None and not self._inputs.embedder:
            self.n_features_in_ = self._inputs.width
        if self._inputs.names is not None:
            self.feature_names_in_ = np.array(self._inputs.names, object)
        self.stored_bits_ = sum(self._scheme.field_bits(self._size))

    def _current_inputs(self) -> Inputs:
        if self._inputs.embedder:  # the model may have moved since
            self._inputs.embedder.model = str(self.embed)
        return self._inputs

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
        X, n_rows = sized(X)
        if not n_rows:
            codes = np.zeros((0, len(self._scheme.columns(self._size))), np.uint8)
        else:
            codes = self._scheme.encode(self._current_inputs().read(X), self._size).values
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
        return quantiser.reconstruct(codes, self._size, self._inputs.width or 0)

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
                getattr(
                    self, "feature_names_in_", [f"x{column}" for column in range(self._inputs.width or 0)]
                )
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
        state = self._scheme.state(self._size)
        header = {
            "scheme": self._scheme.name,
            "size": self._size,
            "output": self.output,
            "classes": getattr(self, "classes_", None),
            **self._current_inputs().header(),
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
            header = archive.header
            encoder = cls(name, header["size"], output=header["output"])
            encoder._start()
            encoder._inputs = inputs = Inputs.restore(encoder._scheme, header)
            if inputs.embedder:
                encoder.embed, encoder.embed_prefix = inputs.embedder.model, inputs.embedder.prefix
            if encoder._scheme.uses_labels:
                encoder.classes_ = as_label_array(header["classes"])
            encoder._adopt(Archive(header["state"], archive.arrays))
            require(encoder._scheme.suits(encoder._size, inputs.width), "the width")
            encoder.get_feature_names_out()
            return encoder
