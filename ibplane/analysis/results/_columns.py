"""What each column of a table tells of the label."""

from dataclasses import dataclass


@dataclass(frozen=True, kw_only=True)
class ColumnInformation:
    """One column's information, in bits, on rows that nothing was fitted on. Noise can make either negative.

    Attributes
    ----------
    column : str
    alone, alone_interval
        Its relevance by itself, and the 95% interval.
    lost_without, lost_without_interval
        The relevance that the reference's models lose when they are fitted without it. That is about 0 for a
        column that others repeat, and can exceed `alone` for one that tells only together with another.
    score_alone, score_lost : float or None
        The same two in accuracy, or in R² where the label is a number: what the column scores by itself, and
        how far the score falls without it. None in a result of an earlier release.
    refitted : bool
        False for the least promising columns of a table of more than 32. Those are left out all at once,
        and each has an equal share of the loss, with an interval that reaches from 0 to the whole of it.

    Examples
    --------
    >>> import numpy as np, pandas, ibplane
    >>> table = pandas.DataFrame(np.random.default_rng(0).normal(size=(300, 2)), columns=["noise", "size"])
    >>> result = ibplane.analyze(table, table["size"] > 0, "tree", "held-out", sizes=[2])
    >>> [(one.column, round(one.lost_without)) for one in result.planes["held-out"].columns]
    [('size', 1), ('noise', 0)]
    """

    column: str
    alone: float
    alone_interval: tuple[float, float]
    lost_without: float
    lost_without_interval: tuple[float, float]
    score_alone: float | None = None
    score_lost: float | None = None
    refitted: bool = True
