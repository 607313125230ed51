"""The LZW family."""

from collections.abc import Sequence

from scipy import sparse

from ibplane._samples import Texts, as_texts
from ibplane._text import MIXED_VIEWS, Dictionary, GreedySearch, View, dpm_dictionary
from ibplane._types import Longs
from ibplane.schemes.text._atoms import AtomScheme


class LzwPresence(AtomScheme):
    """Character atoms ranked by discriminative power; a bit for each that occurs."""

    name = "lzw-presence"
    family = "lzw"
    view: View = "char"

    def choose(self, texts: Texts, labels: Longs) -> Dictionary:
        return dpm_dictionary(texts, labels, self.view, self.largest_size, keep_unique=self.keep_unique)


class LzwDpm(LzwPresence):
    """The paper's scheme: the same atoms, coded by MDLM."""

    name = "lzw-dpm"

    def bits(self, texts: Texts, size: int) -> sparse.spmatrix:
        return self.dictionary.mdlm(texts, size, self.sizes)


class LzwDpmWord(LzwDpm):
    """The paper's scheme by word."""

    name = "lzw-dpm-word"
    family = "lzw-word"
    view = "word"


class LzwGreedy(AtomScheme):
    """Word and character atoms in one pool, each chosen for the gain it adds per bit of code."""

    name = "lzw-greedy"
    family = "lzw"

    def fit(self, texts: Sequence[str], labels: Longs) -> None:
        self.search = GreedySearch(
            as_texts(texts), labels, MIXED_VIEWS, per_bit=True, keep_unique=self.keep_unique
        )
        self.stop_at(len(self.search.pool))
        self.dictionary = self.search.first(max(self.sizes))

    def bits(self, texts: Texts, size: int) -> sparse.spmatrix:
        if size in self.spare_sizes and size > len(self.dictionary):  # seldom needed
            self.dictionary = self.search.first(size)
        return super().bits(texts, size)

    def columns(self, size: int) -> list[str]:
        pairs = zip(self.dictionary.views, self.dictionary.atoms, strict=True)
        return [f"{view}:{atom}" for view, atom in pairs][:size]
