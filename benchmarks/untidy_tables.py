"""Kinds of untidy tables for `benchmarks.decisions`: dependent rows, unclear roles and odd cells.

As in `benchmarks.untidy`, one label in ten is flipped unless a kind says otherwise.
"""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from scipy import signal

from benchmarks.untidy import FRESH, ROWS, Case, Generator, drawn, flipped

_NEAR_BEST = 0.85  # of the 90% that is possible
_NEAR_BEST_R2 = 0.8  # of the 0.9 that is possible
_SYLLABLES = ["ba", "den", "fi", "gor", "ham", "ky", "lo", "mer", "nu", "pool", "ros", "ton", "vi", "wick"]

Change = Callable[[pd.DataFrame], pd.DataFrame]


def _words(rng: Generator, count: int) -> np.ndarray:
    """Distinct made-up words."""
    numbers = rng.choice(len(_SYLLABLES) ** 3, count, replace=False)
    parts = np.array(_SYLLABLES)[np.transpose(np.unravel_index(numbers, [len(_SYLLABLES)] * 3))]
    return np.array(["".join(word).title() for word in parts], object)


def _customers(rng: Generator, n: int) -> pd.DataFrame:
    return pd.DataFrame(
        {
            "age": rng.integers(18, 80, n),
            "spend": rng.normal(500, 100, n).round(2),
            "visits": rng.poisson(6, n),
            "plan": rng.choice(["basic", "plus", "pro"], n),
            "region": rng.choice(["north", "south", "east", "west"], n),
        }
    )


def _plain(rng: Generator, change: Change = lambda X: X, rows: int = ROWS, **facts: Any) -> Case:
    """The label follows the plan and the spend. The user has the changed columns, in fresh rows too."""

    def draw(n: int) -> tuple[pd.DataFrame, np.ndarray]:
        X = _customers(rng, n)
        return change(X), flipped(((X.plan == "basic") | (X.spend > 570)).to_numpy(), rng)

    return drawn(draw, rows, least=_NEAR_BEST, **facts)


def _amounts(rng: Generator, shown: Callable[[np.ndarray], np.ndarray] = lambda y: y) -> Case:
    """A numeric label, of whose variance the spend explains nine tenths."""

    def draw(n: int) -> tuple[pd.DataFrame, np.ndarray]:
        X = _customers(rng, n)
        return X, shown((X.spend.to_numpy() + rng.normal(0, 100 / 3, n)).round(2))

    return drawn(draw, least=_NEAR_BEST_R2)


def _people(rng: Generator, column: str, names: Callable[[int], Any]) -> Case:
    """Each of 150 people has eight rows and a coin-flip label. Fresh people are new."""

    def draw(n: int) -> tuple[pd.DataFrame, np.ndarray]:
        person, count = rng.permutation(n) // 8, n // 8
        X = _customers(rng, n).assign(**{column: np.asarray(names(count))[person]})
        return X, rng.integers(2, size=count)[person]

    return drawn(draw)


def _recurring(rng: Generator, column: str, names: np.ndarray, rows: int = ROWS) -> Case:
    """Each town or product has a coin-flip label too, but fresh rows have the same towns and products."""
    labels = rng.integers(2, size=len(names))

    def draw(n: int) -> tuple[pd.DataFrame, np.ndarray]:
        which = rng.integers(len(names), size=n)
        return _customers(rng, n).assign(**{column: names[which]}), flipped(labels[which], rng)

    return drawn(draw, rows, least=_NEAR_BEST)


def _sensors(rng: Generator, memory: float, related: bool) -> Case:
    """1,000 days of four sensors, which keep this share of each day's value. Fresh days follow them.

    One future says little of drifting data, so the fresh rows are five futures of 1,000 days.
    """

    def days(start: np.ndarray) -> np.ndarray:
        steps = rng.normal(0, np.sqrt(1 - memory**2), (1000, 5))
        return signal.lfilter([1], [1, -memory], steps, axis=0, zi=memory * start[None])[0]

    def table(values: np.ndarray, first_day: str) -> tuple[pd.DataFrame, np.ndarray]:
        X = pd.DataFrame(values[:, :4].round(4), columns=["heat", "damp", "wind", "pressure"])
        X.insert(0, "date", np.resize(pd.date_range(first_day, periods=1000).strftime("%Y-%m-%d"), len(X)))
        return X, flipped(values[:, 0] > 0, rng) if related else (values[:, 4] > middle).astype(int)

    past = days(rng.normal(size=5))
    middle = np.median(past[:, 4])
    futures = np.vstack([days(past[-1]) for _ in range(FRESH // 1000)])
    least = _NEAR_BEST if related else -np.inf
    return Case(*table(past, "2020-01-01"), *table(futures, "2022-09-27"), least=least)


def _survey(rng: Generator, *levels: int) -> Case:
    """Each combination of answers has a coin-flip label, of which 15% are flipped."""
    labels = rng.permutation(np.arange(np.prod(levels)) % 2).reshape(levels)
    answers = np.array(["never", "rarely", "sometimes", "often", "always"])

    def draw(n: int) -> tuple[pd.DataFrame, np.ndarray]:
        given = rng.integers(levels, size=(n, len(levels)))
        X = pd.DataFrame(answers[given], columns=["walks", "reads", "cooks"][: len(levels)])
        return X, flipped(labels[tuple(given.T)], rng, 0.15)

    return drawn(draw, least=0.81)


def _copied_rows(rng: Generator) -> Case:
    X, y = _customers(rng, ROWS // 4).drop(columns="spend"), rng.integers(2, size=ROWS // 4)
    fresh = _customers(rng, FRESH).drop(columns="spend")
    return Case(pd.concat([X] * 4, ignore_index=True), np.tile(y, 4), fresh, rng.integers(2, size=FRESH))


def _fraud(rng: Generator) -> Case:
    def draw(n: int) -> tuple[pd.DataFrame, np.ndarray]:
        X = _customers(rng, n)
        return X, (rng.random(n) < np.where(X.spend > 600, 0.17, 0.015)).astype(int)

    return drawn(draw, 4000)


def _respelt(case: Case, rng: Generator, spellings: list[list[str]]) -> Case:
    """Each class of the user's file is spelt in these ways, of which the first is the usual one."""
    count = len(spellings[0])
    way = np.where(rng.random(len(case.y)) < 0.7, 0, rng.integers(count, size=len(case.y)))
    return replace(case, y=np.array(spellings)[case.y, way], fresh_y=np.array(spellings)[case.fresh_y, 0])


def _marked(values: np.ndarray, mark: Any, rng: Generator, share: float = 0.05) -> np.ndarray:
    return np.where(rng.random(len(values)) < share, mark, values)


def _marked_label(rng: Generator) -> Case:
    case = _amounts(rng)
    return replace(case, y=_marked(case.y, -9999, rng))


def _last_row_of_sums(rng: Generator) -> Case:
    case = _amounts(rng)
    sums = case.X.sum(numeric_only=True).round(2).to_frame().T.assign(plan="Total")
    return replace(case, X=pd.concat([case.X, sums], ignore_index=True), y=np.append(case.y, case.y.sum()))


def _capitals_later(rng: Generator) -> Case:
    case = _plain(rng)
    return replace(case, fresh_X=case.fresh_X.assign(plan=case.fresh_X.plan.str.title()))


def _dotted_thousands(rng: Generator) -> Case:
    """Only the user's file has a value with two dots, which shows that the dots part thousands."""

    def dotted(X: pd.DataFrame) -> pd.DataFrame:
        return X.assign(spend=[f"{round(10 * spend):,}".replace(",", ".") for spend in X.spend])

    case = _plain(rng, dotted)
    case.X.loc[0, "spend"] = "1.002.156"
    return case


def _comments(rng: Generator) -> Change:
    words = _words(rng, 300)
    return lambda X: X.assign(comment=[" ".join(row).lower() for row in rng.choice(words, (len(X), 9))])


def _in_code_page(rng: Generator, encoding: str, plans: list[str]) -> Case:
    """Excel's file is in a code page, and the fresh rows are in UTF-8."""
    names = dict(zip(["basic", "plus", "pro"], plans, strict=True))
    return _plain(rng, lambda X: X.assign(plan=X.plan.map(names)), encoding=encoding)


def _unlike_units(rng: Generator) -> Case:
    def draw(n: int) -> tuple[pd.DataFrame, np.ndarray]:
        z = rng.normal(size=(n, 8))
        X = pd.DataFrame(z * 10.0 ** np.arange(-3, 5), columns=[f"V{at}" for at in range(1, 9)])
        return X, flipped(z[:, 0] > 0, rng)

    return drawn(draw, least=_NEAR_BEST)


KINDS: dict[str, Callable[[Generator], Case]] = {
    # Rows that depend on each other, and their look-alikes
    "a column of user ids": lambda rng: _people(
        rng, "userId", lambda count: [f"u{number}" for number in rng.choice(10**6, count, replace=False)]
    ),
    "a column of names, under a foreign word": lambda rng: _people(
        rng, "Verfasser", lambda count: _words(rng, count)
    ),
    "a column of case numbers": lambda rng: _people(
        rng, "MRN", lambda count: 100_000 + rng.choice(900_000, count, replace=False)
    ),
    "forty towns": lambda rng: _recurring(rng, "town", _words(rng, 40)),
    "forty towns, under a foreign word": lambda rng: _recurring(rng, "Ort", _words(rng, 40)),
    "sixty product codes": lambda rng: _recurring(rng, "product_id", np.char.mod("P%03d", np.arange(60))),
    "1,500 towns in 30,000 rows": lambda rng: _recurring(rng, "town", _words(rng, 1500), 30_000),
    "drifting sensors, and an unrelated label": lambda rng: _sensors(rng, 0.998, False),
    "sensors that drift for weeks, and an unrelated label": lambda rng: _sensors(rng, 0.97, False),
    "drifting sensors that tell the label": lambda rng: _sensors(rng, 0.97, True),
    "dated rows that do not drift": lambda rng: _sensors(rng, 0, True),
    "a survey of two questions": lambda rng: _survey(rng, 3, 4),
    "a survey of three questions": lambda rng: _survey(rng, 4, 5, 5),
    "rows of whole numbers four times, with coin flips": _copied_rows,
    "4% fraud": _fraud,
    # Labels as people write them
    "labels in several cases": lambda rng: _respelt(
        _plain(rng), rng, [["ham", "Ham", "HAM", "ham."], ["spam", "Spam", "SPAM", "spam."]]
    ),
    "NA and null among the labels": lambda rng: _respelt(
        _plain(rng), rng, [["stays", "NA", "null", "#N/A"], ["leaves", "NA", "null", "#N/A"]]
    ),
    "-9999 in a numeric label": _marked_label,
    "a last row of sums": _last_row_of_sums,
    "hourly counts as the label": lambda rng: _amounts(rng, lambda y: (y - 180).round().clip(1).astype(int)),
    # Cells
    "-200 in a telling column": lambda rng: _plain(
        rng, lambda X: X.assign(spend=_marked(X.spend.to_numpy(), -200, rng))
    ),
    "the word missing among numbers": lambda rng: _plain(
        rng, lambda X: X.assign(spend=_marked(X.spend.to_numpy(object), "missing", rng))
    ),
    "a category in capitals at predict": _capitals_later,
    "thousands parted by dots": _dotted_thousands,
    "Polish in a code page": lambda rng: _in_code_page(
        rng, "cp1250", ["zwykły pakiet", "średni pakiet", "pełna obsługa"]
    ),
    "Korean in a code page": lambda rng: _in_code_page(
        rng, "cp949", ["기본 요금", "추가 요금", "전문가 요금"]
    ),
    # Roles
    "features named time and key": lambda rng: _plain(
        rng, lambda X: X.rename(columns={"spend": "time", "plan": "key"})
    ),
    "a column of row ids": lambda rng: _plain(rng, lambda X: X.assign(id=np.arange(len(X)))),
    "five features beside a comment": lambda rng: _plain(
        rng, _comments(rng), answer=("--columns-as", "table")
    ),
    "a feature named category, and a last column churned": lambda rng: _plain(
        rng,
        lambda X: X.rename(columns={"region": "category"}),
        label="churned",
        answer=("--label-column", "churned"),
    ),
    "V1 to V8 in unlike units": _unlike_units,
}
