"""Searching by a user's own scheme or transformer."""

from typing import Any

import numpy as np

from ibplane._samples import Vectors
from ibplane._types import Longs
from ibplane.analysis.running._study import checked_sizes
from ibplane.analysis.search._collection import Collection
from ibplane.analysis.search._metric import doubles
from ibplane.analysis.search._scanning import SchemeSearcher, Scoring
from ibplane.schemes import Code, Scheme, TransformerScheme


class _TransformerCodec:
    """A transformer as a scheme: its output is the code, and `inverse_transform` decodes it."""

    def __init__(self, adapted: TransformerScheme) -> None:
        self.name, self.transformer = adapted.name, adapted.transformer
        self.parameter = adapted.size_parameter
        self.sizes = adapted.sizes if self.parameter else (1,)
        self.size_unit = self.parameter or "code"

    def fit(self, vectors: Any, labels: Longs) -> None:
        from sklearn.base import clone

        if not hasattr(self.transformer, "inverse_transform"):
            raise ValueError("it has no inverse_transform, which search needs to decode its output")
        self.fitted = {size: clone(self.transformer, safe=False) for size in self.sizes}
        for size, own in self.fitted.items():
            (own.set_params(**{self.parameter: size}) if self.parameter else own).fit(vectors, None)

    def encode(self, vectors: Any, size: int) -> Code:
        own = self.fitted[size]
        output = own.transform(vectors)
        stored = np.ascontiguousarray(output.toarray() if hasattr(output, "toarray") else output)
        return Code(stored.view(np.uint8), own.inverse_transform(output), getattr(own, "stored_bits_", None))


class UserSearcher(SchemeSearcher):
    """Its decoded vectors are checked, and its stored bits are counted if it gives none."""

    built_in = False

    def __init__(self, scheme: Scheme) -> None:
        super().__init__(_TransformerCodec(scheme) if isinstance(scheme, TransformerScheme) else scheme)

    def fit(self, scheme: Any, fitting: Vectors, collection: Collection) -> dict[int, Scoring]:
        scheme.fit(fitting.values.copy(), np.zeros(len(fitting), np.int64))  # other schemes share that array
        metric = collection.metric
        return dict.fromkeys(
            checked_sizes(scheme.sizes), (metric.queries(collection.queries), metric.documents)
        )

    def encode(self, scheme: Any, block: Vectors, size: int) -> Code:
        code, shape = scheme.encode(block.values.copy(), size), block.values.shape
        if not isinstance(code, Code) or code.vectors is None:
            raise ValueError(
                "search needs the vectors that codes decode to; have encode return "
                "ibplane.schemes.Code(values, vectors=..., stored_bits=...)"
            )
        decoded = doubles(code.vectors)
        if decoded.shape != shape or not np.isfinite(decoded).all():
            raise ValueError(
                f"its decoded vectors have shape {decoded.shape}, and must be finite numbers of shape "
                f"{shape}, in the space of the vectors that were coded"
            )
        bits = 8 * np.asarray(code.values)[:1].nbytes if code.stored_bits is None else code.stored_bits
        return Code(code.values, decoded, int(bits) if bits == int(bits) else float(bits))
