"""What each experiment measures. These are the stored form too: a new field needs a default and a format."""

from dataclasses import dataclass, field
from typing import Any, Generic, TypeVar, get_args, get_type_hints

import numpy as np

from ibplane.analysis import Result

T = TypeVar("T")
Points = tuple[list[float], list[float]]  # complexity and relevance, in bits


@dataclass(frozen=True)
class Score:
    correct: int
    documents: int

    @property
    def percent(self) -> float:
        return 100 * self.correct / self.documents


@dataclass(frozen=True, kw_only=True)
class Data:
    name: str
    rows: int
    classes: dict[str, int]
    machine: str


@dataclass(frozen=True, kw_only=True)
class SplitSummary:
    standard: bool
    train: int
    repeated: int  # test rows whose text is also a training text
    majority: Score  # of always answering the commonest training class


@dataclass(frozen=True, kw_only=True)
class Model:
    score: Score
    atoms: int
    decoder: str
    parameters: int
    seconds: float  # CPU time on one thread, to select, fit and score


@dataclass(frozen=True, kw_only=True)
class Atoms:
    scanned: dict[str, int]  # by level
    few: Model  # the paper's pipeline with as few atoms as its example
    few_unbalanced: Model  # the same with eq. 5 as printed
    top: dict[str, dict[str, list[str]]]  # by level and class


@dataclass(frozen=True, kw_only=True)
class Candidate:
    """One size of dictionary with one classifier."""

    atoms: int
    decoder: str
    validation: Score
    test: Score


@dataclass(frozen=True, kw_only=True)
class Accuracy:
    split: SplitSummary
    models: dict[str, Model]  # "word", "char" and "default"
    default_atoms: dict[str, list[str]]  # by class
    candidates: dict[str, list[Candidate]] = field(default_factory=dict)  # by level, up to every atom


@dataclass(frozen=True)
class Reading:
    """One way to settle one choice; every other choice stays as in the default."""

    choice: str
    name: str
    departs: bool = False  # the paper's text says otherwise, though its authors' code may not

    def __str__(self) -> str:
        return f"{self.name}†" if self.departs else self.name


DEFAULT = Reading("none", "default")


@dataclass(frozen=True)
class AccuracyTrial:
    reading: Reading
    level: str
    scanned: int
    atoms: int
    decoder: str
    score: Score
    few: Score | None = None  # with as few atoms as the paper's example


@dataclass(frozen=True)
class IparTrial:
    reading: Reading
    ipar: float | None


@dataclass(frozen=True, kw_only=True)
class GenCoTrial:
    reading: Reading
    score: Score
    ceiling: Score
    best_class: str  # of highest recall
    top_segment: int  # from 0
    below_one: list[bool]  # the mutuality of each pair of neighbouring segments


@dataclass(frozen=True)
class Trials(Generic[T]):
    """What the readings other than the default gave."""

    trials: list[T]


@dataclass(frozen=True, kw_only=True)
class Orders:
    atoms: int
    scores: list[Score]
    p_value: float  # of Cochran's Q


@dataclass(frozen=True, kw_only=True)
class Arm:
    level: str
    coding: str
    size: int  # asked for
    atoms: int  # fewer where the scan finds fewer
    score: Score


@dataclass(frozen=True, kw_only=True)
class Ablation:
    arms: list[Arm]
    control: Score  # a bit for every word, with no LZW

    def series(self, level: str, coding: str) -> list[Arm]:
        return [arm for arm in self.arms if (arm.level, arm.coding) == (level, coding)]


@dataclass(frozen=True, kw_only=True)
class Joint:
    counts: list[list[int]]  # a row for each pattern of the atoms that occurs, a column for each class
    boundary: Points
    deterministic: Points
    trajectory: Points  # of the first 1, 2, ... atoms

    def shift(self, complexity: float) -> float:
        """How far the deterministic boundary lies below the free one, in bits."""
        return float(np.interp(complexity, *self.boundary) - np.interp(complexity, *self.deterministic))

    @property
    def largest_shift(self) -> float:
        return max(map(self.shift, self.boundary[0]))


@dataclass(frozen=True, kw_only=True)
class GenCo:
    split: SplitSummary
    score: Score
    ceiling: Score
    default: Score
    bic: float
    classes: list[str]
    confusion: list[list[int]]
    segments: list[list[str]]
    segment_mutuality: list[list[float]]
    segment_combined: list[float]
    top_segment: int  # from 0
    word_combined: list[float]  # of the words of that segment

    def trial(self, reading: Reading = DEFAULT) -> GenCoTrial:
        recalls = np.diagonal(self.confusion) / np.maximum(np.sum(self.confusion, axis=1), 1)
        return GenCoTrial(
            reading=reading,
            score=self.score,
            ceiling=self.ceiling,
            best_class=self.classes[recalls.argmax()],
            top_segment=self.top_segment,
            below_one=(np.diagonal(self.segment_mutuality, 1) < 1).tolist(),
        )


@dataclass(frozen=True)
class Key:
    """All that a dataset's measurements depend on."""

    sha256: str  # of the data
    seed: int
    version: str
    code: str = ""  # `code_digest`; format 1 has none, so its files are drawn but never reused


@dataclass(frozen=True, kw_only=True, eq=False)
class Measured:
    """All that is stored of one dataset, with a field for each experiment."""

    key: Key
    data: Data
    atoms: Atoms | None = None
    accuracy: Accuracy | None = None
    orders: Orders | None = None
    ablation: Ablation | None = None
    joint: Joint | None = None
    planes: Result | None = None
    genco: GenCo | None = None
    accuracy_readings: Trials[AccuracyTrial] | None = None
    ipar_readings: Trials[IparTrial] | None = None
    genco_readings: Trials[GenCoTrial] | None = None

    @property
    def name(self) -> str:
        return self.data.name

    @property
    def experiments(self) -> list[str]:
        return [experiment for experiment in RECORDS if getattr(self, experiment) is not None]


# The type of each experiment's record, in the order of the fields.
RECORDS: dict[str, Any] = {"data": Data} | {
    name: get_args(kind)[0] for name, kind in get_type_hints(Measured).items() if get_args(kind)
}
