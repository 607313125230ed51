"""Kinds of untidy data, each with a known truth, for `benchmarks.decisions`.

A kind gives the data that a user has, and fresh samples such as the recommended code will meet. One label in
ten is flipped unless a kind says otherwise, so the best accuracy that any model can have is 90%.
"""

import string
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from benchmarks.corpora import generate

ROWS, FRESH = 1200, 5000
_FLIPPED = 0.1

Generator = np.random.Generator
Draw = Callable[[int], tuple[Any, np.ndarray]]


@dataclass(frozen=True)
class Case:
    X: Any  # texts, an array or a frame
    y: np.ndarray
    fresh_X: Any
    fresh_y: np.ndarray
    least: float = -np.inf  # the accuracy or R² that the answer must reach on the fresh samples
    beside: dict[str, Any] = field(default_factory=dict)  # further columns of the file, such as its split
    label: str = "label"
    answer: tuple[str, ...] = ()  # where the file is truly ambiguous, the options that a refusal may ask for
    encoding: str = "utf-8"


def drawn(draw: Draw, rows: int = ROWS, **facts: Any) -> Case:
    return Case(*draw(rows), *draw(FRESH), **facts)


def flipped(truth: np.ndarray, rng: Generator, share: float = _FLIPPED) -> np.ndarray:
    return truth.astype(int) ^ (rng.random(len(truth)) < share)


def _vectors(
    rng: Generator,
    columns: int = 8,
    rule: Callable[[np.ndarray], np.ndarray] = lambda z: z[:, 0] + z[:, 1] > 0,
    shown: Callable[[np.ndarray], Any] = lambda z: z,
    flips: float = _FLIPPED,
) -> Draw:
    """Normal columns z, with the label `rule(z)`, of which the user has `shown(z)`."""

    def draw(n: int) -> tuple[Any, np.ndarray]:
        z = rng.normal(size=(n, columns))
        labels = flipped(rule(z), rng, flips)
        return shown(z), labels

    return draw


def _texts(rng: Generator, flips: float = _FLIPPED, words: int = 12, spaces: bool = True) -> Draw:
    """Texts of made-up words, two of which tell the class."""

    def draw(n: int) -> tuple[Any, np.ndarray]:
        corpus = generate(n, words=words, loyalty=1, spaces=spaces, rng=int(rng.integers(2**32)))
        return np.array(corpus.texts, object), flipped(np.array(corpus.labels) == "class 001", rng, flips)

    return draw


def _letters(rng: Generator, count: int) -> str:
    return "".join(rng.choice(list(string.ascii_lowercase), count))


def _each(change: Callable[[str], str]) -> Callable[[np.ndarray], np.ndarray]:
    return lambda texts: np.array([change(text) for text in texts], object)


def _links(rng: Generator) -> Callable[[np.ndarray], np.ndarray]:
    return _each(lambda text: f"RT @{_letters(rng, 6)}: {text} https://t.co/{_letters(rng, 8)}")


def _typos(rng: Generator) -> Callable[[np.ndarray], np.ndarray]:
    return _each(lambda text: text[: (at := rng.integers(len(text)))] + _letters(rng, 1) + text[at + 1 :])


def _noise(rng: Generator, scale: float) -> Callable[[np.ndarray], np.ndarray]:
    return lambda X: X + rng.normal(0, scale, X.shape)


def _copied(
    draw: Draw, change: Callable[[Any], Any], samples: int = 300, copies: int = 5, **facts: Any
) -> Case:
    """Each sample several times, changed each time. Fresh samples are new, and changed too."""
    case, rows = drawn(draw, samples, **facts), np.tile(np.arange(samples), copies)
    return replace(case, X=change(case.X[rows]), y=case.y[rows], fresh_X=change(case.fresh_X))


def _flooded(draw: Draw, rng: Generator, change: Callable[[Any], Any], agreeing: float) -> Case:
    """Three rows in ten, fresh ones too, are one sample, which has its own label in this share of them."""
    sample, label = draw(1)

    def with_flood(n: int) -> tuple[Any, np.ndarray]:
        X, y = draw(n)
        flood = np.flatnonzero(rng.random(n) < 0.3)
        X[flood] = change(sample[np.zeros(len(flood), int)])
        y[flood] = label ^ (rng.random(len(flood)) > agreeing)
        return X, y

    return drawn(with_flood, least=0.7 * 0.9 + 0.3 * max(agreeing, 1 - agreeing) - 0.06)


def _authors(rng: Generator, column: str, spelt: Callable[[int], Any]) -> Case:
    """Each of 200 authors has a pet word, six texts and a coin-flip label. Fresh authors are new."""
    case, author = drawn(_texts(rng, 0.5)), rng.permutation(ROWS) % 200
    pet_words = np.array([f" {_letters(rng, 7)}" for _ in range(200)], object)
    names = np.array([spelt(number) for number in range(200)])
    return replace(case, X=case.X + pet_words[author], y=case.y[author], beside={column: names[author]})


def _cut_groups(rng: Generator, tested: int) -> Case:
    """The last two visits of so many of the 200 patients are the test rows."""
    case = _patients(rng)
    test = (np.arange(ROWS) >= 800) & (case.beside["patient"] < tested)
    beside = case.beside | {"split": np.where(test, "test", "train")}
    return replace(case, beside=beside, answer=("--split-column", "none") if tested == 200 else ())


def _split(train: Draw, test: Draw, **facts: Any) -> Case:
    """Fresh samples are as the test rows are."""
    X, y = (np.concatenate(parts) for parts in zip(train(800), test(400), strict=True))
    return Case(X, y, *test(FRESH), beside={"split": ["train"] * 800 + ["test"] * 400}, **facts)


def _with_share(draw: Draw, share: float) -> Draw:
    """The same classes, of which this share is positive."""

    def thinned(n: int) -> tuple[Any, np.ndarray]:
        X, y = draw(3 * n)
        positives = round(share * n)
        rows = np.sort(np.append(np.flatnonzero(y == 1)[:positives], np.flatnonzero(y == 0)[: n - positives]))
        return X[rows], y[rows]

    return thinned


def _changed(
    draw: Draw, X: Callable[[Any], Any] = lambda X: X, y: Callable[[Any], Any] = lambda y: y
) -> Draw:
    def changed(n: int) -> tuple[Any, np.ndarray]:
        samples, labels = draw(n)
        return X(samples), y(labels)

    return changed


def _wild(case: Case, cells: Any, value: float) -> Case:
    X = case.X.copy()
    X[cells] = value
    return replace(case, X=X)


def _sentinels(rng: Generator) -> Case:
    """In a fifth of the rows, fresh ones too, a column that does not tell is missing."""

    def shown(z: np.ndarray) -> np.ndarray:
        z[rng.random(len(z)) < 0.2, 2] = -9999
        return z

    return drawn(_vectors(rng, shown=shown))


def _clusters(rng: Generator) -> Case:
    centres = rng.normal(size=(10, 16))

    def draw(n: int) -> tuple[Any, np.ndarray]:
        cluster = rng.integers(10, size=n)
        return centres[cluster] + rng.normal(0, 0.01, (n, 16)), flipped(cluster % 2, rng)

    return drawn(draw)


def _patients(rng: Generator) -> Case:
    """Six visits of each, which are alike but no copies, with one label that nothing predicts."""
    case = _copied(_vectors(rng, 32, flips=0.5), _noise(rng, 0.6), 200, 6)
    return replace(case, beside={"patient": np.tile(np.arange(200), 6)})


def _copies_across_a_split(rng: Generator) -> Case:
    case = _copied(_texts(rng, 0.5), _links(rng), 600, 2)
    return replace(case, beside={"split": ["train"] * 900 + ["test"] * 300})


def _sorted(rng: Generator) -> Case:
    case = drawn(_vectors(rng))
    order = np.argsort(case.y)
    return replace(case, X=case.X[order], y=case.y[order])


def _templates(rng: Generator) -> Case:
    def draw(n: int) -> tuple[Any, np.ndarray]:
        good, things = rng.integers(2, size=n), rng.choice(["parcel", "meal", "room", "flight", "call"], n)
        parts = zip(things, np.array(["bad", "good"])[good], rng.integers(10**6, size=n), strict=True)
        texts = [
            "Dear team, I write to say that my {} was {} this time. Order {}".format(*one) for one in parts
        ]
        return np.array(texts, object), flipped(good, rng)

    return drawn(draw)


def _empty_texts(rng: Generator) -> Case:
    """A tenth of the texts, fresh ones too, are lost."""
    draw = _changed(_texts(rng), X=_each(lambda text: text * (rng.random() > 0.1)))
    return drawn(draw, least=0.82)


def _many_classes(rng: Generator) -> Case:
    """Sixteen classes, without flipped labels."""

    def draw(n: int) -> tuple[Any, np.ndarray]:
        z = rng.normal(size=(n, 8))
        return z, (z[:, :4] > 0) @ [1, 2, 4, 8]

    return drawn(draw)


def _misspelt_labels(rng: Generator) -> Case:
    case = drawn(_texts(rng))
    return replace(case, y=np.append(case.y[:-6], np.arange(2, 8)))


def _product(z: np.ndarray) -> np.ndarray:
    return z[:, 0] * z[:, 1] > 0


_SIGNATURES = ["Sent from my phone", "Regards, the desk", "thanks in advance", "via the app"]

KINDS: dict[str, Callable[[Generator], Case]] = {
    # Copies, where the labels are coin flips
    "texts five times, exactly": lambda rng: _copied(_texts(rng, 0.5), lambda X: X),
    "retweets with other links": lambda rng: _copied(_texts(rng, 0.5), _links(rng)),
    "copies with trailing spaces": lambda rng: _copied(
        _texts(rng, 0.5), _each(lambda text: text + " " * rng.integers(20))
    ),
    "copies with typos": lambda rng: _copied(_texts(rng, 0.5), _typos(rng)),
    "copies of four words with typos": lambda rng: _copied(_texts(rng, 0.5, 4), _typos(rng)),
    "copies with signatures": lambda rng: _copied(
        _texts(rng, 0.5), _each(lambda text: f"{text} {rng.choice(_SIGNATURES)}")
    ),
    "copies in Han script, with typos": lambda rng: _copied(_texts(rng, 0.5, spaces=False), _typos(rng)),
    "near copies across a given split": _copies_across_a_split,
    "vectors with noise of 0.001": lambda rng: _copied(_vectors(rng, 32, flips=0.5), _noise(rng, 0.001)),
    "vectors with noise of 0.1": lambda rng: _copied(_vectors(rng, 64, flips=0.5), _noise(rng, 0.1)),
    "vectors rounded in three ways": lambda rng: _copied(
        _vectors(rng, 32, flips=0.5),
        lambda X: np.array([row.round(rng.integers(1, 4)) for row in X]),
    ),
    # People, where the labels are coin flips
    "visits of numbered patients": _patients,
    "texts beside their authors' names": lambda rng: _authors(
        rng, "Written by", lambda _: f"{_letters(rng, 5)} {_letters(rng, 7)}".title()
    ),
    "texts beside hashes, under a vague name": lambda rng: _authors(rng, "src", lambda _: rng.bytes(6).hex()),
    "a split that cuts some patients": lambda rng: _cut_groups(rng, 100),
    "a split that cuts every patient": lambda rng: _cut_groups(rng, 200),
    # Copies and their look-alikes, where the labels can be learnt
    "retweets of telling texts": lambda rng: _copied(_texts(rng), _links(rng), 500, 3),
    "noisy copies of telling vectors": lambda rng: _copied(_vectors(rng), _noise(rng, 0.001), 500, 3),
    "a flood of one retweet": lambda rng: _flooded(_texts(rng), rng, _links(rng), 0),
    "a flood of one text with both labels": lambda rng: _flooded(_texts(rng), rng, lambda X: X, 0.6),
    "a flood of one noisy vector": lambda rng: _flooded(_vectors(rng), rng, _noise(rng, 0.001), 0),
    "templates that differ in one word": _templates,
    "ten tight clusters": _clusters,
    # Wild values and odd columns
    "one cell of -9999 in 160 columns": lambda rng: _wild(drawn(_vectors(rng, 160)), (700, 0), -9999),
    "one row of 1e6": lambda rng: _wild(drawn(_vectors(rng)), 700, 1e6),
    "-9999 for a fifth of a column": _sentinels,
    "columns given as exp(2z)": lambda rng: drawn(_vectors(rng, shown=lambda z: np.exp(2 * z))),
    "columns in unlike units": lambda rng: drawn(_vectors(rng, shown=lambda z: z * 10.0 ** np.arange(8))),
    "columns near a million": lambda rng: drawn(_vectors(rng, shown=lambda z: z + 1e6)),
    "constant and repeated columns": lambda rng: drawn(
        _vectors(rng, shown=lambda z: np.hstack([np.ones_like(z), z, z]))
    ),
    "counts that are mostly 0": lambda rng: drawn(
        _vectors(rng, 100, lambda z: z[:, :4].max(axis=1) > 1, lambda z: np.ceil(z - 1).clip(0))
    ),
    # Labels that no line parts
    "the sign of a product, 8 columns": lambda rng: drawn(_vectors(rng, 8, _product)),
    "the sign of a product, 24 columns": lambda rng: drawn(_vectors(rng, 24, _product)),
    "a ring": lambda rng: drawn(_vectors(rng, 4, lambda z: np.hypot(z[:, 0], z[:, 1]) > 1.18)),
    # Given splits that shift
    "50% positives to train, 5% to test": lambda rng: _split(_vectors(rng), _with_share(_vectors(rng), 0.05)),
    "texts whose class shares shift": lambda rng: _split(_texts(rng), _with_share(_texts(rng), 0.2)),
    "a telling column shifts by 2": lambda rng: _split(
        _vectors(rng),
        _changed(_vectors(rng), X=lambda X: X + 2 * np.eye(8)[0]),
    ),
    "test texts in other words": lambda rng: _split(
        _texts(rng), _changed(_texts(rng), X=_each(lambda text: text[::-1]))
    ),
    "test labels swapped": lambda rng: _split(_vectors(rng), _changed(_vectors(rng), y=lambda y: 1 - y)),
    # Labels and rows
    "three labels in ten flipped": lambda rng: drawn(_vectors(rng, flips=0.3)),
    "5% positives": lambda rng: drawn(_vectors(rng, rule=lambda z: z[:, 0] > 1.645, flips=0)),
    "sixteen classes": _many_classes,
    "six misspelt labels": _misspelt_labels,
    "rows sorted by label": _sorted,
    "100 rows of 64 columns": lambda rng: drawn(_vectors(rng, 64), 100),
    "a tenth of the texts empty": _empty_texts,
}
