"""What the schemes that keep a ranked list of atoms or words have in common."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from scipy import sparse

from ibplane._files import Archive, require
from ibplane._samples import Texts, as_texts
from ibplane._text import Dictionary, class_rows, recurring
from ibplane._types import Floats, Longs
from ibplane.estimators import Code
from ibplane.schemes._protocol import BuiltIn

_SHOWN_FROM = 512  # top atoms come from this many of the first ranks
_SHOWN_ROWS = 30_000  # and from at most this many texts of each class


def class_counts(presence: sparse.spmatrix, labels: Longs) -> Floats:
    """In how many documents of each class each column is set; shape (columns, classes)."""
    members = sparse.csr_matrix((np.ones(len(labels)), labels, np.arange(len(labels) + 1)))
    return (presence.T @ members).toarray()


def distinct_strings(given: Any, what: str) -> list[str]:
    """A list in a file, checked."""
    strings = list(as_texts(given))
    require(strings and all(strings) and len(set(strings)) == len(strings), what)
    return strings


class AtomScheme(BuiltIn):
    """The code at size k has a bit for each of the first k atoms that occurs in the text."""

    readable = True
    spare_sizes: tuple[int, ...] = (2048, 4096, 8192)

    def allowed(self, presence: sparse.spmatrix, texts: Texts) -> Longs:
        """The columns whose atoms the scheme may keep."""
        return np.arange(presence.shape[1]) if self.keep_unique else recurring(presence, texts)

    def choose(self, texts: Texts, labels: Longs) -> Any:
        """A `Dictionary`, or whatever has its `atoms`, `take` and `presence`."""
        raise NotImplementedError

    def fit(self, texts: Sequence[str], labels: Longs) -> None:
        self.dictionary = self.choose(as_texts(texts), labels)
        self.stop_at(len(self.dictionary.atoms))

    def presence(self, texts: Texts) -> sparse.csc_matrix:
        return texts.shared(self.dictionary, lambda: self.dictionary.presence(texts).tocsc())

    def bits(self, texts: Texts, size: int) -> sparse.spmatrix:
        return self.presence(texts)[:, :size]

    def encode(self, texts: Sequence[str], size: int) -> Code:
        bits = self.bits(as_texts(texts), size)
        return Code(bits, stored_bits=bits.shape[1])

    def columns(self, size: int) -> list[str]:
        return self.dictionary.atoms[:size]

    def field_bits(self, size: int) -> list[int]:
        return [1] * len(self.columns(size))

    def state(self, size: int) -> Archive:
        return self.dictionary.state(size)

    def restore(self, state: Archive, size: int) -> None:
        self.dictionary = Dictionary.restore(state)

    def top_atoms(self, texts: Sequence[str], labels: Longs, count: int = 10) -> list[list[str]]:
        """For each class, the atoms that most set it apart, leaving out parts of those already listed."""
        first = self.dictionary.take(np.arange(min(_SHOWN_FROM, len(self.dictionary.atoms))))
        rows = np.sort(np.concatenate([own[:: len(own) // _SHOWN_ROWS + 1] for own in class_rows(labels)]))
        texts, labels = (
            as_texts(texts).take(rows) if len(rows) < len(labels) else as_texts(texts),
            labels[rows],
        )
        presence = first.presence(texts)
        shown = recurring(presence, texts)  # a result is passed on, whatever the scheme may keep
        counts, totals = class_counts(presence[:, shown], labels), np.bincount(labels)
        inside = (counts + 0.5) / (totals + 1)
        outside = (counts.sum(axis=1, keepdims=True) - counts + 0.5) / (len(labels) - totals + 1)
        listed: list[list[str]] = [[] for _ in totals]
        for atoms, merit in zip(listed, (counts * np.log(inside / outside)).T, strict=True):
            for rank in np.argsort(-merit, kind="stable")[: np.count_nonzero(merit > 0)]:
                atom = first.atoms[shown[rank]]
                if len(atoms) < count and not any(atom in other or other in atom for other in atoms):
                    atoms.append(atom)
        return listed
