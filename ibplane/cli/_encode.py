"""`ibplane encode`: a row of whole numbers for each row of the data."""

import csv
import io
import shutil
import sys
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import nullcontext
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, BinaryIO

import typer

from ibplane._files import inert, writing
from ibplane.cli._console import note, printable
from ibplane.cli._destination import check_file
from ibplane.cli._options import Quiet
from ibplane.cli._reader import Reader, with_reader_options

if TYPE_CHECKING:
    from ibplane._samples import Samples
    from ibplane.datasets import Batch

_CELLS = 2**23  # of the codes that are in memory at once


@with_reader_options
def encode(
    file: Annotated[Path, typer.Argument(metavar="FILE", help="An encoder that `ibplane fit` saved.")],
    data: Annotated[str, typer.Argument(metavar="DATA", help="A file, a folder or the name of a dataset.")],
    reader: Reader,
    out: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="A .npy or .csv file to write instead of CSV to stdout."),
    ] = None,
    embed: Annotated[
        str | None,
        typer.Option(metavar="MODEL", help="Where the encoder's embedding model is, if it has moved."),
    ] = None,
    quiet: Quiet = False,
) -> None:
    """Give the code of each row of DATA, in order. Labels are not needed."""
    from ibplane.schemes import Encoder

    if out:
        check_file(out, file, data, reader.test, reader.labels)
        if out.suffix.lower() not in ("", ".npy", ".csv"):
            raise ValueError(
                f"codes cannot be written as {out.suffix}; give --out a name that ends in .npy or .csv"
            )
    encoder = Encoder.load(file).set_params(output="dense")
    if embed is not None:
        if encoder.embed is None:
            raise ValueError(f"{file} was fitted without a model that embeds; leave out --embed")
        encoder.set_params(embed=embed)
    names = encoder.get_feature_names_out().tolist()
    blocks = map(encoder.transform, in_blocks(reader.batches(data, quiet), _CELLS // len(names)))
    write = _write_npy if out and out.suffix.lower() != ".csv" else _write_csv
    with writing(out) if out else nullcontext(sys.stdout.buffer) as target:
        n_rows = write(target, names, blocks)
    if out:
        note(f"Wrote {n_rows:,} codes of {len(names):,} columns to {out}", quiet=quiet)


def in_blocks(batches: Iterable["Batch"], most: int) -> Iterator["Samples"]:
    """The samples of the batches, at most so many at a time."""
    import numpy as np

    for samples in (batch.samples() for batch in batches):
        for first in range(0, len(samples), most):
            yield samples.take(np.arange(first, min(first + most, len(samples))))


def _write_npy(target: BinaryIO, names: list[str], blocks: Iterable[Any]) -> int:
    import numpy as np

    with tempfile.TemporaryFile() as body:  # the header comes first, and it counts the rows
        n_rows = sum(body.write(block.tobytes()) for block in blocks) // len(names)
        header = {"descr": "|u1", "fortran_order": False, "shape": (n_rows, len(names))}
        np.lib.format.write_array_header_1_0(target, header)
        body.seek(0)
        shutil.copyfileobj(body, target)
    return n_rows


def _write_csv(target: BinaryIO, names: list[str], blocks: Iterable[Any]) -> int:
    n_rows = 0
    for block in blocks:
        writer = csv.writer(table := io.StringIO(), lineterminator="\n", quoting=csv.QUOTE_NONNUMERIC)
        if not n_rows:
            writer.writerow(inert(printable(name).replace("\n", "\\n")) for name in names)
        writer.writerows(row.tolist() for row in block)
        target.write(table.getvalue().encode())
        n_rows += len(block)
    return n_rows
