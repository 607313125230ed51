"""`ibplane encode`: a row of whole numbers for each row of the data."""

import csv
import io
import shutil
import sys
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import nullcontext
from pathlib import Path
from typing import IO, TYPE_CHECKING, Annotated, Any

import typer

from ibplane._files import inert, writing
from ibplane.cli._console import note, printable
from ibplane.cli._destination import check_file
from ibplane.cli._options import Quiet
from ibplane.cli._reader import Reader, with_reader_options

if TYPE_CHECKING:
    from ibplane.schemes import Encoder, Named

_CELLS = 2**23  # of the codes that are in memory at once

MovedModel = Annotated[
    str | None, typer.Option(metavar="MODEL", help="Where the encoder's embedding model is, if it has moved.")
]


@with_reader_options
def encode(
    file: Annotated[Path, typer.Argument(metavar="FILE", help="What `ibplane fit` saved.")],
    data: Annotated[str, typer.Argument(metavar="DATA", help="A file, a folder or the name of a dataset.")],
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
    quiet: Quiet = False,
) -> None:
    """Give the code of each row of DATA, in order. Labels are not needed."""
    from ibplane.schemes import Encoder

    suffix = out.suffix.lower() if out else ".csv"
    if out:
        check_file(out, file, data, reader.test, reader.labels)
    if suffix not in _WRITERS or (suffix == ".bin" and not packed):
        raise ValueError(
            f"codes cannot be written as {suffix}; give --out a name that ends in .npy or .csv, "
            "or in .bin with --packed"
        )
    encoder = Encoder.load(file).set_params(output="dense")
    move_model(encoder, embed, file)
    names = encoder.get_feature_names_out().tolist()
    samples = samples_for(encoder, data, reader, quiet, _CELLS // len(names))
    if packed:
        names = byte_names(encoder)
    with writing(out) if out else nullcontext(sys.stdout.buffer) as target:
        n_rows = _WRITERS[suffix](target, names, map(encoder.pack if packed else encoder.transform, samples))
    if out:
        note(
            f"Wrote {n_rows:,} codes of {len(names):,} {'byte(s)' if packed else 'columns'} to {out}",
            quiet=quiet,
        )


def byte_names(encoder: "Encoder") -> list[str]:
    return [f"byte{at}" for at in range(-(-encoder.stored_bits_ // 8))]


def move_model(fitted: Any, embed: str | None, file: Path) -> None:
    if embed is not None:
        if getattr(fitted, "embed", None) is None:
            raise ValueError(f"{file} was fitted without a model that embeds; leave out --embed")
        fitted.set_params(embed=embed)


def samples_for(
    encoder: "Encoder | None", data: str, reader: Reader, quiet: bool, most: int
) -> Iterator["Named"]:
    """The rows of DATA, at most so many at a time, in the columns that the encoder was fitted on."""
    import numpy as np

    from ibplane.schemes import Named

    fitted = {} if encoder is None else encoder._inputs.reader_options()
    if reader.vector_column:  # the user's choice of columns, which the encoder then matches by name
        fitted = {"columns_as": fitted.get("columns_as")}
    for batch in reader.batches(data, quiet, **fitted):
        samples = batch.samples()
        if reader.vector_column and encoder and encoder.embed:  # they need not be embedded again
            samples = samples.views().get("vectors", samples)
        for first in range(0, len(samples), most):
            yield Named(samples.take(np.arange(first, min(first + most, len(samples)))), batch.columns)


def _write_bytes(target: IO[bytes], names: list[str], blocks: Iterable[Any]) -> int:
    return sum(target.write(block.tobytes()) for block in blocks) // len(names)


def _write_npy(target: IO[bytes], names: list[str], blocks: Iterable[Any]) -> int:
    import numpy as np

    with tempfile.TemporaryFile() as body:  # the header comes first, and it counts the rows
        n_rows = _write_bytes(body, names, blocks)
        header = {"descr": "|u1", "fortran_order": False, "shape": (n_rows, len(names))}
        np.lib.format.write_array_header_1_0(target, header)
        body.seek(0)
        shutil.copyfileobj(body, target)
    return n_rows


def _write_csv(target: IO[bytes], names: list[str], blocks: Iterable[Any]) -> int:
    n_rows = 0
    for block in blocks:
        writer = csv.writer(table := io.StringIO(), lineterminator="\n", quoting=csv.QUOTE_NONNUMERIC)
        if not n_rows:
            writer.writerow(inert(printable(name).replace("\n", "\\n")) for name in names)
        writer.writerows(row.tolist() for row in block)
        target.write(table.getvalue().encode())
        n_rows += len(block)
    return n_rows


_WRITERS = {"": _write_npy, ".npy": _write_npy, ".csv": _write_csv, ".bin": _write_bytes}
