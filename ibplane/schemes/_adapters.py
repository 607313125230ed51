"""The user's own representations as schemes."""

import copy
from collections.abc import Mapping, Sequence
from typing import Any, Self, get_args

import numpy as np
from scipy import sparse

from ibplane._samples import Samples, Vectors, as_samples, as_vectors, is_frame
from ibplane._types import Longs
from ibplane.datasets import Corpus, read_frame
from ibplane.estimators import as_codes
from ibplane.schemes._protocol import SIZES
from ibplane.schemes._vectors_or_code import ReadAs, holds_vectors
from ibplane.schemes.vectors._quantisers import MOST_BITS
from ibplane.schemes.vectors._rq import Residual
from ibplane.schemes.vectors._scalar import Scalar


def _as_matrix(values: Any) -> Any:
    return sparse.csr_matrix(values) if sparse.issparse(values) else np.asarray(values)


def _as_rows(matrix: Any) -> Vectors:
    return as_vectors(matrix.reshape(matrix.shape[0], -1))


def _listed(samples: Any) -> Any:
    return samples if hasattr(samples, "shape") else list(samples)


def _read(X: Any) -> Samples:
    return read_frame(X, groups="none", times="none").samples() if is_frame(X) else as_samples(X)


class _Representation:
    """A code is one point as it stands; vectors are quantised to growing sizes."""

    size_unit = "bits"

    def __init__(self, name: str, sizes: Sequence[int] | None, read_as: ReadAs) -> None:
        if read_as not in get_args(ReadAs):
            raise ValueError(f"read_as must be 'auto', 'vectors' or 'code', not {read_as!r}")
        self.name, self.read_as, self._bits = name, read_as, sizes
        self.sizes: Sequence[int] = Residual(sizes).sizes
        self.warnings: list[str] = []
        self._last: tuple[Any, Any] = None, None

    def _matrix(self, samples: Any) -> Any:
        raise NotImplementedError

    def _fit_quantiser(self, matrix: Any, quantised: bool) -> None:
        self._quantiser, self._last = None, (None, None)
        self.sizes, self.size_unit = (1,), "code"
        if quantised:
            self._quantiser = Residual(self._bits)
            self._quantiser.fit(_as_rows(matrix), np.zeros(0, np.int64))
            self.sizes, self.size_unit = self._quantiser.sizes, "bits"

    def _code(self, samples: Any, bits: int) -> Any:
        if self._quantiser is None:
            return self._matrix(samples)
        if (
            self._last[0] is not samples or bits == self.sizes[0]
        ):  # the same samples come for each size in turn
            self._last = samples, _as_rows(self._matrix(samples))
        return self._quantiser.encode(self._last[1], bits)


class TransformerScheme(_Representation):
    """A scikit-learn transformer of texts or vectors as a scheme. It is cloned and refitted in every fold.

    Parameters
    ----------
    transformer
        Has `fit(samples, labels)` and `transform(samples)`.
    name : str, optional
        By default the transformer's class name.
    size_parameter : str, optional
        The parameter that each size is given to, such as ``"max_features"``. Continuous output is then kept
        at a byte a coordinate. Without it, vectors are quantised by `rq`, and a size is a number of bits,
        while a code is a single point.
    sizes : sequence of int, optional
        By default 2 to 1,024, or those of `rq`.
    read_as : {"auto", "vectors", "code"}
        What the output is, as in `PrecomputedScheme`.

    Examples
    --------
    >>> from sklearn.decomposition import PCA
    >>> X = np.random.default_rng(0).normal(size=(100, 6))
    >>> scheme = TransformerScheme(PCA(), size_parameter="n_components", sizes=[1, 3])
    >>> scheme.fit(X, np.arange(100) % 2)
    >>> scheme.encode(X, 3).stored_bits
    24
    """

    def __init__(
        self,
        transformer: Any,
        *,
        name: str | None = None,
        size_parameter: str | None = None,
        sizes: Sequence[int] | None = None,
        read_as: ReadAs = "auto",
    ) -> None:
        super().__init__(name or type(transformer).__name__, sizes, read_as)
        self.transformer, self.size_parameter = transformer, size_parameter
        if size_parameter and sizes is None:
            self.sizes = SIZES

    def fit(self, X: Any, labels: Longs) -> None:
        """Fit clones of the transformer, as in `Scheme.fit`."""
        from sklearn.base import clone

        if self.size_parameter is None:
            self._fitted = clone(self.transformer, safe=False)
            self._fitted.fit(_listed(X), labels)
            quantised, self.warnings = holds_vectors(matrix := self._matrix(X), self.read_as, self.name)
            self._fit_quantiser(matrix, quantised)
            return
        self.size_unit, self._by_size, self._rounding = self.size_parameter, {}, {}
        for size in self.sizes:
            self._by_size[size] = clone(self.transformer).set_params(**{self.size_parameter: size})
            self._by_size[size].fit(_listed(X), labels)
            matrix = _as_matrix(self._by_size[size].transform(_listed(X)))
            if holds_vectors(matrix, self.read_as, self.name)[0]:
                self._rounding[size] = Scalar([MOST_BITS])
                self._rounding[size].fit(_as_rows(matrix), labels)

    def _matrix(self, samples: Any) -> Any:
        return _as_matrix(self._fitted.transform(_listed(samples)))

    def encode(self, X: Any, size: int) -> Any:
        """The codes of samples at one size, as in `Scheme.encode`."""
        if self.size_parameter is None:
            return self._code(X, size)
        output = self._by_size[size].transform(_listed(X))
        if size not in self._rounding:
            return output
        return self._rounding[size].encode(_as_rows(_as_matrix(output)), MOST_BITS)


class PrecomputedScheme(_Representation):
    """Codes or embeddings that were computed elsewhere, without the labels of these samples.

    Parameters
    ----------
    X : sequence of n str, or array of shape (n, d)
        The samples that are analysed, in the order of the rows of `values`.
    values : array of shape (n,) or (n, k), or a mapping from sizes to such arrays
        Vectors, which `rq`, fitted on the training rows, turns into codes; or a code, which is a single
        point; or a code for each size.
    name : str
    sizes : sequence of int, optional
        The quantiser's sizes in bits; by default those of `rq`.
    read_as : {"auto", "vectors", "code"}
        "auto" takes fractions for vectors, and so whole numbers that are spread like rounded measurements,
        as in int8 embeddings. Other whole numbers are a code.

    Attributes
    ----------
    warnings : list of str
        Says so if "auto" had to guess. The analysis copies it into the result.

    Examples
    --------
    >>> scheme = PrecomputedScheme(["red", "green", "blue"], {2: [0, 1, 1], 3: [0, 1, 2]})
    >>> scheme.sizes, scheme.encode(["blue", "red"], 3).tolist()
    ([2, 3], [2, 0])
    """

    def __init__(
        self,
        X: Any,
        values: Any,
        *,
        name: str = "precomputed",
        sizes: Sequence[int] | None = None,
        read_as: ReadAs = "auto",
    ) -> None:
        super().__init__(name, sizes, read_as)
        self._sized, self._holds_vectors = isinstance(values, Mapping), False
        self._values = {
            size: _as_matrix(one) for size, one in (values if self._sized else {1: values}).items()
        }
        if self._sized:
            self.sizes, self.size_unit = sorted(self._values), "size"
        self._row: dict[Any, int] = {}
        samples = _read(X)
        self.takes = samples.kind
        first = [self._row.setdefault(key, row) for row, key in enumerate(samples.keys())]
        for matrix in self._values.values():
            if matrix.ndim not in (1, 2) or matrix.shape[0] != len(first):
                raise ValueError(
                    f"{name} has shape {matrix.shape}; it needs one row for each of {len(first):,} "
                    f"{samples.kind}"
                )
            if not self._sized:
                self._holds_vectors, self.warnings = holds_vectors(matrix, read_as, name)
            if not self._holds_vectors:
                ids = as_codes(matrix).ids
                if len(differing := np.flatnonzero(ids != ids[first])):
                    raise ValueError(
                        f"{name} gives rows {first[differing[0]] + 1} and {differing[0] + 1} different codes "
                        f"though their {samples.kind} are equal; check that its rows are in the data's order"
                    )

    def __deepcopy__(self, memo: dict[int, Any]) -> Self:
        return copy.copy(self)  # folds only read the arrays, so they share them

    def _rows(self, X: Any) -> list[int]:
        keys = _read(X).keys()
        if not self._row.keys() >= set(keys):
            raise ValueError(
                f"some {self.takes} have no precomputed row; give the {self.takes} that are analysed"
            )
        return [self._row[key] for key in keys]

    def _for_corpus(self, frame: Any, corpus: Corpus) -> Self:
        """The same codes for the corpus that was made of a frame, which may lack some columns and rows."""
        rows, samples, twin = self._rows(frame), corpus.samples(), copy.copy(self)
        kept = [rows[at] for at in corpus.positions or range(len(rows))]
        twin._row, twin.takes = dict(zip(samples.keys(), kept, strict=True)), samples.kind
        return twin

    def _matrix(self, samples: Any, size: int = 1) -> Any:
        return self._values[size][self._rows(samples)]

    def fit(self, X: Any, labels: Longs) -> None:
        """Fit the quantiser, if there are vectors, as in `Scheme.fit`."""
        if not self._sized:
            self._fit_quantiser(self._matrix(X), self._holds_vectors)

    def encode(self, X: Any, size: int) -> Any:
        """The codes of samples at one size, as in `Scheme.encode`."""
        return self._matrix(X, size) if self._sized else self._code(X, size)
