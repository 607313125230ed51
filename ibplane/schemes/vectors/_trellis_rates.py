"""How to share bits among principal axes for search, and what an ideal code would make of them."""

from collections.abc import Iterator, Sequence

import numpy as np

from ibplane._samples import Vectors
from ibplane._types import Floats, Singles
from ibplane.schemes.vectors._projection import principal

# Bits are shared among the axes by their variance to this power. A power of 1 minimises the squared error of
# the vectors, and 2 that of the scores, since queries too vary most along the first axes. Of 1.25, 1.5 and
# 1.8, this had the best recall@10 on embeddings of clinc150.
SEARCH_POWER = 1.5


def bits_per_axis(variances: Floats, total: float, most: float = np.inf) -> Floats:
    """Share `total` bits among the axes by reverse water-filling, with at most `most` for each.

    One bit divides an axis's error by 4. The bits go wherever the weighted error is largest.
    """
    heights = SEARCH_POWER * np.log2(variances) / 2
    low, high = heights.min() - total, heights.max()
    for _ in range(64):
        level = (low + high) / 2
        low, high = (level, high) if (heights - level).clip(0, most).sum() >= total else (low, level)
    return (heights - low).clip(0, most)


def unseen_variances(seen: Floats, n_rows: int) -> Floats:
    """The variances that unseen rows will have along principal axes, given those of the fitting rows.

    PCA overfits: on the fitting rows, the first variances are too large and the last too small. Ledoit and
    Péché (2011) correct that with the Stieltjes transform of the variances. It is evaluated here a little off
    the real line, which smooths it.
    """
    seen = seen.clip(min=1e-14 * seen.max() + 1e-30)
    n = max(n_rows - 1, len(seen))
    points = seen * (1 + 1j / np.cbrt(n))
    sums = np.array([(1 / (seen - point)).sum() for point in points]) - (n - len(seen)) / points
    return np.minimum.accumulate(seen / np.abs(points * sums / n) ** 2)


class IdealCode:
    """The Gaussian limit: the errors of the best possible code for Gaussian data, simulated on these data.

    Where that code leaves the share s of an axis's variance v as error, a coordinate z decodes to
    (1 - s) z + sqrt(s (1 - s) v) e, with e standard normal.
    """

    def __init__(self, vectors: Vectors, totals: Sequence[float]) -> None:
        """A code for each number of bits in `totals`. Its projection has the axes that get any of them."""
        space, sample = principal(vectors)
        variances = unseen_variances(sample.var(axis=0, dtype=np.float64), len(sample))
        self.space, self.projections, self.factors = space, [], []
        for total in totals:
            bits = bits_per_axis(variances, total)
            lost = 4.0 ** -bits[: max(np.count_nonzero(bits), 1)]
            self.projections.append(space.first(len(lost)))
            spreads = np.sqrt(lost * (1 - lost) * variances[: len(lost)])
            self.factors.append(np.array([1 - lost, spreads], np.float32))

    def simulate(self, vectors: Vectors, rng: np.random.Generator) -> Iterator[Singles]:
        """Each code's decoded coordinates. All get the same noise, so that a curve is smooth."""
        coordinates = max(self.projections, key=lambda one: one.width)(vectors.values)
        noise = rng.standard_normal((len(vectors), self.space.width), np.float32)
        for kept, spreads in self.factors:
            yield kept * coordinates[:, : len(kept)] + spreads * noise[:, : len(kept)]
