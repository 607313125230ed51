"""From a joint distribution to its information-bottleneck curve, in bits."""

from ibplane.boundary._api import ib_boundary
from ibplane.boundary._curve import upper_hull
from ibplane.boundary._gaussian import gaussian_boundary
from ibplane.boundary._placement import Placement
from ibplane.boundary._result import Boundary
from ibplane.boundary._sequences import sequence_joint

__all__ = ["Boundary", "Placement", "gaussian_boundary", "ib_boundary", "sequence_joint"]
