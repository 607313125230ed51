"""The LZW family."""

from collections.abc import Sequence

from scipy import sparse

from ibplane.classifiers._dictionary import Dictionary, dpm_dictionary
from ibplane.classifiers._greedy import MIXED_VIEWS, greedy_dictionary
from ibplane.classifiers._texts import Texts, View, as_texts
from ibplane.schemes._atoms import AtomScheme
from ibplane.schemes._protocol import Labels


class LzwPresence(AtomScheme):
    """Character atoms ranked by discriminative power; a bit for each that occurs."""

    name = "lzw-presence"
    family = "lzw"
    view: View = "char"

    def choose(self, texts: Texts, labels: Labels) -> Dictionary:
        return dpm_dictionary(texts, labels, self.view, self.largest_size)


class LzwDpm(LzwPresence):
    """The paper's scheme: the same atoms, coded by MDLM."""

    name = "lzw-dpm"

    def encode(self, texts: Sequence[str], size: int) -> sparse.spmatrix:
        return self.dictionary.mdlm(as_texts(texts), size)


class LzwDpmWord(LzwDpm):
    """The paper's scheme by word."""

    name = "lzw-dpm-word"
    family = "lzw-word"
    view = "word"


class LzwGreedy(AtomScheme):
    """Word and character atoms in one pool, each chosen for the gain it adds per bit of code."""

    name = "lzw-greedy"
    family = "lzw"
    spare_sizes = (2048,)

    def choose(self, texts: Texts, labels: Labels) -> Dictionary:
        return greedy_dictionary(texts, labels, MIXED_VIEWS, self.largest_size, per_bit=True)
