"""The options of an analysis, each declared once. The commands make their flags from these fields.

Nothing numerical is imported here, so that `--help` answers at once.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

SUFFICIENT_SHARE = 0.95  # a convention: the last twentieth of the relevance often costs most of the code
# Budgets and the ends of axes stay within these, so that areas and tick marks neither overflow nor vanish.
SMALLEST, LARGEST = 1e-9, 1e12


def option(default: Any, help: str, metavar: str | None = None, **limits: int) -> Any:
    """A field that is also a flag of the same name."""
    return field(default=default, metadata={"help": help, "metavar": metavar, **limits})


@dataclass(frozen=True, kw_only=True)
class Options:
    """All that the numbers depend on, besides the data and the schemes. `analyze` describes each."""

    protocol: str = option("both", "Decide by held-out; paper is the LZW paper's.", "paper|held-out|both")
    seed: int = option(0, "Seed of every random choice.", min=0, max=2**32 - 1)
    sizes: Sequence[int] | None = option(
        None, "Sizes of the built-in schemes, such as 2,8,32. By default their own.", "LIST"
    )
    budget: float | None = option(None, "The held-out IPAR covers this many bits. By default 32.")
    folds: int = option(5, "Folds of the held-out protocol, where the data have no split.")
    bandwidth: float | None = option(None, "Of the paper protocol's kernel. By default the likeliest.")
    correction: str | None = option(None, "Of the paper protocol's count.", "miller-madow|chao-shen|nsb")
    repeats: str = option(
        "shared", "Copies and near copies stay in one fold, or each row is its own draw.", "shared|draws"
    )
    max_bits: float | None = option(None, "Recommend only codes of at most this complexity, I(X;T).", "BITS")
    max_bytes: float | None = option(None, "Recommend only codes that are stored in at most N bytes.", "N")
    keep: float = option(
        SUFFICIENT_SHARE, "The share of the relevance that a recommended code keeps.", "SHARE"
    )
    embed: str | None = option(
        None, "Embed the texts by this sentence-transformers model: a hub name or a folder.", "MODEL"
    )
    embed_prefix: str | None = option(
        None, "What the model's card asks to put before each text. E5 models get 'query: '.", "TEXT"
    )
