"""GenCo's preprocessing: lower case, no special characters or stop words, and stems."""

import re
from functools import cache

import Stemmer
from sklearn.feature_extraction.text import ENGLISH_STOP_WORDS

from ibplane._text import fold_case

_TOKEN = re.compile(r"[^\W_]{2,}")


class Preprocessor:
    """Turns a text into its stems, and stems each distinct word once.

    With `english=False` it keeps stop words and leaves words whole. `stem` and `stop` each spare one step.

    >>> Preprocessor()("The flights were DELAYED, again!")
    ['flight', 'delay']
    """

    def __init__(self, *, english: bool = True, stem: bool = True, stop: bool = True) -> None:
        self._stop_words = ENGLISH_STOP_WORDS if english and stop else frozenset()
        self._stem = cache(Stemmer.Stemmer("english").stemWord) if english and stem else str

    def __call__(self, text: str) -> list[str]:
        return [self._stem(word) for word in _TOKEN.findall(fold_case(text)) if word not in self._stop_words]

    def located(self, text: str) -> list[tuple[str, tuple[int, int]]]:
        """Each stem, with where its word starts and ends."""
        words = _TOKEN.finditer(fold_case(text))
        return [(self._stem(word[0]), word.span()) for word in words if word[0] not in self._stop_words]
