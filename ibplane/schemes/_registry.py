"""From a name or an object to a scheme."""

from collections.abc import Collection, Sequence
from typing import Any

from ibplane._samples import Kind
from ibplane.schemes._adapters import TransformerScheme
from ibplane.schemes._protocol import BuiltIn, Scheme
from ibplane.schemes.tables._columns import Columns
from ibplane.schemes.tables._tree import Tree
from ibplane.schemes.text._bpe import BytePairs
from ibplane.schemes.text._genco import GenCoSegments
from ibplane.schemes.text._lzw import LzwDpm, LzwDpmWord, LzwGreedy, LzwPresence
from ibplane.schemes.text._posterior import LzwPosterior
from ibplane.schemes.text._word_clusters import WordClusters
from ibplane.schemes.text._words import ChiSquaredWords, FrequentWords, HashedWords
from ibplane.schemes.vectors._faiss import PREFIX, Faiss
from ibplane.schemes.vectors._pca import Principal
from ibplane.schemes.vectors._posterior import ProbePosterior
from ibplane.schemes.vectors._pq import Product
from ibplane.schemes.vectors._prefix import Prefix
from ibplane.schemes.vectors._rq import Residual
from ibplane.schemes.vectors._scalar import Scalar
from ibplane.schemes.vectors._sign import Signs
from ibplane.schemes.vectors._trellis import Trellis

SCHEMES: list[type[BuiltIn]] = [
    *(LzwDpm, LzwDpmWord, LzwPresence, LzwGreedy),
    *(FrequentWords, ChiSquaredWords, WordClusters, BytePairs, HashedWords, GenCoSegments, LzwPosterior),
    *(Columns, Tree),
    *(Signs, Scalar, Prefix, Principal, Product, Residual, Trellis, ProbePosterior),
]
_PREFERRED = (LzwDpm.name, Residual.name)  # the paper's scheme for texts, and one quantiser for vectors
# Two that can be read, the best for this label, and the best on adult and housing of those without labels.
_OF_TABLES = (Columns.name, Tree.name, ProbePosterior.name, Product.name)


def schemes_for(kinds: Collection[Kind]) -> list[str]:
    """The built-in schemes that take samples of these kinds."""
    return [scheme.name for scheme in SCHEMES if scheme.takes in kinds]


def compared_schemes(kinds: Collection[Kind]) -> list[str]:
    """What "all" stands for: every scheme that suits the samples, but of a table only its own four."""
    return [*_OF_TABLES] if Columns.takes in kinds else schemes_for(kinds)


def default_schemes(kinds: Collection[Kind]) -> list[str]:
    """The preferred scheme of the first kind, or all if none is; and every scheme of the further views."""
    first, *further = kinds
    if first == Columns.takes:
        return compared_schemes(kinds)
    own = schemes_for([first])
    return ([name for name in own if name in _PREFERRED] or own) + schemes_for(further)


BUILT_IN = tuple(schemes_for(["texts"]))


def built_in(name: str, sizes: Sequence[int] | None = None) -> BuiltIn:
    if isinstance(name, str) and name.startswith(PREFIX):
        return Faiss(name)
    named = {scheme.name: scheme for scheme in SCHEMES}
    if not isinstance(name, str) or name not in named:
        raise ValueError(f"there is no scheme {name!r:.60}; choose from {', '.join(named)}, or faiss:FACTORY")
    return named[name](sizes)


def kind_taken(name: object) -> Kind:
    """What the scheme of this name takes, without loading it. Any other name counts as a faiss codec."""
    return next((scheme.takes for scheme in SCHEMES if scheme.name == name), Faiss.takes)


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
