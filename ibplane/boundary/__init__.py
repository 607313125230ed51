"""From a joint distribution to its information-bottleneck curve, in bits."""

from ibplane.boundary._api import ib_boundary
from ibplane.boundary._result import Boundary

__all__ = ["Boundary", "ib_boundary"]
