"""Information from plain arrays, in bits."""

from ibplane.estimators._counting import counted_information, entropy
from ibplane.estimators._held_out import held_out_information
from ibplane.estimators._kde import kde_information

__all__ = ["counted_information", "entropy", "held_out_information", "kde_information"]
