"""Models that learn a label from numbers, which decoders, references, schemes and classifiers share."""

from ibplane._learning._axes import principal_axes
from ibplane._learning._calibration import (
    Calibration,
    blend,
    calibrate,
    smoothed_prior,
    softmax,
)
from ibplane._learning._discriminant import Discriminant, discriminants
from ibplane._learning._logistic import Logistic, tallies
from ibplane._learning._probe import Probe, fit_probe
from ibplane._learning._storing import as_archive, from_archive

__all__ = [
    "Calibration",
    "Discriminant",
    "Logistic",
    "Probe",
    "as_archive",
    "blend",
    "calibrate",
    "discriminants",
    "fit_probe",
    "from_archive",
    "principal_axes",
    "smoothed_prior",
    "softmax",
    "tallies",
]
