"""Time and peak memory of `ibplane analyze`, both protocols, as generated corpora grow.

python -m benchmarks.scale [growth] [classes] [million]

Where $IBPLANE_PEER names another checkout, such as an earlier release, all but `classes` time it too.
"""

import csv
import os
import tempfile
from pathlib import Path

from benchmarks._common import print_table, run_command, run_parts
from benchmarks.corpora import generate

_HEADER = ["Documents", "Characters each", "Classes", "Seconds", "Peak GB", "The peer's", "Its peak"]
_SHORT = 38  # words in about 250 characters
_PEER = os.environ.get("IBPLANE_PEER")


def _row(documents: int, words: int, classes: int, peer: str | None = None) -> list[str]:
    corpus = generate(documents, [1 / classes] * classes, words=words)
    length = sum(map(len, corpus.texts)) / documents
    with tempfile.TemporaryDirectory() as folder:
        with Path(folder, "data.csv").open("w", newline="", encoding="utf-8") as file:
            csv.writer(file).writerows([("text", "label"), *zip(corpus.texts, corpus.labels, strict=True)])
        cells = [f"{documents:,}", f"{length:,.0f}", f"{classes:,}"]
        for checkout in [None, peer] if peer else [None]:
            seconds, gigabytes = run_command("analyze", file.name, "--out", folder, checkout=checkout)
            cells += [f"{seconds:.1f}", f"{gigabytes:.2f}"]
    return cells


def growth() -> None:
    _row(200, _SHORT, 4, _PEER)  # compiles the kernels
    cases = (120_000, _SHORT, 4), (12_000, _SHORT, 100), (1000, 4000, 4)
    print_table("Growth", _HEADER, (_row(*case, _PEER) for case in cases))


def classes() -> None:
    print_table("A thousand classes", _HEADER, [_row(8000, 8, 1000)])


def million() -> None:
    print_table("A million documents", _HEADER, [_row(1_000_000, _SHORT, 4, _PEER)])


if __name__ == "__main__":
    run_parts({"growth": growth, "classes": classes, "million": million}, __doc__)
