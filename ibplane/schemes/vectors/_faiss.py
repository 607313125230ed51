"""Any faiss codec, named by its factory string."""

import re
import warnings
from collections.abc import Iterator
from typing import Any

import numpy as np

from ibplane._files import Archive, require
from ibplane._samples import Vectors
from ibplane._types import Longs, Singles
from ibplane.estimators import Code
from ibplane.schemes.vectors._faiss_decoding import decode
from ibplane.schemes.vectors._faiss_index import (
    PREFIX as PREFIX,
    enough_rows,
    parts_of,
    train,
    untrained,
    using_faiss,
)
from ibplane.schemes.vectors._projection import dense, sample_of
from ibplane.schemes.vectors._quantisers import Bytes, VectorScheme

# The attributes that hold a faiss object's trained numbers.
_TABLES = (
    *("A", "b", "mean", "centroids", "trained", "center", "thresholds", "codes"),
    *("codebooks", "centroid_norms", "codebook_cross_products", "norm_tabs"),
)
_BLOCK = 256  # rows; every block is padded to this, so that a row's arithmetic is the same in any batch
# Witnesses are a few vectors that are saved with their codes. Loading encodes them again, to check that the
# installed faiss still gives the same codes.
_WITNESSES = 8
_NUDGE = 1e-4  # of the witnesses' spread: far more than two machines' rounding differs by


class Faiss(VectorScheme):
    """The bytes that an index would store for each vector. Its one size is 1."""

    size_unit = "code"
    default_sizes = (1,)

    def __init__(self, name: str) -> None:
        super().__init__()
        self.name = self.family = name
        with using_faiss(name) as faiss:
            try:
                faiss.index_factory(1, name.removeprefix(PREFIX).replace(" ", ""))
            except RuntimeError as error:  # any other error may be due to the made-up width of 1
                if "parse" in str(error):
                    raise

    def check(self, vectors: Vectors) -> None:
        """Refuse a codec that does not suit these vectors, before any work."""
        with using_faiss(self.name) as faiss:
            self._untrained(faiss, vectors.values.shape[1])

    def _untrained(self, faiss: Any, width: int) -> tuple[Any, int]:
        """The index, and the fewest rows that it can be trained on."""
        if "+" in self.name:
            raise ValueError(
                f"faiss cannot give the codes of {self.name}; use Refine, as in IVF64,PQ8,Refine(PQ16)"
            )
        # A fast-scan index has the codes of its plain form, but faiss cannot decode those of every one.
        index, rows = untrained(faiss, re.sub(r"fsr?(_\d+)?", "", self.name), width, faiss.METRIC_L2)
        for _, part in parts_of(faiss, index):
            if isinstance(part, faiss.IndexIVFPQ) and re.search(r"fs(?!r)", self.name):
                part.by_residual = False
        return index, rows

    def fit(self, vectors: Vectors, labels: Longs) -> None:
        with using_faiss(self.name) as faiss:
            self.index, rows = self._untrained(faiss, vectors.values.shape[1])
            # Few vectors are all used, in their order, so that this is the index that the user would train.
            chosen = (
                vectors.values
                if len(vectors) <= enough_rows(rows)
                else sample_of(vectors, self.seed, 40 * rows)
            )
            train(self.name, self.index, rows, sample := np.asarray(dense(chosen), np.float32))
        noise = np.random.default_rng(0).standard_normal((_WITNESSES, sample.shape[1]), np.float32)
        self.witnesses: Singles = sample.mean(axis=0) + sample.std(axis=0) * noise

    def encode(self, vectors: Vectors, size: int) -> Code:
        with using_faiss(self.name):
            codes = np.empty((len(vectors), self.index.sa_code_size()), np.uint8)
            for first in range(0, len(codes), _BLOCK):
                rows = dense(vectors.values[first : first + _BLOCK])
                block = np.zeros((_BLOCK, self.index.d), np.float32)
                block[: len(rows)] = rows
                codes[first : first + _BLOCK] = self.index.sa_encode(block)[: len(rows)]
        return self.code_of(codes, size)

    def code_of(self, numbers: Bytes, size: int) -> Code:
        with using_faiss(self.name) as faiss:
            # A leading transform, such as PCA, is not undone: a probe can read the transformed coordinates.
            decoded = decode(faiss, self.index.index if hasattr(self.index, "chain") else self.index, numbers)
        return Code(numbers, np.nan_to_num(decoded, copy=False, posinf=0, neginf=0), 8 * numbers.shape[1])

    def reconstruct(self, codes: Bytes, size: int, n_columns: int) -> Singles:
        with using_faiss(self.name) as faiss:
            return decode(faiss, self.index, codes)

    def columns(self, size: int) -> list[str]:
        return [f"byte{column}" for column in range(self.index.sa_code_size())]

    def suits(self, size: int, width: int | None) -> bool:
        return self.index.d == width

    def _tables(self, faiss: Any) -> Iterator[tuple[str, Any]]:
        """What training sets, as arrays that share the index's memory."""
        for path, part in parts_of(faiss, self.index):
            for name in _TABLES:
                table: Any = getattr(part, name, None)
                if hasattr(table, "size") and table.size():
                    array = faiss.rev_swig_ptr(table.data(), table.size())
                    yield f"{path}.{name}", array.view(np.float32)

    def _norm_ranges(self, faiss: Any) -> Iterator[tuple[str, Any]]:
        """The quantisers that also store a vector's norm, on levels within a range that training sets."""
        for path, part in parts_of(faiss, self.index):
            if isinstance(part, faiss.AdditiveQuantizer) and part.search_type in (
                part.ST_norm_qint8,
                part.ST_norm_qint4,
            ):
                yield f"{path}.norm_range", part

    def state(self, size: int) -> Archive:
        """Plain arrays. faiss's own file format is not used, as faiss does not check the files it reads."""
        with using_faiss(self.name) as faiss:
            arrays = {name: table.copy() for name, table in self._tables(faiss)}
            for name, part in self._norm_ranges(faiss):
                arrays[name] = np.array([part.norm_min, part.norm_max], np.float32)
        expected = self.encode(Vectors(self.witnesses), size).values
        return Archive({}, arrays | {"witnesses": self.witnesses, "witness_codes": expected})

    def restore(self, state: Archive, size: int) -> None:
        """Train briefly on noise, so that faiss itself sets every length, then fill in the saved numbers."""
        self.witnesses, whole = state.array("witnesses", np.float32, _WITNESSES, None), True
        with using_faiss(self.name) as faiss:
            self.index, rows = self._untrained(faiss, self.witnesses.shape[1])
            for _, part in parts_of(faiss, self.index):
                for rounds in ("niter", "niter_pq_0", "train_iters"):
                    if hasattr(owner := getattr(part, "cp", part), rounds):
                        setattr(owner, rounds, 1)
            self.index.train(np.random.default_rng(0).standard_normal((2 * rows, self.index.d), np.float32))
            for name, table in self._tables(faiss):
                table[:] = state.array(name, np.float32, len(table))
            for _, part in parts_of(faiss, self.index):
                if hasattr(part, "qnorm"):  # which also keeps the levels of a norm in sorted order
                    part.qnorm.update_permutation()
            for name, part in self._norm_ranges(faiss):
                if whole := name in state.arrays:
                    part.norm_min, part.norm_max = state.array(name, np.float32, 2).tolist()
        if whole:
            self._check_witnesses(state, size)
        else:
            warnings.warn(
                f"this {self.name} file, of format 1, lacks the range of norms. Its codes are as they were, "
                "but their norms are not faiss's; to search them with faiss, fit it again",
                stacklevel=2,
            )

    def _check_witnesses(self, state: Archive, size: int) -> None:
        """The witnesses must get their saved codes, except for bytes that rounding alone could change."""
        nudge = _NUDGE * self.witnesses.std() * np.random.default_rng(0).standard_normal(self.witnesses.shape)
        below, codes, above = (
            self.encode(Vectors(self.witnesses + sign * nudge), size).values for sign in (-1, 0, 1)
        )
        wrong = (
            (codes != state.array("witness_codes", np.uint8, *codes.shape))
            & (codes == below)
            & (codes == above)
        )
        require(np.count_nonzero(wrong.any(axis=1)) <= 1, "the codes that this faiss gives")
