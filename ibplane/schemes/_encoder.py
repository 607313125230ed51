"""A built-in scheme at one size, to use and to keep."""

import hashlib
import json
import numbers
import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from os import PathLike
from typing import Any, Literal, Self, get_args

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy import sparse
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.utils import Tags
from sklearn.utils.metaestimators import available_if
from sklearn.utils.validation import check_is_fitted

from ibplane._files import Archive, archive_bytes, checking, read_archive, require, write_file
from ibplane._samples import Samples, TableScores, Target, Texts, as_texts, seed_of
from ibplane._text import NOTHING_RECURS, embed
from ibplane._types import Floats, Longs
from ibplane.datasets import Schema
from ibplane.estimators import Code
from ibplane.schemes._inputs import ColumnsAs, Embedder, Inputs, as_label_array, as_target, read_as, sized
from ibplane.schemes._packing import checked_bytes, n_bytes, pack, unpack
from ibplane.schemes._posterior import Posterior
from ibplane.schemes._protocol import FORMAT, MAX_SIZE, BuiltIn, target_for
from ibplane.schemes._registry import built_in, kind_taken
from ibplane.schemes.vectors._packed_search import search_packed
from ibplane.schemes.vectors._products import MetricName
from ibplane.schemes.vectors._projection import dense
from ibplane.schemes.vectors._quantisers import VectorScheme

Output = Literal["dense", "sparse", "decoded"]


def with_input_tags(tags: Tags, scheme: str, embed: str | None) -> Tags:
    """Tell scikit-learn whether X is a column of strings or a matrix."""
    strings = embed is not None or kind_taken(scheme) == "texts"
    tags.input_tags.string = tags.input_tags.one_d_array = strings
    tags.input_tags.two_d_array = tags.input_tags.sparse = not strings
    return tags


class Encoder(TransformerMixin, BaseEstimator):
    """A built-in scheme at one size, as a scikit-learn transformer of texts, vectors or tables.

    Parameters
    ----------
    scheme : str
        Any built-in name, or ``"faiss:FACTORY"``.
    size : int
        In the scheme's own unit, as in a result or a recommendation. A faiss codec ignores it.
    embed : str, optional
        The sentence-transformers model that gives a scheme of vectors its vectors, so that it takes texts.
        Once fitted, it takes that model's vectors too.
    embed_prefix : str, optional
        What that model wants before each text.
    output : {"dense", "sparse", "decoded"}
        The codes as a uint8 array or as a CSR matrix; or, for a quantiser, the vectors that they decode to.
        Those suit a model better than the centroid indices of `pq`, `rq` or faiss.
    normalize : bool
        Scale each vector to unit length first, as search by cosine does.
    columns_as : {"table", "vectors"}, optional
        Whether each column of X has a unit of its own, or all share one as in an embedding. By default, as in
        the analysis, an array is vectors, and a frame is a table unless its columns are numbered.
    random_state : int, numpy.random.Generator or None
        Decides the scheme's random choices, such as the rotation of `sign` or the rows that fit a codebook.
        An analysis measures the scheme with 0.

    Attributes
    ----------
    stored_bits_ : int
        What one code takes. `pack` rounds it up to whole bytes.
    classes_ : ndarray of shape (n_classes,)
        If the scheme reads labels.
    n_features_in_ : int
        If it was fitted on columns; and `feature_names_in_`, if they had names. The columns of
        later frames are then matched by name.

    Notes
    -----
    A scheme of vectors is given a table's numbers as the normal scores of their ranks, and its categories as
    indicators, as in the analysis. Decoded numbers are in their own units again.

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
    _id: str | None = None  # as its file has it, if it was loaded

    def __init__(
        self,
        scheme: str = "lzw-greedy",
        size: int = 32,
        *,
        embed: str | None = None,
        embed_prefix: str | None = None,
        output: Output = "dense",
        normalize: bool = False,
        columns_as: ColumnsAs | None = None,
        random_state: int | np.random.Generator | None = 0,
    ) -> None:
        self.scheme = scheme
        self.size = size
        self.embed = embed
        self.embed_prefix = embed_prefix
        self.output = output
        self.normalize = normalize
        self.columns_as = columns_as
        self.random_state = random_state

    def __sklearn_tags__(self) -> Tags:
        tags = with_input_tags(super().__sklearn_tags__(), self.scheme, self.embed)
        tags.transformer_tags.preserves_dtype = []
        return tags

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "stored_bits_")

    def _start(self) -> None:
        """Check the parameters, and forget any earlier fit."""
        if not isinstance(self.size, numbers.Integral) or not 1 <= self.size <= MAX_SIZE:
            raise ValueError(f"the size must be a whole number from 1 to {MAX_SIZE:,}, not {self.size!r}")
        for name in ("stored_bits_", "classes_", "n_features_in_", "feature_names_in_", "_id"):
            vars(self).pop(name, None)
        self._size, self._scheme = int(self.size), built_in(self.scheme, [int(self.size)])
        self._check_output()
        if self.normalize and self._scheme.takes != "vectors":
            raise ValueError(f"{self.scheme} takes {self._scheme.takes}, and only vectors can be normalised")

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

    def fit(self, X: Any, y: ArrayLike | None = None) -> Self:
        """Fit the scheme.

        Parameters
        ----------
        X : sequence of n str, data frame, or dense or sparse array of shape (n, d)
        y : array of shape (n,), optional
            Needed if the scheme reads labels.

        Returns
        -------
        Encoder
        """
        named = read_as(X, self.columns_as, self.scheme)
        form = self._learn(named.samples, named.schema)
        self._fit_scheme(form, as_target(y, len(form), self.scheme) if self._scheme.uses_labels else None)
        return self

    def _learn(self, samples: Samples, schema: Schema) -> Samples:
        """Start a fit, and give the samples in the form that the scheme takes."""
        self._start()
        embeds = self.embed is not None and self._scheme.reads_columns
        embedder = Embedder(str(self.embed), self.embed_prefix) if embeds else None
        self._scheme.seed = seed_of(self.random_state)
        self._inputs = Inputs(self._scheme, embedder, schema, bool(self.normalize))
        return self._inputs.learn(samples)

    def _fit_scheme(self, form: Samples, target: Target | None) -> None:
        labels = np.zeros(len(form), np.int64)
        if target is not None and self._scheme.uses_labels:
            target = target_for(self._scheme, target)
            labels, self.classes_ = target.labels, target.classes[np.unique(target.labels)]
        self._scheme.fit(form, labels)
        if not self._scheme.columns(self._size):
            raise ValueError(f"{self.scheme} finds nothing to keep: {NOTHING_RECURS}")
        self._adopt(self._scheme.state(self._size))

    def fit_transform(self, X: Any, y: ArrayLike | None = None) -> Any:
        """`fit`, then `transform` the same samples, which may come from an iterator."""
        X, _ = sized(X)
        return self.fit(X, y).transform(X)

    def _adopt(self, state: Archive) -> None:
        """Keep no more than a file does, so that the codes are the same before and after saving."""
        self._scheme = self._inputs.scheme = built_in(self._scheme.name, [self._size])
        self._scheme.restore(state, self._size)
        if self._inputs.n_columns is not None:
            self.n_features_in_ = self._inputs.n_columns
        if self._inputs.names is not None:
            self.feature_names_in_ = np.array(self._inputs.names, object)
        self._bits = self._scheme.field_bits(self._size)
        self._n_bytes, self.stored_bits_ = n_bytes(self._bits), sum(self._bits)

    def _current_inputs(self) -> Inputs:
        if self._inputs.embedder:  # the model may have moved since
            self._inputs.embedder.model = str(self.embed)
        return self._inputs

    def _read(self, X: Any) -> Samples | None:
        """The samples in the form that the scheme takes, if there are any."""
        check_is_fitted(self)
        X, n_rows = sized(X)
        return self._current_inputs().read(X) if n_rows else None

    def _encode(self, form: Samples) -> Code:
        return self._scheme.encode(form, self._size)

    def _numbers(self, X: Any) -> Any:
        form = self._read(X)
        return np.zeros((0, len(self._bits)), np.uint8) if form is None else self._encode(form).values

    def _checked_bytes(self, packed: Any) -> NDArray[np.uint8]:
        check_is_fitted(self)
        return checked_bytes(packed, self._bits)

    def _unpacked(self, packed: NDArray[np.uint8]) -> Code:
        return self._scheme.code_of(unpack(packed, self._bits), self._size)

    def transform(self, X: Any) -> Any:
        """Code samples, each by itself alone.

        Parameters
        ----------
        X : sequence of n str, data frame, or dense or sparse array of shape (n, d)

        Returns
        -------
        array of shape (n, len(get_feature_names_out()))
            Whole numbers from 0 to 255, unless `output` is "decoded".
        """
        return self._as_output(self._numbers(X))

    def pack(self, X: Any) -> NDArray[np.uint8]:
        """Code samples into the fewest whole bytes.

        Parameters
        ----------
        X : sequence of n str, data frame, or dense or sparse array of shape (n, d)

        Returns
        -------
        uint8 array of shape (n, ceil(stored_bits_ / 8))
        """
        return pack(self._numbers(X), self._bits)

    def unpack(self, packed: Any) -> Any:
        """What `transform` gives for the samples that were packed.

        Parameters
        ----------
        packed : uint8 array of shape (n, n_bytes), or sequence of n bytes
            As `pack` gives them.

        Returns
        -------
        array of shape (n, len(get_feature_names_out()))
        """
        return self._as_output(self._unpacked(self._checked_bytes(packed)).values)

    def search(
        self,
        packed: Any,
        queries: Any,
        k: int = 10,
        *,
        metric: MetricName = "cosine",
        query_prefix: str | None = None,
    ) -> tuple[Floats, Longs]:
        """Find each query's nearest documents from their packed codes, which are never all decoded at once.

        Parameters
        ----------
        packed : uint8 array of shape (n, n_bytes), or sequence of n bytes
            The documents, as `pack` gives them.
        queries : array of shape (m, d), or sequence of m str
            They are not compressed. Texts need `embed`, and get that model's prompt for queries.
        k : int
            How many documents to find for each query; at most n are given.
        metric : {"cosine", "dot", "euclidean"}
        query_prefix : str, optional
            In place of the model's prompt for queries.

        Returns
        -------
        scores, rows : ndarray of shape (m, k)
            Each document's cosine, inner product or distance, and its row in `packed`; nearest first.
        """
        packed, inputs = self._checked_bytes(packed), self._current_inputs()
        embedder = inputs.embedder
        if embedder and Texts.accepts(queries):
            queries = embed(
                as_texts(queries), embedder.model, query_prefix, role="query", document_prefix=embedder.prefix
            ).vectors
        elif getattr(queries, "ndim", 2) == 1:  # one query
            queries = np.atleast_2d(queries)
        elif isinstance(queries, list) and queries and isinstance(queries[0], float):
            queries = [queries]
        queries, n_queries = sized(queries)
        if not n_queries:
            raise ValueError("there are no queries; give some")
        form = replace(inputs, normalize=False).read(queries)
        return search_packed(self._quantiser(), self._size, packed, form.plain(), k, metric)

    def _as_output(self, codes: Any) -> Any:
        self._check_output()
        shape = codes.shape[0], len(self._scheme.columns(self._size))
        if codes.shape != shape:  # one number, which says which column is set
            codes = sparse.csr_matrix((np.ones(shape[0]), codes.ravel(), np.arange(shape[0] + 1)), shape)
        codes = codes.astype(np.uint8, copy=False)
        if self.output == "decoded":
            return self._decoded(codes)
        return (
            sparse.csr_matrix(codes).sorted_indices()
            if self.output == "sparse"
            else np.ascontiguousarray(dense(codes))
        )

    def _decoded(self, X: Any) -> Floats:
        quantiser, given = self._quantiser(), np.asarray(dense(X))
        codes, width = given.astype(np.uint8), len(quantiser.columns(self._size))
        if given.ndim != 2 or given.shape[1] != width or (given != codes).any():
            raise ValueError(f"expected rows of {width} whole numbers from 0 to 255, as transform gives them")
        return self._inputs.in_own_units(quantiser.reconstruct(codes, self._size, self._inputs.width or 0))

    @available_if(lambda self: isinstance(built_in(self.scheme), VectorScheme))
    def inverse_transform(self, X: Any) -> NDArray[Any]:
        """The samples that codes stand for. Only a quantiser has it: any scheme of vectors but `posterior`.

        Parameters
        ----------
        X : array of shape (n, k)
            As `transform` gives it.

        Returns
        -------
        ndarray of shape (n, d)
            In the columns that were fitted on; of objects, if some hold categories. For texts, their vectors.
        """
        check_is_fitted(self)
        vectors = np.array(X, float) if self.output == "decoded" else self._decoded(X)
        if vectors.shape[1:] != (self._inputs.width,):
            raise ValueError(f"expected rows of {self._inputs.width} numbers, as transform gives them")
        return _table_cells(vectors, self._inputs.scores) if self._inputs.scores else vectors

    def get_feature_names_out(self, input_features: ArrayLike | None = None) -> NDArray[np.object_]:
        """What each column stands for: an atom, a cluster's words, or a cell's likeliest class.

        Parameters
        ----------
        input_features : sequence of str, optional
            The names of the columns that were fitted on. They name the decoded columns of an array.

        Returns
        -------
        ndarray of str
        """
        check_is_fitted(self)
        given = None if input_features is None else self._checked_names(input_features)
        names = self._scheme.columns(self._size)
        if self.output == "decoded":
            as_given = self._inputs.n_columns and not self._inputs.scores
            names = given if given and as_given else self._inputs.coordinates
        elif isinstance(self._scheme, Posterior):
            cells = zip(names, self._scheme.beliefs(self._size), strict=True)
            names = [f"{name}: {self.classes_[belief.argmax()]} {belief.max():.0%}" for name, belief in cells]
        return np.array(names, object)

    def _checked_names(self, input_features: ArrayLike) -> list[str]:
        """The messages are those by which scikit-learn's tools know these faults."""
        given = np.asarray(input_features, object).tolist()
        if self._inputs.names is not None:
            # A frame may have had more columns, such as an id, which fitting left out.
            if not set(self._inputs.names) <= {str(name).strip() for name in given}:
                raise ValueError("input_features is not equal to feature_names_in_")
            return self._inputs.names
        if self._inputs.n_columns not in (None, len(given)):
            raise ValueError(
                f"input_features should have length equal to number of features ({self._inputs.n_columns}), "
                f"got {len(given)}"
            )
        return given

    def save(self, path: str | PathLike[str]) -> None:
        """Write the fitted encoder, atomically and without pickle. An embedding model is only named.

        Parameters
        ----------
        path : str or path
        """
        write_encoder(path, self._archive())

    def _archive(self) -> Archive:
        check_is_fitted(self)
        state, inputs = self._scheme.state(self._size), self._current_inputs().state()
        header = {
            "scheme": self._scheme.name,
            "size": self._size,
            "classes": getattr(self, "classes_", None),
            **inputs.header,
        }
        archive = Archive(header | {"state": state.header}, {**inputs.arrays, **state.arrays})
        return Archive(
            {"id": self._id or _id_of(archive), "output": self.output, **archive.header}, archive.arrays
        )

    @classmethod
    def load(cls, path: str | PathLike[str]) -> Self:
        """Read what `save`, `Predictor.save` or `ibplane fit` wrote. Nothing in the file is executed.

        Parameters
        ----------
        path : str or path

        Returns
        -------
        Encoder
            Fitted.
        """
        with reading_encoder(path, cls) as (encoder, _):
            return encoder


def _table_cells(vectors: Floats, scores: TableScores) -> NDArray[Any]:
    """A table's own columns from its decoded coordinates. A missing value is NaN."""
    cells = np.full((len(vectors), len(scores.names)), np.nan, object if scores.categories else float)
    end = 0
    for column, levels, knots, gap in zip(cells.T, scores.levels, scores.knots, scores.gaps, strict=True):
        start, end = end, end + (1 if levels is None else len(knots))
        if levels is None:
            column[:] = vectors[:, start]
        elif len(knots):
            column[:] = np.array(levels, object)[knots.astype(int)[vectors[:, start:end].argmax(axis=1)]]
        if gap:
            column[vectors[:, end] > 0.5] = np.nan
            end += 1
    return cells


def _id_of(archive: Archive) -> str:
    """What packed codes name their encoder by. It is stored, so that it outlives a change of format."""
    digest = hashlib.sha256(json.dumps(archive.header, default=np.ndarray.tolist).encode())
    for name in sorted(archive.arrays):
        digest.update(np.ascontiguousarray(archive.arrays[name]).tobytes())
    return digest.hexdigest()[:16]


def write_encoder(path: str | PathLike[str], archive: Archive) -> None:
    write_file(path, archive_bytes("encoder", FORMAT, archive))


@contextmanager
def reading_encoder(path: str | PathLike[str], kind: type = Encoder) -> Iterator[tuple[Any, Archive]]:
    """A file's encoder, and all that the file holds. Any error inside the block calls the file damaged."""
    archive = read_archive(path, "encoder", FORMAT)
    with checking(path, "encoder"):
        name = archive.header["scheme"]
    built_in(name)  # a missing extra is no damage
    with checking(path, "encoder"):
        header = archive.header
        encoder = kind(name, header["size"], output=header["output"], normalize=bool(header.get("normalize")))
        encoder._start()
        encoder._id = header.get("id") or _id_of(archive)
        require(re.fullmatch("[0-9a-f]{16}", encoder._id), "the id")
        encoder._inputs = inputs = Inputs.restore(encoder._scheme, archive)
        if inputs.scores and encoder._scheme.takes == "vectors":
            encoder.columns_as = "table"
        if inputs.embedder:
            encoder.embed, encoder.embed_prefix = inputs.embedder.model, inputs.embedder.prefix
        if encoder._scheme.uses_labels:
            encoder.classes_ = as_label_array(header["classes"], len(header["classes"]))
        encoder._adopt(Archive(header["state"], archive.arrays))
        require(encoder._scheme.suits(encoder._size, inputs.width), "the width")
        encoder.get_feature_names_out()
        yield encoder, archive
