"""What the experiments share: a corpus, its split, and scoring."""

from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field, replace
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from ibplane._files import Store
from ibplane._samples import Texts, hold_out
from ibplane._threads import thread_map
from ibplane._types import Longs
from ibplane.datasets import Corpus
from ibplane.reproduction import _printed
from ibplane.reproduction._records import Reading, Score, SplitSummary

T = TypeVar("T")

WITHOUT_REPEATS = Reading("split", "no test text is a training text")

_SMALLEST_CLASS = 5


def score_of(hits: NDArray[np.bool_]) -> Score:
    return Score(int(hits.sum()), len(hits))


@dataclass(frozen=True, eq=False)
class Split:
    train: Texts  # these remember their LZW scan, so the models of one experiment share it
    train_labels: NDArray[Any]
    test: Texts
    test_labels: NDArray[Any]
    standard: bool = False

    @classmethod
    def on_itself(cls, texts: Texts, labels: NDArray[Any]) -> "Split":
        """The same rows on both sides."""
        return cls(texts, labels, texts, labels)

    def take(self, train: Longs, test: Longs) -> "Split":
        """These of the training rows, and these of the test rows."""
        return Split(
            self.train.take(train), self.train_labels[train], self.test.take(test), self.test_labels[test]
        )

    def summary(self) -> SplitSummary:
        seen, commonest = set(self.train), Counter(self.train_labels).most_common(1)[0][0]
        return SplitSummary(
            standard=self.standard,
            train=len(self.train),
            repeated=sum(text in seen for text in self.test),
            majority=score_of(self.test_labels == commonest),
        )

    def without_repeats(self) -> "Split | None":
        """Less the test rows that repeat a training text; None if that is none of them, or all.

        Dealing equal texts together would deal every row anew, and that luck would hide the effect.
        """
        seen = set(self.train)
        rows = np.flatnonzero([text not in seen for text in self.test])
        if 0 < len(rows) < len(self.test):
            return replace(self, test=self.test.take(rows), test_labels=self.test_labels[rows])
        return None

    def prepared(self, prepare: Callable[[str], str]) -> "Split":
        """New texts, which remember no earlier work."""
        return replace(self, train=Texts(map(prepare, self.train)), test=Texts(map(prepare, self.test)))

    def score(self, model: Any) -> Score:
        """Fit on the training rows and score on the test rows."""
        return score_of(model.fit(self.train, self.train_labels).predict(self.test) == self.test_labels)


@dataclass(frozen=True, eq=False)
class Setup:
    corpus: Corpus
    seed: int
    n_jobs: int = 1
    checkpoints: Store | None = None
    done: dict[str, Any] = field(default_factory=dict)  # the records of the experiments so far

    def __post_init__(self) -> None:
        if not self.corpus.texts:
            raise ValueError("the papers' methods need texts, and these samples are vectors; use `analyze`")
        classes = Counter(self.corpus.labels).most_common()
        if len(classes) < 2:
            raise ValueError("there are fewer than two classes; check the label column")
        label, rows = classes[-1]
        if rows < _SMALLEST_CLASS:
            raise ValueError(
                f"class {label!r} has {rows} row(s) and needs {_SMALLEST_CLASS}; merge or drop it"
            )

    def split(self, test_share: float = _printed.TEST_SHARE) -> Split:
        """The standard split, without dev rows unless they are the scored ones; or else a stratified one.

        The papers deal rows, so the copies of a text may fall on both sides.
        """
        data = self.corpus.labelled()
        data = replace(data, identities=np.arange(len(data)))
        train, test, standard = hold_out(data, np.random.default_rng(self.seed), test_share)
        if standard and data.split is not None and "train" in data.split:
            train = train[data.split[train] == "train"]
        if not len(test):
            raise ValueError("no row is left to test on; give more rows, or more groups")
        whole = Split.on_itself(Texts(self.corpus.texts), np.array(self.corpus.labels, object))
        return replace(whole.take(train, test), standard=bool(standard))

    def earlier(self, experiment: str) -> Any:
        if experiment not in self.done:
            raise ValueError(f"it builds on the experiment {experiment!r}, which failed")
        return self.done[experiment]

    def each(self, function: Callable[[Any], T], items: Iterable[Any]) -> list[T]:
        """On threads. A `Texts` remembers a scan that serves one thread, so each item needs its own split."""
        return thread_map(function, items, self.n_jobs)
