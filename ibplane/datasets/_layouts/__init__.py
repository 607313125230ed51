"""How files make up a corpus: splits, classes, parts of a table, or samples beside their labels."""

from ibplane.datasets._layouts._reading import PathReader

__all__ = ["PathReader"]
