"""The decoder that is measured and shipped: a calibrated blend of those that help on the validation rows."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from ibplane._files import Archive
from ibplane._learning import Calibration, Pooled, Spread, as_archive, blend, from_archive
from ibplane._types import Floats, Longs
from ibplane.estimators.codes._codes import as_codes
from ibplane.estimators.relevance._flexible import GaussianDecoder, RankProbe, ShapeDecoder, TreeDecoder
from ibplane.estimators.relevance._protocol import Decoder, Training
from ibplane.estimators.relevance._regression import CodeRegression, RangeRegression, VectorProbe
from ibplane.estimators.relevance._table import LabelTable

# The first that suits a code counts as the best, unless another clearly beats it.
DECODERS: list[type[Decoder]] = [
    VectorProbe,
    CodeRegression,
    RankProbe,
    GaussianDecoder,
    TreeDecoder,
    ShapeDecoder,
    RangeRegression,
]


@dataclass(frozen=True, eq=False)
class _Combination:
    """From the members' logits to probabilities."""

    calibration: Calibration | Spread | Pooled
    untaught: Longs  # classes without a fitting row, of which the code can say nothing

    def probabilities(self, logits: list[Floats]) -> Floats:
        belief = self.calibration.probabilities(logits)
        if len(self.untaught):
            shares = np.exp(self.calibration.log_prior[self.untaught])
            belief[:, self.untaught] = 0
            belief *= (1 - shares.sum()) / belief.sum(axis=1, keepdims=True)
            belief[:, self.untaught] = shares
        return belief


@dataclass(frozen=True, eq=False)
class BlendedDecoder:
    members: list[Decoder]
    combination: _Combination
    table: LabelTable | None

    def probabilities(self, code: Any) -> Floats:
        """p(y|t), with a column for each class, of a `Code` or a bare array."""
        codes = as_codes(code)
        belief = self.combination.probabilities([member.logits(codes) for member in self.members])
        return belief if self.table is None else self.table.updated(belief, codes.hashes)

    def state(self) -> Archive:
        """Plain arrays, whose names start with "decoder."."""
        parts = {**vars(self), "kinds": [member.name for member in self.members]}
        return as_archive(parts, "decoder")


def restore_decoder(state: Archive) -> BlendedDecoder:
    """The reverse of `BlendedDecoder.state`. Try it on one code, which finds arrays of the wrong shape."""
    header, kinds = state.header, {kind.name: kind for kind in DECODERS}

    def restored(part: Any, kind: Any) -> Any:
        return part and from_archive(Archive(part, state.arrays), kind)

    members = [
        restored(part, kinds[name]) for name, part in zip(header["kinds"], header["members"], strict=True)
    ]
    return BlendedDecoder(
        members, restored(header["combination"], _Combination), restored(header["table"], LabelTable)
    )


def fit_decoders(training: Training) -> list[Decoder]:
    fitted: list[Decoder] = []
    for kind in DECODERS:
        fitted += list(kind.fit(training, fitted))
    return fitted


def blend_decoders(fitted: list[Decoder], training: Training) -> tuple[BlendedDecoder, Floats]:
    """The blend, and its p(y|t) of the validation rows."""
    validation = training.codes.take(np.s_[training.n_fit :])
    logits = [decoder.logits(validation) for decoder in fitted]
    kept, calibration = blend(logits, training.validation_labels, training.prior, hedge=1 / training.n_fit)
    taught = np.bincount(training.fitting_labels, minlength=training.target.n_classes)
    combination = _Combination(calibration, np.flatnonzero(taught == 0))
    belief = combination.probabilities([logits[member] for member in kept])
    if table := LabelTable.fit(training, belief):
        belief = table.updated(belief, validation.hashes)
    return BlendedDecoder([fitted[member] for member in kept], combination, table), belief
