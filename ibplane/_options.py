"""The settings of an analysis, as one object. The commands make their flags from its fields.

Nothing numerical is imported here, so that `--help` answers at once.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from numpy.random import Generator

SUFFICIENT_SHARE = 0.95  # a convention: the last twentieth of the relevance often costs most of the code
# Budgets and the ends of axes stay within these, so that areas and tick marks neither overflow nor vanish.
SMALLEST, LARGEST = 1e-9, 1e12


def option(default: Any, help: str, metavar: str | None = None, **limits: int) -> Any:
    """A field that is also a flag of the same name."""
    return field(default=default, metadata={"help": help, "metavar": metavar, **limits})


@dataclass(frozen=True, kw_only=True)
class Options:
    """All that the numbers depend on, besides the data and the schemes. `analyze` describes each."""

    protocol: str = option(
        "both",
        "held-out scores rows that were not fitted on, so base decisions on it. paper scores the fitted "
        "rows, as the LZW paper does.",
        "paper|held-out|both",
    )
    seed: int = option(0, "Seed of every random choice.", "N", min=0, max=2**32 - 1)
    sizes: Sequence[int] | None = option(
        None, "The sizes to try, such as 2,8,32. By default each scheme has its own.", "LIST"
    )
    budget: float | None = option(None, "Score the schemes up to this complexity. By default 32.", "BITS")
    folds: int = option(5, "Folds of cross-validation, where the data have no split.", "N")
    bandwidth: float | None = option(
        None, "Width of the kernel that estimates complexity. By default it is fitted to the data.", "H"
    )
    correction: str | None = option(
        None, "Reduce the bias of the counted relevance, by miller-madow, chao-shen or nsb.", "NAME"
    )
    repeats: str = option(
        "shared",
        "shared keeps copies and near copies in one fold, unless they are common or agree by chance. draws "
        "counts every row separately.",
        "shared|draws",
    )
    max_bits: float | None = option(
        None,
        "Recommend only codes of at most this complexity, I(X;T). They may take more bits on disk.",
        "BITS",
    )
    max_bytes: float | None = option(None, "Recommend only codes that take at most N bytes on disk.", "N")
    keep: float = option(
        SUFFICIENT_SHARE,
        "The share of the relevance (information about the label) that a recommended code must keep.",
        "SHARE",
    )
    embed: str | None = option(
        None,
        "Turn the texts into vectors with this sentence-transformers model: a hub name or a folder.",
        "MODEL",
    )
    embed_prefix: str | None = option(
        None,
        "Put this before each text, if the model's card asks for it. E5 models get theirs by default.",
        "TEXT",
    )

    def generator(self, purpose: str) -> "Generator":
        """A random stream for one purpose, so that no step's draws depend on which other steps run."""
        from numpy.random import default_rng

        return default_rng([self.seed, *purpose.encode()])
