"""Texts to binary codes, by a dictionary that is learnt from labelled texts."""

import warnings
from collections.abc import Iterable
from typing import Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy import sparse
from sklearn.base import TransformerMixin
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from ibplane._samples import Texts, as_texts
from ibplane._text import Dictionary
from ibplane.classifiers._checks import TextEstimator, check_count, numbered_classes
from ibplane.classifiers._selection import Coding, Level, Selection, Selector, encode
from ibplane.classifiers._weights import ClassWeight


class DictionaryVectorizer(TransformerMixin, TextEstimator):
    """Scan texts by LZW, keep the atoms that best tell the classes apart, and give each a bit.

    Parameters
    ----------
    n_atoms : int
        The most atoms to keep.
    level : {"mixed", "char", "word"}
        Atoms are runs of characters, or of words as white space parts them, with no cleaning. "mixed" has
        runs of characters and runs of words, the words in lower case and parted from punctuation.
    selection : {"information", "dpm", "greedy"}
        "information" ranks atoms of up to 5 characters or 3 words by I(the atom occurs; Y). "dpm" ranks
        all atoms by the paper's discriminative power (eq. 6). Both score each atom alone. "greedy" takes
        the atom that adds most to those already chosen, which is best for a small dictionary.
    coding : {"presence", "mdlm"}
        A bit for each atom that occurs, or for each that the paper's minimum-distortion longest match
        takes. "mdlm" needs the level "char" or "word".
    class_weight : "auto", "balanced", None or dict
        What "dpm" multiplies each class's counts by; the other selections take no weights. "auto" and
        "balanced" divide by the size of the class. None is eq. 5 as printed, which favours whatever is
        frequent when one class is much the largest.
    keep_unique : bool
        Also keep atoms that only one sample has, as the paper does. A saved model then spells out such
        things as a phone number from a single message. Copies of a text count as one sample.

    Attributes
    ----------
    atoms_ : list of str
        In rank order. Words are joined by one space.

    Examples
    --------
    >>> texts, labels = ["win cash", "win a car", "see you", "see me"], ["spam", "spam", "ham", "ham"]
    >>> vectorizer = DictionaryVectorizer(2, level="word").fit(texts, labels)
    >>> vectorizer.atoms_, vectorizer.transform(["you win"]).toarray().tolist()
    (['win', 'see'], [[1.0, 0.0]])
    """

    def __init__(
        self,
        n_atoms: int = 32768,
        *,
        level: Level = "mixed",
        selection: Selection = "information",
        coding: Coding = "presence",
        class_weight: ClassWeight = "auto",
        keep_unique: bool = False,
    ) -> None:
        self.n_atoms = n_atoms
        self.level = level
        self.selection = selection
        self.coding = coding
        self.class_weight = class_weight
        self.keep_unique = keep_unique

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.target_tags.required = True
        return tags

    def fit(self, X: Iterable[str], y: ArrayLike | None = None) -> Self:
        """Choose the atoms. It needs the labels."""
        selector = Selector(self.level, self.selection, self.coding, self.class_weight, self.keep_unique)
        check_count("n_atoms", self.n_atoms)
        texts = as_texts(X)
        if self.selection != "dpm" and self.class_weight not in ("auto", None):
            warnings.warn(
                f"class_weight does not apply to selection={self.selection!r}, only to 'dpm'; "
                "give it to the classifier that follows",
                stacklevel=2,
            )
        choice = selector.choose_from_all(texts, *numbered_classes(y, len(texts)), self.n_atoms)
        return self._adopt(choice.dictionary())

    def _adopt(self, dictionary: Dictionary) -> Self:
        self._dictionary, self.atoms_ = dictionary, list(dictionary.atoms)
        return self

    def transform(self, X: Iterable[str]) -> sparse.csr_matrix:
        """The codes: zeros and ones, of shape (n_texts, n_atoms)."""
        check_is_fitted(self)
        bits = encode(self._dictionary, as_texts(X), self.coding).matrix(bool)
        return bits.tocsc().tocsr().astype(np.float64)  # the round trip sorts the indices in linear time

    def fit_transform(self, X: Iterable[str], y: ArrayLike | None = None) -> sparse.csr_matrix:
        """Choose the atoms, and give the codes of the same texts."""
        texts: Texts = as_texts(X)
        return self.fit(texts, y).transform(texts)

    def get_feature_names_out(self, input_features: object = None) -> NDArray[np.object_]:
        """The atom of each column. At the level "mixed" its kind comes first, as in "char:£"."""
        check_is_fitted(self)
        if self.level != "mixed":
            return np.array(self.atoms_, object)
        pairs = zip(self._dictionary.views, self.atoms_, strict=True)
        return np.array([f"{view}:{atom}" for view, atom in pairs], object)
