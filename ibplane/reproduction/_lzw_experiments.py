"""The experiments of the LZW paper, and the ablation that tests its account of the weak results."""

import time
from dataclasses import replace
from functools import partial
from itertools import product
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse, stats
from sklearn.base import clone
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.pipeline import make_pipeline
from sklearn.svm import LinearSVC

from ibplane._samples import Texts
from ibplane._text import lzw_scan
from ibplane.analysis import Result, analyze
from ibplane.boundary import ib_boundary
from ibplane.classifiers import DictionaryClassifier, DictionaryVectorizer
from ibplane.estimators import entropy_of, information_of
from ibplane.reproduction import _printed
from ibplane.reproduction._masking import masked
from ibplane.reproduction._pipeline import Pipeline, Setting, best_of
from ibplane.reproduction._records import (
    Ablation,
    Accuracy,
    Arm,
    Atoms,
    Candidate,
    Joint,
    Model,
    Orders,
    Points,
    Score,
)
from ibplane.reproduction._setup import Setup, Split, score_of
from ibplane.schemes import BuiltIn, as_scheme

SCHEME = "lzw-dpm"
BEYOND = ("lzw-greedy", "lzw-posterior")  # traced beside it, held out
LEVELS: tuple[Any, ...] = ("word", "char")
ORDER_ATOMS = 1024
ABLATION_SIZES = (64, 512, 4096, 32768)
JOINT_ATOMS = 4
LONGEST_LISTED = 20  # characters; a longer atom could give a document away

_LISTED = 8  # atoms of each class
_CANDIDATES = 2048  # the ranked atoms from which a few are taken


def _dpm(size: int, level: Any, coding: Any) -> DictionaryVectorizer:
    return DictionaryVectorizer(size, level=level, selection="dpm", coding=coding, keep_unique=True)


def _few_texts() -> Split:
    """A first fit on these keeps the loading of the kernels out of a time."""
    return Split.on_itself(Texts(["a b", "a c", "d e", "d f"] * 2), np.array([0, 0, 1, 1] * 2))


def _timed(model: DictionaryClassifier, split: Split) -> Model:
    _few_texts().score(clone(model))
    unscanned, start = split.prepared(str), time.thread_time()
    return Model(
        score=unscanned.score(model),
        seconds=round(time.thread_time() - start, 2),
        atoms=model.n_atoms_,
        decoder=model.decoder_,
        parameters=int(model.n_parameters_),
    )


def _chosen(pipeline: Pipeline, split: Split, most: int | None = None) -> tuple[Model, dict[Setting, Score]]:
    """The model that the validation rows choose, timed from the scan on, and their score of each setting."""
    for loading in pipeline, replace(pipeline, stride=1):
        loading.tested(few := _few_texts(), loading.settings(few))
    start = time.thread_time()
    settings = [setting for setting in pipeline.settings(split) if setting.atoms <= (most or setting.atoms)]
    best = best_of(validation := pipeline.validated(split, settings))
    fitted = pipeline.tested(split, [best])[best]
    seconds = round(time.thread_time() - start, 2)
    return Model(**best._asdict(), **fitted._asdict(), seconds=seconds), validation


def _listed(atoms: Any) -> list[str]:
    return [masked(atom) for atom in atoms if len(atom) <= LONGEST_LISTED][:_LISTED]


def _top_atoms(split: Split, level: str) -> dict[str, list[str]]:
    """DPM's first atoms, each under the class that has it in the largest share of its documents."""
    vectorizer = _dpm(_CANDIDATES, level, "presence")
    bits, classes = vectorizer.fit_transform(split.train, split.train_labels), sorted(set(split.train_labels))
    owners = np.array([bits[split.train_labels == label].mean(axis=0).A1 for label in classes]).argmax(axis=0)
    atoms = np.array(vectorizer.atoms_, object)
    return {label: _listed(atoms[owners == place]) for place, label in enumerate(classes)}


def measure_atoms(setup: Setup) -> Atoms:
    split = setup.split()
    few, few_unbalanced = (
        _chosen(Pipeline("char", setup.seed, balanced=balanced), split, _printed.KEPT_ATOMS)[0]
        for balanced in (True, False)
    )
    return Atoms(
        scanned={level: len(lzw_scan(split.train, level)) for level in LEVELS},
        few=few,
        few_unbalanced=few_unbalanced,
        top={level: _top_atoms(split, level) for level in LEVELS},
    )


def _every_size(pipeline: Pipeline, split: Split) -> tuple[Model, list[Candidate]]:
    model, validation = _chosen(pipeline, split)
    return model, [
        Candidate(**setting._asdict(), validation=validation[setting], test=fitted.score)
        for setting, fitted in pipeline.tested(split, list(validation)).items()
    ]


def measure_accuracy(setup: Setup) -> Accuracy:
    split, default = setup.split(), DictionaryClassifier(random_state=setup.seed)
    traced = setup.each(lambda level: _every_size(Pipeline(level, setup.seed), split.prepared(str)), LEVELS)
    models, candidates = (dict(zip(LEVELS, part, strict=True)) for part in zip(*traced, strict=True))
    models["default"] = _timed(default, split)
    weighted = default.top_atoms(4 * _LISTED)
    return Accuracy(
        split=split.summary(),
        models=models,
        default_atoms={label: _listed(atom for atom, _ in pairs) for label, pairs in weighted.items()},
        candidates=candidates,
    )


def _svm() -> LinearSVC:
    """The primal solver draws no random numbers, so a difference comes from the codes alone."""
    return LinearSVC(dual=False, tol=1e-3, random_state=0)


def cochran_p(hits: NDArray[np.bool_]) -> float:
    """The p-value of Cochran's Q, that the rows (models) are equally accurate on the columns (documents).

    It is Friedman's test on zeros and ones.
    """
    return 1.0 if (hits == hits[0]).all() else float(stats.friedmanchisquare(*hits.astype(int)).pvalue)


def measure_orders(setup: Setup) -> Orders:
    split = setup.split()

    def hits_after(order: NDArray[np.int64]) -> tuple[int, NDArray[np.bool_]]:
        shuffled = [split.train[row] for row in order]
        vectorizer = _dpm(ORDER_ATOMS, "char", "mdlm").fit(shuffled, split.train_labels[order])
        train, test = (vectorizer.transform(list(texts)) for texts in (split.train, split.test))
        return len(vectorizer.atoms_), _svm().fit(train, split.train_labels).predict(
            test
        ) == split.test_labels

    rng = np.random.default_rng(setup.seed)
    orders = [rng.permutation(len(split.train)) for _ in range(_printed.SHUFFLES)]
    atoms, hits = zip(*setup.each(hits_after, orders), strict=True)
    return Orders(atoms=max(atoms), scores=list(map(score_of, hits)), p_value=cochran_p(np.array(hits)))


def measure_ablation(setup: Setup) -> Ablation:
    def arms_at(level: str) -> list[Arm]:
        split, arms = setup.split(), []
        for coding, size in product(("mdlm", "presence"), ABLATION_SIZES):
            vectorizer = _dpm(size, level, coding)
            score = split.score(make_pipeline(vectorizer, _svm()))
            arms.append(Arm(level=level, coding=coding, size=size, atoms=len(vectorizer.atoms_), score=score))
        return arms

    every_word = CountVectorizer(analyzer=str.split, binary=True)
    return Ablation(
        arms=[arm for arms in setup.each(arms_at, LEVELS) for arm in arms],
        control=setup.split().score(make_pipeline(every_word, _svm())),
    )


def _points(complexity: Any, relevance: Any) -> Points:
    return np.round(complexity, 6).tolist(), np.round(relevance, 6).tolist()


def _nested_codes(bits: sparse.csc_matrix) -> list[NDArray[np.int64]]:
    """The codes of the first 1, 2, ... atoms, passing over any that the earlier ones determine."""
    codes = [np.zeros(bits.shape[0], np.int64)]
    for atom in range(bits.shape[1]):
        finer = np.unique(2 * codes[-1] + bits[:, atom].toarray().ravel(), return_inverse=True)[1]
        if finer.max() > codes[-1].max():
            codes.append(finer)
        if len(codes) > JOINT_ATOMS:
            break
    return codes[1:] or codes


def measure_joint(setup: Setup) -> Joint:
    """X is the pattern of the first few atoms in a document, so a smaller dictionary is a function of X."""
    labels = np.unique(setup.corpus.labels, return_inverse=True)[1]
    codes = _nested_codes(
        _dpm(_CANDIDATES, "word", "presence").fit_transform(setup.corpus.texts, labels).tocsc()
    )
    counts = stats.contingency.crosstab(codes[-1], labels).count
    boundary, deterministic = (ib_boundary(counts, alpha=alpha) for alpha in (1, 0))
    return Joint(
        counts=counts.tolist(),
        boundary=_points(boundary.complexity, boundary.relevance),
        deterministic=_points(deterministic.complexity, deterministic.relevance),
        trajectory=_points(
            [entropy_of(np.bincount(code)) for code in codes],
            [information_of(code, labels) for code in codes],
        ),
    )


def measure_planes(setup: Setup) -> Result:
    """The paper's scheme by its protocol, up to the whole dictionary; and held out, beside two of ours."""
    whole = len(lzw_scan(Texts(setup.corpus.texts), "char"))
    sizes = [*(size for size in (*BuiltIn.default_sizes, 8192) if size < whole), whole]
    run = partial(analyze, setup.corpus, rng=setup.seed, n_jobs=setup.n_jobs, checkpoints=setup.checkpoints)
    paper = run(schemes=[as_scheme(SCHEME, sizes)], protocol="paper")
    held_out = run(schemes=[SCHEME, *BEYOND], protocol="held-out")
    if SCHEME in held_out.failures:
        raise ValueError(f"{SCHEME} failed: {held_out.failures[SCHEME]}")
    return replace(
        held_out,
        planes=paper.planes | held_out.planes,
        warnings=list(dict.fromkeys(paper.warnings + held_out.warnings)),
        settings=held_out.settings | {"protocol": "both"},
        atoms={
            scheme: {label: _listed(atoms) for label, atoms in by_class.items()}
            for scheme, by_class in held_out.atoms.items()
        },
    )
