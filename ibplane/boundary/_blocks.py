"""A source in the layout of the kernels."""

import numpy as np

from ibplane.boundary._source import Floats, Source

_BLOCK = 128  # rows; a block's scores for a few hundred clusters stay in cache


class Blocks:
    """The rows in blocks of equal length, filled up with massless copies of the last row."""

    def __init__(self, source: Source) -> None:
        self.source = source
        self.width = -(-source.n_classes // 4) * 4
        n_blocks = -(-len(source) // _BLOCK)
        length = len(source) if len(source) < 8 else -(-len(source) // (16 * n_blocks)) * 16
        filler = (0, n_blocks * length - len(source))
        rows = self.widen(np.pad(source.posterior, (filler, (0, 0)), mode="edge"))
        self.rows = np.array(rows.reshape(n_blocks, length, self.width).transpose(0, 2, 1), order="C")
        self.mass = np.pad(source.mass, filler).reshape(n_blocks, length)
        self.log_mass = np.log(self.mass, out=np.full_like(self.mass, -np.inf), where=self.mass > 0)

    def widen(self, table: Floats) -> Floats:
        """A copy of a table over classes, with the kernels' padding."""
        wide = np.zeros((len(table), self.width))
        wide[:, : table.shape[1]] = table
        return wide
