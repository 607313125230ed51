"""Time and peak memory of `ibplane analyze`, both protocols, as generated corpora grow.

python -m benchmarks.scale [growth] [million]
"""

import csv
import tempfile
from pathlib import Path

from benchmarks._common import print_table, run_command, run_parts
from benchmarks.corpora import generate

_HEADER = ["Documents", "Characters each", "Classes", "Seconds", "Peak GB"]
_SHORT = 38  # words in about 250 characters


def _row(documents: int, words: int, classes: int) -> list[str]:
    corpus = generate(documents, [1 / classes] * classes, words=words)
    length = sum(map(len, corpus.texts)) / documents
    with tempfile.TemporaryDirectory() as folder:
        with Path(folder, "data.csv").open("w", newline="", encoding="utf-8") as file:
            csv.writer(file).writerows([("text", "label"), *zip(corpus.texts, corpus.labels, strict=True)])
        seconds, gigabytes = run_command("analyze", file.name, "--out", folder)
    return [f"{documents:,}", f"{length:,.0f}", str(classes), f"{seconds:.1f}", f"{gigabytes:.2f}"]


def growth() -> None:
    _row(200, _SHORT, 4)  # compiles the kernels
    cases = (12_000, _SHORT, 4), (120_000, _SHORT, 4), (12_000, _SHORT, 100), (1000, 4000, 4)
    print_table("Growth", _HEADER, (_row(*case) for case in cases))


def million() -> None:
    print_table("A million documents", _HEADER, [_row(1_000_000, _SHORT, 4)])


if __name__ == "__main__":
    run_parts({"growth": growth, "million": million}, __doc__)
