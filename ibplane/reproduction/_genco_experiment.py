"""The experiment of the GenCo paper, by the default reading and by others."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np
from scipy import sparse
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.feature_selection import chi2
from sklearn.metrics import confusion_matrix

from ibplane.classifiers import DictionaryClassifier, GenCoClassifier, Preprocessor
from ibplane.reproduction import _printed
from ibplane.reproduction._records import GenCo, GenCoTrial, Reading, Score, Trials
from ibplane.reproduction._setup import WITHOUT_REPEATS, Setup, Split


def lookup_ceiling(bags: sparse.csr_matrix, labels: Iterable[str]) -> Score:
    """The most that any function of the bags can score: each distinct bag gets its commonest label."""
    tallies: dict[frozenset[int], Counter[str]] = defaultdict(Counter)
    for words, label in zip(bags.tolil().rows, labels, strict=True):
        tallies[frozenset(words)][label] += 1
    return Score(sum(max(tally.values()) for tally in tallies.values()), bags.shape[0])


def _model(setup: Setup) -> GenCoClassifier:
    study = _printed.GENCO.get(setup.corpus.name)
    return GenCoClassifier(*((study.words, study.segments) if study else ()), keep_unique=True)


def _measured(model: GenCoClassifier, split: Split, rival: Score) -> GenCo:
    score, classes = split.score(model), sorted({*split.train_labels, *split.test_labels})
    combined = model.combined_mutuality()
    top = int(combined.argmax())
    return GenCo(
        split=split.summary(),
        score=score,
        ceiling=lookup_ceiling(model.transform(split.test), split.test_labels),
        default=rival,
        bic=model.bic(split.train, split.train_labels),
        classes=classes,
        confusion=confusion_matrix(split.test_labels, model.predict(split.test), labels=classes).tolist(),
        segments=model.segments_,
        segment_mutuality=model.mutuality_matrix().tolist(),
        segment_combined=combined.tolist(),
        top_segment=top,
        word_combined=model.combined_mutuality(top).tolist(),
    )


def measure_genco(setup: Setup) -> GenCo:
    split = setup.split(_printed.GENCO_TEST_SHARE)
    return _measured(_model(setup), split, split.score(DictionaryClassifier(random_state=setup.seed)))


def preprocessed(split: Split, *, stem: bool = True, stop: bool = True) -> Split:
    """Texts for a model with `english=False`; with both steps, it sees what the default model does."""
    words_of = Preprocessor(stem=stem, stop=stop)
    return split.prepared(lambda text: " ".join(words_of(text)))


def _readings(setup: Setup) -> Iterator[tuple[Reading, dict[str, Any], Split]]:
    split, whole_words = setup.split(_printed.GENCO_TEST_SHARE), {"english": False}
    yield Reading("stemming", "no stemming"), whole_words, preprocessed(split, stem=False)
    yield Reading("stop words", "stop words kept", departs=True), whole_words, preprocessed(split, stop=False)
    for alpha in 0.1, 0.01:
        yield Reading("smoothing", f"α = {alpha}", departs=True), {"alpha": alpha}, split
    most_texts = max(1, len(split.train) // 20)
    yield Reading("words", "no word of over 5% of the texts"), {"max_df": most_texts}, split
    stems, counter = preprocessed(split), CountVectorizer(analyzer=str.split, binary=True)
    bags, words = counter.fit_transform(stems.train), counter.get_feature_names_out()

    def leading(merit: Any) -> list[str]:
        return words[np.argsort(-merit, kind="stable")[: _model(setup).n_words]].tolist()

    telling = {**whole_words, "vocabulary": sorted(leading(chi2(bags, split.train_labels)[0]))}
    yield Reading("words", "words by χ² with the labels", departs=True), telling, stems
    frequent = {**whole_words, "vocabulary": leading(bags.sum(axis=0).A1)}
    yield Reading("segments", "cut in order of frequency"), frequent, stems
    if unseen := split.without_repeats():
        yield WITHOUT_REPEATS, {}, unseen
    seen = Split.on_itself(split.train, split.train_labels)
    yield Reading("split", "scored on the training rows", departs=True), {}, seen


def measure_genco_readings(setup: Setup) -> Trials[GenCoTrial]:
    rival, trials = setup.earlier("genco").default, []
    for reading, changes, split in _readings(setup):
        trials.append(_measured(_model(setup).set_params(**changes), split, rival).trial(reading))
    return Trials(trials)
