"""The share of the feasible area that each scheme of texts attains on the eight datasets.

python -m benchmarks.schemes [SCHEME ...]
"""

import sys
from collections.abc import Iterator, Sequence

import numpy as np

from benchmarks._common import DATASETS, print_table
from ibplane import analyze
from ibplane.datasets import load_corpus
from ibplane.schemes import BUILT_IN


def _rows(schemes: Sequence[str]) -> Iterator[list[str]]:
    planes = [analyze(load_corpus(name), None, schemes, "held-out").planes["held-out"] for name in DATASETS]
    shares = {scheme: [100 * plane.schemes[scheme].attained for plane in planes] for scheme in schemes}
    for scheme, own in sorted(shares.items(), key=lambda entry: -np.mean(entry[1])):
        yield [f"`{scheme}`", *(f"{share:.1f}" for share in (*own, np.mean(own)))]
    references = [plane.reference.relevance for plane in planes]
    yield ["The reference, in bits", *(f"{bits:.3f}" for bits in (*references, np.mean(references)))]


if __name__ == "__main__":
    chosen = sys.argv[1:] or BUILT_IN
    print_table("Share of the area attained, in percent", ["Scheme", *DATASETS, "mean"], _rows(chosen))
