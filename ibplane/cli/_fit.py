"""`ibplane fit`: fit one scheme at one size, with its decoder where there are labels, and save them."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, cast

import typer

from ibplane.cli._console import note, say, warn
from ibplane.cli._destination import check_file
from ibplane.cli._options import Embed, EmbedPrefix, Quiet, Repeats
from ibplane.cli._reader import Reader, with_reader_options

if TYPE_CHECKING:
    from ibplane.datasets import Corpus
    from ibplane.schemes import Named

_NAMES_SHOWN = 20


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
    out: Annotated[Path, typer.Option(metavar="FILE", help="Where to save the model.")],
    scheme: Annotated[
        str, typer.Option(metavar="NAME", help="A built-in scheme, or faiss:FACTORY.")
    ] = "lzw-greedy",
    size: Annotated[
        int, typer.Option(metavar="K", help="In the scheme's own unit, as `compare` prints it.")
    ] = 32,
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
    seed: Annotated[int, typer.Option(min=0, help="Seed of --sample, and of the rows that validate.")] = 0,
    quiet: Quiet = False,
) -> None:
    """Fit one scheme at one size, and save it with its decoder for `ibplane encode` and `ibplane predict`."""
    from ibplane.datasets import make_demo
    from ibplane.schemes import Encoder, Named, Predictor, built_in

    check_file(out, data, reader.test, reader.labels)
    chosen, decoder = built_in(scheme), decoder and not normalize
    shared: dict[str, Any] = {"scheme": scheme, "size": size, "embed": embed, "embed_prefix": embed_prefix}
    encoder, corpus, lack = Encoder(**shared, normalize=normalize), None, None
    if data is None:
        corpus = make_demo(rng=seed)
    elif chosen.uses_labels or reader.sample or reader.labels:
        corpus = reader.corpus(data, quiet)
    elif decoder:
        corpus, lack = _corpus_if_labelled(data, reader, quiet)

    model: Encoder | Predictor
    if corpus is None:
        model = encoder.fit(_all_rows(str(data), reader, quiet))
    elif decoder and not (lack := _unusable(corpus)):
        model = Predictor(
            **shared, repeats=cast(Any, repeats), target=cast(Any, corpus.target), random_state=seed
        )
        encoder = model.fit(Named.of(corpus), corpus.labels, corpus.groups, corpus.split).encoder_
    else:
        model = encoder.fit(*_training_rows(corpus))
    model.save(out)

    if corpus and corpus.split and 0 < (tested := list(corpus.split).count("test")) < len(corpus.split):
        note(f"The {tested:,} test rows are left out.", quiet=quiet)
    names = encoder.get_feature_names_out().tolist()
    say(
        f"{scheme}: a code has {len(names):,} columns and takes {encoder.stored_bits_:,} bits once packed, "
        f"in {(n_bytes := -(-encoder.stored_bits_ // 8)):,} byte{'s' * (n_bytes != 1)}."
    )
    if rules := getattr(encoder._scheme, "rules", None):
        lines = rules(size)
        for line in [*lines[:_NAMES_SHOWN], *["..."] * (len(lines) > _NAMES_SHOWN)]:
            say(f"  {line}")
    elif chosen.readable or chosen.uses_labels:
        say(", ".join([*map(repr, names[:_NAMES_SHOWN]), *["..."] * (len(names) > _NAMES_SHOWN)]))
    if lack:
        message = f"No decoder is stored, so the file gives codes but no predictions: {lack}"
        if reader.label_column or reader.labels:
            warn(message)
        else:
            note(message, quiet=quiet)
    held = ""
    if isinstance(model, Predictor):
        predicts = "a number" if model.target == "number" else f"one of {len(model.classes_):,} classes"
        held = f", with a decoder that predicts {predicts}"
    note(f"Wrote {out} ({out.stat().st_size:,} bytes){held}", quiet=quiet)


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
    return Named.of(batches[0], parts[0].joined(parts))


def _training_rows(corpus: "Corpus") -> tuple["Named", list[str]]:
    """All but the rows of the data's own test split."""
    import numpy as np

    from ibplane.schemes import Named

    rows = np.flatnonzero([part != "test" for part in corpus.split or ()])
    if len(rows) in (0, len(corpus.labels)):
        return Named.of(corpus), corpus.labels
    return Named.of(corpus, corpus.samples().take(rows)), [corpus.labels[row] for row in rows]
