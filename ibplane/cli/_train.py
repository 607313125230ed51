"""`ibplane train`: fit a classifier, score it on held-out rows, and save it."""

from collections.abc import Iterator
from enum import StrEnum
from functools import partial
from typing import TYPE_CHECKING, Annotated, Any

import typer

from ibplane._columns import aligned
from ibplane.cli._console import note, progress_bar, say, warn
from ibplane.cli._destination import ModelFile, model_path, save_model_file
from ibplane.cli._options import Data, Jobs, Quiet, Repeats, Seed
from ibplane.cli._reader import Reader, with_reader_options

if TYPE_CHECKING:
    from ibplane.classifiers import DictionaryClassifier, GenCoClassifier, Scores

_WIDEST_MATRIX = 20  # classes
_CONFUSIONS = 20
_TOP_ATOMS = 8


class Model(StrEnum):
    DICTIONARY = "dictionary"
    LZW_DPM = "lzw-dpm"
    GENCO = "genco"


class Level(StrEnum):
    MIXED = "mixed"
    CHAR = "char"
    WORD = "word"


class Selection(StrEnum):
    INFORMATION = "information"
    DPM = "dpm"
    GREEDY = "greedy"


def _setting(help: str, **options: Any) -> Any:
    return typer.Option(help=help, show_default=False, **options)


@partial(with_reader_options, without=["columns_as"])
def train(
    data: Data,
    reader: Reader,
    model: Annotated[
        Model, typer.Option(help="dictionary is the most accurate. lzw-dpm and genco follow the two papers.")
    ] = Model.DICTIONARY,
    out: ModelFile = None,
    refit: Annotated[
        bool, typer.Option("--refit", help="After scoring, fit on all rows and save that model.")
    ] = False,
    atoms: Annotated[
        int | None,
        _setting("Use at most N atoms (pieces of text), or for genco N words.", metavar="N", min=1),
    ] = None,
    level: Annotated[Level | None, _setting("Whether atoms are made of characters, words or both.")] = None,
    selection: Annotated[
        Selection | None, _setting("How atoms are chosen. greedy is best for a small dictionary.")
    ] = None,
    segments: Annotated[
        int | None, _setting("For genco: cut the words into N groups.", metavar="N", min=1)
    ] = None,
    repeats: Repeats = "shared",
    seed: Seed = 0,
    jobs: Jobs = -1,
    quiet: Quiet = False,
) -> None:
    """Train a text classifier that can explain its decisions, print its held-out scores, and save it."""
    import numpy as np

    from ibplane._samples import dealing_notes
    from ibplane.classifiers import Assessment, save_model

    classifier = _classifier(model, atoms, level, selection, segments, seed, jobs)
    out = model_path(out, "train", data, reader.test, reader.labels)
    corpus = reader.corpus(data, quiet)
    with progress_bar("Training", quiet=quiet) as progress:
        rows = Assessment(corpus.labelled(), seed, repeats)
        for line in dealing_notes(rows.data):
            note(line, quiet=quiet)
        for warning in rows.warnings():
            warn(warning)
        rows.fit(classifier, rows.training)
        scores = rows.score(classifier)
        fitted_on_all = len(rows.training) == len(rows.data)
        if refit and not fitted_on_all:
            progress(1, 2)
            rows.fit(classifier, np.arange(len(rows.data)))
    for warning in scores.warnings:
        warn(warning)
    save_model_file(partial(save_model, classifier), out, "train")
    say(f"Held out    {len(rows.held):,} of {len(rows.data):,} rows ({rows.origin})")
    say("\n".join(_score_lines(scores)))
    say("\nTop atoms")
    for label, top in classifier.top_atoms(_TOP_ATOMS).items():
        say(f"  {label}: {' '.join(repr(atom) for atom, _ in top)}")
    fitted_on = f"all {len(rows.data):,}" if refit or fitted_on_all else f"{len(rows.training):,} other"
    say(f"\nModel       {model}: {_summary(classifier)}; fitted on {fitted_on} rows")
    say(f"Saved       {out} ({out.stat().st_size / 1000:,.1f} kB)")


def _classifier(
    model: Model,
    atoms: int | None,
    level: Level | None,
    selection: Selection | None,
    segments: int | None,
    seed: int,
    jobs: int,
) -> "DictionaryClassifier | GenCoClassifier":
    from ibplane.classifiers import DictionaryClassifier, GenCoClassifier

    def given(**settings: Any) -> dict[str, Any]:
        return {name: value for name, value in settings.items() if value is not None}

    if model is Model.GENCO:
        if level or selection:
            raise ValueError("--level and --selection do not apply to GenCo; leave them out")
        return GenCoClassifier(**given(n_words=atoms, n_segments=segments))
    if segments:
        raise ValueError("--segments applies to GenCo alone; leave it out, or add --model genco")
    changes = given(n_atoms=atoms, level=level and level.value, selection=selection and selection.value)
    build = DictionaryClassifier.paper if model is Model.LZW_DPM else DictionaryClassifier
    return build(**changes, random_state=seed, n_jobs=jobs)


def _summary(classifier: Any) -> str:
    if hasattr(classifier, "segments_"):
        size = f"{len(classifier.vocabulary_):,} words in {len(classifier.segments_):,} segments"
    else:
        size = f"{classifier.n_atoms_:,} atoms, {classifier.decoder_}"
    return f"{size}, {classifier.n_parameters_:,} parameters"


def _score_lines(scores: "Scores") -> Iterator[str]:
    classes, confusion = scores.classes, scores.confusion
    yield f"Accuracy    {scores.accuracy:.2%} (always predicting the largest class: {scores.majority:.2%})\n"
    by_class = [*zip(classes, scores.rates, confusion.sum(axis=1), strict=True)]
    table = [
        [label, *(f"{rate:.2%}" for rate in rates), f"{count:,}"]
        for label, rates, count in [*by_class, ("(mean)", scores.rates.mean(axis=0), confusion.sum())]
    ]
    yield from _indented([["", "Precision", "Recall", "F1", "Rows"], *table])
    if len(classes) <= _WIDEST_MATRIX:
        yield "\nConfusion matrix (rows: true, columns: predicted)"
        counts = (
            [label, *(f"{count:,}" for count in row)] for label, row in zip(classes, confusion, strict=True)
        )
        yield from _indented([["", *classes], *counts])
    else:
        yield "\nConfusion matrix, its largest errors (true -> predicted)"
        errors = sorted((-confusion[a, b], a, b) for a, b in zip(*confusion.nonzero(), strict=True) if a != b)
        table = [[f"{classes[a]} -> {classes[b]}", f"{-count:,}"] for count, a, b in errors[:_CONFUSIONS]]
        yield from _indented(table or [["none"]])


def _indented(table: list[list[str]]) -> Iterator[str]:
    return (f"  {line}" for line in aligned(table, right=range(1, len(table[0]))))
