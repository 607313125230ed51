"""GenCo's segments as a scheme."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain

import numpy as np
from scipy import sparse

from ibplane._files import Archive
from ibplane._samples import Texts, as_texts
from ibplane._text import recurring
from ibplane._types import Longs
from ibplane.schemes.text._atoms import AtomScheme, distinct_strings
from ibplane.schemes.text._words import bag

_SEGMENT = 10  # words, as in the paper
_MOST_WORDS = 20_000


def _stems(texts: Texts) -> list[set[str]]:
    from ibplane.classifiers import Preprocessor

    return texts.by_row(
        "stems",
        lambda whole: [*map(set, map(Preprocessor(), whole))],
        lambda stems, rows: [stems[row] for row in rows],
    )


@dataclass(frozen=True, eq=False)
class _Stems:
    atoms: list[str]

    def take(self, ranks: Longs) -> "_Stems":
        return _Stems([self.atoms[rank] for rank in ranks])

    def presence(self, texts: Texts) -> sparse.csc_matrix:
        column = {stem: index for index, stem in enumerate(self.atoms)}
        rows = [[column[stem] for stem in stems if stem in column] for stems in _stems(texts)]
        return bag(
            np.fromiter(chain.from_iterable(rows), np.int32), np.cumsum([0, *map(len, rows)]), len(column)
        )


class GenCoSegments(AtomScheme):
    """The patterns of S segments, which together are the binary bag of the 10 S most frequent stems."""

    name = family = "genco"
    size_unit = "segments"
    uses_labels = False
    default_sizes = (1, 2, 3, 4, 6, 8, 10, 16, 24, 32, 48, 64, 128)
    spare_sizes = (256, 512)

    def fit(self, texts: Sequence[str], labels: Longs) -> None:
        texts = as_texts(texts)
        frequency = Counter(chain.from_iterable(_stems(texts)))
        if not frequency:
            raise ValueError(
                "no word is left after preprocessing; it drops symbols, single letters and stop words"
            )
        ranked = sorted(frequency, key=lambda stem: (-frequency[stem], stem))
        self.dictionary = _Stems(ranked[: min(_SEGMENT * self.largest_size, _MOST_WORDS)])
        if not self.keep_unique:
            self.dictionary = self.dictionary.take(recurring(self.dictionary.presence(texts), texts))
        self.stop_at(-(-len(self.dictionary.atoms) // _SEGMENT))

    def bits(self, texts: Texts, size: int) -> sparse.spmatrix:
        return super().bits(texts, _SEGMENT * size)

    def columns(self, size: int) -> list[str]:
        return super().columns(_SEGMENT * size)

    def state(self, size: int) -> Archive:
        return Archive({"stems": self.columns(size)}, {})

    def restore(self, state: Archive, size: int) -> None:
        self.dictionary = _Stems(distinct_strings(state.header["stems"], "the stems"))
