"""From a name or an object to a scheme."""

from collections.abc import Collection, Sequence
from typing import Any

from ibplane._samples import Kind
from ibplane.schemes._adapters import TransformerScheme
from ibplane.schemes._posterior import LzwPosterior, ProbePosterior
from ibplane.schemes._protocol import BuiltIn, Scheme
from ibplane.schemes.text._bpe import BytePairs
from ibplane.schemes.text._genco import GenCoSegments
from ibplane.schemes.text._lzw import LzwDpm, LzwDpmWord, LzwGreedy, LzwPresence
from ibplane.schemes.text._word_clusters import WordClusters
from ibplane.schemes.text._words import ChiSquaredWords, FrequentWords, HashedWords
from ibplane.schemes.vectors._faiss import PREFIX, Faiss
from ibplane.schemes.vectors._pca import Principal
from ibplane.schemes.vectors._pq import Product
from ibplane.schemes.vectors._prefix import Prefix
from ibplane.schemes.vectors._rq import Residual
from ibplane.schemes.vectors._scalar import Scalar
from ibplane.schemes.vectors._sign import Signs

_BUILT_IN: dict[str, type[BuiltIn]] = {
    kind.name: kind
    for kind in (
        *(LzwDpm, LzwDpmWord, LzwPresence, LzwGreedy),
        *(FrequentWords, ChiSquaredWords, WordClusters, BytePairs, HashedWords, GenCoSegments, LzwPosterior),
        *(Signs, Scalar, Prefix, Principal, Product, Residual, ProbePosterior),
    )
}


def schemes_for(kinds: Collection[Kind]) -> list[str]:
    """The built-in schemes that take samples of these kinds."""
    return [name for name, scheme in _BUILT_IN.items() if scheme.takes in kinds]


def default_schemes(kinds: Collection[Kind]) -> list[str]:
    """The paper's scheme for texts, one quantiser for vectors, and for embedded texts every quantiser too."""
    return ["lzw-dpm", *schemes_for(set(kinds) - {"texts"})] if "texts" in kinds else ["rq"]


BUILT_IN = tuple(schemes_for(["texts"]))


def built_in(name: str, sizes: Sequence[int] | None = None) -> BuiltIn:
    if isinstance(name, str) and name.startswith(PREFIX):
        return Faiss(name)
    if not isinstance(name, str) or name not in _BUILT_IN:
        raise ValueError(
            f"there is no scheme {name!r:.60}; choose from {', '.join(_BUILT_IN)}, or faiss:FACTORY"
        )
    return _BUILT_IN[name](sizes)


def as_scheme(given: Any, sizes: Sequence[int] | None = None) -> Scheme:
    """A built-in scheme by name, with these sizes; a `Scheme` as it is; or an adapted transformer."""
    if isinstance(given, str):
        return built_in(given, sizes)
    if not isinstance(given, type):
        if all(hasattr(given, member) for member in ("name", "fit", "encode")):
            return given
        if hasattr(given, "fit") and hasattr(given, "transform"):
            return TransformerScheme(given)
    raise ValueError(
        f"{given!r:.60} is not a scheme; give a built-in name, a scikit-learn transformer, "
        "or an object with name, sizes, fit and encode"
    )
