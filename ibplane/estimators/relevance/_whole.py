"""The decoder of the unquantised vectors, which also finds whether their codes need flexible decoders."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from ibplane._samples import Target
from ibplane._types import Floats
from ibplane.estimators.codes._codes import Codes
from ibplane.estimators.relevance._blend import BlendedDecoder, blend_decoders, fit_decoders
from ibplane.estimators.relevance._protocol import Training

# Flexible decoders must gain this much over the linear probe on the validation rows: in all, to rule out
# luck, and for each row, to repay their time.
_CLEAR_BITS, _CLEAR_BITS_A_ROW = 5.0, 0.01


def _as_codes(vectors: Any) -> Codes:
    """Codes without columns, which all differ and decode to these vectors."""
    n = vectors.shape[0]
    return Codes(np.zeros((n, 0), np.uint8), np.arange(n, dtype=np.uint64), vectors=vectors)


@dataclass(frozen=True, eq=False)
class WholeDecoder:
    decoder: BlendedDecoder
    flexible: bool
    on_validation: Floats  # p(y|x)

    def probabilities(self, vectors: Any) -> Floats:
        return self.decoder.probabilities(_as_codes(vectors))


def fit_whole(vectors: Any, target: Target, n_fit: int) -> WholeDecoder:
    """From the fitting rows and then the validation rows."""
    training = Training(_as_codes(vectors), target, n_fit, [], flexible=True)
    fitted, validation = fit_decoders(training), target.take(np.s_[n_fit:])
    (linear, by_linear), (every, by_every) = (blend_decoders(own, training) for own in (fitted[:1], fitted))
    gain = (validation.loss(by_linear) - validation.loss(by_every)).sum()
    if gain > max(_CLEAR_BITS, _CLEAR_BITS_A_ROW * len(validation)):
        return WholeDecoder(every, True, by_every)
    return WholeDecoder(linear, False, by_linear)
