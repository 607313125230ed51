"""What an analysis found. Every quantity of information is in bits; intervals are 95% intervals."""

from dataclasses import dataclass, field, fields
from typing import Any

import numpy as np

from ibplane._options import SUFFICIENT_SHARE
from ibplane.analysis.results._checks import plane_rules
from ibplane.analysis.results._columns import ColumnInformation
from ibplane.analysis.results._file import Saved
from ibplane.analysis.results._recommend import Recommendation, recommend
from ibplane.analysis.results._upgrade import upgrade_planes

Interval = tuple[float | None, float | None]  # an end is None where it is unbounded


def _check_lengths(fields: dict[str, Any]) -> None:
    lengths = {len(value) for value in fields.values() if isinstance(value, list | np.ndarray)}
    if len(lengths) != 1 or 0 in lengths:
        raise ValueError("the arrays of a curve must have one length, and at least one point")


@dataclass(frozen=True, kw_only=True, eq=False)
class Curve:
    """The boundary of a plane, from the origin on.

    Attributes
    ----------
    complexity, relevance : ndarray of shape (n_points,)
    solver : str
    bound : float or None
        How far the exact curve of the same joint lies above this one; an estimate unless `rigorous`.
    rigorous : bool
    cell_loss : float
        What grouping rows lost, which is counted in `bound`.

    Examples
    --------
    >>> from ibplane import analyze, datasets
    >>> result = analyze(datasets.make_demo(200), None, "words-chi2", "held-out", sizes=[4, 16])
    >>> float(result.planes["held-out"].boundary.relevance[0])
    0.0
    """

    complexity: np.ndarray
    relevance: np.ndarray
    solver: str
    bound: float | None = None
    rigorous: bool = False
    cell_loss: float = 0.0

    def __post_init__(self) -> None:
        _check_lengths(vars(self))


def curve_of(boundary: Any) -> Curve:
    """What a result keeps of a solver's answer."""
    return Curve(**{kept.name: getattr(boundary, kept.name) for kept in fields(Curve)})


@dataclass(frozen=True, kw_only=True, eq=False)
class Trajectory:
    """One scheme's path through a plane. Arrays and lists have an entry for each size.

    Attributes
    ----------
    sizes : list of int
    size_unit : str
        What a size counts, such as "atoms".
    complexity, relevance : ndarray
        I(X;T) and I(Y;T). A held-out relevance may be negative.
    ipar, attained : float or None
        The area ratio and 1 / (1 + IPAR); None where they are undefined.
    above_boundary : float
        The most by which a point rises above the boundary.
    ipar_error, ipar_exact, complexity_error, shuffled
        Paper: the Monte Carlo standard error, the exact integral, the KDE's standard error, and the same
        scheme refitted on shuffled labels.
    ipar_interval, complexity_low, complexity_high, relevance_low, relevance_high, accuracy
        Held-out: 95% intervals, and the decoder's accuracy from 0 to 1.
    r2 : ndarray or None
        Where the label is a number, R² takes the place of `accuracy`, which is then None.
    recalls : list of dict, or None
        Held-out, with uneven classes: at each size, the share of each class that is predicted correctly.
    beats_majority : list of bool, or None
        Held-out: at each size, whether the accuracy is above the largest class's share beyond noise.
    sufficient_size : int or None
        Held-out: the smallest size that keeps 95% of the best relevance.
    envelope : list of int or None
        Held-out: the points that are corners of the scored curve. If None, all are.
    validation_complexity, validation_relevance : ndarray or None
        Held-out: on the validation rows, by which corners and recommendations are chosen.
    stored_bits, encoder_bytes : list or None
        What one code and the fitted encoder take on disk. This and the next are None if not known.
    uses_labels, readable : bool or None
        Whether the scheme reads labels, and whether a person can read its code.
    takes, built_in : str or None, bool or None
        The kind of sample that the scheme codes, and whether it is one of ibplane's own.
    rules : list of list of str, or None
        Of `columns` and `tree`: at each size, the rules of the first fit, with long lists shortened.
    random : bool
        The encoder gave one sample two codes, so `complexity` is H(T), which exceeds I(X;T).
    undecoded : bool
        Its codes are opaque bytes that no decoder can read, so its relevance says little and it has no rank.

    Examples
    --------
    >>> from ibplane import analyze, datasets
    >>> result = analyze(datasets.make_demo(200), None, "words-chi2", "held-out", sizes=[4, 16])
    >>> result.planes["held-out"].schemes["words-chi2"].sizes
    [4, 16]
    """

    sizes: list[int]
    size_unit: str
    complexity: np.ndarray
    relevance: np.ndarray
    ipar: float | None
    attained: float | None
    above_boundary: float

    # The paper protocol
    ipar_error: float | None = None
    ipar_exact: float | None = None
    complexity_error: np.ndarray | None = None
    shuffled: "Trajectory | None" = None

    # The held-out protocol
    ipar_interval: Interval | None = None
    complexity_low: np.ndarray | None = None
    complexity_high: np.ndarray | None = None
    relevance_low: np.ndarray | None = None
    relevance_high: np.ndarray | None = None
    accuracy: np.ndarray | None = None
    r2: np.ndarray | None = None
    recalls: list[dict[str, float]] | None = None
    beats_majority: list[bool] | None = None
    sufficient_size: int | None = None
    envelope: list[int] | None = None
    validation_complexity: np.ndarray | None = None
    validation_relevance: np.ndarray | None = None

    stored_bits: list[float] | None = None
    encoder_bytes: list[int] | None = None
    uses_labels: bool | None = None
    readable: bool | None = None
    takes: str | None = None
    built_in: bool | None = None
    rules: list[list[str]] | None = None
    random: bool = False
    undecoded: bool = False

    def __post_init__(self) -> None:
        _check_lengths(vars(self) | {"envelope": None})


@dataclass(frozen=True, kw_only=True)
class Reference:
    """The model whose held-out posteriors give the held-out boundary.

    Attributes
    ----------
    source : {"built-in", "user"}
    relevance, relevance_interval, accuracy
        Where the boundary ends, its 95% interval, and the model's accuracy from 0 to 1.
    r2 : float or None
        Where the label is a number, R² takes the place of `accuracy`, which is then None.
    informative : bool
        If it found no label information, IPAR is undefined.
    name : str
        What it models, such as "n-grams and intfloat/e5-small-v2".

    Examples
    --------
    >>> from ibplane import analyze, datasets
    >>> result = analyze(datasets.make_demo(200), None, "words-chi2", "held-out", sizes=[4, 16])
    >>> result.planes["held-out"].reference.name
    'n-grams'
    """

    source: str
    relevance: float
    relevance_interval: tuple[float, float]
    accuracy: float | None
    r2: float | None = None
    informative: bool
    name: str = "n-grams"


@dataclass(frozen=True, kw_only=True)
class Whole:
    """What the codes' decoders find in the unquantised vectors.

    Attributes
    ----------
    relevance, accuracy : float
    r2 : float or None
        Where the label is a number, R² takes the place of `accuracy`, which is then None.
    validation_relevance : float or None
        On the validation rows, by which recommendations are chosen.
    kind : str
        The kind of sample that was read whole.

    Examples
    --------
    >>> from ibplane import analyze
    >>> X = np.random.default_rng(0).normal(size=(200, 2))
    >>> analyze(X, X[:, 0] > 0, "rq", "held-out", sizes=[2]).planes["held-out"].whole.accuracy > 0.9
    True
    """

    relevance: float
    accuracy: float | None
    r2: float | None = None
    validation_relevance: float | None = None
    kind: str = "vectors"


@dataclass(frozen=True, kw_only=True)
class Leader:
    """The scheme that keeps most, on validation rows, from one complexity up to the next leader's.

    Attributes
    ----------
    scheme : str
    from_bits : float

    Examples
    --------
    >>> from ibplane import analyze, datasets
    >>> result = analyze(datasets.make_demo(200), None, "words-chi2", "held-out", sizes=[4, 16])
    >>> result.planes["held-out"].leaders
    [Leader(scheme='words-chi2', from_bits=0.0)]
    """

    scheme: str
    from_bits: float


@dataclass(frozen=True, kw_only=True, eq=False)
class Documents:
    """Each scored row under the held-out reference, in the data's order.

    Attributes
    ----------
    row : ndarray
        From 1, among the data's rows.
    label, prediction : list of str
    information : ndarray
        log2 p(y|x) - log2 p(y). The most negative rows are often mislabelled.
    text : list of str
        The start of the text; empty for vectors.

    Examples
    --------
    >>> from ibplane import analyze, datasets
    >>> result = analyze(datasets.make_demo(200), None, "words-chi2", "held-out", sizes=[4, 16])
    >>> result.documents.row[:3].tolist()
    [1, 2, 3]
    """

    row: np.ndarray
    label: list[str]
    prediction: list[str]
    information: np.ndarray
    text: list[str]


@dataclass(frozen=True, kw_only=True)
class Rank:
    """A scheme's row in the held-out ranking.

    Attributes
    ----------
    scheme : str
    relevance_at : dict
        The scored curve at "4", "8" and "32" bits of complexity, and at three that suit another budget.
    accuracy : float
        At the largest size within the budget, else at the smallest size.
    r2 : float or None
        Where the label is a number, R² takes the place of `accuracy`, which is then None.
    lead_interval : tuple or None
        Of `attained` over the next scheme's, by the paired bootstrap.
    tied_with_next : bool
        That interval holds 0.

    Examples
    --------
    >>> from ibplane import analyze, datasets
    >>> result = analyze(datasets.make_demo(200), None, "words-chi2", "held-out", sizes=[4, 16])
    >>> list(result.planes["held-out"].ranking[0].relevance_at)
    ['4', '8', '32']
    """

    scheme: str
    relevance_at: dict[str, float]
    accuracy: float | None
    r2: float | None = None
    lead_interval: Interval | None
    tied_with_next: bool


@dataclass(frozen=True, kw_only=True, eq=False)
class Plane:
    """One protocol's boundary and trajectories.

    Attributes
    ----------
    documents, label_entropy
        How many rows were scored, and their H(Y).
    boundary, shuffled_boundary : Curve
        The second is the paper protocol's, for shuffled labels.
    schemes : dict of Trajectory
    budget : float or None
        IPAR's range is [0, budget]; if None, each trajectory's own.
    method : dict
        The bandwidth or the folds, and the sizes of any samples.
    reference : Reference or None
        Held-out, as are those that follow.
    ranking : list of Rank
        Best first.
    majority : float or None
        The accuracy of always naming the largest class. For a number, 0: the R² of its mean.
    whole : Whole or None
        Where there are vectors.
    recommendations : dict of Recommendation
        As from `Result.recommend`.
    leaders : list of Leader
        Where the winner changes with the budget.
    columns : list of ColumnInformation
        Of a table, with the column that the reference would miss most first.

    Examples
    --------
    >>> from ibplane import analyze, datasets
    >>> result = analyze(datasets.make_demo(200), None, "words-chi2", "held-out", sizes=[4, 16])
    >>> result.planes["held-out"].budget
    32.0
    """

    documents: int
    label_entropy: float
    boundary: Curve
    schemes: dict[str, Trajectory]
    budget: float | None = None
    method: dict[str, Any] = field(default_factory=dict)
    shuffled_boundary: Curve | None = None
    reference: Reference | None = None
    ranking: list[Rank] = field(default_factory=list)
    majority: float | None = None
    whole: Whole | None = None
    recommendations: dict[str, Recommendation] = field(default_factory=dict)
    leaders: list[Leader] = field(default_factory=list)
    columns: list[ColumnInformation] = field(default_factory=list)


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class Result(Saved):
    """The planes of one dataset, and all that is needed to redraw and to rerun them.

    Attributes
    ----------
    dataset : dict
        Its name, rows, classes, duplicates, checksum and so on.
    planes : dict of Plane
        "paper" and "held-out", whichever were run.
    warnings, notes : list of str
        What the reader should act on, and what was done that needs no action.
    settings, versions : dict
    failures : dict
        For each scheme that has no trajectory, why.
    atoms : dict
        For each readable scheme and class, what most sets the class apart.
    compared : bool
        It came from `compare`, so it opens with the code to use. One from `analyze` opens with its IPAR.
    command : str or None
        The command line that made it.
    data_arguments : list of str, or None
        The words of that line that name the data and say how to read them; none for the demo.
    documents : Documents or None
        Not saved, so that the result file holds no texts.

    Examples
    --------
    >>> from ibplane import analyze, datasets
    >>> result = analyze(datasets.make_demo(200), None, "words-chi2", "held-out", sizes=[4, 16])
    >>> list(result.planes)
    ['held-out']
    """

    kind = "plane"

    dataset: dict[str, Any]
    planes: dict[str, Plane]
    warnings: list[str]
    notes: list[str] = field(default_factory=list)
    settings: dict[str, Any]
    versions: dict[str, str]
    failures: dict[str, str] = field(default_factory=dict)
    atoms: dict[str, dict[str, list[str]]] = field(default_factory=dict)
    compared: bool = False
    command: str | None = None
    data_arguments: list[str] | None = None
    documents: Documents | None = None

    def recommend(
        self, max_bits: float | None = None, max_bytes: float | None = None, keep: float | None = None
    ) -> dict[str, Recommendation]:
        """For each need, the cheapest code that keeps enough of the relevance.

        The choice is made on validation rows, and the figures are from the test rows. Each argument is by
        default what the analysis was given.

        Parameters
        ----------
        max_bits
            The greatest complexity, I(X;T), allowed.
        max_bytes
            The most bytes that a packed code may take. Schemes that do not say what they store are left out.
        keep
            The share of the relevance that is enough; 0.95 unless the analysis was given another.

        Returns
        -------
        dict of Recommendation
            "smallest" (any scheme), "readable" (a person can read its code) and "label-free" (it reads no
            labels) are each the least complex code that keeps that share of the best of its kind within the
            limits. Of a table, "fewest-bytes" is the smallest on disk of all such codes. Of vectors, it is
            the smallest that reads no labels and keeps that share of what the whole vector tells; if there
            is none, "nearest" is the one that keeps most. A need that no code meets is absent.

        Examples
        --------
        >>> import ibplane
        >>> result = ibplane.analyze(ibplane.datasets.make_demo(600), None, "words-chi2", "held-out")
        >>> result.recommend(max_bits=4)["smallest"].complexity <= 4
        True
        """
        return recommend(
            self.planes.get("held-out"),
            self.settings.get("max_bits") if max_bits is None else max_bits,
            self.settings.get("max_bytes") if max_bytes is None else max_bytes,
            self.settings.get("keep", SUFFICIENT_SHARE) if keep is None else keep,
        )

    upgrade = staticmethod(upgrade_planes)
    rules = plane_rules
