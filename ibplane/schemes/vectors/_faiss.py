"""Any faiss codec, named by its factory string."""

import re
import sys
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from importlib.util import find_spec
from typing import Any

import numpy as np

from ibplane._files import Archive, require
from ibplane._samples import Vectors
from ibplane._types import Longs, Singles
from ibplane.estimators import Code
from ibplane.schemes.vectors._faiss_decoding import decode
from ibplane.schemes.vectors._projection import FIT_ROWS, WIDEST, dense, sample_of
from ibplane.schemes.vectors._quantisers import Bytes, VectorScheme

PREFIX = "faiss:"

# These rewrites drop the parts of a factory string that only speed up search, and change no vector's code.
_TO_CODEC = (
    (r"IDMap2?,|,IDMap2?", ""),
    (r"(IVF\d+)(_(HNSW|NSG)\d*|\(.*?\)(?=,[^,]))", r"\1"),
    (r"(HNSW|NSG)\d*$", "Flat"),
    (r"(HNSW|NSG)\d*[,_]", ""),
    (r"fsr?(_\d+)?", ""),
)
# The attributes through which one faiss object holds another, and those that hold its trained numbers.
_PARTS = (
    "index",
    "quantizer",
    "base_index",
    "refine_index",
    "pq",
    "sq",
    "aq",
    "qnorm",
    "rrot",
    "pca_then_itq",
)
_TABLES = (
    *("A", "b", "mean", "centroids", "trained", "center", "thresholds", "codes"),
    *("codebooks", "centroid_norms", "codebook_cross_products", "norm_tabs"),
)
_BLOCK = 256  # rows; every block is padded to this, so that a row's arithmetic is the same in any batch
_MOST_CENTROIDS = 2**18
# Witnesses are a few vectors that are saved with their codes. Loading encodes them again, to check that the
# installed faiss still gives the same codes.
_WITNESSES = 8
_NUDGE = 1e-4  # of the witnesses' spread: far more than two machines' rounding differs by


@contextmanager
def _faiss(name: str) -> Iterator[Any]:
    """Import faiss, run it on one thread so that results repeat, and shorten its errors to one line."""
    if "faiss" not in sys.modules and find_spec("sentence_transformers") and find_spec("torch"):
        import torch  # noqa: F401  # each brings its own OpenMP, and on macOS torch may crash if it comes second
    try:
        import faiss
    except ImportError:
        raise ValueError(f"{name} needs the extra 'vectors'; install it by: pip install faiss-cpu") from None
    threads = faiss.omp_get_max_threads()
    faiss.omp_set_num_threads(1)
    try:
        yield faiss
    except RuntimeError as error:
        cause = re.split(r"\.(?:cpp|h):\d+: |' failed: ", str(error))[-1].strip().partition("\n")[0]
        raise ValueError(
            f"{name} is refused by faiss ({cause:.150}); give a factory string such as faiss:PQ16x8"
        ) from None
    finally:
        faiss.omp_set_num_threads(threads)


def _parts(faiss: Any, part: Any, path: str = "faiss") -> Iterator[tuple[str, Any]]:
    """An index and every object within it, each with the path of attributes that leads to it."""
    if isinstance(part, faiss.Index):
        part = faiss.downcast_index(part)
    if isinstance(part, faiss.Quantizer):
        part = faiss.downcast_Quantizer(part)
    yield path, part
    inner = {name: getattr(part, name, None) for name in _PARTS}
    if isinstance(part, faiss.OPQMatrix):  # its inner quantiser is used only in training
        return
    for at in range(part.chain.size() if hasattr(part, "chain") else 0):
        inner[f"chain{at}"] = faiss.downcast_VectorTransform(part.chain.at(at))
    inner |= {f"split{at}": part.subquantizer(at) for at in range(getattr(part, "nsplits", 0))}
    for name, one in inner.items():
        if one is not None:
            yield from _parts(faiss, one, f"{path}.{name}")


class Faiss(VectorScheme):
    """The bytes that an index would store for each vector. Its one size is 1."""

    size_unit = "code"
    default_sizes = (1,)

    def __init__(self, name: str) -> None:
        super().__init__()
        self.name = self.family = name
        self.codec = name.removeprefix(PREFIX).replace(" ", "")
        for pattern, replacement in _TO_CODEC:
            self.codec = re.sub(pattern, replacement, self.codec)
        if "+" in self.codec:
            raise ValueError(
                f"faiss cannot give the codes of {name}; write it with Refine, as in IVF64,PQ8,Refine(PQ16)"
            )
        with _faiss(name) as faiss:
            try:
                faiss.index_factory(1, self.codec)
            except RuntimeError as error:  # any other error may be due to the made-up width of 1
                if "parse" in str(error):
                    raise

    def check(self, vectors: Vectors) -> None:
        """Refuse a codec that does not suit these vectors, before any work."""
        with _faiss(self.name) as faiss:
            self._untrained(faiss, vectors.values.shape[1])

    def _untrained(self, faiss: Any, width: int) -> tuple[Any, int]:
        """The index, and the fewest rows that it can be trained on."""
        if width > 4 * WIDEST:
            raise ValueError(
                f"{self.name} takes at most {4 * WIDEST:,} coordinates, not {width:,}; use pca, pq or rq"
            )
        index, rows = faiss.index_factory(width, self.codec), max(width + 1, 256)
        index.sa_code_size()
        for _, part in _parts(faiss, index):
            rows = max(rows, getattr(part, "ksub", 0), getattr(part, "nlist", 0))
            if hasattr(part, "do_polysemous_training"):  # slow, and it only renumbers the centroids
                part.do_polysemous_training = False
            if hasattr(part, "cp"):  # otherwise k-means prints advice to stderr
                part.cp.min_points_per_centroid = 1
            if isinstance(part, faiss.OPQMatrix):  # its inner k-means would print that too
                part.pq = quiet = faiss.ProductQuantizer(part.d_out, part.M, 8)
                quiet.cp.min_points_per_centroid = 1
                faiss.add_to_referenced_objects(index, quiet)
            if isinstance(part, faiss.IndexIVFPQ) and re.search(r"fs(?!r)", self.name):
                part.by_residual = False  # as in the fast-scan index
            if isinstance(part, faiss.PCAMatrix) and part.d_out > part.d_in:
                raise ValueError(
                    f"{self.name} asks for {part.d_out} components of {part.d_in} coordinates; ask for fewer"
                )
        if rows > _MOST_CENTROIDS:
            raise ValueError(
                f"{self.name} has more than the limit of {_MOST_CENTROIDS:,} centroids; ask for fewer"
            )
        return index, rows

    def fit(self, vectors: Vectors, labels: Longs) -> None:
        with _faiss(self.name) as faiss:
            self.index, rows = self._untrained(faiss, vectors.values.shape[1])
            # Few vectors are all used, in their order, so that this is the index that the user would train.
            chosen = (
                vectors.values if len(vectors) <= max(FIT_ROWS, 40 * rows) else sample_of(vectors, 40 * rows)
            )
            sample = np.asarray(dense(chosen), np.float32)
            if not np.abs(sample).max() < 1e15:
                raise ValueError(f"the vectors are too large for {self.name}; scale them down")
            self.index.train(np.resize(sample, (max(rows, len(sample)), sample.shape[1])))
        noise = np.random.default_rng(0).standard_normal((_WITNESSES, sample.shape[1]), np.float32)
        self.witnesses: Singles = sample.mean(axis=0) + sample.std(axis=0) * noise

    def encode(self, vectors: Vectors, size: int) -> Code:
        with _faiss(self.name):
            codes = np.empty((len(vectors), self.index.sa_code_size()), np.uint8)
            for first in range(0, len(codes), _BLOCK):
                rows = dense(vectors.values[first : first + _BLOCK])
                block = np.zeros((_BLOCK, self.index.d), np.float32)
                block[: len(rows)] = rows
                codes[first : first + _BLOCK] = self.index.sa_encode(block)[: len(rows)]
        return self.code_of(codes, size)

    def code_of(self, numbers: Bytes, size: int) -> Code:
        with _faiss(self.name) as faiss:
            # A leading transform, such as PCA, is not undone: a probe can read the transformed coordinates.
            decoded = decode(faiss, self.index.index if hasattr(self.index, "chain") else self.index, numbers)
        return Code(numbers, np.nan_to_num(decoded, copy=False, posinf=0, neginf=0), 8 * numbers.shape[1])

    def reconstruct(self, codes: Bytes, size: int, n_columns: int) -> Singles:
        with _faiss(self.name) as faiss:
            return decode(faiss, self.index, codes)

    def columns(self, size: int) -> list[str]:
        return [f"byte{column}" for column in range(self.index.sa_code_size())]

    def suits(self, size: int, width: int | None) -> bool:
        return self.index.d == width

    def _tables(self, faiss: Any) -> Iterator[tuple[str, Any]]:
        """What training sets, as arrays that share the index's memory."""
        for path, part in _parts(faiss, self.index):
            for name in _TABLES:
                table: Any = getattr(part, name, None)
                if hasattr(table, "size") and table.size():
                    array = faiss.rev_swig_ptr(table.data(), table.size())
                    yield f"{path}.{name}", array.view(np.float32)

    def _norm_ranges(self, faiss: Any) -> Iterator[tuple[str, Any]]:
        """The quantisers that also store a vector's norm, on levels within a range that training sets."""
        for path, part in _parts(faiss, self.index):
            if isinstance(part, faiss.AdditiveQuantizer) and part.search_type in (
                part.ST_norm_qint8,
                part.ST_norm_qint4,
            ):
                yield f"{path}.norm_range", part

    def state(self, size: int) -> Archive:
        """Plain arrays. faiss's own file format is not used, as faiss does not check the files it reads."""
        with _faiss(self.name) as faiss:
            arrays = {name: table.copy() for name, table in self._tables(faiss)}
            for name, part in self._norm_ranges(faiss):
                arrays[name] = np.array([part.norm_min, part.norm_max], np.float32)
        expected = self.encode(Vectors(self.witnesses), size).values
        return Archive({}, arrays | {"witnesses": self.witnesses, "witness_codes": expected})

    def restore(self, state: Archive, size: int) -> None:
        """Train briefly on noise, so that faiss itself sets every length, then fill in the saved numbers."""
        self.witnesses, whole = state.array("witnesses", np.float32, _WITNESSES, None), True
        with _faiss(self.name) as faiss:
            self.index, rows = self._untrained(faiss, self.witnesses.shape[1])
            for _, part in _parts(faiss, self.index):
                for rounds in ("niter", "niter_pq_0", "train_iters"):
                    if hasattr(owner := getattr(part, "cp", part), rounds):
                        setattr(owner, rounds, 1)
            self.index.train(np.random.default_rng(0).standard_normal((2 * rows, self.index.d), np.float32))
            for name, table in self._tables(faiss):
                table[:] = state.array(name, np.float32, len(table))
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
