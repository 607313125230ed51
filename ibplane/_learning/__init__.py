"""Models that learn a label from numbers, which decoders, references, schemes and classifiers share."""

from ibplane._learning._calibration import (
    Calibration,
    blend,
    calibrate,
    log_likelihood,
    smoothed_prior,
    softmax,
)
from ibplane._learning._logistic import Logistic, tallies
from ibplane._learning._probe import Probe, fit_probe

__all__ = [
    "Calibration",
    "Logistic",
    "Probe",
    "blend",
    "calibrate",
    "fit_probe",
    "log_likelihood",
    "smoothed_prior",
    "softmax",
    "tallies",
]
