"""`ibplane fit`: fit one scheme at one size, with its decoder where there are labels, and save them."""

from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, cast

import typer

from ibplane.cli._console import note, progress_bar, say, warn
from ibplane.cli._destination import ModelFile, model_path, save_model_file
from ibplane.cli._options import Embed, EmbedPrefix, Jobs, Quiet, Repeats, Seed
from ibplane.cli._reader import Reader, with_reader_options
from ibplane.cli._studies import Request

if TYPE_CHECKING:
    from ibplane._samples import Samples
    from ibplane.datasets import Corpus
    from ibplane.schemes import Encoder, HeldOutScore, Named, Predictor

_SHOWN = 20  # rules or atoms
_RECALLS_SHOWN = 8
_USUAL_SIZE = 32  # where no score can choose the size; a few bytes in most schemes


@with_reader_options
def fit(
    data: Annotated[
        str | None,
        typer.Argument(
            metavar="DATA", help="A file, a folder or the name of a dataset; by default, the demo."
        ),
    ] = None,
    *,
    reader: Reader,
    out: ModelFile = None,
    scheme: Annotated[
        str | None,
        typer.Option(metavar="NAME", help="A built-in scheme, or faiss:FACTORY. By default, the best found."),
    ] = None,
    size: Annotated[
        int | None,
        typer.Option(
            metavar="K", min=1, help="In the scheme's own unit. By default, the least that is enough."
        ),
    ] = None,
    embed: Embed = None,
    embed_prefix: EmbedPrefix = None,
    decoder: Annotated[
        bool,
        typer.Option(
            help="Store the decoder too, if there are labels. Without it, every row fits the scheme."
        ),
    ] = True,
    normalize: Annotated[
        bool, typer.Option("--normalize", help="Scale vectors to unit length, for search. Stores no decoder.")
    ] = False,
    repeats: Repeats = "shared",
    seed: Seed = 0,
    jobs: Jobs = -1,
    quiet: Quiet = False,
) -> None:
    """Fit the code that `compare` would recommend, print its held-out score, and save it.

    The file serves `ibplane predict` and `ibplane encode`. Give --scheme and --size to choose another code.
    """
    from ibplane.datasets import make_demo
    from ibplane.schemes import Encoder, Named, Predictor, built_in, fit_and_score

    out = model_path(out, "fit", data, reader.test, reader.labels)
    if normalize and scheme is None:
        raise ValueError("--normalize needs --scheme; `ibplane search` finds one for your vectors")
    needs_labels = scheme is None or built_in(scheme).uses_labels
    decoder, corpus, lack = decoder and not normalize, None, None
    if data is None:
        corpus = make_demo(rng=seed)
    elif needs_labels or reader.sample or reader.labels:
        corpus = reader.corpus(data, quiet)
    elif decoder:
        corpus, lack = _corpus_if_labelled(data, reader, quiet)
    if corpus is not None and decoder:
        lack = _unusable(corpus)
    predicts = decoder and not lack

    embedding: dict[str, Any] = {"embed": embed, "embed_prefix": embed_prefix}
    if corpus is not None and (scheme is None or (size is None and predicts)):
        request = Request(
            scheme=[scheme or "all"],
            sizes=None if size is None else str(size),
            protocol="held-out",
            repeats=cast(Any, repeats),
            seed=seed,
            jobs=jobs,
            quiet=quiet,
            **embedding,
        )
        try:
            scheme, size = _recommended(request, corpus)
        except ValueError as reason:
            if scheme is None:
                raise
            warn(f"the size is {_USUAL_SIZE}, since sizes could not be compared: {reason}")
    code: dict[str, Any] = {"scheme": scheme, "size": size or _USUAL_SIZE}

    model: Encoder | Predictor
    with progress_bar("Fitting", quiet=quiet) as progress:
        rows, labels = (_all_rows(str(data), reader, quiet), None) if corpus is None else _training(corpus)
        if corpus is not None and predicts:
            model = Predictor(
                **code,
                **embedding,
                repeats=cast(Any, repeats),
                target=cast(Any, corpus.target),
                random_state=seed,
            )
            roles = corpus.groups, corpus.split, corpus.times
            score = fit_and_score(
                model, Named(corpus.samples(), corpus.schema), corpus.labels, *roles, progress, jobs
            )
            scored = list(_score_lines(score))
            for line in score.notes if score else ():
                note(line, quiet=quiet)
        else:
            model, scored = Encoder(**code, **embedding, normalize=normalize).fit(rows, labels), []
        first, *described = _code_lines(model, rows.samples, labels)
    save_model_file(model.save, out, "fit")

    say("\n".join([first, *scored, *described]))
    if corpus is not None and len(rows.samples) < len(corpus.labels):
        note(
            f"The {len(corpus.labels) - len(rows.samples):,} test rows are left out of fitting.", quiet=quiet
        )
    if lack:
        message = f"No decoder is stored, so the file gives codes but no predictions: {lack}"
        if reader.label_column or reader.labels:
            warn(message)
        else:
            note(message, quiet=quiet)
    note(f"Wrote {out} ({out.stat().st_size:,} bytes)", quiet=quiet)


def _recommended(request: Request, corpus: "Corpus") -> tuple[str, int]:
    """The scheme and size that `compare` answers with. If it has no answer, the best on validation rows."""
    from ibplane.analysis import headline

    result = request.run(corpus, None)
    for text in result.warnings:
        if text not in corpus.warnings:  # the reader has shown its own
            warn(text)
    plane: Any = result.planes["held-out"]
    need = headline(plane)
    if need is not None:
        return plane.recommendations[need].scheme, plane.recommendations[need].size
    scores = {
        (name, size): relevance
        for name, path in plane.schemes.items()
        for size, relevance in zip(path.sizes, path.validation_relevance, strict=True)
    }
    return max(scores, key=scores.__getitem__)


def _score_lines(score: "HeldOutScore | None") -> Iterator[str]:
    if score is None:
        yield "No held-out score: there are too few samples or groups to hold any out."
    elif score.accuracy is None:
        yield f"R² {score.r2:.3f} on {score.rows:,} held-out rows."
    else:
        verdict = "against" if score.beats_majority else "which is no better than"
        yield (
            f"Accuracy {score.accuracy:.1%} on {score.rows:,} held-out rows, {verdict} "
            f"{score.majority:.1%} for always predicting the largest class."
        )
        lowest = sorted(score.recall.items(), key=lambda pair: pair[1])[:_RECALLS_SHOWN]
        if lowest:
            title = "Recall" if len(lowest) == len(score.recall) else "Lowest recall"
            yield f"{title}: {', '.join(f'{name} {share:.1%}' for name, share in lowest)}."


def _code_lines(model: "Encoder | Predictor", rows: "Samples", labels: list[str] | None) -> Iterator[str]:
    """The code's size, and then its rules with what they predict of these rows, or its atoms."""
    from ibplane.schemes import Predictor, as_target

    encoder = model.encoder_ if isinstance(model, Predictor) else model
    scheme, size, n_bytes = encoder._scheme, encoder.size, encoder._n_bytes
    yield (
        f"{scheme.name} at size {size}: a sample takes {n_bytes:,} byte{'' if n_bytes == 1 else 's'} "
        f"({encoder.stored_bits_:,} bit{'' if encoder.stored_bits_ == 1 else 's'})."
    )
    if hasattr(scheme, "rule_lines"):
        outcomes: Any
        if isinstance(model, Predictor):
            outcomes = model._target, model.predict_proba(rows)
        else:
            outcomes = as_target(labels, len(rows), scheme.name), None
        yield from (
            f"  {line}" for line in _shortened(scheme.rule_lines(size, encoder._read(rows), *outcomes))
        )
    elif scheme.readable:
        yield ", ".join(_shortened([*map(repr, encoder.get_feature_names_out())]))


def _shortened(items: list[str]) -> list[str]:
    return items if len(items) <= _SHOWN else [*items[:_SHOWN], f"and {len(items) - _SHOWN:,} more"]


def _corpus_if_labelled(data: str, reader: Reader, quiet: bool) -> tuple["Corpus | None", str | None]:
    """The labelled rows, or why there are none. Any other fault recurs when they are read again."""
    if Path(data).is_fifo():
        if reader.label_column:
            return reader.corpus(data, quiet), None
        return None, "a pipe can be read only once, so its labels are read only if --label-column names them"
    try:
        return reader.corpus(data, quiet), None
    except ValueError as reason:
        return None, str(reason)


def _unusable(corpus: "Corpus") -> str | None:
    """Why no decoder can learn these labels, if none can."""
    from ibplane.schemes import as_target

    try:
        as_target(corpus.labels, len(corpus.labels), "a decoder", corpus.target)
    except ValueError as reason:
        return str(reason)
    return None


def _all_rows(data: str, reader: Reader, quiet: bool) -> "Named":
    from ibplane.schemes import Named

    batches = list(reader.batches(data, quiet))
    parts = [batch.samples() for batch in batches]
    return Named(parts[0].joined(parts), batches[0].schema)


def _training(corpus: "Corpus") -> tuple["Named", list[str]]:
    """The samples and labels of all but the data's own test rows."""
    import numpy as np

    from ibplane.schemes import Named

    rows = np.flatnonzero([part != "test" for part in corpus.split or ()])
    if len(rows) in (0, len(corpus.labels)):
        return Named(corpus.samples(), corpus.schema), corpus.labels
    return Named(corpus.samples().take(rows), corpus.schema), [corpus.labels[row] for row in rows]
