"""The protocols, IPAR, and the result with its file."""

from ibplane.analysis._analyze import analyze
from ibplane.analysis._ipar import ipar
from ibplane.analysis._result import Result, load_result

__all__ = ["Result", "analyze", "ipar", "load_result"]
