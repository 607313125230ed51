"""`ibplane fit`: fit one scheme at one size, and save it."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from ibplane.cli._console import note, say
from ibplane.cli._destination import check_file
from ibplane.cli._options import Embed, EmbedPrefix, Quiet
from ibplane.cli._reader import Reader, with_reader_options

if TYPE_CHECKING:
    from ibplane.datasets import Corpus

_NAMES_SHOWN = 20


@with_reader_options
def fit(
    data: Annotated[str, typer.Argument(metavar="DATA", help="A file, a folder or the name of a dataset.")],
    reader: Reader,
    out: Annotated[Path, typer.Option(metavar="FILE", help="Where to save the encoder.")],
    scheme: Annotated[
        str, typer.Option(metavar="NAME", help="A built-in scheme, or faiss:FACTORY.")
    ] = "lzw-greedy",
    size: Annotated[
        int, typer.Option(metavar="K", help="In the scheme's own unit, as `compare` prints it.")
    ] = 32,
    embed: Embed = None,
    embed_prefix: EmbedPrefix = None,
    seed: Annotated[int, typer.Option(min=0, help="Seed of --sample. The schemes draw nothing.")] = 0,
    quiet: Quiet = False,
) -> None:
    """Fit one scheme at one size, and save it for `ibplane encode` or for Python."""
    from ibplane.schemes import Encoder, built_in

    check_file(out, data, reader.test, reader.labels)
    chosen, encoder = built_in(scheme), Encoder(scheme, size, embed=embed, embed_prefix=embed_prefix)
    if chosen.uses_labels or reader.sample or reader.labels:
        encoder.fit(*_training_rows(reader.corpus(data, quiet), quiet))
    else:
        parts = [batch.samples() for batch in reader.batches(data, quiet)]
        encoder.fit(parts[0].joined(parts))
    encoder.save(out)
    names = encoder.get_feature_names_out().tolist()
    say(f"{scheme}: a code has {len(names):,} columns and takes {encoder.stored_bits_:,} bits once packed.")
    if chosen.readable or chosen.uses_labels:
        say(", ".join([*map(repr, names[:_NAMES_SHOWN]), *["..."] * (len(names) > _NAMES_SHOWN)]))
    note(f"Wrote {out} ({out.stat().st_size:,} bytes)", quiet=quiet)


def _training_rows(corpus: "Corpus", quiet: bool) -> tuple[Any, list[str]]:
    """All but the rows of the data's own test split."""
    import numpy as np

    rows = np.flatnonzero([part != "test" for part in corpus.split or ()])
    if len(rows) in (0, len(corpus.labels)):
        return corpus.samples(), corpus.labels
    note(f"The {len(corpus.labels) - len(rows):,} test rows are left out.", quiet=quiet)
    return corpus.samples().take(rows), [corpus.labels[row] for row in rows]
