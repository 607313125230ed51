"""GenCo's segments as a scheme."""

from collections.abc import Sequence

from scipy import sparse

from ibplane._files import Archive
from ibplane._samples import Texts, as_texts
from ibplane._text import Dictionary
from ibplane._types import Longs
from ibplane.schemes.text._atoms import AtomScheme, distinct_strings
from ibplane.schemes.text._words import word_bag

_SEGMENT = 10  # words, as in the paper
_MOST_WORDS = 20_000


def _stemmed(texts: Texts) -> Texts:
    """Each text as its stems, with a space between them."""
    from ibplane.classifiers import Preprocessor

    return texts.by_row("stems", lambda whole: Texts(map(" ".join, map(Preprocessor(), whole))), Texts.take)


class GenCoSegments(AtomScheme):
    """The patterns of S segments, which together are the binary bag of the 10 S most frequent stems."""

    name = family = "genco"
    size_unit = "segments"
    uses_labels = False
    default_sizes = (1, 2, 3, 4, 6, 8, 10, 16, 24, 32, 48, 64, 128)
    spare_sizes = (256, 512)

    def fit(self, texts: Sequence[str], labels: Longs) -> None:
        texts = as_texts(texts)
        stems, presence = word_bag(_stemmed(texts), "word")
        if not stems:
            raise ValueError(
                "no word is left after preprocessing; it drops symbols, single letters and stop words"
            )
        allowed, counts = self.allowed(presence, texts).tolist(), presence.getnnz(axis=0)
        ranked = sorted((-counts[index], stems[index]) for index in allowed)
        self._keep([stem for _, stem in ranked[: min(_SEGMENT * self.largest_size, _MOST_WORDS)]])
        self.stop_at(-(-len(self.dictionary.atoms) // _SEGMENT))

    def _keep(self, stems: list[str]) -> None:
        self.dictionary = Dictionary(stems, ["word"] * len(stems))

    def bits(self, texts: Texts, size: int) -> sparse.spmatrix:
        return super().bits(_stemmed(texts), _SEGMENT * size)

    def columns(self, size: int) -> list[str]:
        return super().columns(_SEGMENT * size)

    def state(self, size: int) -> Archive:
        return Archive({"stems": self.columns(size)}, {})

    def restore(self, state: Archive, size: int) -> None:
        self._keep(distinct_strings(state.header["stems"], "the stems"))
