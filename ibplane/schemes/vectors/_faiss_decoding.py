"""The vectors that faiss's codes stand for, also where its own `sa_decode` reads only a part of them."""

from typing import Any

import numpy as np

from ibplane._types import Singles
from ibplane.schemes.vectors._quantisers import Bytes

_SIGN_FACTORS, _EXTRA_FACTORS = 12, 8  # bytes: three floats after the signs, and two after the extra bits


def _rabitq_residuals(quantiser: Any, codes: Bytes) -> Singles:
    """The vectors, less their centre, that faiss's search compares a query with.

    A code is the signs, their factors, the extra bits of each coordinate with the lowest first, and their
    factors. The last factor is -2 times the step between two levels.
    """
    width, extra = quantiser.d, quantiser.nb_bits - 1
    start = -(-width // 8) + _SIGN_FACTORS
    if codes.shape[1] != start - (-width * extra // 8) + _EXTRA_FACTORS:
        raise ValueError(
            "this faiss stores RaBitQ's extra bits in a way that ibplane cannot read, and decodes only the "
            "first bit itself; use faiss:RaBitQ, or faiss:SQ4 for more bits"
        )
    signs = np.unpackbits(codes, axis=1, count=width, bitorder="little")
    bits = np.unpackbits(codes[:, start:], axis=1, count=width * extra, bitorder="little")
    levels = np.packbits(bits.reshape(-1, width, extra), axis=2, bitorder="little")[..., 0].astype(np.float32)
    levels += (signs - np.float32(1)) * 2**extra + 0.5
    levels *= codes[:, -4:].copy().view(np.float32) / -2
    return levels


def decode(faiss: Any, index: Any, codes: Bytes) -> Singles:
    """As `index.sa_decode`, which gives RaBitQ of any number of bits the error of one bit."""
    index, codes = faiss.downcast_index(index), np.ascontiguousarray(codes)
    if isinstance(index, faiss.IndexPreTransform):
        vectors = decode(faiss, index.index, codes)
        for at in reversed(range(index.chain.size())):
            vectors = index.chain.at(at).reverse_transform(vectors)
        return vectors
    if isinstance(index, faiss.IndexRefine):
        return decode(faiss, index.refine_index, codes[:, index.base_index.sa_code_size() :])
    if getattr(getattr(index, "rabitq", None), "nb_bits", 1) == 1:
        return index.sa_decode(codes)
    own = codes.shape[1] - index.rabitq.code_size  # after the number of an inverted list, if there is one
    centres = index.sa_decode(np.pad(codes[:, :own], ((0, 0), (0, index.rabitq.code_size))))
    return centres + _rabitq_residuals(index.rabitq, codes[:, own:])
