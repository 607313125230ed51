"""`ibplane encode`: a row of whole numbers for each row of the data."""

from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from ibplane.cli._console import note
from ibplane.cli._destination import check_file
from ibplane.cli._options import Data, Jobs, Quiet
from ibplane.cli._reader import Reader, with_model_options

if TYPE_CHECKING:
    from ibplane._samples import Samples
    from ibplane.schemes import Encoder

_CELLS = 2**23  # of the codes that are in memory at once

MovedModel = Annotated[
    str | None, typer.Option(metavar="MODEL", help="Where the encoder's embedding model is, if it has moved.")
]


@with_model_options
def encode(
    file: Annotated[Path, typer.Argument(metavar="FILE", help="What `ibplane fit` saved.")],
    data: Data,
    reader: Reader,
    out: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="A .npy, .csv or, if packed, .bin file, instead of CSV to stdout."),
    ] = None,
    packed: Annotated[
        bool,
        typer.Option("--packed", help="Give each code in the fewest whole bytes. A .bin holds only those."),
    ] = False,
    embed: MovedModel = None,
    jobs: Jobs = -1,
    quiet: Quiet = False,
) -> None:
    """Give the code of each row of DATA, in order. Labels are not needed."""
    from threadpoolctl import threadpool_limits

    from ibplane._threads import job_count
    from ibplane.cli._code_files import check_suffix, write_codes
    from ibplane.schemes import Encoder

    check_suffix(out, packed)
    if out:
        check_file(out, file, data, reader.test)
    encoder = Encoder.load(file).set_params(output="dense")
    move_model(encoder, embed, file)
    samples = samples_for(encoder, data, reader, quiet, _CELLS // len(encoder.get_feature_names_out()))
    with threadpool_limits(job_count(jobs)):
        n_rows, width = write_codes(out, encoder, samples, packed)
    if out:
        note(
            f"Wrote {n_rows:,} codes of {width:,} {'byte(s)' if packed else 'columns'} to {out}", quiet=quiet
        )


def move_model(fitted: Any, embed: str | None, file: Path) -> None:
    if embed is not None:
        if getattr(fitted, "embed", None) is None:
            raise ValueError(f"{file} was fitted without a model that embeds; leave out --embed")
        fitted.set_params(embed=embed)


def samples_for(
    encoder: "Encoder | None", data: str, reader: Reader, quiet: bool, most: int
) -> Iterator["Samples"]:
    """The rows of DATA, at most so many at a time, in the columns that the encoder was fitted on."""
    import numpy as np

    from ibplane.datasets import Schema

    schema = Schema(texts=("text",)) if encoder is None else encoder._inputs.schema
    for batch in reader.batches(data, quiet, schema=schema):
        samples = batch.samples()
        if reader.vector_column and encoder and encoder.embed:  # they need not be embedded again
            samples = samples.views().get("vectors", samples)
        for first in range(0, len(samples), most):
            yield samples.take(np.arange(first, min(first + most, len(samples))))
