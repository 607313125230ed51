"""The decoder of the unquantised vectors, which also finds whether their codes need flexible decoders."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from ibplane._samples import Target
from ibplane._types import Floats
from ibplane.estimators.codes._codes import Codes
from ibplane.estimators.relevance._blend import BlendedDecoder, blend_decoders, fit_decoders
from ibplane.estimators.relevance._flexible import ShapeDecoder
from ibplane.estimators.relevance._protocol import Decoder, Training

# Flexible decoders must gain this much over the linear probe on the validation rows: in all, to rule out
# luck, and for each row, to repay their time.
_CLEAR_BITS, _CLEAR_BITS_A_ROW = 5.0, 0.01
# The mixture of a numeric label takes as long as all other decoders together, so it must add this share.
_MINOR_SHARE = 0.08


def _as_codes(vectors: Any) -> Codes:
    """Codes without columns, which all differ and decode to these vectors."""
    n = vectors.shape[0]
    return Codes(np.zeros((n, 0), np.uint8), np.arange(n, dtype=np.uint64), vectors=vectors)


@dataclass(frozen=True, eq=False)
class WholeDecoder:
    decoder: BlendedDecoder
    flexible: bool
    shaped: bool
    on_validation: Floats  # p(y|x)

    def probabilities(self, vectors: Any) -> Floats:
        return self.decoder.probabilities(_as_codes(vectors))


def fit_whole(vectors: Any, target: Target, n_fit: int) -> WholeDecoder:
    """From the fitting rows and then the validation rows."""
    training = Training(_as_codes(vectors), target, n_fit, [], flexible=True)
    fitted, validation = fit_decoders(training), target.take(np.s_[n_fit:])
    blind = validation.loss(np.tile(training.prior, (len(validation), 1))).sum()

    def blended(members: list[Decoder]) -> tuple[WholeDecoder, float]:
        """With the bits that it gains on all validation rows."""
        decoder, posteriors = blend_decoders(members, training)
        shaped = any(isinstance(member, ShapeDecoder) for member in members)
        gain = float(blind - validation.loss(posteriors).sum())
        return WholeDecoder(decoder, len(members) > 1, shaped, posteriors), gain

    (linear, by_linear), (best, by_best) = blended(fitted[:1]), blended(fitted)
    if best.shaped:
        ordinal, by_ordinal = blended([one for one in fitted if not isinstance(one, ShapeDecoder)])
        if by_best - by_ordinal < _MINOR_SHARE * by_best:
            best, by_best = ordinal, by_ordinal
    return best if by_best - by_linear > max(_CLEAR_BITS, _CLEAR_BITS_A_ROW * len(validation)) else linear
