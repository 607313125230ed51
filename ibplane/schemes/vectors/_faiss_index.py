"""Making and training the faiss index that a factory string names."""

import re
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from importlib.util import find_spec
from typing import Any

import numpy as np

from ibplane._types import Singles
from ibplane.schemes.vectors._projection import FIT_ROWS, WIDEST

PREFIX = "faiss:"

# The attributes through which one faiss object holds another.
_PARTS = (
    *("index", "quantizer", "base_index", "refine_index"),
    *("pq", "refine_pq", "sq", "aq", "qnorm", "rrot", "pca_then_itq"),
)
_MOST_CENTROIDS = 2**18
_ROWS_PER_CENTROID = 40  # as faiss advises


@contextmanager
def using_faiss(name: str) -> Iterator[Any]:
    """Import faiss, run it on one thread so that results repeat, and shorten its errors to one line."""
    if "faiss" not in sys.modules and sys.platform == "darwin" and find_spec("torch"):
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


def parts_of(faiss: Any, part: Any, path: str = "faiss") -> Iterator[tuple[str, Any]]:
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
            yield from parts_of(faiss, one, f"{path}.{name}")


def _exhaustive(faiss: Any, index: Any) -> Any:
    """The index without its graphs and its map of ids, so that a search compares a query with every code."""
    index = faiss.downcast_index(index)
    if hasattr(index, "id_map"):
        return _exhaustive(faiss, index.index)
    if hasattr(index, "storage"):
        return _exhaustive(faiss, index.storage)
    if isinstance(index, faiss.IndexRefine):
        return faiss.IndexRefine(*(_exhaustive(faiss, one) for one in (index.base_index, index.refine_index)))
    if isinstance(index, faiss.IndexPreTransform):
        transformed = faiss.IndexPreTransform(_exhaustive(faiss, index.index))
        for at in reversed(range(index.chain.size())):
            transformed.prepend_transform(index.chain.at(at))
        return transformed
    if isinstance(index, faiss.IndexIVF):
        index.nprobe, lists = index.nlist, faiss.downcast_index(index.quantizer)
        if not isinstance(lists, faiss.IndexFlat | faiss.MultiIndexQuantizer | faiss.AdditiveCoarseQuantizer):
            flat = faiss.IndexFlat(index.d, index.metric_type)
            flat.thisown, lists.thisown = False, True  # the index now frees the new one, and Python the old
            index.quantizer, index.quantizer_trains_alone = flat, "\0"
    return index


def untrained(faiss: Any, name: str, width: int, metric: int) -> tuple[Any, int]:
    """The index, and the fewest rows that it can be trained on."""
    if width > 4 * WIDEST:
        raise ValueError(f"{name} takes at most {4 * WIDEST:,} coordinates, not {width:,}; use pca, pq or rq")
    whole = faiss.index_factory(width, name.removeprefix(PREFIX).replace(" ", ""), metric)
    index, rows = _exhaustive(faiss, whole), max(width + 1, 256)
    faiss.add_to_referenced_objects(index, whole)  # which owns the parts
    for _, part in parts_of(faiss, index):
        rows = max(rows, getattr(part, "ksub", 0), getattr(part, "nlist", 0))
        if hasattr(part, "do_polysemous_training"):  # slow, and it only renumbers the centroids
            part.do_polysemous_training = False
        if hasattr(part, "cp"):  # otherwise k-means prints advice to stderr
            part.cp.min_points_per_centroid = 1
        if isinstance(part, faiss.OPQMatrix):  # its inner k-means would print that too
            part.pq = quiet = faiss.ProductQuantizer(part.d_out, part.M, 8)
            quiet.cp.min_points_per_centroid = 1
            faiss.add_to_referenced_objects(index, quiet)
        if isinstance(part, faiss.PCAMatrix) and part.d_out > part.d_in:
            raise ValueError(
                f"{name} asks for {part.d_out} components of {part.d_in} coordinates; ask for fewer"
            )
    if rows > _MOST_CENTROIDS:
        raise ValueError(f"{name} has more than the limit of {_MOST_CENTROIDS:,} centroids; ask for fewer")
    return index, rows


def enough_rows(fewest: int) -> int:
    """How many rows are worth training on, for an index that needs at least `fewest`."""
    return max(FIT_ROWS, _ROWS_PER_CENTROID * fewest)


def train(name: str, index: Any, fewest: int, sample: Singles) -> None:
    """Rows are repeated if they are too few."""
    if not np.abs(sample).max() < 1e15:
        raise ValueError(f"the vectors are too large for {name}; scale them down")
    index.train(np.resize(sample, (max(fewest, len(sample)), sample.shape[1])))
