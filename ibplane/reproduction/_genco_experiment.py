"""The experiment of the GenCo paper."""

from collections import Counter, defaultdict
from collections.abc import Iterable

from scipy import sparse
from sklearn.metrics import confusion_matrix

from ibplane.classifiers import DictionaryClassifier, GenCoClassifier
from ibplane.reproduction import _printed
from ibplane.reproduction._records import GenCo, Score
from ibplane.reproduction._setup import Setup


def lookup_ceiling(bags: sparse.csr_matrix, labels: Iterable[str]) -> Score:
    """The most that any function of the bags can score: each distinct bag gets its commonest label."""
    tallies: dict[frozenset[int], Counter[str]] = defaultdict(Counter)
    for words, label in zip(bags.tolil().rows, labels, strict=True):
        tallies[frozenset(words)][label] += 1
    return Score(sum(max(tally.values()) for tally in tallies.values()), bags.shape[0])


def measure_genco(setup: Setup) -> GenCo:
    split, study = setup.split(_printed.GENCO_TEST_SHARE), _printed.GENCO.get(setup.corpus.name)
    model = GenCoClassifier(study.words, study.segments) if study else GenCoClassifier()
    score, classes = split.score(model), sorted(set(setup.corpus.labels))
    combined = model.combined_mutuality()
    top = int(combined.argmax())
    return GenCo(
        split=split.summary(),
        score=score,
        ceiling=lookup_ceiling(model.transform(split.test), split.test_labels),
        default=split.score(DictionaryClassifier(random_state=setup.seed)),
        bic=model.bic(split.train, split.train_labels),
        classes=classes,
        confusion=confusion_matrix(split.test_labels, model.predict(split.test), labels=classes).tolist(),
        segments=model.segments_,
        segment_mutuality=model.mutuality_matrix().tolist(),
        segment_combined=combined.tolist(),
        top_segment=top,
        word_combined=model.combined_mutuality(top).tolist(),
    )
