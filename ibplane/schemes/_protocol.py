"""What a compression scheme is."""

from collections.abc import Sequence
from typing import Any, Protocol, runtime_checkable

import numpy as np

from ibplane._files import Archive, archive_bytes
from ibplane._samples import COARSE_CLASSES, DataTable, Kind, Samples, Target
from ibplane._types import Longs
from ibplane.estimators import Code

SIZES = (2, 3, 4, 6, 8, 12, 16, 24, 32, 48, 64, 128, 256, 512, 1024)
MAX_SIZE = 65_536
FORMAT = 3  # of an encoder's file
_OTHER_FIELDS_BYTES = 100  # what the fields that every such file has take, once compressed


@runtime_checkable
class Scheme(Protocol):
    """Turns samples, texts or vectors, into discrete codes at growing sizes.

    The analysis makes a deep copy for each fold, calls `fit` once, then `encode` for each of `sizes`.

    Attributes
    ----------
    name : str
    sizes : sequence of int
    size_unit : str, optional
        What a size counts.
    uses_labels, readable : bool, optional
        Whether `fit` reads the labels, and whether a person can read the code. Recommendations go by them.
    encoder_bytes : callable, optional
        Gives the bytes of the fitted encoder at a size.
    takes : {"texts", "vectors"}, optional
        What the scheme is given where texts are embedded; by default the texts.
    warnings : list of str, optional
        Copied into the result.

    Examples
    --------
    >>> class Length:
    ...     name, sizes = "length", (2, 4)
    ...
    ...     def fit(self, texts, labels):
    ...         pass
    ...
    ...     def encode(self, texts, size):
    ...         return [min(len(text), size - 1) for text in texts]
    >>> isinstance(Length(), Scheme)
    True
    """

    @property
    def name(self) -> str:
        """The scheme's name in results and plots."""

    @property
    def sizes(self) -> Sequence[int]:
        """Growing positive sizes; read after `fit`."""

    def fit(self, texts: Any, labels: Longs) -> object:
        """Learn from training samples.

        Parameters
        ----------
        texts : sequence of n str, or dense or sparse array of shape (n, d)
        labels : ndarray of shape (n,)
            Indices among the sorted class names. A rare class may be absent. Of a number, the indices of
            its bins, which are in order.
        """

    def encode(self, texts: Any, size: int) -> Any:
        """Code samples, each by itself alone.

        Parameters
        ----------
        texts : sequence of n str, or dense or sparse array of shape (n, d)
        size : int
            One of `sizes`.

        Returns
        -------
        array of shape (n,), dense or sparse whole numbers of shape (n, k), or Code
        """


class BuiltIn:
    """A scheme of this package, which the analysis can share work between and resume, and `Encoder` can save.

    Its code at one size does not depend on which other sizes it has.
    """

    name: str
    family: str  # schemes of one family run in one task, on the same samples
    takes: Kind = "texts"  # `fit` and `encode` are given this one of the samples' views
    uses_labels = True
    label_ranges = COARSE_CLASSES  # where the label is a number, `fit` is given so many ranges of it
    ordered_labels = False  # and then this is set
    readable = False  # a person can read what each part of the code stands for
    # Whether it may store a piece of text that only one sample has. The paper protocol sets this, and saves
    # no encoder.
    keep_unique = False
    seed = 0  # of its random choices
    size_unit = "atoms"
    default_sizes: tuple[int, ...] = SIZES
    spare_sizes: tuple[int, ...] = ()  # traced only while the budget is not yet reached

    def __init__(self, sizes: Sequence[int] | None = None) -> None:
        self.sizes: Sequence[int] = self.default_sizes if sizes is None else tuple(sizes)
        self._sizes_given = sizes is not None
        if sizes is not None:
            self.spare_sizes = ()

    def fit(self, samples: Any, labels: Longs) -> None:
        raise NotImplementedError

    def encode(self, samples: Any, size: int) -> Code:
        raise NotImplementedError

    def columns(self, size: int) -> list[str]:
        """A distinct name for each column of the code."""
        raise NotImplementedError

    def field_bits(self, size: int) -> list[int]:
        """The bits that each number of a code takes once packed."""
        return [8] * len(self.columns(size))

    def code_of(self, numbers: Any, size: int) -> Code:
        """What `encode` gives, from the code's numbers alone: a column for each entry of `field_bits`."""
        return Code(numbers, stored_bits=sum(self.field_bits(size)))

    @property
    def reads_columns(self) -> bool:
        """Whether the number and the names of the samples' columns matter. A text's embedding is not read."""
        return self.takes != "texts"

    def suits(self, size: int, width: int | None) -> bool:
        """Whether the fitted scheme can code samples of so many columns."""
        return True

    def state(self, size: int) -> Archive:
        """All that `encode` needs at this size, as docs/encoder-format.md sets out."""
        raise NotImplementedError

    def restore(self, state: Archive, size: int) -> None:
        """In place of `fit`, take on a `state`. It comes from a file, so check every part."""
        raise NotImplementedError

    def encoder_bytes(self, size: int, samples: Samples | None = None) -> int:
        """The size of the file that `Encoder.save` writes, but for the names of the classes and columns.

        The file also holds the scores of a table, so give the `samples` that were fitted on.
        """
        state = self.state(size)
        archive = Archive({"scheme": self.name, "size": size, "state": state.header}, state.arrays)
        if isinstance(samples, DataTable):
            archive = archive.holding("table", Archive({}, samples.scores.state()))
        return len(archive_bytes("encoder", FORMAT, archive)) + _OTHER_FIELDS_BYTES

    @property
    def largest_size(self) -> int:
        return max([*self.sizes, *self.spare_sizes])

    def stop_at(self, available: int) -> None:
        """Drop the sizes after the first that holds all there is."""
        last = min((size for size in (*self.sizes, *self.spare_sizes) if size >= available), default=np.inf)
        self.sizes = tuple(size for size in self.sizes if size <= last)
        self.spare_sizes = tuple(size for size in self.spare_sizes if size <= last)

    def end_at(self, whole: int, available: int | None = None) -> None:
        """Make `whole` the last of the default sizes. Sizes that were asked for may go on to `available`."""
        if self._sizes_given:
            self.stop_at(available or whole)
        else:
            self.sizes = (*(size for size in self.default_sizes if size < whole), whole)


def target_for(scheme: Scheme, target: Target) -> Target:
    """The classes to fit a scheme to. A built-in one is also told whether they are in order."""
    if not isinstance(scheme, BuiltIn):
        return target
    scheme.ordered_labels = target.ordered
    return target.coarse(scheme.label_ranges)
