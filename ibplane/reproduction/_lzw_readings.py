"""Other readings of the LZW paper, each of which changes one choice of the default."""

import re
from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import Any

import numpy as np

from ibplane._references import kde_space
from ibplane._text import View
from ibplane.analysis import Plane, defined, ipar
from ibplane.estimators import as_codes, kde_information
from ibplane.reproduction import _printed
from ibplane.reproduction._lzw_experiments import LEVELS, SCHEME
from ibplane.reproduction._pipeline import DECODERS, Pipeline, Setting, best_of
from ibplane.reproduction._records import Accuracy, AccuracyTrial, Candidate, IparTrial, Reading, Trials
from ibplane.reproduction._setup import WITHOUT_REPEATS, Setup, Split
from ibplane.schemes import as_scheme

RETUNED_CHARACTERS = 2_000_000  # on a larger corpus a reading keeps the default's size and classifier
KDE_QUERIES = 2000

_TOKEN = re.compile(r"\w+|\S")
_TABLE_III_ATOMS = 1024  # with 64 hidden units, about its 70,000 parameters
_SETTLED = 0.99  # of the last relevance

_FIELDS: dict[Reading, dict[str, Any]] = {
    Reading("scan", "atoms within documents", departs=True): {"across": False},
    Reading("eq. 5", "raw counts, as printed"): {"balanced": False},
    Reading("MDLM's step", "advance by one symbol"): {"stride": 1},
    Reading("poor matches", "no bit if most symbols differ", departs=True): {"tolerance": 0.5},
    Reading("poor matches", "exact matches only", departs=True): {"tolerance": 0.0},
    Reading("coding", "a bit for each atom that occurs", departs=True): {"presence": True},
    Reading("classifier", "SVM's C = 0.1"): {"cost": 0.1},
}
_BANDWIDTH_FACTORS = 0.25, 2, 4, 8


def _among_the_defaults(candidates: list[Candidate]) -> Iterator[tuple[Reading, Candidate]]:
    """The readings that choose another of the models that the default reading fitted."""

    def validated(keep: Callable[[Candidate], bool]) -> Candidate:
        return max(filter(keep, candidates), key=lambda one: one.validation.correct)

    def sized(atoms: int) -> Candidate:
        return validated(lambda one: one.atoms == min(atoms, candidates[-1].atoms))

    yield Reading("classifier", "SVM only"), validated(lambda one: one.decoder == "svm")
    yield Reading("classifier", "network only"), validated(lambda one: one.decoder == "network")
    for atoms in _printed.KEPT_ATOMS, _TABLE_III_ATOMS:
        yield Reading("size", f"{atoms:,} atoms"), sized(atoms)
    yield Reading("size", "the whole dictionary", departs=True), sized(candidates[-1].atoms)
    yield Reading("size", "the best on the test rows"), max(candidates, key=lambda one: one.test.correct)


def _refitted(setup: Setup, level: View) -> Iterator[tuple[Reading, Pipeline, Split]]:
    split, default = setup.split(), Pipeline(level, setup.seed)
    yield Reading("case", "lower case", departs=True), default, split.prepared(str.lower)
    if level == "word":
        parted = split.prepared(lambda text: " ".join(_TOKEN.findall(text)))
        yield Reading("words", "punctuation as words"), default, parted
    for reading, fields in _FIELDS.items():
        yield reading, replace(default, **fields), split
    if unseen := split.without_repeats():
        yield WITHOUT_REPEATS, default, unseen
    label = _printed.UNLISTED_CLASS.get(setup.corpus.name)
    if label in setup.corpus.labels and len(set(setup.corpus.labels)) > 2:
        kept = (np.flatnonzero(labels != label) for labels in (split.train_labels, split.test_labels))
        yield Reading("dataset", f"without the class {label}"), default, split.take(*kept)


def _trials(setup: Setup, level: View) -> Iterator[AccuracyTrial]:
    default: Accuracy = setup.earlier("accuracy")
    model, candidates = default.models[level], default.candidates[level]
    retuned = sum(map(len, setup.corpus.texts)) <= RETUNED_CHARACTERS
    for reading, pipeline, split in _refitted(setup, level):
        settings, few = pipeline.settings(split), None
        whole = settings[-1].atoms
        if retuned and reading != WITHOUT_REPEATS:  # That reading leaves the training rows as they are.
            validation = pipeline.validated(split, settings)
            best = best_of(validation)
            few = best_of({one: validation[one] for one in settings[: len(DECODERS)]})
        else:
            best = Setting(
                whole if model.atoms == candidates[-1].atoms else min(model.atoms, whole), model.decoder
            )
        tested = pipeline.tested(split, [best, few or best])
        yield AccuracyTrial(reading, level, whole, *best, tested[best].score, few and tested[few].score)
    for reading, one in _among_the_defaults(candidates):
        yield AccuracyTrial(reading, level, candidates[-1].atoms, one.atoms, one.decoder, one.test)


def measure_accuracy_readings(setup: Setup) -> Trials[AccuracyTrial]:
    by_level = setup.each(lambda level: list(_trials(setup, level)), LEVELS)
    return Trials([trial for trials in by_level for trial in trials])


def measure_ipar_readings(setup: Setup) -> Trials[IparTrial]:
    """The paper protocol's trajectory with another kernel, or over another range, under the same boundary."""
    plane: Plane = setup.earlier("planes").planes["paper"]
    path, data = plane.schemes[SCHEME], setup.corpus.labelled()
    (scheme := as_scheme(SCHEME, path.sizes)).fit(setup.corpus.texts, data.labels)
    codes = [as_codes(scheme.encode(data.samples.plain(), size)).ids for size in path.sizes]
    space = kde_space(data.samples, np.random.default_rng(setup.seed))

    def at_bandwidth(bandwidth: float) -> Any:
        estimate = kde_information(
            space, codes, bandwidth=float(bandwidth), max_queries=KDE_QUERIES, rng=setup.seed
        )
        return estimate.information, path.relevance

    widths = {f"bandwidth × {factor:g}": factor * plane.method["bandwidth"] for factor in _BANDWIDTH_FACTORS}
    widths["Scott's rule"] = (
        np.sqrt(space.var(axis=0).mean()) * len(space) ** (-1 / (space.shape[1] + 4)) or 1.0
    )
    estimates = setup.each(at_bandwidth, widths.values())
    curves = {Reading("bandwidth", name): curve for name, curve in zip(widths, estimates, strict=True)}
    sizes = np.array(path.sizes)
    settled = sizes[np.argmax(path.relevance >= _SETTLED * path.relevance[-1])]
    for reading, largest in {
        Reading("sizes", "until I(Y;T) settles"): settled,
        Reading("sizes", "up to 1,024 atoms"): 1024,
        Reading("sizes", "up to 128 atoms", departs=True): 128,
        Reading("sizes", "up to 24 atoms", departs=True): 24,
    }.items():
        curves[reading] = path.complexity[sizes <= largest], path.relevance[sizes <= largest]
    from_origin = np.append(0, path.complexity), np.append(0, path.relevance)
    curves[Reading("sizes", "from the origin", departs=True)] = from_origin
    ipars = {reading: defined(ipar(plane.boundary, curve, "exact")) for reading, curve in curves.items()}
    return Trials([IparTrial(*pair) for pair in ipars.items()])
