"""GenCo: a table of class counts for each segment of a binary bag of words."""

import numbers
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Sequence
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy import sparse
from sklearn.base import TransformerMixin
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.utils.validation import check_is_fitted

from ibplane._samples import Texts, as_texts
from ibplane._text import NOTHING_RECURS, first_of_each_sample
from ibplane._types import Floats
from ibplane.classifiers._checks import (
    TextClassifier,
    as_labels,
    check_count,
    check_positive,
    class_indices,
    classes_of,
    numbered_classes,
)
from ibplane.classifiers._explanation import Explanation, check_one_text, explanation_of
from ibplane.classifiers._genco_counts import Bytes, SegmentCounts
from ibplane.classifiers._genco_text import Preprocessor
from ibplane.classifiers._weights import as_weights


def _documents(name: str, bound: float, n_texts: float) -> float:
    if isinstance(bound, numbers.Integral) and bound >= 0:
        return bound
    if isinstance(bound, numbers.Real) and 0 <= bound <= 1:
        return bound * n_texts
    raise ValueError(f"{name} must be a number of documents or a share from 0.0 to 1.0, not {bound!r}")


class GenCoClassifier(TransformerMixin, TextClassifier):
    """The generative classifier of collaborative partial posteriors.

    The binary bag of the V most frequent words is cut, in alphabetical order, into S segments X_i. A class
    scores P(y)^(1 - S) times the product of the partial posteriors P(y | X_i) (eqs. 14 and 18).

    Parameters
    ----------
    n_words : int
        V, or fewer if the texts have fewer words. Frequency is counted in documents.
    n_segments : int
        S, at most one for each word.
    alpha : float
        The smoothing count of eqs. 18 and 19.
    markov_order : int or None
        How many earlier segments each one is conditioned on in `mutuality`; None is all of them.
        Predictions do not depend on it.
    min_df, max_df : int or float
        Bounds on the documents that a word occurs in: a number (int) or a share (float).
    english : bool
        Drop English stop words and stem the rest, as the paper does.
    vocabulary : sequence of str, optional
        The words to use, in order and as they are after preprocessing. It overrides `n_words` and the bounds.
    keep_unique : bool
        Also choose among words that only one sample has, which a saved model would then spell out.

    Attributes
    ----------
    classes_ : ndarray of shape (n_classes,)
    vocabulary_ : list of str
        The word of each column of `transform`.
    segments_ : list of list of str
        The words of each segment.
    n_parameters_ : int
        Free probabilities: n_classes - 1 for the prior and for each pattern seen in each segment.

    Examples
    --------
    >>> texts = ["cheap flights today", "cheap hotels", "rain today", "heavy rain"]
    >>> model = GenCoClassifier(n_words=3, n_segments=3).fit(texts, ["ad", "ad", "news", "news"])
    >>> model.segments_, model.predict(["Rain, again"]).tolist()
    ([['cheap'], ['rain'], ['today']], ['news'])
    """

    def __init__(
        self,
        n_words: int = 100,
        n_segments: int = 10,
        *,
        alpha: float = 1.0,
        markov_order: int | None = 1,
        min_df: float = 1,
        max_df: float = 1.0,
        english: bool = True,
        vocabulary: Sequence[str] | None = None,
        keep_unique: bool = False,
    ) -> None:
        self.n_words = n_words
        self.n_segments = n_segments
        self.alpha = alpha
        self.markov_order = markov_order
        self.min_df = min_df
        self.max_df = max_df
        self.english = english
        self.vocabulary = vocabulary
        self.keep_unique = keep_unique

    def fit(self, X: Iterable[str], y: ArrayLike, sample_weight: ArrayLike | None = None) -> Self:
        """Choose the vocabulary and count. A text of weight w counts as w documents."""
        texts = as_texts(X)
        classes, labels = numbered_classes(y, len(texts))
        self._start(self._choose_words(texts, as_weights(sample_weight, len(texts))), classes)
        return self.partial_fit(texts, classes[labels], sample_weight=sample_weight)

    def partial_fit(
        self,
        X: Iterable[str],
        y: ArrayLike,
        classes: ArrayLike | None = None,
        sample_weight: ArrayLike | None = None,
    ) -> Self:
        """Add documents to the counts (eq. 15).

        The first call fixes the classes, by default those in `y`, and unless `vocabulary` is given it
        chooses the words from its own texts.
        """
        texts = as_texts(X)
        labels, weights = as_labels(y, len(texts)), as_weights(sample_weight, len(texts))
        named = None if classes is None else classes_of(as_labels(classes, np.size(classes)))
        started = hasattr(self, "classes_")
        if named is None:
            named = self.classes_ if started else numbered_classes(labels, len(texts))[0]
        elif started and named.tolist() != self.classes_.tolist():
            raise ValueError("classes differ from those of the first call; fit a new model")
        indices = class_indices(labels, named)
        if not started:
            self._start(self._choose_words(texts, weights), named)
        counts = np.zeros((len(texts), len(self.classes_)))
        counts[np.arange(len(texts)), indices] = weights
        self._add(self._bags(texts)[weights > 0], counts[weights > 0])
        return self

    def _words(self, texts: Texts, english: bool) -> list[list[str]]:
        return texts.shared(("genco", english), lambda: [*map(Preprocessor(english=english), texts)])

    def _choose_words(self, texts: Texts, weights: Floats) -> list[str]:
        if self.vocabulary is not None:
            words = list(as_texts(self.vocabulary))
            if not words or len(set(words)) < len(words):
                raise ValueError("vocabulary is empty or repeats a word; list each word once")
            return words
        check_count("n_words", self.n_words)
        low = _documents("min_df", self.min_df, weights.sum())
        high = _documents("max_df", self.max_df, weights.sum())
        frequency: dict[str, float] = defaultdict(float)
        samples: Counter[str] = Counter()
        documents = self._words(texts, self.english)
        for document, weight, first in zip(
            documents, weights.tolist(), first_of_each_sample(texts).tolist(), strict=True
        ):
            for word in set(document) if weight else ():
                frequency[word] += weight
                samples[word] += first
        if frequency and not self.keep_unique:
            frequency = {word: count for word, count in frequency.items() if samples[word] > 1}
            if not frequency:
                raise ValueError(f"there is no word to keep: {NOTHING_RECURS}")
        # A word of any document passes a lower bound of one, however light the document is.
        low, high = low * (low != 1), high * (1 + 1e-9)
        ranked = sorted((-count, word) for word, count in frequency.items() if low <= count <= high)
        if not ranked:
            cause = (
                "widen min_df and max_df" if frequency else "it drops symbols, single letters and stop words"
            )
            raise ValueError(f"no word is left after preprocessing; {cause}")
        return sorted(word for _, word in ranked[: self.n_words])

    def _start(self, words: list[str], classes: NDArray[Any]) -> None:
        check_count("n_segments", self.n_segments)
        check_positive("alpha", self.alpha)
        if self.markov_order is not None:
            check_count("markov_order", self.markov_order)
        parts = np.array_split(np.array(words, object), min(self.n_segments, len(words)))
        self._fitted_with = self.get_params()
        self.classes_, self.vocabulary_ = classes, words
        self.segments_: list[list[str]] = [part.tolist() for part in parts]
        self._counts = SegmentCounts([len(part) for part in parts], len(classes), self.alpha)

    def _add(self, bags: Bytes, counts: Floats) -> None:
        self._counts.add(bags, counts)
        patterns = sum(len(rows) for rows, _ in self._counts.tables)
        self.n_parameters_ = (len(self.classes_) - 1) * (1 + patterns)

    def transform(self, X: Iterable[str]) -> sparse.csr_matrix:
        """The binary bag of words, of shape (n_texts, V)."""
        check_is_fitted(self)
        documents = self._words(as_texts(X), self._fitted_with["english"])
        bagger = CountVectorizer(analyzer=set, vocabulary=self.vocabulary_, dtype=np.float64)
        return sparse.csr_matrix(bagger.transform(documents))

    def get_feature_names_out(self, input_features: object = None) -> NDArray[np.object_]:
        """The word of each column of `transform`."""
        check_is_fitted(self)
        return np.array(self.vocabulary_, object)

    def _bags(self, X: Iterable[str]) -> Bytes:
        bag = self.transform(X)
        return self._counts.pack(bag)

    def partial_posteriors(self, X: Iterable[str]) -> Floats:
        """Eq. 18, of shape (n_texts, S, n_classes). As in the paper, it does not sum to 1 over classes."""
        bags = self._bags(X)
        return np.stack([self._counts.posterior(bags, i) for i in range(len(self.segments_))], axis=1)

    def _scores(self, bags: Bytes) -> Floats:
        prior, n_segments = self._counts.prior(), len(self.segments_)
        scores = np.full(len(prior), -np.inf)  # for a class that partial_fit has not met yet
        scores[prior > 0] = (1 - n_segments) * np.log(prior[prior > 0])
        return sum((np.log(self._counts.posterior(bags, i)) for i in range(n_segments)), scores)

    def predict_joint_log_proba(self, X: Iterable[str]) -> Floats:
        """The natural logarithm of eq. 14's score, of shape (n_texts, n_classes)."""
        return self._scores(self._bags(X))

    def _from_scores(self, X: Iterable[str], answer: Callable[[Floats], NDArray[Any]]) -> NDArray[Any]:
        return answer(self.predict_joint_log_proba(X))

    def bic(self, X: Iterable[str], y: ArrayLike) -> float:
        """k ln n - 2 sum ln P(y | x) on n texts, with k = `n_parameters_`; the paper defines no BIC."""
        logs = self.predict_log_proba(X)
        truth = class_indices(as_labels(y, len(logs)), self.classes_)
        return float(self.n_parameters_ * np.log(len(logs)) - 2 * logs[np.arange(len(logs)), truth].sum())

    def mutuality(self, X: Iterable[str]) -> Floats:
        """For each text, the product of P(X_i | earlier segments) / P(X_i) (eqs. 17, 19 and 20).

        It is a ratio, 1 where the segments are independent. A pattern never seen counts as seen once.
        """
        bags, n_segments = self._bags(X), len(self.segments_)
        order = self.markov_order or n_segments
        logs = (self._counts.log_ratio(bags, i, range(max(0, i - order), i)) for i in range(1, n_segments))
        return np.exp(sum(logs, np.zeros(len(bags))))

    def heterogeneity(self, X: Iterable[str]) -> Floats:
        """For each text, the reciprocal of `mutuality`."""
        return 1 / self.mutuality(X)

    def mutuality_matrix(self, segment: int | None = None) -> Floats:
        """The mutuality of each pair of segments, or of each pair of words in `segments_[segment]`.

        For segments, entry (i, j) is the geometric mean of P(X_j | X_i) / P(X_j) over the training
        documents. For words it is P(j occurs | i occurs) / P(j occurs).
        """
        check_is_fitted(self)
        if segment is None:
            return self._counts.segment_matrix()
        if segment not in range(len(self.segments_)):
            raise ValueError(f"segment must be from 0 to {len(self.segments_) - 1}, not {segment!r}")
        return self._counts.word_matrix(segment)

    def combined_mutuality(self, segment: int | None = None) -> Floats:
        """The geometric mean of each row of `mutuality_matrix(segment)`, without the diagonal."""
        logs = np.log(self.mutuality_matrix(segment))
        return np.exp((logs.sum(axis=1) - logs.diagonal()) / max(1, len(logs) - 1))

    def top_atoms(self, n: int = 10) -> dict[Any, list[tuple[str, float]]]:
        """For each class, up to `n` words that speak most for it, with log2 P(y | word) / P(y) in bits."""
        check_is_fitted(self)
        check_count("n", n)
        counts, prior = self._counts.word_counts(), self._counts.prior()
        # Shrunk towards the prior, so that a rare word does not lead by chance.
        shrink = self._counts.pseudo_total
        lift = (counts / np.where(prior > 0, prior, 1) + shrink) / (
            counts.sum(axis=1, keepdims=True) + shrink
        )
        return {
            label: [(self.vocabulary_[i], float(bits[i])) for i in np.argsort(-bits)[:n] if bits[i] > 0]
            for label, bits in zip(self.classes_.tolist(), np.log2(lift).T, strict=True)
        }

    def explain(self, text: str) -> Explanation:
        """The segments that decided one text, each weighed against the same segment with no word."""
        check_one_text(text)
        bags = self._bags([text, ""])
        spans = defaultdict(list)
        for word, span in Preprocessor(english=self._fitted_with["english"]).located(text):
            spans[word].append(span)
        found = []
        for segment, words in enumerate(self.segments_):
            if present := [word for word in words if word in spans]:
                gain = np.subtract(*np.log2(self._counts.posterior(bags, segment)))
                found.append((" + ".join(present), gain, [span for word in present for span in spans[word]]))
        return explanation_of(self.classes_, self._scores(bags)[0], found)
