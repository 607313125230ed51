"""Compression schemes: texts to codes at growing sizes."""

from ibplane.schemes._adapters import PrecomputedScheme, TransformerScheme
from ibplane.schemes._protocol import Scheme
from ibplane.schemes._registry import BUILT_IN

__all__ = ["BUILT_IN", "PrecomputedScheme", "Scheme", "TransformerScheme"]
